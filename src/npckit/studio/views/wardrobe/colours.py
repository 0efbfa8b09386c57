"""The palette's channels that are in use, each with a picker and the pack's swatches."""

from dataclasses import replace
from functools import partial

from nicegui import ui

from npckit.studio import frame
from npckit.studio.views.wardrobe.fitting import Fitted, Fitting
from npckit.studio.views.wardrobe.wording import spaced
from npckit.wardrobe import menus

_MOST_SWATCHES = 32


def colours_tab(fitting: Fitting) -> None:
    box = ui.element().classes("flex flex-col flex-nowrap gap-2 w-full grow")
    rows: dict[str, _Row] = {}
    layout: object = None

    def show(now: Fitted) -> None:
        nonlocal layout
        used, defaults = menus.channels_in_use(now.look), now.pack.channels
        wanted = {
            name: menus.swatches(now.pack.definitions, name, now.appearance.race) for name in used
        }
        if wanted != layout:
            layout = wanted
            rows.clear()
            with box.clear():
                rows.update({name: _Row(fitting, name, each) for name, each in wanted.items()})
                if not rows:
                    hint = "A part takes colours where its style has a _mask.png."
                    frame.empty("Nothing that shows can be tinted", hint, icon="palette")
        for name, row in rows.items():
            colour = now.appearance.palette.get(name, defaults[name])
            row.show(colour, used[name], changed=name in now.draft.palette)

    fitting.listen(show)


class _Row:
    def __init__(self, fitting: Fitting, channel: str, swatches: list[int]) -> None:
        self._fitting, self._channel, self._colour = fitting, channel, -1
        with ui.element().classes("wardrobe-colour") as row:
            row.props["data-channel"] = channel
            self._picker = ui.element("input").props("type=color")
            self._picker.props["aria-label"] = f"Pick {spaced(channel)}"
            self._picker.on(
                "input",
                lambda event: self._type(event.args),
                throttle=0.1,
                js_handler="event => emit(event.target.value)",
            )
            self._title = ui.label(spaced(channel)).classes("truncate")
            self._reset = frame.icon_button("restart_alt", "As it started", self._forget)
            self._reset.props("size=sm")
            self._text = ui.input().props("borderless", remove="outlined").classes("mono")
            self._text.props["aria-label"] = spaced(channel)
            self._text.on(
                "change", lambda event: self._type(event.args), js_handler="text => emit(text)"
            )
            with ui.element().classes("wardrobe-swatches"):
                self._swatches = {each: self._swatch(each) for each in swatches[:_MOST_SWATCHES]}

    def show(self, colour: int, slots: list[str], *, changed: bool) -> None:
        self._reset.set_visibility(changed)
        self._title.props["title"] = f"Tints {', '.join(slots)}"
        if colour != self._colour:
            for each, pressed in ((self._colour, "false"), (colour, "true")):
                if each in self._swatches:
                    self._swatches[each].props["aria-pressed"] = pressed
            self._colour = colour
            self._picker.props["value"] = f"#{colour:06x}"
            self._text.set_value(f"#{colour:06X}")

    def _swatch(self, colour: int) -> ui.element:
        button = ui.element("button").style(f"background: #{colour:06x}")
        button.props.update({"aria-label": f"#{colour:06X}", "title": f"#{colour:06X}"})
        return button.on("click", partial(self._paint, colour), args=[])

    def _type(self, text: object) -> None:
        pack = self._fitting.pack
        painted = pack.paint(pack.blank(), **{self._channel: str(text)})
        self._paint(painted.palette[self._channel], dragged=True)

    def _paint(self, colour: int, *, dragged: bool = False) -> None:
        self._fitting.edit(
            lambda draft: replace(draft, palette={**draft.palette, self._channel: colour}),
            gesture=("colour", self._channel) if dragged else None,
        )

    def _forget(self) -> None:
        palette = {k: v for k, v in self._fitting.draft.palette.items() if k != self._channel}
        self._fitting.edit(lambda draft: replace(draft, palette=palette))
