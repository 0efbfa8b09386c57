"""Finding where a prop is held, from its shape and its origin. Lengths are in the prop's space."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from npckit.anatomy.gait import cyclic_runs
from npckit.core.arrays import Array, unit
from npckit.core.topology import triangle_areas
from npckit.mesh.scatter import blend, scatter

Shape = Literal["blade", "haft", "shield", "mug", "pistol", "lump"]

_SAMPLES, _SLICES, _CELLS = 8000, 40, 12
# The file's axes serve, unless the principal ones bound it in this fraction of the volume.
_TIGHTER = 0.8
# How well the faces round an outline must agree on two axes, from 0 to 1, to give them.
_SQUARE = 0.2
# A shield's thickness over its width, its width over its length, and the fill of its bounds.
_PLATE, _BROAD, _FILLED = 0.55, 0.45, 0.66
# A mug's least side over its greatest, and its handle's width over its own.
_SQUAT, _LOOP = 0.4, 0.4
# Length over width: the least of a haft or a blade, and the most of a pistol.
_LONG, _STUBBY = 1.4, 2.5
# Of its length: the least height of a pistol's barrel. An axe's haft is slimmer.
_BARREL = 0.12
# A section that is this many times as wide as thick is flat, and so much of a blade is.
_FLAT, _BLADE = 1.8, 0.45
# A grip is no more than this many times as wide as the narrowest round section.
_NARROW = 1.6
# Of its bearer's height: a longer haft is a staff, which is held near its middle.
_STAFF = 0.65
# Of a haft's length: how far from its butt a tool is held, and a staff.
_TOOL_GRIP, _STAFF_GRIP = 0.18, 0.45


@dataclass(frozen=True, eq=False)
class Handle:
    """A cylinder for a hand to close on.

    Attributes:
        axis: unit [3], towards the end that is on the thumb's side.
        facing: unit [3], across the axis: the way of an edge or a muzzle, which is that of the
            knuckles; or of a shield's face, which is that of the back of the hand.
    """

    shape: Shape
    centre: Array
    axis: Array
    facing: Array
    radius: float


def find_handle(vertices: Array, triangles: Array, *, hand: float, height: float) -> Handle:
    """Find the handle of a mesh, for a `hand` so wide on a bearer of that `height`."""
    vertices = vertices.astype(float)
    # A plain shaft has vertices only at its ends.
    points = vertices
    if triangle_areas(vertices, triangles).sum() > 0:
        points = blend(vertices, triangles, *scatter(vertices, triangles, _SAMPLES))
    a, b, c = vertices[triangles.T]
    axes = _axes(points, np.cross(b - a, c - a))
    local = points @ axes.T
    length, width, depth = np.ptp(local, axis=0) + 1e-12
    if depth > _SQUAT * length and (mug := _mug(points)):
        return mug
    if depth < _PLATE * length and length < _STUBBY * width and (pistol := _pistol(local, axes)):
        return pistol
    if depth < _PLATE * width and width > _BROAD * length and _filled(local) > _FILLED:
        return _shield(points, axes, hand)
    if length > _LONG * width:
        return _hilt(local, axes, hand, height)
    middle = _middle(local) @ axes
    return Handle("lump", middle, np.eye(3)[1], np.eye(3)[2], float(depth) / 2)


def _axes(points: Array, normals: Array) -> Array:
    """Fit axes [3, 3] as rows, longest first, each with its greatest part positive.

    `normals` [T, 3] are as long as their triangles are large.
    """
    centred = points - points.mean(axis=0)
    principal = np.linalg.eigh(centred.T @ centred)[1].T
    # The principal axes of an L run across its corner, but its faces show how its arms run.
    sides = normals @ (principal[2] + 1j * principal[1])
    square = np.sum(np.abs(sides) * np.exp(4j * np.angle(sides)))
    if abs(square) > _SQUARE * np.abs(sides).sum():
        turned = (principal[2] + 1j * principal[1]) * np.exp(-1j * np.angle(square) / 4)
        principal = np.array([principal[0], turned.imag, turned.real])
    volumes = [np.ptp(points @ each.T, axis=0).prod() for each in (principal, np.eye(3))]
    axes = principal if volumes[0] < _TIGHTER * volumes[1] else np.eye(3)
    axes = axes[np.argsort(-np.ptp(points @ axes.T, axis=0), kind="stable")]
    return np.asarray(axes * np.sign(axes[range(3), np.abs(axes).argmax(axis=1)])[:, None])


def _middle(points: Array) -> Array:
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)


def _fractions(values: Array) -> Array:
    """Scale `values` [N, ...] to run from 0 to just under 1."""
    return np.asarray((values - values.min(axis=0)) / (np.ptp(values, axis=0) * 1.000001 + 1e-12))


def _filled(local: Array) -> float:
    """Measure the fraction of its bounds that a shape covers, seen along its last axis."""
    cells = (_fractions(local[:, :2]) * _CELLS).astype(int)
    return len(np.unique(cells, axis=0)) / _CELLS**2


def _sections(local: Array) -> tuple[Array, Array]:
    """Slice along the first axis. Returns the middles [S, 3] and the sizes [S, 2] of the slices."""
    slices = (_fractions(local[:, 0]) * _SLICES).astype(int)
    filled = np.unique(slices)
    parts = [local[slices == filled[np.abs(filled - at).argmin()]] for at in range(_SLICES)]
    return np.array([_middle(p) for p in parts]), np.array(
        [np.ptp(p[:, 1:], axis=0) for p in parts]
    )


def _shield(points: Array, axes: Array, hand: float) -> Handle:
    """Hold a plate behind its middle. Its face is the side that bulges, or the positive one."""
    local = points @ axes.T
    away = np.linalg.norm(2 * _fractions(local[:, :2]) - 1, axis=1)
    inner, rim = local[(away > 0.3) & (away < 0.6), 2], local[away > 0.85, 2]
    bulge = inner.mean() - rim.mean() if len(inner) and len(rim) else 0
    side = -1 if bulge < -0.05 * np.ptp(local[:, 2]) else 1
    radius, centre = hand / 6, _middle(local)
    behind = local[away <= max(0.3, away.min()), 2] * side
    centre[2] = side * (behind.min() - radius)
    # Upright as modelled, unless it was modelled lying down.
    up = int(np.abs(axes[:2, 1]).argmax()) if abs(axes[2, 1]) < 0.7 else 0
    return Handle("shield", centre @ axes, axes[up], side * axes[2], radius)


def _mug(points: Array) -> Handle | None:
    """Find a narrow loop that stands out from the side of an upright vessel."""
    up, flat = np.eye(3)[1], (points - points.mean(axis=0)) * [1, 0, 1]
    lengths = np.linalg.norm(flat, axis=1)
    out = unit(flat[lengths >= 0.9 * lengths.max()].mean(axis=0))
    axes = np.array([out, up, np.cross(out, up)])
    local = points @ axes.T
    outwards = _fractions(local[:, 0])
    bar, loop = local[outwards > 0.92], local[outwards > 0.82]
    # A corner widens at once, and a loop does not.
    if not len(bar) or np.ptp(loop[:, 2]) > 1.5 * np.ptp(bar[:, 2]):
        return None
    _, tall, wide = np.ptp(bar, axis=0)
    if wide > _LOOP * np.ptp(local[:, 2]) or tall < 1.5 * wide:
        return None
    centre = _middle(bar)
    centre[0] = bar[:, 0].max() - wide / 2
    return Handle("mug", centre @ axes, up, -out, float(wide) / 2)


def _pistol(local: Array, axes: Array) -> Handle | None:
    """Find a butt that stands out from one side of a stout barrel, near one end."""
    middles, sizes = _sections(local)
    third = _SLICES // 3
    ends = np.median(sizes[:third, 0]), np.median(sizes[-third:, 0])
    muzzle, ahead = (slice(0, third), -1) if ends[0] < ends[1] else (slice(-third, None), 1)
    length, width, _ = np.ptp(local, axis=0)
    barrel = np.median(middles[muzzle, 1])
    offset = barrel - _middle(local)[1]
    if not _BARREL * length < min(ends) < 0.65 * width or abs(offset) < 0.12 * width:
        return None
    drops = (barrel - local[:, 1]) * np.sign(offset)
    butt = _fractions(drops.clip(min=min(ends) / 2))
    upper, lower = (local[(butt > low) & (butt < low + 0.25)] for low in (0.5, 0.75))
    if not (len(upper) and len(lower)):
        return None
    # A butt rakes back. Its upper half is lost among the trigger and its guard.
    rake = unit(_middle(upper) - _middle(lower))
    centre = _middle(upper) + rake * 0.15 * (drops.max() - min(ends) / 2)
    axis = unit(rake + np.array([0, np.sign(offset), 0])) @ axes
    facing = unit(ahead * axes[0] - axis * (ahead * axes[0] @ axis))
    return Handle(
        "pistol", centre @ axes, axis, facing, float(np.ptp(upper, axis=0)[::2].mean()) / 2
    )


def _hilt(local: Array, axes: Array, hand: float, height: float) -> Handle:
    """Find the grip of something long: at its origin if that is in one, and else by its shape."""
    middles, sizes = _sections(local)
    wide, length = sizes.max(axis=1), float(np.ptp(local[:, 0]))
    flat = wide > _FLAT * sizes.min(axis=1)
    is_blade, half = flat.mean() > _BLADE, _SLICES // 2
    inner = wide[1:-1][~flat[1:-1]]
    narrow = ~flat & (wide <= _NARROW * np.percentile(inner if len(inner) else wide, 20))
    origin = -local[:, 0].min() / length
    if is_blade:
        is_up = flat[half:].sum() >= flat[:half].sum()
    elif np.ptp(wide[1:-1]) > 0.25 * wide.max():
        is_up = wide[half:].max() >= wide[:half].max()
    else:
        is_up = origin < 0.6

    # An origin in the very middle, or at an end, is an exporter's and not an artist's.
    at = int(np.clip(origin * _SLICES, 1, _SLICES - 2))
    is_meant = 0.04 < origin < 0.96 and abs(origin - 0.5) > 0.02
    is_meant &= narrow[at - 1 : at + 2].all() and np.abs(middles[at, 1:]).max() < wide[at] / 2
    if is_meant:
        place = 0.0
        is_up = origin < 0.5 if abs(origin - 0.5) > 0.15 else is_up
    sign = 1 if is_up else -1
    heights = sign * middles[:, 0]
    if not is_meant:
        lower = heights < np.median(heights)
        runs = cyclic_runs(narrow & lower if is_blade else narrow, loop=False)
        low, high = np.sort(heights[max(runs or [np.flatnonzero(lower)], key=len)[[0, -1]]])
        grip = _STAFF_GRIP if length > _STAFF * height else _TOOL_GRIP
        wanted = high if is_blade else heights.min() + grip * length
        room = min(hand, high - low) / 2
        place = sign * float(np.clip(wanted, low + room, max(high - room, low + room)))
        at = int(np.abs(middles[:, 0] - place).argmin())

    # An axe's bit stands out ahead, and a sabre's point curves back.
    edge = int(sizes.max(axis=0).argmax())
    lean = middles[heights.argmax() if is_blade else sizes[:, edge].argmax()] - middles[at]
    leans_back = lean[1 + edge] * (-1 if is_blade else 1) < -0.02 * length
    return Handle(
        "blade" if is_blade else "haft",
        np.array([place, *middles[at, 1:]]) @ axes,
        sign * axes[0],
        axes[1 + edge] * (-1 if leans_back else 1),
        float(sizes[at].mean()) / 2,
    )
