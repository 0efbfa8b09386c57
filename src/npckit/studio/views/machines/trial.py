"""One machine running in the real runtime, on one character if there is one."""

from dataclasses import replace

import numpy as np

from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.pipeline.recipes.reading import read_recipe
from npckit.runtime import Behavior, Crowd
from npckit.runtime.controllers import fit_controller
from npckit.runtime.machines.interface import Controller
from npckit.runtime.machines.interpreter import Interpreter
from npckit.statemachine import SPEED, Family, Machine
from npckit.studio.views.machines.files import Job
from npckit.studio.workspace import Member, Workspace

_POLL = 0.5  # seconds, as in a `Behavior`


class Trial:
    """Making one is slow. Without a character there are no clips, and `end_clip` stands in.

    Attributes:
        machine: what runs; for a controller with a character, as fitted to its clips.
        running: takes events and parameters, and tells the state and the log.
        remarks: what was dropped in fitting, or why there is no character.
    """

    def __init__(self, machine: Machine, job: Job, place: Workspace, member: Member | None) -> None:
        self.job, self.machine = job, replace(machine, notes=())
        self.character: Character | None = None
        self.remarks: list[str] = []
        self._crowd: Crowd | None = None
        self._played: Machine | None = None
        self._ended = False
        self.running: Controller | Interpreter
        if member and member.kind == "character":
            try:
                self._embody(place.character(member), member)
            except NpckitError as error:
                self.remarks = [f"Running without {member.name}: {error.cause}"]
        if self._crowd is None:
            self.running = Interpreter(self.machine, interval=_POLL * (job == "behavior"))
            self.running.add([0])
        self.step(0)  # compiles, where that is needed, away from the event loop

    def _embody(self, character: Character, member: Member) -> None:
        if self.job == "controller":
            played = fit_controller(character, self.machine, clips=_roles(member, self.machine))
        else:
            played = fit_controller(character, member.controller)
        if played is None:
            raise NpckitError("it has no clips")
        # Without its notes, which would be logged again after every edit.
        crowd = Crowd(character, count=1, controller=replace(played, notes=()))
        if self.job == "controller":
            self.running, self.machine, notes = crowd.controller, played, played.notes
        else:
            self.running = behavior = Behavior(Family(self.machine, source="it"), crowd)
            notes = behavior.notes
        warnings = [note for note in notes if note.level == "warning"]
        dropped = [note for note in warnings if note.id == "dropped_state" and note.where]
        if len(dropped) > 2:
            names = ", ".join(str(note.where) for note in dropped)
            summary = Note("dropped_state", f"{member.name} has no clip for {names}")
            warnings = [summary, *(note for note in warnings if note not in dropped)]
        self.remarks = [note.message for note in warnings]
        self.character, self._crowd, self._played = character, crowd, played

    def step(self, dt: float) -> None:
        if isinstance(self.running, Interpreter):
            self.running.advance(dt, np.array([self._ended]))
            self._ended = False
        elif isinstance(self.running, Behavior):
            self.running.step(dt)
        if self._crowd is not None:
            self._crowd.step(dt)

    def end_clip(self) -> None:
        """Let `clip_end` hold in the next step."""
        self._ended = True

    def playing(self) -> tuple[str, bool, int] | None:
        """The clip, whether it loops, and a number that changes when it starts again.

        Of a blend, it is the forward gait whose pace is nearest.
        """
        if self._crowd is None or self._played is None or self.character is None:
            return None
        controller, character = self._crowd.controller, self.character
        state = self._played.states[controller.state_of(0)]
        clip = state.clip
        if clip is None:
            speed, gaits = float(controller.get(SPEED)[0]), state.blend[1:] or state.blend
            ahead = character.clip(gaits[0]).direction
            gaits = tuple(name for name in gaits if character.clip(name).direction == ahead)
            clip = min(gaits, key=lambda name: abs((character.clip(name).speed or 0) - speed))
            clip = clip if speed > 0 else state.blend[0]
        return clip, bool(state.loop), controller.counters.transitions


def _roles(member: Member, machine: Machine) -> dict[str, str | list[str]]:
    """The clips that the member's recipe gives to this machine's roles."""
    stated = read_recipe(member.recipe).keys.controller.clips if member.recipe else {}
    roles = {role for name, state in machine.states.items() for role in state.clips or [name]}
    return {role: clips for role, clips in stated.items() if role in roles}
