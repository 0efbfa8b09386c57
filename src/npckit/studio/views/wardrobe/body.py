"""Sliders for the build and the face."""

from collections.abc import Mapping
from dataclasses import replace

from nicegui import ui

from npckit.studio import frame
from npckit.studio.views.wardrobe.fitting import Fitted, Fitting
from npckit.studio.views.wardrobe.wording import spaced
from npckit.wardrobe.dressing.proportions import USUAL
from npckit.wardrobe.ranges import BUILD, FACE


def body_tab(fitting: Fitting) -> None:
    for title, ranges in (("Build", BUILD), ("Face", FACE)):
        _heading(fitting, title, ranges)
        for key, (low, high) in ranges.items():
            _slider(fitting, key, low, high)


def _heading(fitting: Fitting, title: str, keys: Mapping[str, object]) -> None:
    def reset() -> None:
        shape = {key: value for key, value in fitting.draft.shape.items() if key not in keys}
        fitting.edit(lambda draft: replace(draft, shape=shape))

    with ui.row(align_items="center").classes("w-full justify-between"):
        ui.label(title).classes("studio-title")
        button = frame.icon_button("restart_alt", f"{title} as it started", reset).props("size=sm")
    fitting.listen(lambda now: button.set_enabled(any(key in keys for key in now.draft.shape)))


def _slider(fitting: Fitting, key: str, low: float, high: float) -> None:
    def move(value: float) -> None:
        held = min(max(round(value, 2), low), high)
        fitting.edit(lambda draft: replace(draft, shape={**draft.shape, key: held}), gesture=key)

    with ui.element().classes("wardrobe-slider") as row:
        row.props["data-value"] = key
        ui.label(spaced(key))
        slider = ui.slider(min=low, max=high, step=0.01, value=USUAL[key])
        slider.on_value_change(lambda event: move(event.value or 0.0))
        slider.props["aria-label"] = spaced(key)
        number = ui.label().classes("mono soft text-right")
        number.bind_text_from(slider, "value", lambda value: f"{value:.2f}")

    def show(now: Fitted) -> None:
        slider.set_value({**now.appearance.build, **now.appearance.face}.get(key, USUAL[key]))

    fitting.listen(show)
