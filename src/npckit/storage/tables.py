"""Reading the tables of amounts that ship inside the package."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

Table = Mapping[str, Any]


def package_tables(package: str | None, name: str) -> dict[str, Table]:
    """Read the top-level tables of the TOML file `name` in `package`.

    A table with `like = "other"` starts as a copy of that earlier one, down to its innermost keys.
    """
    tables: dict[str, Table] = {}
    text = files(str(package)).joinpath(name).read_text(encoding="utf-8")
    for key, table in tomllib.loads(text).items():
        tables[key] = overlaid(tables[table.pop("like")], table) if "like" in table else table
    return tables


def overlaid(base: Table, changes: Table) -> Table:
    """Lay `changes` over `base`. Inner tables are merged, and all else is replaced."""
    result = {**base, **changes}
    for key in base.keys() & changes.keys():
        if isinstance(base[key], Mapping) and isinstance(changes[key], Mapping):
            result[key] = overlaid(base[key], changes[key])
    return result
