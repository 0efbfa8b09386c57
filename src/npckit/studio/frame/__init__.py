"""The look that all views share: their layout, panels, chips and empty states.

A view fills a row as high as the window under the header:

    with frame.side():
        with frame.panel("Clips"):
            ...
    with frame.centre():
        ...

theme.css has the colours, as `var(--accent)` and the like, and these classes: `soft` (quiet
text), `mono` (numbers and paths), `selected` (on a `row`), `studio-card`.
"""

from npckit.studio.frame.asking import ask
from npckit.studio.frame.theme import COLOURS, ICON
from npckit.studio.frame.widgets import (
    centre,
    chip,
    counted,
    empty,
    facts,
    icon_button,
    local,
    note_chip,
    panel,
    problem,
    reveal,
    row,
    side,
    toolbar,
    write_button,
)

__all__ = [
    "COLOURS",
    "ICON",
    "ask",
    "centre",
    "chip",
    "counted",
    "empty",
    "facts",
    "icon_button",
    "local",
    "note_chip",
    "panel",
    "problem",
    "reveal",
    "row",
    "side",
    "toolbar",
    "write_button",
]
