"""Trying each way up that a mirror plane leaves, and ranking all readings of a mesh."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.character import AXES
from npckit.core.transform import nearest_axis
from npckit.rigging.boxes import Boxes
from npckit.rigging.fit import lines
from npckit.rigging.fit.backbone import Backbone
from npckit.rigging.fit.block_limbs import with_block_limbs
from npckit.rigging.fit.facing_cues import Samples, facing_votes
from npckit.rigging.fit.lines import FRONT, LEFT, UP, ramp
from npckit.rigging.fit.parts import Parts, find_parts
from npckit.rigging.fit.reading import Reading
from npckit.rigging.fit.stance import readings
from npckit.rigging.fit.symmetry import SYMMETRIC, MirrorPlane, SymmetrySearch
from npckit.rigging.fit.tails import headwardness, is_serpentine, longest_line
from npckit.rigging.fit.voxels import voxelize

# Enough to tell which way up a body is, and to place its joints.
_ROUGH_CELLS, _CELLS = 36_000, 50_000
# What another up than glTF's costs a reading: that of Blender and 3ds Max, and any other.
_Z_UP, _OTHER_UP = 0.6, 1.6
# What a reading gains if the file's origin is then the ground under the body.
_GROUNDED = 1.7
# What a mirror plane costs for each unit of error above that of the best.
_MISFIT = 3.5
# The votes that it takes to turn a mesh right round, and what a vote is worth in a score.
_CONVINCING, _VOTE = 0.7, 0.35
# A front of +Z that wins by this would have won too, had the mesh been saved facing -Z.
SURE_MARGIN = 4 * _VOTE * _CONVINCING
# Cells to take off the skin where limbs are missing, and what a reading of the rest costs.
_PEEL, _PEELED = 2.0, 0.25
# The score of a serpent, and that of a body whose legs rule one out.
_LIMBLESS, _PLAIN_LEGS = 1.6, 1.2
# A winding body that heads this near to an axis faces along it.
_ASKEW = np.radians(35)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A `reading` in model space.

    Attributes:
        axes: [3, 3], the body's left, up and front, as rows.
        votes: what each cue says for that front.
        score: the reading's, with those votes and with how likely a file is to lie that way.
    """

    reading: Reading
    plane: MirrorPlane
    axes: Array
    votes: dict[str, float]
    score: float


def candidates(
    positions: Array,
    triangles: Array,
    boxes: Boxes | None,
    *,
    any_up: bool = False,
    placed: bool = False,
) -> list[Candidate]:
    """Read the welded `triangles` [T, 3] of `positions` [V, 3] in every way. The best is first.

    It stands on +Y unless it may have `any_up`. One that is `placed` also faces +Z, and the grid
    has those axes. `boxes` are its own, if it is a block figure.
    """
    samples = Samples.of(positions, triangles)
    search = SymmetrySearch(positions, triangles, samples.points)
    planes = [search.across(LEFT)] if placed else search.planes(level=not any_up)
    ups = (UP, FRONT, -FRONT, -UP) if any_up else (UP,)
    least, found = min(plane.error for plane in planes), []
    for plane in planes:
        cells = _CELLS if placed else _ROUGH_CELLS
        volume = voxelize(positions[triangles], _grid_axes(plane.normal), plane.offset, cells)
        parts = with_block_limbs(find_parts(volume), boxes)
        misfit = _MISFIT * (plane.error - least)
        own = list(_oriented(parts, plane, samples, misfit, ups, placed=placed))
        best = max(own, key=lambda each: each.score).reading
        if not best.legs or (best.upright and not best.arms):
            peeled = with_block_limbs(find_parts(volume, peel=_PEEL), boxes)
            again = _oriented(peeled, plane, samples, misfit + _PEELED, ups, placed=placed)
            own += [each for each in again if each.reading.limbs > best.limbs]
        walks = best.score > _PLAIN_LEGS and any(pair.weight > 0.5 for pair in best.legs)
        # The two halves of a coil pair up as legs do.
        walks &= plane.error < SYMMETRIC / 2
        # A robe with a train is a tube that lies on the ground too.
        walks |= bool(best.upright and best.legs and best.backbone.neck(0.6, 0.8))
        if plane is planes[0] and not walks and parts.volume.depths.max() < 0.4 * volume.size:
            own += _serpents(parts, plane, ups[: 1 if best.legs else 2], placed=placed)
        found += own
    # The cues tell front from back. They find a face at the head end of someone lying down, too.
    loudest = defaultdict[str, float](float)
    for each in found:
        up = nearest_axis(each.axes[1])
        loudest[up] = max(loudest[up], _VOTE * each.votes.get("face", 0))
    for index, each in enumerate(found if any_up else ()):
        gain = _GROUNDED * _is_grounded(samples.points, each.axes[1])
        gain -= loudest[nearest_axis(each.axes[1])]
        found[index] = replace(each, score=each.score + gain)
    return sorted(found, key=lambda each: -each.score)


def _is_grounded(points: Array, up: Array) -> bool:
    """Tell whether the origin is level with the lowest of `points` [N, 3], and amid the rest."""
    low, high = points.min(axis=0), points.max(axis=0)
    amid = np.minimum(-low, high) > 0.15 * (high - low)
    heights = points @ up
    return bool(abs(heights.min()) < 0.03 * np.ptp(heights) and amid.sum() == 2 and up.max() > 0.9)


def _serpents(
    parts: Parts, plane: MirrorPlane, ups: Sequence[Array], *, placed: bool
) -> Iterator[Candidate]:
    """Read `parts` as a serpent, if it is one. Coiled, it has no mirror plane to go by."""
    fins = [branch for branch in parts.singles if branch.flatness > 2.2]
    fins += [branch for pair in parts.pairs for branch in pair]
    long = [branch for branch in fins if branch.length > 0.35 * parts.volume.size]
    if len(long) > 1 and plane.error < SYMMETRIC / 4:
        return
    volume, whole = parts.volume, longest_line(parts)
    if not is_serpentine(volume, whole):
        return
    skin = volume.cells @ volume.axes
    for line, up in product((whole, whole[::-1]), ups):
        reading = Reading(parts, UP, FRONT, Backbone(parts, line), _LIMBLESS, serpent=True)
        # It lies on much of its length, and its head looks the way that it goes.
        places, vote = line @ volume.axes, headwardness(volume, line)
        heights = places @ up - (skin @ up).min()
        lying = ramp(float(np.mean(heights < 1.5 * volume.depths.max())), 0.15, 0.3)
        head, body = (places[-1] - lines.along(places, at) for at in (0.88, 0))
        front = unit(lines.off_chord(unit(head) + 2 * unit(body), 0 * up, up) + 1e-6 * LEFT)
        if (axis := AXES[nearest_axis(front)]) @ front > np.cos(_ASKEW):
            front = axis
        axes = np.array([np.cross(up, front), up, front])
        # Its two ends are all that tells its front, so a stated one wins.
        score = 2 * _LIMBLESS * lying + 0.5 * (front[2] if placed else vote) + _prior(axes)
        yield Candidate(reading, plane, np.eye(3) if placed else axes, {"head": vote}, score)


def _grid_axes(normal: Array) -> Array:
    front = unit(np.cross(normal, UP if abs(normal[1]) < 0.9 else FRONT))
    return np.array([normal, np.cross(front, normal), front])


def _oriented(
    parts: Parts,
    plane: MirrorPlane,
    samples: Samples,
    cost: float,
    ups: Sequence[Array],
    *,
    placed: bool,
) -> Iterator[Candidate]:
    for up in ups:
        ahead = np.cross(LEFT, up)
        axes = np.array([LEFT, up, ahead]) @ parts.volume.axes
        votes = facing_votes(samples, axes)
        for sign in (1,) if placed else (1, -1):
            turned = axes * [[sign], [1], [sign]]
            own = {name: sign * vote for name, vote in votes.items()}
            for reading in readings(parts, up, sign * ahead):
                # The cues were made for what walks: a fish has no toes, and many a high tail.
                trust = _VOTE * (1 if reading.legs or reading.upright else 0.5)
                trust *= 1 - 0.6 * ramp(plane.error, SYMMETRIC, 1.5 * SYMMETRIC)
                score = reading.score + trust * sum(own.values()) + _prior(turned) - cost
                yield Candidate(reading.scored(-cost), plane, turned, own, score)


def _prior(axes: Array) -> float:
    """Score how usual it is for a file to hold a body with these `axes` [3, 3]."""
    _, up, front = axes
    if up[1] > 0.9:
        return _VOTE * _CONVINCING * float(front[2])
    return -_Z_UP - _VOTE * _CONVINCING * float(front[1]) / 2 if up[2] > 0.9 else -_OTHER_UP
