"""What a solid shows of a creature, and the profile that follows from it."""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.character import Profile
from npckit.core.errors import NpckitError
from npckit.rigging.fit import arms, backbone, lines
from npckit.rigging.fit.columns import Column, standing_pairs
from npckit.rigging.fit.sections import Branch, branches
from npckit.rigging.fit.volume import Volume

_NEXT_STEP = (
    "check that it stands on +Y and faces +Z (--up, --front); "
    "to rig it all the same, give a profile and markers for its feet"
)


@dataclass(frozen=True, eq=False)
class Survey:
    """The parts that were found, each as left and right.

    Attributes:
        hind, front: the legs that it stands on. A single pair is `hind`.
        pairs: how many pairs of legs reach the ground.
        sprawled: limbs that leave the lower half of the trunk sideways, the most slender first.
        limbs: bool [N], the cells of the legs and arms.
        line: [P, 3], from between the legs to the end of the head.
        upright: the trunk rises from the hips.
    """

    volume: Volume
    hind: tuple[Column, Column] | None
    front: tuple[Column, Column] | None
    pairs: int
    arms: tuple[Branch, Branch] | None
    sprawled: list[tuple[Branch, Branch]]
    limbs: Array
    line: Array
    upright: bool


def survey(volume: Volume, *, two_legged: bool) -> Survey:
    """Find the limbs. If it is known to be `two_legged`, others on the ground are hands."""
    standing = standing_pairs(volume)
    front = hind = None
    if standing:
        front, hind = standing[0], standing[-1]
        apart = sum(a.line[-1, 2] - b.line[-1, 2] for a, b in zip(front, hind, strict=True)) / 2
        if apart < 0.35 * volume.size:
            # Knuckles on the ground are further out than the feet.
            standing = [min(standing, key=lambda pair: float(pair[0].line[0, 0]))]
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
    pair = None
    for peel in () if front else (0, 1, 2):
        sides = arms.side_pairs(volume, limbs, peel=peel) if peel else sides
        if pair := arms.arm_pair(sides, hips[1]):
            limbs[np.concatenate([*pair[0].slices, *pair[1].slices])] = True
            break

    line = backbone.head_line(volume, hips, limbs, level=front is not None)
    upright = not front and unit(lines.along(line, 0.6) - hips)[1] > 0.85
    if upright:
        line = backbone.upright_line(volume, hips)
    return Survey(volume, hind, front, len(standing), pair, sprawled, limbs, line, bool(upright))


def require_creature(found: Survey) -> None:
    """Refuse a shape that no profile fits, with the reason."""
    cause = _fault(found)
    if cause:
        raise NpckitError(f"no skeleton fits it: {cause}", hint=_NEXT_STEP)


def _fault(found: Survey) -> str | None:
    volume = found.volume
    if found.pairs > 2:
        return f"it stands on {2 * found.pairs} legs, and the profiles have two or four"
    if found.hind or len(found.sprawled) > 1:
        return None
    width, height, length = np.ptp(volume.cells, axis=0)
    if 2 * volume.depths.max() < 0.16 * max(height, length):
        return "it has no legs, and is too thin to hide any"
    if not found.upright or length > height:
        return "it has no legs, and does not stand upright"
    if found.arms:
        return None
    if 2 * volume.depths.max() < 0.25 * height or 2 * volume.depths.max() < 0.5 * width:
        return "it has neither legs nor arms, and is too thin to hide any"
    if _bumps(volume) < 2:
        return "it is a plain shape, with no legs, arms or head"
    return None


def _bumps(volume: Volume) -> int:
    """How many things stick out of the body: ears, horns, leaves, a nose. A corner does not."""
    distances = volume.distances(np.flatnonzero(volume.depths > 0.7 * volume.depths.max()))
    return sum(branch.slenderness > 0.75 for branch in branches(volume, distances))


def guess_profile(found: Survey) -> tuple[Profile, str]:
    """The profile that suits the body, and why."""
    volume = found.volume
    core = volume.cells[volume.depths > 0.3 * volume.depths.max()]
    width, thickness, _ = np.ptp(core, axis=0)
    flippers = (
        not found.upright and len(found.sprawled) + found.pairs > 1 and width > 1.1 * thickness
    )
    wings = found.arms is not None and found.arms[0].flatness > 3
    if found.front or (flippers and not (wings and found.pairs and _under(found))):
        deepest = volume.cells[volume.depths.argmax()].astype(float)
        across, down = (
            np.linalg.norm(volume.exit(deepest, way) - volume.exit(deepest, -way))
            for way in (lines.LEFT, lines.UP)
        )
        if across > 1.15 * down:
            return "quadruped_turtle", "it has four limbs under a broad, flat body"
        return "quadruped_heavy", "it stands on four legs"
    if found.hind is None:
        slim = found.arms is not None and found.arms[0].line[0, 1] > 0.72 * volume.height
        return "humanoid" if slim else "biped_short", "it stands upright, though no legs show"
    if wings:
        return "avian_grounded", "it has two legs and wings"
    if found.arms is None and not found.upright:
        return "avian_grounded", "it has two legs under a level body, and no arms"
    crotch = found.hind[0].line[-1, 1] / volume.height
    shoulders = found.arms[0].line[0, 1] / volume.height if found.arms else 0
    if found.upright and (
        crotch > 0.36 or (shoulders > 0.74 and volume.size < 0.4 * volume.height)
    ):
        return "humanoid", "it stands upright on two long legs"
    return "biped_short", "it stands on two legs, without a human's proportions"


def _under(found: Survey) -> bool:
    """Whether the legs are close together under the body, as a bird's are and flippers are not."""
    assert found.hind is not None
    return bool(found.hind[0].line[0, 0] < 0.5 * found.volume.size)
