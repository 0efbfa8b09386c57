"""The look that all views share: their layout, panels, chips and empty states.

A view fills a row as high as the window under the header:

    with frame.side():
        with frame.panel("Clips"):
            ...
    with frame.centre():
        ...

theme.css has the colours, as `var(--accent)` and the like, and these classes: `soft` (quiet
text), `mono` (numbers and paths), `studio-row` (a line of a list; add `selected`), `studio-card`.
"""

from npckit.studio.frame.theme import COLOURS, ICON
from npckit.studio.frame.widgets import (
    centre,
    chip,
    empty,
    facts,
    icon_button,
    panel,
    problem,
    side,
    toolbar,
    write_button,
)

__all__ = [
    "COLOURS",
    "ICON",
    "centre",
    "chip",
    "empty",
    "facts",
    "icon_button",
    "panel",
    "problem",
    "side",
    "toolbar",
    "write_button",
]
