"""A blend by velocity, for Unity's trees of one dimension: a state for each direction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from npckit.core.names import unique
from npckit.engines.plan import Actor, Band, Knot, Member
from npckit.statemachine import DIRECTION, SPEED, TURN, Machine, State, Transition
from npckit.statemachine.model import Condition

# Of the pace at which one gait gives way to the next: how far either side of it they blend.
_CHANGE = 0.02
# Degrees beyond its own directions at which a state is left, so that a diagonal does not flicker.
_MARGIN = 5
_MOVING, _STANDING = Condition(SPEED, ">", 0), Condition(SPEED, "<=", 0)


@dataclass(frozen=True)
class Tree:
    """An idle and the gaits of one direction, slowest first. A knot's level indexes `members`."""

    members: tuple[Member, ...]
    knots: tuple[Knot, ...]


def unfolded(actor: Actor) -> tuple[Machine | None, dict[str, Tree]]:
    """Restate the controller so that each state has a `clip` of the model, or else a tree."""
    machine, trees = actor.controller, dict[str, Tree]()
    if machine is None:
        return None, trees
    states = dict(machine.states)
    for name, state in machine.states.items():
        clip, gait = actor.playing[name].clip, actor.playing[name].gait
        if gait is None:
            states[name] = replace(state, clip=state.clip or clip, blend=())
            continue
        idle, ways = gait.bands[0].members[0], dict[float, list[Band]]()
        for band in sorted(gait.bands, key=lambda band: abs(band.middle)):
            if band.high:
                ways.setdefault(band.middle, []).append(band)
        ahead, *others = ways.values() or [[]]
        if ahead:
            trees[name] = _tree(idle, ahead)
        else:
            states[name] = replace(state, clip=idle.clip, blend=())
        turns = [[band] for band in gait.bands if band.turn and TURN in machine.parameters]
        for bands in [*(others if DIRECTION in machine.parameters else ()), *turns]:
            (own,) = unique([f"{name} {bands[0].members[-1].clip}"], taken=states)
            states[name], states[own] = _linked(name, own, states[name], state, bands[0])
            if not bands[0].turn:
                trees[own] = _tree(idle, bands)
    return replace(machine, states=states), trees


def _linked(name: str, own: str, home: State, state: State, band: Band) -> tuple[State, State]:
    """Give `home` its ways into the state `own`, which plays `band`; and make that of `state`."""
    into: list[tuple[Condition, ...]]
    back: list[tuple[Condition, ...]]
    if band.turn:
        into = [(_STANDING, Condition(TURN, ">" if band.turn > 0 else "<", 0))]
        back = [(_MOVING,), (Condition(TURN, "<=" if band.turn > 0 else ">=", 0),)]
        state = replace(state, clip=band.members[0].clip, blend=())
    else:
        middle, reach = math.degrees(band.middle), math.degrees(band.reach)
        into = [(_MOVING, *tests) for tests in _within(middle, reach)]
        back = [(_STANDING,), *_within(middle + 180, 180 - reach - _MARGIN)]
    onward = (*home.transitions, *(Transition(own, conditions=tests) for tests in into))
    homeward = (*state.transitions, *(Transition(name, conditions=tests) for tests in back))
    return replace(home, transitions=onward), replace(state, transitions=homeward)


def _within(middle: float, reach: float) -> Iterator[tuple[Condition, Condition]]:
    """Yield the tests of which one pair holds for a direction within `reach` of `middle`."""
    for centre in (middle - 360, middle, middle + 360):
        if abs(centre) - reach < 180:
            yield (
                Condition(DIRECTION, ">", centre - reach),
                Condition(DIRECTION, "<", centre + reach),
            )


def _tree(idle: Member, bands: Sequence[Band]) -> Tree:
    members, knots = [idle], [Knot(0, 0, 0)]
    for band in bands:
        paces, lengths, levels = np.array([(k.pace, k.length, k.level) for k in band.knots]).T
        low = band.low * (1 + _CHANGE) or _CHANGE * paces[-1]
        high = paces[-1] if band is bands[-1] else band.high * (1 - _CHANGE)
        first = len(members) - (band.members[0] == idle)
        for pace in sorted({low, high, *paces[(paces > low) & (paces < high)]}):
            length, level = (float(np.interp(pace, paces, each)) for each in (lengths, levels))
            knots.append(Knot(float(pace), length, first + level))
        members += [member for member in band.members if member != idle]
    return Tree(tuple(members), tuple(knots))
