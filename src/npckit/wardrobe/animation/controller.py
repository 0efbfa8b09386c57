"""The shipped `npc` controller, with a state for each action, activity and emote of some NPCs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.names import unique
from npckit.runtime.controllers import Source, load_family
from npckit.statemachine import Family, Transition
from npckit.statemachine.model import Condition
from npckit.wardrobe.animation.clips import COMBAT

_PHASES = ("charge", "charge_loop", "release")
_PERFORMANCES = ("activity", "emote")


@dataclass(frozen=True)
class Script:
    """A controller, and the `names` that its int parameters stand for, counting from 1."""

    family: Family
    names: Mapping[str, tuple[str, ...]]

    @classmethod
    def of(cls, source: Source, clips: Iterable[str]) -> "Script":
        """Each copy of a state ranks just above its original, which serves those who lack it."""
        family = load_family(source)
        machine, names = family.base, sorted(set(clips))
        fights = {name: found for name in names if (found := COMBAT.fullmatch(name))}
        actions = tuple(sorted({found["action"] for found in fights.values()} - {None}))
        taken = {clip for key, state in machine.states.items() for clip in state.clips or [key]}
        others = tuple(name for name in names if name not in taken and name not in fights)
        # For a state: the parameter that chooses among its copies, and their clips in order.
        variants = {key: (key, others) for key in _PERFORMANCES}
        variants |= {key: ("action", tuple(f"{key}_{a}" for a in actions)) for key in _PHASES}
        states, ways = dict(machine.states), list[Transition]()
        for way in machine.any:
            parameter, played = variants.get(way.to, ("", ()))
            for number, clip in enumerate(played if parameter in machine.parameters else (), 1):
                if clip in names:
                    wanted = clip if parameter == "action" else f"{way.to}_{clip}"
                    (key,) = unique([re.sub(r"\W+", "_", wanted)], taken=states)
                    states[key] = replace(machine.states[way.to], clip=clip)
                    conditions = *way.conditions, Condition(parameter, "==", number)
                    ways.append(replace(way, to=key, conditions=conditions))
            ways.append(way)
        grown = Family(replace(machine, states=states, any=tuple(ways)), source=family.source)
        lists = {"combat": _PHASES, "action": actions, **dict.fromkeys(_PERFORMANCES, others)}
        return cls(grown, lists)

    @classmethod
    def for_character(cls, character: Character) -> "Script":
        """Grow the shipped `npc` for the clips of one character."""
        return cls.of("npc", (clip.name for clip in character.clips if not clip.layer))

    def numbers(self, parameter: str, value: object) -> Array:
        """`value`, one or several, with None and names as the numbers that `parameter` takes."""
        known = self.names.get(parameter)
        given = np.asarray(
            value, object if isinstance(value, list | tuple) and known is not None else None
        )
        if known is None or given.dtype.kind not in "UO":
            return given
        table: dict[str | None, int] = {None: 0, **{name: n for n, name in enumerate(known, 1)}}
        listed = given.ravel().tolist()
        for name in {each for each in listed if isinstance(each, str)}.difference(table):
            # An action needs no clips of its own: the plain ones stand in.
            if parameter != "action":
                cause = f'there is no {parameter} "{name}"'
                raise NpckitError(cause, place=parameter, hint=did_you_mean(name, known))
            table[name] = table.get(name.lower(), 0)
        found = [table[each] if each is None or isinstance(each, str) else each for each in listed]
        return np.reshape(found, given.shape)
