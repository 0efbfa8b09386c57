"""Grids of pictures to click, which are drawn in the background and kept."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import PIL.Image
from nicegui import background_tasks, ui

from npckit import raster
from npckit.core.errors import NpckitError
from npckit.studio.session import Session

_MOST_KEPT = 600


@dataclass(frozen=True)
class Tile:
    """`draw` makes the picture, which is the same for an equal `key`. Without it, `icon` shows."""

    id: Hashable
    title: str
    on_click: Callable[[], Any]
    tip: str = ""
    key: Hashable = None
    draw: Callable[[], PIL.Image.Image] | None = None
    icon: str = "block"
    dim: bool = False


class Tiles(ui.element):
    def __init__(self, session: Session, label: str) -> None:
        super().__init__()
        self.classes("wardrobe-tiles").props.update({"role": "group", "aria-label": label})
        self._session = session
        self._tiles: dict[Hashable, Tile] = {}
        self._cells: dict[Hashable, tuple[ui.element, ui.element, ui.icon]] = {}
        self._layout: object = None
        self._pictures: dict[Hashable, bytes | NpckitError] = {}
        self._drawing = False

    def show(self, tiles: Sequence[Tile], chosen: Hashable) -> None:
        """Show `tiles`. A cell that stays keeps the focus, and its picture until the next."""
        self._tiles = {tile.id: tile for tile in tiles}
        if (layout := [(tile.id, tile.title) for tile in tiles]) != self._layout:
            self._layout = layout
            with self.clear():
                self._cells = {tile.id: self._cell(tile) for tile in tiles}
        for tile in tiles:
            _set(self._cells[tile.id][0], "data-dim", str(tile.dim).lower())
            self._fill(tile)
        self.choose(chosen)
        if not self._drawing:
            self._drawing = True
            background_tasks.create(self._draw(), name="thumbnails")

    def choose(self, chosen: Hashable) -> None:
        for name, (button, _, _) in self._cells.items():
            _set(button, "aria-pressed", str(name == chosen).lower())

    def _cell(self, tile: Tile) -> tuple[ui.element, ui.element, ui.icon]:
        with ui.element("button").classes("wardrobe-tile") as button:
            with ui.element().classes("wardrobe-picture"):
                image = ui.element("img").props('alt="" draggable=false')
                icon = ui.icon("")
            ui.label(tile.title)
        button.props["aria-label"] = tile.title
        button.on("click", lambda: self._tiles[tile.id].on_click(), args=[])
        return button, image, icon

    def _fill(self, tile: Tile) -> None:
        button, image, icon = self._cells[tile.id]
        found = self._pictures.get(tile.key) if tile.draw else None
        failed = isinstance(found, NpckitError)
        if isinstance(found, bytes):
            _set(image, "src", self._session.workspace.publish(found, ".png"))
        image.set_visibility("src" in image.props and not failed)
        icon.set_name("broken_image" if failed else "" if tile.draw else tile.icon)
        why = [found.headline] if isinstance(found, NpckitError) else []
        _set(button, "title", "\n".join([tile.tip or tile.title, *why]))

    def _next(self) -> Tile | None:
        waiting = (t for t in self._tiles.values() if t.draw and t.key not in self._pictures)
        return next(waiting, None)

    async def _draw(self) -> None:
        try:
            while tile := self._next():
                self._pictures[tile.key] = await self._session.work(_drawn, tile)
                if len(self._pictures) > _MOST_KEPT:
                    del self._pictures[next(iter(self._pictures))]
                for each in self._tiles.values():
                    if each.key == tile.key:
                        self._fill(each)
        finally:
            self._drawing = False


def _drawn(tile: Tile) -> bytes | NpckitError:
    assert tile.draw
    try:
        return raster.encoded(tile.draw(), "PNG")
    except NpckitError as error:
        return error


def _set(element: ui.element, name: str, value: str) -> None:
    """Setting a property sends the element again, even where nothing changed."""
    if element.props.get(name) != value:
        element.props[name] = value
