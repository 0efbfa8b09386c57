"""The playground's page: the crowds on the left, the picture, and the switches on the right."""

import asyncio
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from npckit.core.errors import NpckitError
from npckit.studio import frame
from npckit.studio.playground import Playground, Squad
from npckit.studio.session import Session
from npckit.studio.stage import Shortcuts
from npckit.studio.views.playground.picture import Picture

_OUTLINE = "#ffd75e"
_HELP = "Click the ground or drag the flag to move the target. Click a character to select it."


class PlaygroundPage:
    """The simulation is shared with other pages and scripts, so the controls follow it."""

    def __init__(self, session: Session, playground: Playground, member: str | None) -> None:
        self._session, self._playground, self._member = session, playground, member
        self._selected: list[int] = []
        self._following = self._reading = self._refreshing = self._stale = False
        self._changes, self._order = 0, asyncio.Lock()
        self._listed: tuple[object, ...] = ()
        self._rows: list[tuple[Squad, ui.element, ui.label]] = []
        with frame.side(232):
            self._crowds = frame.panel(grow=True)
        with frame.centre():
            self._toolbar()
            self._picture = Picture()
            self._cover = (
                ui.element().classes("absolute inset-0 flex").style("background: var(--ground)")
            )
        with frame.side(232):
            self._switches()
        with self._cover:
            frame.empty("Gathering the crowd", "The first time, the runtime compiles.", icon=None)
        move = self._picture.on
        move("target", lambda event: self._apply(target=event.args), throttle=0.05)
        move("pick", lambda event: self._pick([event.args["number"]], event.args["more"]))
        move("failed", lambda event: session.report(NpckitError(f"cannot draw: {event.args}")))
        self._keys()
        ui.timer(0.4, self._read)

    def _toolbar(self) -> None:
        with frame.toolbar():
            self._pause = frame.icon_button("pause", "Pause or go on (Space)", self._toggle_pause)
            restart, forget = partial(self._apply, restart=True), partial(self._apply, target=None)
            frame.icon_button("restart_alt", "Start everyone's machines afresh", restart)
            frame.icon_button("flag", "Take the target away (T)", forget)
            frame.icon_button("zoom_out_map", "Show the whole ground (Home)", self._overview)
            ui.label(_HELP).classes("soft truncate flex-1 min-w-0")
            self._time = ui.label().classes("mono playground-step")
            with ui.icon("help_outline").classes("soft"):
                ui.tooltip("The Python runtime's step of all forty: machines, poses and IK")

    def _switches(self) -> None:
        with frame.panel("Foot IK"):
            self._feet = ui.switch("Feet on the ground", value=True)
            self._on(self._feet, lambda on: self._apply(feet=on))
            self._lines = ui.switch("Debug lines")
            self._lines.on_value_change(lambda event: self._picture.show(lines=event.value))
            with ui.row().classes("text-xs").bind_visibility_from(self._lines, "value"):
                for kind, colour in (("ray", "#ffd75e"), ("normal", "#5cf0a0"), ("leg", "#ff6ad5")):
                    ui.label(f"━ {kind}").style(f"color: {colour}")
        with frame.panel():
            self._whom = ui.label().classes("studio-title")
            self._visible, self._outline = ui.switch("Visible", value=True), ui.switch("Outline")
            self._on(self._visible, lambda on: self._display(visible=on))
            self._on(self._outline, lambda on: self._display(outline=on and _OUTLINE))
            self._highlight, self._alpha = self._slider("highlight", 0), self._slider("alpha", 1)
        self._details = frame.panel(grow=True)
        self._described: object = None

    def _slider(self, name: str, value: float) -> ui.slider:
        with ui.row().classes("items-center no-wrap pr-2"):
            ui.label(name.capitalize()).classes("w-16 shrink-0")
            slider = ui.slider(min=0, max=1, step=0.05, value=value).props(f"aria-label={name}")
        self._on(slider, lambda amount: self._display(**{name: amount}))
        return slider

    def _on(self, control: ui.switch | ui.slider, act: Callable[[Any], Any]) -> None:
        control.on_value_change(lambda event: None if self._reading else act(event.value))

    async def refresh(self) -> None:
        """Take in a change of the workspace. Those that come meanwhile count as one more."""
        self._stale = True
        if self._refreshing:
            return
        self._refreshing = True
        try:
            while self._stale:
                self._stale = False
                await self._session.work(self._playground.refresh, self._member)
        finally:
            self._refreshing = False
        self._cover.set_visibility(not self._playground.squads)
        with self._cover.clear():
            if self._session.workspace.progress.busy:
                frame.empty("Waiting for the first character", icon=None)
            else:
                hint = "\n".join(self._playground.notes) or "It takes characters with a skeleton."
                frame.empty("Nobody here can play", hint, icon="person_off")
        await self._read()

    async def _apply(self, **changes: Any) -> None:
        self._changes += 1
        async with self._order:
            await self._session.work(self._playground.apply, changes)
        self._changes += 1

    async def _display(self, **shown: Any) -> None:
        await self._apply(display=shown, who=self._selected or None)

    async def _toggle_pause(self) -> None:
        await self._apply(paused=not self._playground.paused)
        await self._read()

    async def _pick(self, numbers: list[int], more: bool = False) -> None:
        if more:
            numbers = sorted({*self._selected} ^ {*numbers})
        self._selected = [] if numbers == self._selected else numbers
        self._changes += 1
        self._picture.show(selected=self._selected)
        self._follow(self._following)
        await self._read()

    def _follow(self, on: bool) -> None:
        self._following = on and bool(self._selected)
        self._picture.show(following=self._selected[0] if self._following else -1)

    def _overview(self) -> None:
        self._follow(False)
        self._picture.run_method("overview")

    def _keys(self) -> None:
        Shortcuts(
            {
                " ": self._toggle_pause,
                "escape": lambda: self._pick([]),
                "t": lambda: self._apply(target=None),
                "i": lambda: self._feet.set_value(not self._feet.value),
                "l": lambda: self._lines.set_value(not self._lines.value),
                "f": lambda: self._follow(not self._following),
                "home": self._overview,
            }
        )

    async def _read(self) -> None:
        changes, squads = self._changes, self._playground.squads
        state = await asyncio.to_thread(self._playground.state, machines=False)
        # What was read before the user's latest change would put a control back.
        if changes != self._changes or self._order.locked() or self._picture.is_deleted:
            return
        everyone = state["characters"]
        if squads != self._playground.squads or not everyone:
            return
        chosen = [everyone[number] for number in self._selected]
        shown = (chosen or everyone)[0]["display"]
        self._reading = True
        self._feet.value = state["feet"]
        self._visible.value, self._outline.value = shown["visible"], shown["outline"]
        self._highlight.value, self._alpha.value = shown["highlight"], shown["alpha"]
        self._reading = False
        self._pause.icon = "play_arrow" if state["paused"] else "pause"
        self._time.text = f"step {state['step_ms']:.2f} ms" if state["step_ms"] else ""
        self._whom.text = f"Display · {len(chosen)} selected" if chosen else "Display · everyone"
        self._list(squads, state["notes"])
        for squad, row, tally in self._rows:
            numbers = squad.numbers.tolist()
            states = Counter(everyone[n]["behavior"] or everyone[n]["controller"] for n in numbers)
            text = ", ".join(f"{n} {name or 'still'}" for name, n in states.most_common())
            tally.text, on = text, {*numbers} <= {*self._selected}
            row.classes(add="selected" if on else None, remove=None if on else "selected")
        self._describe(chosen[0] if chosen else None)

    def _list(self, squads: tuple[Squad, ...], notes: list[str]) -> None:
        if self._listed == (squads, notes):
            return
        self._listed, self._rows = (squads, notes), []
        with self._crowds.clear():
            for title, guards in (("Guards", True), ("Wanderers", False)):
                ui.label(title).classes("studio-title" if guards else "studio-title mt-2")
                for squad in (s for s in squads if bool(s.behavior) == guards):
                    with ui.element().classes("studio-row") as row:
                        ui.label(squad.kind.name).classes("truncate")
                        tally = ui.label().classes("soft truncate flex-1 text-right text-xs")
                    pick = partial(self._pick, squad.numbers.tolist())
                    row.on("click", lambda e, pick=pick: pick(e.args["shiftKey"]), ["shiftKey"])
                    self._rows.append((squad, row, tally))
            if notes:
                ui.label("Notes").classes("studio-title mt-2")
            for note in notes:
                ui.label(note).classes("soft text-xs")

    def _describe(self, one: dict[str, Any] | None) -> None:
        shape = one and (one["number"], one["member"], *one["parameters"])
        if self._described != (shape, self._following):
            self._described = shape, self._following
            with self._details.clear():
                title = f"{one['member']} · {one['number']}" if one else "Keys"
                ui.label(title).classes("studio-title")
                if one:
                    text = "Stop following" if self._following else "Follow closely"
                    button = ui.button(text, icon="videocam").props("outline")
                    button.on_click(lambda: self._follow(not self._following))
                    self._facts = ui.element()
                else:
                    frame.facts(_KEYS)
        if one:
            rows = {job.capitalize(): one[job] for job in ("behavior", "controller") if one[job]}
            values = [("IK weight", one["ik"]), *one["parameters"].items()]
            with self._facts.clear():
                frame.facts(rows | {name: f"{value:.3g}" for name, value in values})


_KEYS = {
    "Space": "pause",
    "I, L": "foot IK, its lines",
    "F": "follow the selected",
    "Home": "the whole ground",
    "T": "take the target away",
    "Shift": "add to the selection",
    "Esc": "select nobody",
}
