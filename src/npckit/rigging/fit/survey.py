"""What a solid shows of a creature, and the traits that its plan follows from."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.plans import Traits
from npckit.core.arrays import Array, unit
from npckit.core.errors import NpckitError
from npckit.rigging.fit import arms, backbone, lines
from npckit.rigging.fit.columns import Column, standing_pairs
from npckit.rigging.fit.sections import Branch, branches
from npckit.rigging.fit.voxels import VoxelGrid

_NEXT_STEP = (
    "check that it stands on +Y and faces +Z (--up, --front); "
    "to rig it all the same, give a profile and markers for its feet"
)


@dataclass(frozen=True, eq=False)
class ShapeSurvey:
    """The parts that were found, each as left and right.

    Attributes:
        hind, front: the legs that it stands on. A single pair is `hind`.
        pairs: how many pairs of legs reach the ground.
        sprawled: limbs that leave the lower half of the trunk sideways, the most slender first.
        limbs: bool [N], the cells of the legs and arms.
        line: [P, 3], from between the legs to the end of the head.
        upright: the trunk rises from the hips.
        neck: [3], if the outline is a human's, whatever hides its limbs.
    """

    volume: VoxelGrid
    hind: tuple[Column, Column] | None
    front: tuple[Column, Column] | None
    pairs: int
    arms: tuple[Branch, Branch] | None
    sprawled: list[tuple[Branch, Branch]]
    limbs: Array
    line: Array
    upright: bool
    neck: Array | None


def survey(volume: VoxelGrid, *, two_legged: bool) -> ShapeSurvey:
    """Find the limbs. If it is known to be `two_legged`, others on the ground are hands."""
    standing = standing_pairs(volume)
    front = hind = None
    if standing:
        front, hind = standing[0], standing[-1]
        apart = sum(a.line[-1, 2] - b.line[-1, 2] for a, b in zip(front, hind, strict=True)) / 2
        if apart < 0.35 * volume.size:
            # Knuckles on the ground are further out than the feet.
            standing = [min(standing, key=lambda pair: float(pair[0].line[0, 0]))]
        if two_legged and len(standing) > 1 and apart > 0.5 * volume.height:
            raise NpckitError(
                "it stands level on four legs, so it cannot be rigged with two",
                hint="give the profile quadruped_heavy or quadruped_turtle, or none",
            )
        if two_legged or len(standing) == 1:
            front, hind = None, standing[-1]
    limbs = np.zeros(volume.solid.shape, dtype=bool)
    for column in (*(front or ()), *(hind or ())):
        limbs[tuple((np.vstack(column.slices) + volume.corner).T)] = True
    limbs = limbs[volume.solid]

    core = np.average(volume.cells, axis=0, weights=volume.depths**4)
    if hind:
        hips = (hind[0].line[-1] + hind[1].line[-1]) / 2 + lines.UP * hind[0].radii[-1]
    else:
        hips = core * [1, 0.4, 1]
    hips = volume.inside(hips)

    sides = arms.side_pairs(volume, limbs)
    sprawled = [pair for pair in sides if pair[0].line[0, 1] < core[1] + 0.1 * volume.size]
    line = backbone.head_line(volume, hips, limbs, level=front is not None)
    upright = not front and bool(unit(lines.along(line, 0.6) - hips)[1] > 0.85)
    pair = None if front else _arms(volume, sides, limbs, hips[1], upright=upright)
    if pair:
        limbs[np.concatenate([*pair[0].slices, *pair[1].slices])] = True
    neck = None
    if upright:
        line = backbone.upright_line(volume, hips)
        neck = _human_neck(volume, line)
    return ShapeSurvey(
        volume, hind, front, len(standing), pair, sprawled, limbs, line, upright, neck
    )


def _arms(
    volume: VoxelGrid,
    sides: list[tuple[Branch, Branch]],
    legs: Array,
    hips: float,
    *,
    upright: bool,
) -> tuple[Branch, Branch] | None:
    """Find the arms among `sides`, or those that come free when the surface is eroded."""
    for peel in range(4):
        pair = arms.arm_pair(arms.side_pairs(volume, legs, peel=peel) if peel else sides, hips)
        if pair is None:
            continue
        # Short and high up an upright body, it is an ear, or the elbow of an arm that is not free.
        root, tip = pair[0].line[[0, -1]]
        stub = root[1] < 0.6 * volume.height and tip[0] > root[0] + 0.5 * pair[0].length
        if not upright or stub or pair[0].length > 0.3 * root[1]:
            return pair
    return None


def _human_neck(volume: VoxelGrid, line: Array) -> Array | None:
    """Find the neck [3] of a slim body with a small head."""
    start, usual = (float(np.mean(line[:, 1] < at * volume.height)) for at in (0.68, 0.88))
    fraction = backbone.narrowest(volume, line, start, usual) if 0 < start < 1 else None
    if fraction is None:
        return None
    neck, chest = lines.along(line, [fraction, 0.75 * fraction])
    slim = 0.03 < volume.depth_at(chest)[0] / volume.height < 0.11
    return neck if slim and neck[1] > 0.77 * volume.height else None


def require_creature(found: ShapeSurvey) -> None:
    """Refuse a shape that no profile fits, with the reason."""
    cause = _fault(found)
    if cause:
        raise NpckitError(f"no skeleton fits it: {cause}", hint=_NEXT_STEP)


def _fault(found: ShapeSurvey) -> str | None:
    volume = found.volume
    if found.pairs > 2:
        return "it stands on more than four legs, and the profiles have two or four"
    if found.front and not _has_head(found):
        return "it has four legs but no head in front of them"
    if found.hind or len(found.sprawled) > 1:
        return None
    width, height, length = np.ptp(volume.cells, axis=0)
    middle = np.flatnonzero(np.abs(volume.cells[:, 0]) <= 1 + (1 - volume.symmetry) * width)
    end = middle[volume.distances(middle[:1])[middle].argmax()]
    stretch = volume.distances(np.array([end]))[middle].max()
    if found.neck is not None and stretch < 1.3 * height and not _is_turned(volume):
        return None
    thickness = 2 * volume.depths.max()
    if stretch > 4.2 * volume.size or thickness < 0.16 * max(height, length):
        return "it has no legs, and is too thin to hide any"
    if not found.upright or length > height:
        return "it has no legs, and does not stand upright"
    if found.arms:
        return None
    if thickness < 0.4 * width:
        return "it has neither legs nor arms, and is too flat to hide any"
    distances = volume.distances(np.flatnonzero(volume.depths > 0.7 * volume.depths.max()))
    if _is_turned(volume) or not any(each.slenderness > 1 for each in branches(volume, distances)):
        return "it is a plain shape, with no legs, arms or head"
    return None


def _has_head(found: ShapeSurvey) -> bool:
    """Tell whether the middle of the body goes on past the front legs, as a table's does not."""
    assert found.front is not None and found.hind is not None
    x, _, z = found.volume.cells.T
    legs = max(column.line[-1, 2] for column in found.front)
    span = legs - found.hind[0].line[-1, 2]
    ahead = z > legs + 0.75 * (z.max() - legs)
    narrower = np.ptp(x[ahead]) < 0.9 * np.ptp(x[z <= legs])
    return bool(narrower or z.max() - legs > 0.5 * span)


def _is_turned(volume: VoxelGrid) -> bool:
    """Tell whether it is a solid of revolution about an upright axis, as a bottle or a pawn is."""
    y, around = volume.cells[:, 1], volume.cells[:, ::2]
    radii = np.linalg.norm(around - around.mean(axis=0), axis=1)
    return all(
        radii[y == level].max() - np.sqrt(np.sum(y == level) / np.pi) < 0.12 * volume.size
        for level in np.unique(y)
    )


def surveyed_traits(found: ShapeSurvey) -> Traits:
    """Describe the body that was `found`, for `choose_plan`. Hidden legs count as two."""
    volume = found.volume
    core = volume.cells[volume.depths > 0.3 * volume.depths.max()]
    width, thickness, depth = np.ptp(core, axis=0)
    # A bird's legs are close together under it, as a turtle's front flippers are not.
    splayed = (
        found.hind[0].line[0, 0] > 0.5 * volume.size if found.hind else len(found.sprawled) > 1
    )
    if found.front or (splayed and not found.upright and width > 1.1 * thickness):
        deepest = volume.cells[volume.depths.argmax()].astype(float)
        across, down = (
            float(np.linalg.norm(volume.exit(deepest, way) - volume.exit(deepest, -way)))
            for way in (lines.LEFT, lines.UP)
        )
        return Traits(legs=4, level=True, flatness=across / down, breadth=across / max(depth, 1))
    # Where a robe hides the legs, they are taken to reach half way to the shoulders or the neck.
    tops = [*(arm.line[0] for arm in (found.arms or ())[:1] if not found.hind)]
    tops += [] if found.neck is None else [found.neck]
    crotch = found.hind[0].line[-1, 1] if found.hind else 0
    leg_length = float(max([crotch, *(top[1] / 2 for top in tops)]) / volume.height)
    if found.hind is None:
        return Traits(legs=2, leg_length=leg_length)
    winged = found.arms is not None and found.arms[0].flatness > 3 and found.neck is None
    return Traits(
        legs=2,
        arms=0 if winged else len(found.arms or ()),
        wings=2 * winged,
        level=not found.upright,
        leg_length=leg_length,
        depth=float(depth / volume.height),
    )
