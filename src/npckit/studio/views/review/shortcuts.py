"""Keys that work anywhere on the page, except in a field or a dialog."""

from collections.abc import Callable, Mapping
from typing import Any

from nicegui import ui


class Shortcuts(ui.element, component="shortcuts.js"):
    """`actions` are by the key's name in lower case, such as `b` or `arrowup`."""

    def __init__(self, actions: Mapping[str, Callable[[], Any]]) -> None:
        super().__init__()
        self._props["keys"] = list(actions)
        self.on("pressed", lambda event: actions[event.args]())
