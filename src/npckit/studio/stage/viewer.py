"""The Viewer: one or two characters on the stage, with a transport bar."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import nicegui.elements.scene  # noqa: F401  (puts three.js in the page's import map)
from nicegui import background_tasks, ui

from npckit.anatomy.body import Body
from npckit.anatomy.infer import body_of
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.nodes import without_scenery
from npckit.core.weight_fit import limit_influences
from npckit.engines import three
from npckit.formats import gltf
from npckit.studio.session import Session
from npckit.studio.stage.footwork import footwork

Point = tuple[float, float, float]
View = Literal["orbit", "front", "side"]

_HEADINGS = {"+X": math.pi / 2, "-Z": math.pi, "-X": -math.pi / 2}


@dataclass(frozen=True)
class Marker:
    """A point in model space for the user to drag. It shows `label`, or else `name`."""

    name: str
    position: Sequence[float] | Array
    label: str | None = None
    color: str | None = None


class _Figure:
    """A character on the stage, with what has been measured of it."""

    def __init__(self, character: Character) -> None:
        self.character = character
        self.measured: dict[str, dict[str, Any]] = {}

    @cached_property
    def body(self) -> Body:
        return body_of(self.character)

    def clip(self, name: str | None) -> Clip | None:
        return next((clip for clip in self.character.clips if clip.name == name), None)

    def measure(self, clip: Clip) -> None:
        if clip.name not in self.measured:
            self.measured[clip.name] = footwork(self.body, clip)

    def take(self, name: str | None) -> dict[str, Any] | None:
        """The clip `name` as the browser needs it, with its footwork once that is known."""
        if (clip := self.clip(name)) is None:
            return None
        return {
            "duration": clip.duration,
            "step": clip.key_step,
            "events": [{"name": event.name, "time": event.time} for event in clip.events],
            "loop": clip.loop,
        } | self.measured.get(clip.name, {})


class Viewer(ui.element, component="viewer.js", esm={"npckit-stage": "web"}):
    """Fills the space that it is given.

    Calls take effect in order, and may come before the page has connected. Slow work goes on in
    the background, so `load` and `play` need not be awaited.
    """

    def __init__(self, session: Session, *, transport: bool = True, toggles: bool = True) -> None:
        """`transport` shows the bar with the timeline, and `toggles` the overlays' buttons."""
        super().__init__()
        self._session = session
        self._figures: list[_Figure] = []
        self._clip: str | None = None
        self._loads = 0
        self._on_move: Callable[[str, Point], Any] | None = None
        self._props.update(transport=transport, toggles=toggles, orders={})
        self._serial = 0
        self._on_pick: Callable[[str], Any] | None = None
        self.on("moved", self._moved)
        self.on("picked", lambda event: self._on_pick and self._on_pick(str(event.args)))

    def load(
        self,
        character: Character | None,
        *,
        compare: Character | None = None,
        labels: tuple[str, str] = ("Before", "After"),
    ) -> Awaitable[None]:
        """Show `character`, with `compare` in step on its right; None clears the stage.

        The clip and time stay, and so does the camera unless the character has another name.
        """
        known = {figure.character: figure for figure in self._figures}
        shown = [] if character is None else [character, *([compare] if compare else [])]
        self._figures = [known.get(one) or _Figure(one) for one in shown]
        self._loads += 1
        self._props["busy"] = True
        self._send_takes()
        return self._start(self._load(self._loads, labels if compare else ("",)))

    def play(
        self,
        clip: str | Clip | None,
        *,
        ground: Sequence[float] | Array | None = None,
        loop: bool | None = None,
    ) -> Awaitable[None]:
        """Play a clip, by its full name; None is the rest pose. Another clip starts from 0.

        Args:
            ground: the floor's (x, z) velocity in metres a second; by default, as measured.
            loop: whether to repeat; by default as the user chose, which at first is to repeat.
        """
        name = clip.name if isinstance(clip, Clip) else clip
        if name != self._clip:
            self._clip = name
            self._order("clip", name)
        self._send_takes()
        self._order("ground", _floats(ground))
        self._order("repeat", loop)
        self._order("playing", True)
        return self._start(self._measure())

    def pause(self) -> None:
        """Hold the present pose."""
        self._order("playing", False)

    def seek(self, time: float) -> None:
        """Go to `time` seconds, playing or paused as before."""
        self._order("time", float(time))

    def speed(self, factor: float) -> None:
        """Play at `factor` times the clip's own pace."""
        self._order("speed", float(factor))

    def overlays(
        self,
        *,
        skeleton: bool | None = None,
        sockets: bool | None = None,
        contacts: bool | None = None,
        trails: bool | None = None,
    ) -> None:
        """Switch overlays on or off. Those not named stay as they are."""
        wanted = {"skeleton": skeleton, "sockets": sockets, "contacts": contacts, "trails": trails}
        for name, shown in wanted.items():
            if shown is not None:
                self._order(name, shown)

    def weights(self, joint: str | None) -> None:
        """Paint a joint's weights as a heat map; None brings the materials back."""
        self._order("weights", joint)

    def mark(  # type: ignore[override]  # NiceGUI's is for its own test tools
        self, position: Sequence[float] | Array | None, *, label: str = "", side: int = 0
    ) -> None:
        """Ring a place in model space, on the first character or the second; None clears it."""
        place = {"position": _floats(position), "label": label, "side": side}
        self._order("mark", None if position is None else place)

    def markers(
        self,
        markers: Iterable[Marker],
        *,
        on_move: Callable[[str, Point], Any] | None = None,
        on_pick: Callable[[str], Any] | None = None,
    ) -> None:
        """Show these markers. With `on_move` they can be dragged: it gets the name and place.

        `on_pick` gets the name of one that was clicked and not dragged.
        """
        self._on_move, self._on_pick = on_move, on_pick
        listed = [
            {
                "name": marker.name,
                "position": _floats(marker.position),
                "label": marker.name if marker.label is None else marker.label,
                "color": marker.color,
                "movable": on_move is not None,
            }
            for marker in markers
        ]
        self._order("markers", listed)

    def view(self, name: View) -> None:
        """Look from the front or the side without perspective, or go back to the orbit."""
        self._order("view", name)

    def _order(self, name: str, value: Any) -> None:
        # Orders are state, not messages, so that a picture which mounts late misses none.
        self._serial += 1
        self._props["orders"] = {**self._props["orders"], name: [self._serial, value]}
        self.update()

    def _send_takes(self) -> None:
        self._props["takes"] = [figure.take(self._clip) for figure in self._figures]
        self.update()

    def _moved(self, event: Any) -> Any:
        x, y, z = map(float, event.args["position"])
        return self._on_move(str(event.args["name"]), (x, y, z)) if self._on_move else None

    def _start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        async def reported() -> None:
            try:
                await work
            except NpckitError as error:
                if not self.is_deleted:
                    with self:
                        self._session.report(error)

        return background_tasks.create(reported(), name="viewer")

    async def _load(self, number: int, labels: Sequence[str]) -> None:
        described = []
        try:
            for figure, label in zip(self._figures, labels, strict=False):
                if number == self._loads:
                    described.append(await self._session.work(self._describe, figure, label))
        finally:
            # A failure clears the stage, lest the last character be taken for this one.
            if number == self._loads and not self.is_deleted:
                self._props.update(figures=described, busy=False)
                self.update()
        await self._measure()

    def _describe(self, figure: _Figure, label: str) -> dict[str, Any]:
        character = limit_influences(without_scenery(figure.character)[0], three.INFLUENCES)
        return {
            "url": self._session.workspace.publish(gltf.encode(character), ".glb"),
            "name": character.name,
            "label": label,
            "heading": _HEADINGS.get(character.front or "+Z", 0.0),
            "parents": character.skeleton.parents.tolist(),
        }

    async def _measure(self) -> None:
        for figure in self._figures:
            if (clip := figure.clip(self._clip)) and clip.name not in figure.measured:
                await self._session.work(figure.measure, clip)
        if not self.is_deleted:
            self._send_takes()


def _floats(values: Sequence[float] | Array | None) -> list[float] | None:
    return None if values is None else [float(value) for value in values]
