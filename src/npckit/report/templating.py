"""Filling the pages' templates. Every value is escaped, so a user's text stays text."""

from functools import cache
from typing import Any

import jinja2

from npckit.core.version import __version__


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("npckit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def fill(template: str, **values: Any) -> str:
    """The page that `templates/<template>` makes of `values`."""
    return _environment().get_template(template).render(version=__version__, **values)
