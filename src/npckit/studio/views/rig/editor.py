"""The left side: the profile, the list of joints, and the fields of the chosen one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nicegui import ui

from npckit.pipeline.marking.marks import Marks, Place, rounded
from npckit.rigging.fit import PROFILES
from npckit.rigging.fit.joints import twin
from npckit.studio import frame
from npckit.studio.views.rig.state import RigState

_GUESS = "guess"
_AXES = {"x": "To its left", "y": "Up from the soles", "z": "To its front"}
_FARTHEST = 100.0  # heights; a slip of the keyboard, not a place


class Editor:
    """`chosen` is the joint in the fields; `on_choose` is called when that changes."""

    def __init__(self, state: RigState, on_choose: Callable[[], None]) -> None:
        self.chosen: str | None = None
        self._state, self._on_choose = state, on_choose
        self._free: set[str] = set()  # unlinked here, before any marker shows it
        self._rows: dict[str, tuple[ui.element, ui.label]] = {}
        self._shown: tuple[str, Place] | None = None
        with frame.panel("Profile"):
            self._profile = ui.select([], on_change=lambda e: self._set_profile(e.value))
            self._profile.classes("rig-profile").props('aria-label="Profile"')
        with frame.panel(grow=True).classes("gap-0"):
            with ui.row().classes("items-center justify-between mb-1"):
                ui.label("Joints").classes("studio-title")
                self._reset_all = _quiet("Reset all", self.reset_all)
            self._list = ui.element().classes("rig-joints")
            self._tail = _quiet("Add a tail", self._add_tail).classes("self-start mt-1")
        with frame.panel().classes("rig-fields") as self._detail:
            with ui.row().classes("items-center justify-between no-wrap"):
                self._name = ui.label().classes("font-medium truncate")
                self._reset = _quiet("Reset", self.reset)
            with ui.row().classes("no-wrap gap-1"):
                self._fields = [self._field(axis, tip) for axis, tip in _AXES.items()]
            self._link = ui.checkbox(on_change=lambda e: self._set_linked(bool(e.value)))
            ui.label("In shares of the height.").classes("soft text-xs")

    def choose(self, joint: str) -> None:
        if joint in self._state.joints and joint != self.chosen:
            self.chosen = joint
            self._on_choose()
            frame.reveal(self._rows[joint][0])

    def linked(self, joint: str) -> bool:
        """For a pair, whether they mirror. For a lone joint, whether a drag leaves its x alone."""
        lone = twin(joint) == joint
        return joint not in self._free and (lone or self._state.marks.linked(joint))

    def drag(self, joint: str, place: Place) -> None:
        joints = self._state.joints
        if joint in joints:
            if twin(joint) == joint and self.linked(joint):
                place = (joints[joint][0], place[1], place[2])
            self.chosen = joint
            self._move(joint, place)
            frame.reveal(self._rows[joint][0])

    def reset(self) -> None:
        if self.chosen:
            self._free -= {self.chosen, twin(self.chosen)}
            self._state.edit(self._state.marks.without(self.chosen))

    def reset_all(self) -> None:
        self._free.clear()
        self._state.edit(Marks(self._state.marks.profile))

    def refresh(self) -> None:
        state = self._state
        joints, marks = state.joints, state.marks
        found = state.fit.body.profile if state.fit and marks.profile is None else None
        options = {_GUESS: f"Guessed: {found}" if found else "Guessed"}
        options.update((profile, profile) for profile in PROFILES)
        self._profile.set_options(options, value=marks.profile or _GUESS)
        if self.chosen not in joints:
            self.chosen = next(iter(marks.markers), None) or next(iter(joints), None)
        if list(joints) != list(self._rows):
            self._fill(list(joints))
        for name, (row, label) in self._rows.items():
            row.classes(**{"add" if name == self.chosen else "remove": "selected"})
            mirrored = "mirrored" if twin(name) in marks.markers else ""
            label.set_text("marked" if name in marks.markers else mirrored)
            label.style(f"color: var(--{'warn' if name in marks.markers else 'soft'})")
        self._reset_all.set_enabled(bool(marks.markers))
        self._tail.set_visibility("Hips" in joints and "Tail1" not in joints)
        self._detail.set_visibility(self.chosen is not None)
        if joint := self.chosen:
            other, place = twin(joint), rounded(joints[joint])
            self._name.set_text(joint)
            self._reset.set_enabled(joint in marks.markers or other in marks.markers)
            self._link.set_text("Drag in the middle plane" if other == joint else f"Mirror {other}")
            self._link.set_value(self.linked(joint))
            if self._shown != (joint, place):  # else a trial that ends would undo the typing
                self._shown = (joint, place)
                for field, number in zip(self._fields, place, strict=True):
                    field.set_value(number)

    def _fill(self, names: list[str]) -> None:
        self._rows.clear()
        with self._list.clear():
            for name in names:
                with frame.row(partial(self.choose, name)) as row:
                    ui.label(name).classes("grow truncate")
                    self._rows[name] = (row, ui.label().classes("text-xs"))

    def _field(self, axis: str, tip: str) -> ui.number:
        field = ui.number(axis, step=0.005).tooltip(tip)
        field.classes("flex-1 min-w-0 [&>div>div]:!pl-2 [&>div>div]:!pr-0.5")
        # On Enter, on leaving the field and on its arrows, but not at each digit.
        return field.on("change", self._typed, args=[])

    def _typed(self) -> None:
        x, y, z = (field.value for field in self._fields)
        if x is None or y is None or z is None or not max(map(abs, (x, y, z))) <= _FARTHEST:
            self._shown = None
            self.refresh()
        elif self.chosen and self._shown != (self.chosen, (x, y, z)):
            self._move(self.chosen, (x, y, z))

    def _move(self, joint: str, place: Place) -> None:
        state = self._state
        state.edit(state.marks.moved(joint, place, state.joints, mirror=self.linked(joint)))
        self._on_choose()  # also if nothing changed, to put the dragged marker back

    def _set_profile(self, value: str | None) -> None:
        profile = next((each for each in PROFILES if each == value), None)
        self._state.edit(replace(self._state.marks, profile=profile))

    def _set_linked(self, linked: bool) -> None:
        joint, state = self.chosen, self._state
        if joint is None or linked == self.linked(joint):
            return
        pair = {joint, twin(joint)}
        self._free = self._free - pair if linked else self._free | pair
        if linked and len(pair & state.marks.markers.keys()) == 2:
            state.edit(
                state.marks.moved(joint, state.marks.markers[joint], state.joints, mirror=True)
            )

    def _add_tail(self) -> None:
        self.chosen = "TailEnd"
        self._state.edit(self._state.marks.with_tail(self._state.joints))


def _quiet(text: str, on_click: Callable[[], None]) -> ui.button:
    return ui.button(text, on_click=on_click).props("flat")
