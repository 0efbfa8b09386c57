"""Deriving clips by name: each is drafted, solved and measured, and toned down if it misses."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.classify import classify_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.anatomy.kinds import idle_clip
from npckit.anatomy.movement import Movement
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, did_you_mean
from npckit.motion.derive.backwards import backwards
from npckit.motion.derive.clearing import lift_appendages, spread_arms
from npckit.motion.derive.draft import Draft, Effort, baked
from npckit.motion.derive.gait import Gait
from npckit.motion.derive.legs import solve_legs
from npckit.motion.derive.proving import Prover
from npckit.motion.derive.starts import start_or_stop
from npckit.motion.derive.steps import strafe
from npckit.motion.derive.turns import turn
from npckit.motion.derive.walker import Walker
from npckit.motion.finish.grounding import Candidate
from npckit.motion.finish.placing import placed


class _Move(NamedTuple):
    gait: str
    what: str
    draft: Callable[[Gait, Effort], Draft]


_MOVES = {
    "Walk_Back": _Move("Walk", "a backward gait", backwards),
    "Strafe_Left": _Move("Walk", "a strafe", partial(strafe, side=1, runs=False)),
    "Strafe_Right": _Move("Walk", "a strafe", partial(strafe, side=-1, runs=False)),
    "Turn_Left": _Move("Walk", "a turn", partial(turn, side=1)),
    "Turn_Right": _Move("Walk", "a turn", partial(turn, side=-1)),
    "Walk_Start": _Move("Walk", "a start", partial(start_or_stop, stops=False)),
    "Walk_Stop": _Move("Walk", "a stop", partial(start_or_stop, stops=True)),
    "Run_Back": _Move("Run", "a backward gait", backwards),
    "Run_Strafe_Left": _Move("Run", "a strafe", partial(strafe, side=1, runs=True)),
    "Run_Strafe_Right": _Move("Run", "a strafe", partial(strafe, side=-1, runs=True)),
    "Run_Start": _Move("Run", "a start", partial(start_or_stop, stops=False)),
    "Run_Stop": _Move("Run", "a stop", partial(start_or_stop, stops=True)),
}
# Each derived clip's name, and that of the gait that it is made from.
DERIVED: Mapping[str, str] = {name: move.gait for name, move in _MOVES.items()}

# Each further try is so much smaller, down to a least size. Arms are spread by up to `_WIDEST`.
_MOST_TRIES, _SMALLER, _SMALLEST, _WIDEST = 5, 0.25, 0.5, np.radians(24)
# Of the limits: what passes at any frame rate, and what more keys may bring within them.
_ENOUGH, _NEAR = 0.85, 2.0
# A depth that is no more than this many times another is no worse to the eye.
_ALIKE = 1.1


def derive(
    character: Character, names: Iterable[str], limits: Mapping[str, float], *, gentle: bool = False
) -> Character:
    """Add the `DERIVED` clips `names`, in place of any so named, from Idle and Walk or Run.

    A clip is not added if the body has no legs, or lacks Idle or a gait that covers ground.
    `limits` are by gate. `gentle` clips have the smallest steps, for a skin that others would tear.
    """
    wanted = list(dict.fromkeys(names))
    for name in wanted:
        if name not in _MOVES:
            raise NpckitError(f'"{name}" is no derived clip', hint=did_you_mean(name, _MOVES))
    idle, own = idle_clip(character), {clip.name: clip for clip in character.clips}
    wanted = [name for name in wanted if DERIVED[name] in own]
    if not (wanted and idle and character.meshes) or _is_aloft(idle):
        return character
    body = body_of(character)
    if not landmarks.standing_feet(body):
        return character
    walker, prover = Walker(body, idle), Prover(body, limits)
    walk = _gait(walker, own.get("Walk"))
    runs = any(DERIVED[name] == "Run" for name in wanted)
    gaits = {"Walk": walk, "Run": _gait(walker, own["Run"], walk) if runs else None}
    for name in wanted:
        if gait := gaits[DERIVED[name]]:
            own[name] = _best(character, gait, name, prover, Effort(_SMALLEST if gentle else 1.0))
    return replace(character, clips=tuple(own.values()))


def _is_aloft(idle: Clip) -> bool:
    return idle.kind == "free" or bool(idle.intent and idle.intent.aloft)


def _gait(walker: Walker, clip: Clip | None, walk: Gait | None = None) -> Gait | None:
    """Read `clip` as a gait in place, if it is one that loops and covers ground."""
    if clip is None:
        return None
    clip = classify_clip(Movement.of(walker.neutral, clip)).onto(clip)
    if not (clip.is_gait and clip.loop and clip.duration and clip.support == "ground"):
        return None
    clip = placed(Contact(walker.neutral, clip), "in_place")
    gait = Gait(walker, clip, walk) if clip.is_gait else None
    return gait if gait and np.linalg.norm(gait.velocity) * gait.period > walker.body.band else None


def _best(character: Character, gait: Gait, name: str, prover: Prover, effort: Effort) -> Clip:
    """Make the clip `name` with as much of `effort` as passes, or else as near as it comes."""
    move, walker = _MOVES[name], gait.walker
    tries: list[tuple[float, Candidate]] = []
    while effort.size >= _SMALLEST and len(tries) < _MOST_TRIES:
        draft = move.draft(gait, effort)
        solve_legs(walker, draft)
        spread_arms(walker, draft, effort.spread)
        lift_appendages(walker, draft)
        clip = baked(character, gait, draft, name, f"derived as {move.what} from {move.gait}")
        found, (depth, by_arm) = prover.grounded(clip), prover.penetration(clip)
        if depth > 1 and not clip.loop:
            # It holds the poses of Idle and its gait, and so any fault that they have.
            depth /= max(1, *(_ALIKE * prover.penetration(c)[0] for c in (walker.idle, gait.clip)))
        if found.excess <= _ENOUGH and depth <= 1:
            return clip
        tries.append((depth, found))
        if depth > 1 and by_arm and effort.spread < _WIDEST:
            effort = effort._replace(spread=effort.spread + _WIDEST / 2)
        elif depth <= 1 and found.excess < _NEAR and effort.density == 1:
            effort = effort._replace(density=2)
        else:
            effort = Effort(effort.size - _SMALLER, effort.spread)
    # A limb that is in the body in the gait itself will be so in every try.
    allowed = max(1, _ALIKE * min(depth for depth, _ in tries))
    clear = [found for depth, found in tries if depth <= allowed]
    best = min(clear, key=lambda found: max(found.excess, 1))
    if not best.passed:
        planted = prover.planted(best.clip, keep_ends=not best.clip.loop)
        best = min(best, planted, key=lambda found: found.excess)
    return best.clip
