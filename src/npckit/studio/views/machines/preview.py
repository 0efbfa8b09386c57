"""The side on which the machine runs: the character, the inputs and the log."""

from collections.abc import Callable
from functools import partial
from time import monotonic

from nicegui import ui

from npckit.statemachine import Parameter
from npckit.studio import frame
from npckit.studio.session import Session
from npckit.studio.stage import Viewer
from npckit.studio.views.machines.trial import Trial

_TICK = 0.05  # seconds
_LONGEST = 0.25  # seconds made up at once
_LINES = 200


class Preview:
    """`on_move` gets the state, and the old state and key of the transition into it, if any."""

    def __init__(
        self,
        session: Session,
        on_move: Callable[[str | None, tuple[str, str] | None], None],
        on_restart: Callable[[], object],
    ) -> None:
        self.trial: Trial | None = None
        self._on_move = on_move
        self._stepped, self._logged, self._paused = monotonic(), 0, False
        self._playing: tuple[str, bool, int] | None = None
        self._triggers: dict[str, ui.button] = {}
        with ui.element().classes("machine-screen flex flex-none h-52") as self._screen:
            self._viewer = Viewer(session, transport=False, toggles=False).classes("grow")
        self._screen.set_visibility(False)
        with frame.panel(), ui.row(wrap=False, align_items="center").classes("gap-1"):
            self._state = ui.label().classes("machine-state font-medium truncate")
            self._clip = ui.label().classes("machine-clip soft truncate grow")
            self._pause = frame.icon_button("pause", "Pause or go on", self._toggle)
            frame.icon_button("replay", "Restart", on_restart)
        self._inputs = frame.panel().classes("machine-inputs max-h-64 overflow-y-auto")
        with frame.panel("Transitions taken", grow=True):
            self._log = ui.log(_LINES).classes(
                "machine-log mono h-0 grow p-0 outline-none bg-transparent"
            )
        ui.timer(_TICK, self._tick)

    def stop(self, reason: str) -> None:
        """Run nothing, and say why."""
        self.trial = None
        self._state.set_text(reason)
        self._clip.set_text("")
        self._inputs.set_visibility(False)
        self._viewer.pause()
        self._on_move(None, None)

    def run(self, trial: Trial, *, keep: bool) -> None:
        """With `keep`, the parameters stay as they were set."""
        old, self.trial, self._logged, self._playing = self.trial, trial, 0, None
        for name, parameter in trial.machine.parameters.items():
            if keep and old and old.machine.parameters.get(name) == parameter:
                trial.running.set(name, old.running.get(name))
        if trial.character is not (old and old.character):
            self._viewer.load(trial.character)
        self._screen.set_visibility(trial.character is not None)
        self._log.clear()
        self._triggers = {}
        self._inputs.clear()
        with self._inputs:
            self._controls(trial)
        self._inputs.set_visibility(bool(self._inputs.default_slot.children))
        self._entered(trial, None)
        self._show(trial)

    def _controls(self, trial: Trial) -> None:
        machine, running = trial.machine, trial.running
        triggers = [name for name, p in machine.parameters.items() if p.type == "trigger"]
        ends = any(way.at_end for state in machine.states for way in machine.ways_out(state))
        by_hand = ends and trial.character is None
        if machine.events or triggers or by_hand:
            ui.label("Events and triggers").classes("studio-title")
            with ui.row().classes("gap-1"):
                for name in machine.events:
                    _button(name, partial(running.send, name))
                for name in triggers:
                    self._triggers[name] = _button(name, partial(running.trigger, name))
                if by_hand:
                    _button("clip_end", trial.end_clip)
        if values := {n: p for n, p in machine.parameters.items() if n not in triggers}:
            ui.label("Values").classes("studio-title")
            with ui.grid(columns=2).classes("items-center gap-y-1"):
                for name in sorted(values, key=lambda name: values[name].type == "bool"):
                    _value(trial, name, values[name])

    def _toggle(self) -> None:
        self._paused = not self._paused
        self._pause.set_icon("play_arrow" if self._paused else "pause")
        self._viewer.speed(0 if self._paused else 1)

    def _tick(self) -> None:
        before, self._stepped = self._stepped, monotonic()
        if self.trial and not self._paused:
            self.trial.step(min(self._stepped - before, _LONGEST))
        if self.trial:
            self._show(self.trial)

    def _show(self, trial: Trial) -> None:
        running = trial.running
        if (count := running.counters.transitions) != self._logged:
            taken, self._logged = running.log()[self._logged - count :], count
            for entry in taken:
                self._log.push(f"{entry.time:.1f}s {entry.old} → {entry.new} · {entry.event}")
            self._entered(trial, (taken[-1].old, taken[-1].event))
        for name, button in self._triggers.items():
            # One that no transition has taken yet stays lit.
            button.set_background_color("warning" if running.get(name)[0] else "dark")
        if (playing := trial.playing()) != self._playing:
            self._playing = playing
            self._clip.set_text(f"plays {playing[0]}" if playing else "")
            if playing:
                self._viewer.play(playing[0], loop=playing[1])
                self._viewer.seek(0)
        elif playing is None:
            self._clip.set_text("")

    def _entered(self, trial: Trial, way: tuple[str, str] | None) -> None:
        state = trial.running.state_of(0)
        self._state.set_text(state)
        self._on_move(state, way)


def _button(name: str, send: Callable[[], None]) -> ui.button:
    return ui.button(name, on_click=lambda: send(), color="dark")


def _value(trial: Trial, name: str, parameter: Parameter) -> None:
    def change(value: float | None) -> None:
        if value is not None:
            trial.running.set(name, round(value) if parameter.type == "int" else value)

    now = trial.running.get(name)[0].item()
    if parameter.type == "bool":
        ui.switch(name, value=now, on_change=lambda event: change(event.value))
    else:
        step = 1 if parameter.type == "int" else 0.5
        ui.number(name, value=now, step=step, on_change=lambda event: change(event.value))
