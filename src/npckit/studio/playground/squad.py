"""One crowd of the playground, with its behaviour if they are guards."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.runtime import Behavior, Crowd
from npckit.runtime.controllers import Source, load_family
from npckit.runtime.machines.interpreter import Interpreter
from npckit.studio.playground import terrain
from npckit.studio.playground.casting import Kind

# The parameters that the playground sets in each step, unless a user holds them.
STEERED = ("speed", "Motion", "moving", "distance")
_UNSEEN, _SEEN, _REACHED = range(3)


class Squad:
    """Those of one kind and one role.

    Attributes:
        member: the id of the member that they are made from.
        numbers: int [n], the playground's number of each of the crowd's characters.
        behavior: None unless they are guards.
        machines: the interpreters that there are, under "controller" and "behavior".
    """

    def __init__(
        self, kind: Kind, numbers: range, controller: Source | None, behavior: Source | None
    ) -> None:
        """A `controller` of None is the kind's own."""
        self.kind, self.member, self.numbers = kind, kind.member, np.array(numbers)
        self.sources = controller, behavior
        count, source = len(numbers), controller or self._own(behavior is not None)
        self.looks = [kind.looks[index % len(kind.looks)] for index in range(count)]
        characters = [look.character for look in self.looks]
        if kind.pack:
            from npckit.wardrobe import NpcCrowd

            self.crowd: Crowd = NpcCrowd(kind.pack, characters, controller=source or "npc")
        else:
            self.crowd = Crowd(characters[0], count=count, controller=source)
        self.crowd.place(scale=[look.scale for look in self.looks])
        self.behavior = None if behavior is None else Behavior(behavior, self.crowd)
        self.machines: dict[str, Interpreter] = {}
        if kind.pack or source:
            self.machines["controller"] = self.crowd.controller._interpreter
        if self.behavior:
            self.machines["behavior"] = self.behavior._interpreter
        if self.looks[0].has_legs:
            self.crowd.ik.set_ground(terrain.ground())
        self._facing = np.array([look.facing for look in self.looks])
        self._cruise = np.array([look.run if self.behavior else look.walk for look in self.looks])
        self._gaits = set(self.crowd.clips) - {c.name for one in characters for c in one.clips}
        self._zones = np.full(count, _UNSEEN)
        self._drives = self._driven()

    def _own(self, guards: bool) -> Source | None:
        """Its own controller; for guards, `creature` where that cannot be driven as one."""
        own = self.kind.controller
        if guards and self.kind.looks[0].run:
            return own if own and "Motion" in load_family(own).base.parameters else "creature"
        return own

    def _driven(self) -> set[str]:
        if not self.behavior:
            return set()
        states = self.machines["behavior"].family.base.states.values()
        return {name for state in states for name in state.drive}

    def having(self, parameter: str) -> list[Interpreter]:
        """The machines that have `parameter`."""
        return [m for m in self.machines.values() if parameter in m.family.base.parameters]

    def sense(self, reached: Array | None, *, afresh: bool) -> None:
        """Tell guards what has changed about the target. `reached` is bool [n]; None with none."""
        if not self.behavior:
            return
        old = self._zones
        new = np.full(len(old), _UNSEEN) if reached is None else np.where(reached, _REACHED, _SEEN)
        if not afresh and np.array_equal(old, new):
            return
        self._zones, news = new, afresh | (old != new)
        for event, who in (
            ("enemy_gone", (new == _UNSEEN) & (old != _UNSEEN)),
            ("lose_enemy", (new == _SEEN) & (old == _REACHED)),
            ("see_enemy", (new != _UNSEEN) & (afresh | (old == _UNSEEN))),
            ("reach_target", (new == _REACHED) & news),
        ):
            if who.any() and event in self.machines["behavior"].family.base.events:
                self.behavior.send(event, who=who)

    def steer(self, shares: Array, distances: Array | None, held: Mapping[str, Array]) -> None:
        """Set the parameters in `STEERED`. `held` has users' values [40], or NaN, by name."""
        controller = self.machines.get("controller")
        if self.behavior:
            # A guard goes when its behaviour has told its controller to.
            told = [n for n in ("Motion", "moving") if controller in self.having(n)]
            going = controller.values(told[0])[: len(shares)] == 1 if controller and told else 0
            values = {"speed": shares * self._cruise * going}
            values["distance"] = np.full(len(shares), 1e3) if distances is None else distances
        else:
            for name in {"Motion", "moving"} & {*held}:  # a `speed` would override them
                fixed = held[name][self.numbers]
                shares = np.where(np.isnan(fixed), shares, np.maximum(shares, 0.45) * (fixed == 1))
            moving = shares > 0
            values = {"speed": shares * self._cruise, "Motion": moving, "moving": moving}
        for name, value in values.items():
            if name in held:
                fixed = held[name][self.numbers]
                value = np.where(np.isnan(fixed), value, fixed)
            for machine in () if name in self._drives else self.having(name):
                # A user's machine may give the name any type.
                real = machine.family.base.parameters[name].type
                if real != "trigger":
                    fitted = {"float": value, "int": np.round(1.0 * value)}.get(real, value > 0)
                    machine.set(name, fitted)

    def speeds(self) -> Array:
        """[n] metres a second at which what they are playing covers the ground."""
        names = self.crowd.clips
        playing = [names[index] if index >= 0 else "" for index in self.crowd.active().tolist()]
        speeds = np.array([look.pace(n) for look, n in zip(self.looks, playing, strict=True)])
        if (blending := np.array([name in self._gaits for name in playing])).any():
            speeds[blending] = np.clip(self.crowd.controller.get("speed")[blending], 0, 100)
        return speeds

    def fallen(self) -> Array:
        """bool [n]: who is in a final state."""
        found = np.zeros(len(self.numbers), bool)
        for machine in self.machines.values():
            states = machine.family.base.states
            finals = np.array([name in states and states[name].final for name in machine.states])
            found |= finals[machine.state[: len(found)]]
        return found

    def place(self, positions: Array, headings: Array) -> None:
        """Take their rows from the playground's positions [40, 3] and headings [40]."""
        self.crowd.place(positions[self.numbers], heading=headings[self.numbers] - self._facing)

    def step(self, dt: float) -> None:
        """The runtime's own work."""
        if self.behavior:
            self.behavior.step(dt)
        self.crowd.step(dt)

    def take_display(self, old: Mapping[int, tuple[Crowd, int]]) -> None:
        """Be shown as those were who had their numbers: by number, a crowd and an index in it."""
        for index, number in enumerate(self.numbers.tolist() if old else ()):
            crowd, was = old[number]
            visible, alpha, highlight, outline, _ = (column[was] for column in crowd.display)
            outline = outline[:3] if outline[3] else False
            self.crowd.set_display(
                visible=visible, alpha=alpha, highlight=highlight, outline=outline, who=index
            )

    @property
    def notes(self) -> list[str]:
        """What they cannot do, and what is doubtful in the machines that were sent."""
        name, look, notes = self.kind.name, self.looks[0], []
        if not look.walk:
            notes.append(f"{name} has no walk, and so stands still")
        if not look.has_legs:
            notes.append(f"{name} has no legs for the IK")
        if look.scale != 1:
            notes.append(f"{name} is shown at {look.scale:.3g} times its size")
        if self.sources[0]:
            found = self.machines["controller"].family.base.notes
            notes += [f"{name}: {note.message}" for note in found if note.level == "warning"]
        return notes + [note.message for note in (self.behavior.notes if self.behavior else ())]

    def describe(self, index: int) -> dict[str, Any]:
        """The crowd's character `index`, as JSON has it."""
        found: dict[str, Any] = {"controller": None, "behavior": None, "parameters": {}}
        for job, machine in self.machines.items():
            found[job] = machine.state_of(index)
            for name in machine.family.base.parameters:
                found["parameters"][name] = machine.get(name, who=index).item()
        display = self.crowd.display
        return {
            "number": int(self.numbers[index]),
            "member": self.member,
            "position": [round(x, 4) for x in self.crowd.positions[index].tolist()],
            **found,
            "ik": round(float(self.crowd.ik.weights[index]), 3),
            "display": {
                "visible": bool(display.visible[index]),
                "alpha": round(float(display.alpha[index]), 3),
                "highlight": round(float(display.highlight[index]), 3),
                "outline": bool(display.outline[index, 3]),
            },
        }
