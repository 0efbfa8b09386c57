"""Finding the moments that a game wants to hear of: footsteps, and an attack's impact."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from npckit.anatomy import kinds
from npckit.anatomy.body import Body
from npckit.anatomy.classify import Classification, read_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.feet import Foot
from npckit.anatomy.gait import cyclic_runs
from npckit.anatomy.infer import body_of
from npckit.anatomy.roles import PAIRS
from npckit.anatomy.scales import INSTANT
from npckit.core.arrays import Array, smoothstep
from npckit.core.character import Character
from npckit.core.clip import GAITS, Clip, Event
from npckit.core.names import words
from npckit.motion.springs.baking import SWUNG

FOOTSTEP, IMPACT = "footstep", "impact"

_STEP_WORDS = frozenset({"footstep", "footsteps", "footfall", "step", "steps", "foot"})
# A name with one of the first is an attack's, unless it has one of the second.
_ATTACK = re.compile(
    r"\b(attack|bite|punch|jab|uppercut|kick|slash|slice|stab|chop|thrust|strike|smash|slam|bash"
    r"|swipe|claw|sting|peck|head ?butt?)(s|ing)?\b"
)
_NO_ATTACK = re.compile(r"\b(idle|block(ing)?|react(ion)?|rec|recover|pose|enter|exit|start)\b")

# Of a leg's length: a foot has been lifted above the first, and is down again below the second.
_LIFTED, _DOWN = 0.025, 0.01
# Of its lift: a foot of a gait has landed when it is this near the level of its stance.
_LANDED = 0.1
# Seconds in which a blow gains its ground, and the fraction of that at which it lands.
_BLOW, _LANDS = 0.2, 0.92
# The last fraction of an attack, in which it only recovers.
_RECOVERY = 0.35
# How much a blow counts that goes elsewhere than ahead, as a kick with the hind legs does.
_ASIDE = 0.4
# Of the body's size: less is no blow.
_LEAST_BLOW = 0.02


def with_events(character: Character, names: Iterable[str], *, impact: str = IMPACT) -> Character:
    """Give the clips called `names` the footsteps and the impact that they lack.

    A `footstep` names its foot, as in `{"foot": "left_front"}`. An attack, which is known by its
    name, gets one event called `impact`. No key changes.
    """
    chosen = [clip for clip in dict.fromkeys(map(character.clip, names)) if clip.duration > 0]
    if not (chosen and character.meshes and len(character.skeleton)):
        return character
    body = body_of(character)
    done = {clip: _marked(body, clip, impact) for clip in chosen if body.height > 0}
    return replace(character, clips=tuple(done.get(clip, clip) for clip in character.clips))


def _marked(body: Body, clip: Clip, impact: str) -> Clip:
    steps = [not _STEP_WORDS.isdisjoint(words(event.name)) for event in clip.events]
    found: list[Event] = []
    if body.rig.legs and not (any(steps) or clip.layer or kinds.says_death(clip.name)):
        reading, movement = read_clip(Contact(body, clip))
        found += _footsteps(movement.contact, reading)
    # Whatever else an attack's author has marked in it is taken for its impact.
    if all(steps) and _is_attack(clip) and (time := _strike(body, clip)) is not None:
        found.append(Event(impact, time))
    if not found:
        return clip
    return replace(clip, events=tuple(sorted((*clip.events, *found), key=lambda e: e.time)))


def _is_attack(clip: Clip) -> bool:
    said = " ".join(words(clip.name.split("|", 1)[-1]))
    return bool(_ATTACK.search(said) and not _NO_ATTACK.search(said))


def _footsteps(contact: Contact, reading: Classification) -> Iterator[Event]:
    body, clip = contact.body, contact.clip
    treads = reading.kind == "free" and reading.loop  # water, air or a ladder
    if reading.kind == "idle" or reading.support in ("seat", "body") or treads:
        return
    cycles = reading.kind in GAITS and reading.loop and not contact.turns and len(contact.feet) > 1
    for index, foot in enumerate(contact.feet if cycles else body.supports):
        if foot.leg is None:
            continue
        if cycles:
            frames = _stance_starts(contact, index)
        else:
            length = float(np.linalg.norm(body.places[foot.leg.hip] - foot.middle))
            heights = contact.sole_heights(foot).low[:, 1]
            frames = _touchdowns(heights, length, contact.times[1], loop=reading.loop)
        for frame in frames:
            time = float(contact.times[frame])
            time = 0.0 if reading.loop and time == clip.duration else time
            yield Event(FOOTSTEP, time, {"foot": _foot_name(body, foot)})


def _stance_starts(contact: Contact, index: int) -> Iterator[int]:
    """Find the frame in which one of a cycle's `feet` lands, for each of its stances.

    Height alone would count a foot that scuffs the ground as it swings, or miss one that shuffles.
    """
    heights = contact.sole_heights(contact.feet[index]).low[:-1, 1]
    stance = contact.gait.stance[:, index]
    swings = cyclic_runs(~stance)
    for run in cyclic_runs(stance):
        swing = next((s for s in swings if (s[-1] + 1) % len(stance) == run[0]), run[:0])
        level = max(float(np.median(heights[run])), 0.0)
        near = level + min(_LANDED * (heights.max() - level), _DOWN * contact.body.height / 2)
        # A heel may strike before the foot goes back, and a hoof go back before it strikes.
        frames = np.concatenate([swing[len(swing) // 2 :], run[: len(run) // 2 + 1]])
        aloft = np.flatnonzero(heights[frames] > near)
        lands = aloft[np.diff(aloft, append=len(frames) + 1) > 1] + 1
        lands = lands[lands < len(frames)]
        yield int(frames[lands[-1]] if len(lands) else run[0])


def _touchdowns(heights: Array, length: float, step: float, *, loop: bool) -> Iterator[int]:
    """Find the frames in which a sole at `heights` [F] comes down, on a leg of `length`.

    They are `step` seconds apart.
    """
    # A hand-keyed foot may come to rest a little above the ground.
    level = heights[-1] if 0 < heights[-1] < _LIFTED * length / 2 else 0
    lifted, down = heights > level + _LIFTED * length, heights < level + _DOWN * length
    for run in cyclic_runs(down, loop=loop):
        down[run] = len(run) * step >= INSTANT or run[-1] == len(down) - 1  # else it only scuffs
    marked = np.flatnonzero(lifted | down)
    was_lifted = np.roll(lifted[marked], 1)
    was_lifted[:1] &= loop
    yield from marked[down[marked] & was_lifted].tolist()


def _foot_name(body: Body, foot: Foot) -> str:
    assert foot.leg is not None
    last, order = max(leg.order for leg in body.rig.legs), foot.leg.order
    if not last:
        return foot.leg.side
    pair = "hind" if order == last else PAIRS[order].lower() if order < 3 else str(order + 1)
    return f"{foot.leg.side}_{pair}"


def _strike(body: Body, clip: Clip) -> float | None:
    """Find when the hardest blow lands: when what gains most ground in a moment has gained it."""
    times = clip.even_times()
    points = (
        body.surface.subset(_extremities(body, clip)).vertices(clip, times)
        @ body.rig.frame[:3, :3].T
    )
    points = points - points[0].mean(axis=0)
    span = max(1, round(min(_BLOW, clip.duration / 4) / times[1]))
    windows = (np.arange(len(times))[:, None] + np.arange(-span, 1)).clip(min=0)
    steps = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=-1)
    # A blow is faster than its wind-up and its recovery, and leaves time for the second.
    haste = steps[windows].max(axis=1) * smoothstep(times[::-1, None] / clip.duration / _RECOVERY)
    best, time = 0.0, None
    for reach, weight in ((points[..., 2], 1), (np.linalg.norm(points[..., ::2], axis=-1), _ASIDE)):
        gains = reach - reach[windows].min(axis=1)
        leads = (reach - reach.min()) / (np.ptp(reach) + 1e-12)
        scores = weight * gains * (gains > _LEAST_BLOW * body.size) * leads**2 * haste
        frame, point = np.unravel_index(scores.argmax(), scores.shape)
        if scores[frame, point] > best:
            first = windows[frame, reach[windows[frame], point].argmin()]
            path = reach[first : frame + span + 1, point] - reach[first, point]
            lands = first + np.argmax(path >= _LANDS * path.max())
            best, time = scores[frame, point], float(times[lands])
    return time


def _extremities(body: Body, clip: Clip) -> Array:
    """Index the vertices that may strike: the outermost of each joint that does not just flap."""
    tops = np.zeros(len(body.skeleton), bool)
    flapping = body.rig.of_kind("wing", "spring") if SWUNG in clip.edits else body.rig.wings
    tops[[chain.joints[0] for chain in flapping if chain.joints]] = True
    owners = body.surface.owners
    firm = np.append(~body.skeleton.subtrees(tops), False)
    away = np.linalg.norm(body.vertices - np.vstack([body.places, np.zeros(3)])[owners], axis=1)
    order = np.lexsort((away, owners))
    outermost = order[np.diff(owners[order], append=-1) != 0]
    return np.asarray(outermost[firm[owners[outermost]]] if firm[owners].any() else outermost)
