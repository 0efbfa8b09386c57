"""Keys that work anywhere on the page, except in a field or a dialog."""

from collections.abc import Callable, Mapping
from typing import Any

from nicegui import ui


class Shortcuts(ui.element, component="shortcuts.js"):
    """`actions` are by the key's name in lower case, such as `b`, `arrowup` or `ctrl+s`."""

    def __init__(self, actions: Mapping[str, Callable[[], Any]]) -> None:
        super().__init__()
        self._props["keys"] = list(actions)
        self.on("pressed", lambda event: actions[event.args]())


def undo_keys(undo: Callable[[], Any], redo: Callable[[], Any]) -> dict[str, Callable[[], Any]]:
    """The actions that every editor has."""
    return {"ctrl+z": undo, "ctrl+y": redo, "ctrl+shift+z": redo}
