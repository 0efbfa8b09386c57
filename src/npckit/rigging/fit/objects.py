"""Telling furniture, tools and plain shapes from creatures."""

import numpy as np

from npckit.core.errors import NpckitError
from npckit.core.topology import Topology
from npckit.mesh.scatter import blend, scatter
from npckit.rigging.fit import lines
from npckit.rigging.fit.bases import base_of
from npckit.rigging.fit.lines import FRONT, LEFT, UP
from npckit.rigging.fit.orientation import Candidate
from npckit.rigging.fit.reading import Reading
from npckit.rigging.fit.symmetry import SYMMETRIC, SymmetrySearch
from npckit.rigging.fit.voxels import VoxelGrid, solidity

_NEXT_STEP = (
    "check that it stands on +Y and faces +Z (--up, --front); to rig it all the same, "
    "give a profile and, if that has legs, markers for its feet"
)
# `MirrorPlane.error` of a made thing, whose back is as its front. A creature's face alone is more.
_TWOFOLD = 0.03
# A trunk or a head that is this many times as wide as it is thick is a board.
_BOARD = 2.8
# The score of a reading that has a pair of legs past doubt.
_PLAIN_LIMBS = 1.3
# Of the size: the depth of the thickest part of a stool or a ladder. A head is deeper.
_FRAME = 0.25
# Of the largest piece: the least and the most width of an eye, and how far ahead of its middle.
_EYE, _EYES_AHEAD = (0.04, 0.45), 0.15
_POINTS = 4000


def require_creature(found: Candidate, shape: Topology) -> None:
    """Refuse a `shape` that no plan fits, with the reason. It stands on +Y and faces +Z."""
    if base_of(shape.positions, shape.triangles).any():
        raise NpckitError(
            "no skeleton fits it: it stands on a base",
            hint="give --main-island to drop the base; to keep it, give a profile and, "
            "if that has legs, markers for its feet",
        )
    if cause := _fault(found, shape):
        raise NpckitError(f"no skeleton fits it: {cause}", hint=_NEXT_STEP)


def _fault(found: Candidate, shape: Topology) -> str | None:
    reading, face = found.reading, found.votes.get("face", 0.0)
    volume, pairs = reading.parts.volume, len(reading.legs)
    if reading.serpent:
        return _pole(reading)
    armed = any(pair.weight > 0.8 for pair in reading.arms) and face > 0.5
    if pairs == 2 and not armed and not _has_head(reading):
        return "it has four legs but no head in front of them"
    if _is_frame(reading):
        return "it is a frame of sticks and boards, with no trunk"
    limbs = [pair for pair in (*reading.legs, *reading.arms, *reading.wings) if pair.weight > 0.3]
    if len(limbs) + reading.hidden > 1 and not _is_board(volume):
        if pairs < 3 or face > 1.5 or not _is_twofold(shape):
            return None
        return "its back is the same as its front"
    blades = [pair for pair in (*reading.fins, *reading.wings) if pair.slenderness > 1.6]
    if _is_board(volume) and not blades:
        return "it is as thin as a board, with no trunk"
    if reading.score < _PLAIN_LIMBS and _is_stalked(reading):
        return "it stands on a stalk or a shaft, with no legs"
    if limbs and not pairs and solidity(volume.cells) > (0.87 if _is_plump(volume) else 0.68):
        return "it is a plain shape, with corners and no limbs"
    alike = found.plane.error < SYMMETRIC / (1 if pairs or face > 1.5 else 2)
    if reading.score < _PLAIN_LIMBS and not alike and not _is_figure(reading):
        return "it has few limbs, and its two sides are not alike"
    if any(_is_turned(volume, axis) for axis in range(3)) and (face < 0.5 or not _is_plump(volume)):
        return "it is a plain shape, with no legs, arms or head"
    if face < 1.5 and found.votes["toes"] < 0.7 and _is_twofold(shape):
        return "it is a plain shape, whose back is the same as its front"
    if pairs or limbs or reading.hidden or (not reading.upright and _has_fin(reading)):
        return None
    if not _is_plump(volume):
        return "it has no limbs, and is too thin or too angular for a blob"
    if face > 0.5 or _has_eyes(shape):
        return None
    return "it is a plain shape, with no legs, arms or face"


def _has_eyes(shape: Topology) -> bool:
    """Tell whether two small, round pieces mirror each other on its front, and none on its back."""
    low, high = np.full((2, shape.islands.max() + 1, 3), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, shape.islands, shape.positions)
    np.maximum.at(high, shape.islands, shape.positions)
    bulk = np.prod(high - low, axis=1).argmax()
    places = (low + high - low[bulk] - high[bulk]) / 2 / (high - low)[bulk].max()
    sizes = np.sort(high - low, axis=1) / (high - low)[bulk].max()
    small = (sizes[:, 2] > _EYE[0]) & (sizes[:, 2] < _EYE[1]) & (sizes[:, 1] > sizes[:, 2] / 2)
    small &= np.abs(places[:, 1]) < 0.4
    left, right = (places[small & (sign * places[:, 0] > _EYE[0])] for sign in (1, -1))
    twinned = np.linalg.norm(left[:, None] - right * lines.MIRROR, axis=2) < _EYE[0]
    ahead = left[twinned.any(axis=1), 2]
    return bool(np.any(ahead > _EYES_AHEAD) and not np.any(ahead < -_EYES_AHEAD))


def _pole(reading: Reading) -> str | None:
    """Tell why a tube is no serpent: one lies on the ground, and thins out to its tail."""
    line, volume = reading.backbone.line, reading.parts.volume
    radii = volume.depth_at(lines.along(line, np.linspace(0.03, 0.97, 24)))
    lying = np.mean(line[:, 1] < 2.5 * radii.max()) > 0.2
    even = np.median(radii) > 0.5 * radii.max()
    bent = np.linalg.norm(line[-1] - line[0]) < 0.93 * reading.backbone.length
    if lying and even and (bent or radii[:3].mean() < 0.8 * np.median(radii)):
        return None
    return "it has no legs, and is too thin to hide any"


def _has_head(reading: Reading) -> bool:
    """Tell whether a round part goes on past the front legs, as none of a table's does."""
    backbone, volume = reading.backbone, reading.parts.volume
    shoulders = backbone.fraction_of(reading.legs[0].root)
    if reading.legs[0].sheet > 0.5 or shoulders >= 1:
        return shoulders < 1
    points = lines.along(backbone.line, np.linspace(shoulders + 0.4 * (1 - shoulders), 0.95, 8))
    depths = volume.depth_at(points)
    skull, radius = points[depths.argmax()], float(depths.max())
    width = np.linalg.norm(volume.exit(skull, LEFT) - volume.exit(skull, -LEFT))
    beyond = (1 - shoulders) * backbone.length
    return bool(width < 2 * _BOARD * (radius - 0.5) and beyond > 1.3 * radius)


def _is_figure(reading: Reading) -> bool:
    """Tell whether it is robed, with a head on a neck. What it holds may hide its symmetry."""
    return reading.hidden and reading.backbone.neck(0.6, 0.8) is not None


def _has_fin(reading: Reading) -> bool:
    """Tell whether a level body with no limbs tapers to a tail, or has a fin."""
    parts = reading.parts
    along = parts.volume.cells[:, 2]
    areas = np.bincount((along - along.min()) * 10 // (np.ptp(along) + 1))
    fins = any(branch.flatness > 2 for branch in parts.singles) or reading.fins
    return bool(np.ptp(along) > 1.3 * parts.volume.size and (fins or areas[1] < 0.4 * areas.max()))


def _is_frame(reading: Reading) -> bool:
    """Tell whether nothing is thick but for wide wings, or its back is a stick like its limbs."""
    volume, limbs = reading.parts.volume, [*reading.legs, *reading.arms]
    if not limbs or any(wing.length > 0.8 for wing in reading.wings):
        return False
    stick = np.median(reading.backbone.girths) < 0.65 * limbs[0].width * volume.size
    return bool(stick and volume.depths.max() < _FRAME * volume.size)


def _is_stalked(reading: Reading) -> bool:
    """Tell whether its lowest third is one upright rod, too thin for two legs or for its crown."""
    volume = reading.parts.volume
    areas = np.bincount(volume.cells[:, 1])
    low = areas[len(areas) // 12 : len(areas) // 3 + 1]
    thin = np.sqrt(low.max()) < 0.06 * volume.height or low.max() < 0.05 * areas.max()
    return bool(thin and low.max() < 1.6 * low.min() and not reading.arms + reading.wings)


def _is_board(volume: VoxelGrid) -> bool:
    """Tell whether even its thickest part is wide and long for its thickness."""
    deepest, thickness = volume.cells[volume.depths.argmax()].astype(float), 2 * volume.depths.max()
    spans = [volume.exit(deepest, way) - volume.exit(deepest, -way) for way in np.eye(3)]
    even = np.mean(volume.depths > 0.75 * volume.depths.max()) > 0.08
    return bool(even and np.sort(np.linalg.norm(spans, axis=1))[1] > _BOARD * (thickness - 1))


def _is_plump(volume: VoxelGrid) -> bool:
    """Tell whether it is one lump with a rounded top, as a slime is and a mug or a tree is not."""
    areas = np.bincount(volume.cells[:, 1] * 12 // (int(volume.height) + 1))
    waisted = np.minimum(np.maximum.accumulate(areas), np.maximum.accumulate(areas[::-1])[::-1])
    stalk = np.sum(areas[:6] < 0.15 * areas.max()) > 2 or np.any(areas[:8] < 0.3 * waisted[:8])
    lump = volume.depths.max() > 0.33 * volume.size
    return bool(lump and not stalk and areas[-1] < 0.6 * areas.max())


def _is_twofold(shape: Topology) -> bool:
    """Tell whether it also mirrors from front to back, or from top to bottom."""
    positions, triangles = shape.positions, shape.triangles
    points = blend(positions, triangles, *scatter(positions, triangles, _POINTS))
    search = SymmetrySearch(positions, triangles, points)
    return search.across(FRONT).error < _TWOFOLD or search.across(UP).error < _TWOFOLD / 3


def _is_turned(volume: VoxelGrid, axis: int) -> bool:
    """Tell whether it is a solid of revolution about that `axis`, as a bottle or a shield is."""
    levels, around = volume.cells[:, axis], np.delete(volume.cells, axis, axis=1)
    radii = np.linalg.norm(around - around.mean(axis=0), axis=1)
    return all(
        radii[levels == level].max() - np.sqrt(np.sum(levels == level) / np.pi) < 0.1 * volume.size
        for level in np.unique(levels)
        if np.sum(levels == level) > 0.3 * len(levels) / np.ptp(levels)
    )
