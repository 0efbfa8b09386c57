"""A joint's curves under the picture, with a playhead that follows it and can be dragged."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from nicegui import ui

from npckit.pipeline.reviewing import Quantity, Version, joint_curves
from npckit.studio import frame
from npckit.studio.session import Session
from npckit.studio.stage import Viewer

_QUANTITIES: dict[Quantity, str] = {
    "rotation": "Rotation",
    "translation": "Translation",
    "scale": "Scale",
    "position": "In the world",
}
_UNITS = {
    "rotation": "degrees from rest",
    "translation": "metres from its parent",
    "scale": "factor",
    "position": "metres",
}
_AXES = {"x": frame.COLOURS["fail"], "y": frame.COLOURS["pass"], "z": frame.COLOURS["accent"]}
# Pixels around the plot. The playhead lies over exactly what is left.
_MARGINS = {"left": 56, "right": 16, "top": 8, "bottom": 22}


class Playhead(ui.element, component="playhead.js"):
    """Reads the time from `viewer` in the browser, so that it keeps up with every frame."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._props.update(viewer=viewer.id, span=0.0)
        self.style("; ".join(f"{side}: {pixels}px" for side, pixels in _MARGINS.items()))


class CurvePanel:
    """`joint` gives the joint that is chosen."""

    def __init__(self, session: Session, viewer: Viewer, joint: Callable[[], str | None]) -> None:
        self._session, self._joint = session, joint
        self._versions: Sequence[Version] = ()
        self._draws = 0
        with ui.element().classes("review-curves") as self.box:
            with ui.row().classes("items-center no-wrap px-3 pt-2"):
                self._quantity = ui.toggle(_QUANTITIES, value="rotation", on_change=self.draw)
                self._caption = ui.label().classes("soft truncate grow")
                for axis, colour in _AXES.items():
                    ui.label(axis).classes("mono font-bold").style(f"color: {colour}")
            with ui.element().classes("relative grow"):
                self._chart = ui.echart(_options([], 1.0)).classes("absolute inset-0 h-full")
                self._playhead = Playhead(viewer)

    async def show(self, versions: Sequence[Version]) -> None:
        """Plot these versions of a clip; of two, the first is dashed."""
        self._versions = versions
        await self.draw()

    async def draw(self) -> None:
        if not self.box.visible:
            return
        self._draws += 1
        number, joint, quantity = self._draws, self._joint(), self._quantity.value
        versions = self._versions
        series = await self._session.work(_series, versions, joint, quantity)
        if number != self._draws:
            return
        span = max((version.clip.duration for version in versions), default=0.0)
        self._chart.options.clear()
        self._chart.options.update(_options(series, span or 1.0))
        self._chart.update()
        self._playhead.props["span"] = span
        dashed = "; dashed is before" if len(series) > len(_AXES) else ""
        self._caption.set_text(
            f"{joint}: {_UNITS[quantity]}{dashed}" if series else "Choose a clip and a joint."
        )


def _series(
    versions: Sequence[Version], joint: str | None, quantity: Quantity
) -> list[dict[str, Any]]:
    series = []
    for version in versions:
        if joint is None or joint not in version.character.skeleton.indices:
            continue
        times, values = joint_curves(version.character, version.clip, joint, quantity)
        last = version is versions[-1]
        style = {"type": "solid" if last else "dashed", "width": 1.6 if last else 1}
        series += [
            {
                "type": "line",
                "name": axis,
                "color": colour,
                "showSymbol": False,
                "silent": True,
                "lineStyle": style,
                "data": np.column_stack([times, column]).round(4).tolist(),
            }
            for (axis, colour), column in zip(_AXES.items(), values.T, strict=True)
        ]
    return series


def _options(series: list[dict[str, Any]], span: float) -> dict[str, Any]:
    axis = {
        "type": "value",
        "axisLine": {"show": False},
        "axisTick": {"show": False},
        "axisLabel": {"color": frame.COLOURS["soft"], "fontSize": 11},
        "splitLine": {"lineStyle": {"color": frame.COLOURS["raised"]}},
    }
    seconds = {"color": frame.COLOURS["soft"], "formatter": "{value} s", "showMaxLabel": False}
    return {
        "animation": False,
        "grid": {**_MARGINS, "outerBoundsMode": "none"},
        "xAxis": {**axis, "min": 0, "max": span, "axisLabel": seconds},
        "yAxis": {**axis, "scale": True, "splitNumber": 3},
        "series": series,
    }
