"""The index page of an output folder."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from urllib.parse import quote

from npckit.report.templating import fill


@dataclass(frozen=True)
class CastEntry:
    """One build or failed attempt.

    Attributes:
        folder: its folder's name, beside the index: `owner` or `owner.attempt`.
        status: the manifest's, such as `edit_validated` or `failed`.
        detail: a line or two under the name: its figures, or why it failed.
        has_portrait, has_report: whether portrait.png and report.html are in the folder.
    """

    name: str
    folder: str
    status: str
    _: KW_ONLY
    detail: str = ""
    has_portrait: bool = True
    has_report: bool = True

    def link(self, file: str) -> str:
        """The relative address of `file` in the folder."""
        return f"./{quote(self.folder)}/{file}"


def cast_page(entries: Sequence[CastEntry]) -> str:
    """The text of index.html: a card for each entry, in the order given."""
    return fill("cast.html", entries=entries)
