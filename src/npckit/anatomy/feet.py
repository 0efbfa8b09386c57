"""The feet of a skinned surface, and the one definition of a sole."""

from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.rig import Leg
from npckit.core.surface import Surface

# Of the height. Feet are found standing: a paw may stay high all through a badly made walk.
_SOLE_DEPTH = 0.03
_SHIN_DEPTH = 0.005
_REACHES_FLOOR = 0.04
# Of the longest fore-aft stroke. A tail on the ground makes less.
_LEAST_STROKE = 0.2


@dataclass(frozen=True, eq=False)
class Foot:
    """`joint` and all below it, which a body stands on.

    Attributes:
        vertices: indices into the surface; `sole` has those that are lowest in the neutral pose.
        heel, ball, tip: [3] in body space, on the ground under the sole. It rolls over the first
            two. With no toe joint, the ball is the tip.
    """

    name: str
    joint: int
    vertices: Array
    sole: Array
    heel: Array
    ball: Array
    tip: Array
    leg: Leg | None = None

    @property
    def middle(self) -> Array:
        """[3]: half way from heel to tip."""
        middle: Array = (self.heel + self.tip) / 2
        return middle

    def moved(self, skin: Array, bones: Array) -> "Foot":
        """Measure it again where the surface is at `skin` [V, 3]; `bones` are as in `leg_foot`."""
        points = skin[self.sole] if len(self.sole) else bones
        low, high = points.min(axis=0), points.max(axis=0)
        back = low[2] if len(self.sole) else bones[0, 2]
        roll = bones[1, 2] if self.leg and self.leg.toes else high[2]
        heel, ball, tip = (
            np.array([(low[0] + high[0]) / 2, low[1], z]) for z in (back, roll, high[2])
        )
        return replace(self, heel=heel, ball=ball, tip=tip)


def _foot(surface: Surface, joint: int, vertices: Array, sole: Array, leg: Leg | None) -> Foot:
    origin = np.zeros(3)
    return Foot(surface.skeleton.names[joint], joint, vertices, sole, origin, origin, origin, leg)


def leg_foot(surface: Surface, skin: Array, leg: Leg, bones: Array) -> Foot:
    """Find the foot of `leg` on a `surface` at `skin` [V, 3], with what of the leg reaches as low.

    `bones` [N, 3] are its joints from the ankle, then their ends. They stand in for a missing skin.
    """
    inside = np.append(surface.skeleton.subtree(leg.foot), False)[surface.owners]
    low = on_leg = inside | np.append(surface.skeleton.subtree(leg.hip), False)[surface.owners]
    if on_leg.any():
        heights = skin[:, 1]
        # Of a shin, only what really meets the ground: the rest must stay clear of it.
        depth = np.where(inside, _SOLE_DEPTH, _SHIN_DEPTH) * np.ptp(heights)
        low = on_leg & (heights <= heights[on_leg].min() + depth)
        if not inside.any():
            inside = surface.owners == surface.owners[low].max()
    vertices, sole = np.flatnonzero(inside | low), np.flatnonzero(low)
    return _foot(surface, leg.foot, vertices, sole, leg).moved(skin, bones)


def ground_patches(surface: Surface, skin: Array) -> list[Foot]:
    """Find what a legless `surface` at `skin` [V, 3] stands on: stubs, a tail or a hem."""
    skeleton, heights = surface.skeleton, skin[:, 1]
    low = heights <= heights.min() + _SOLE_DEPTH * np.ptp(heights)
    found: list[Foot] = []
    taken = np.zeros(len(skeleton) + 1, dtype=bool)
    taken[-1] = True
    for joint in np.unique(surface.owners[low]).tolist():
        if taken[joint]:
            continue
        below = np.append(skeleton.subtree(joint), False)
        inside = below[surface.owners]
        # A belly or a robe on the ground does not make the whole body one foot.
        if inside.mean() <= 0.5:
            taken |= below
            vertices, sole = np.flatnonzero(inside), np.flatnonzero(inside & low)
            found.append(_foot(surface, joint, vertices, sole, None).moved(skin, skin[:0]))
    return found


def walking_feet(surface: Surface, clip: Clip, candidates: list[Foot], height: float) -> list[Foot]:
    """Pick those `candidates` that step in `clip`, each with its twin, on a body of `height`."""
    if not candidates:
        return []
    times = clip.even_times()
    times = times[:: max(1, len(times) // 240)]
    body = surface.sparse.vertices(clip, times).mean(axis=1)
    soles = [surface.subset(foot.sole).vertices(clip, times) for foot in candidates]
    paths = np.stack([np.full(sole.shape[1], 1 / sole.shape[1]) @ sole - body for sole in soles])[
        ..., ::2
    ]
    centred = (paths - paths.mean(axis=1, keepdims=True)).reshape(-1, 2)
    strokes = np.ptp(paths @ np.linalg.eigh(centred.T @ centred)[1][:, -1], axis=1)
    bottoms = np.array([sole[..., 1].min() for sole in soles])
    steps = strokes >= _LEAST_STROKE * strokes.max()
    steps &= bottoms <= max(0, bottoms.min()) + _REACHES_FLOOR * height
    twins = np.array([[_alike(surface, a, b) for b in candidates] for a in candidates])
    # A foot that is held still or aloft must not escape the gates; a lone tail is no foot.
    chosen = twins[steps].any(axis=0)
    chosen = chosen if chosen.sum() >= 2 else steps
    if all(foot.leg for foot in candidates):
        return [foot for foot, kept in zip(candidates, chosen, strict=True) if kept]

    feet: dict[int, Foot] = {}
    for index in sorted(np.flatnonzero(chosen), key=lambda i: -len(candidates[i].sole)):
        foot = candidates[index]
        for other, kept in feet.items():
            # A shin may reach the ground beside a foot that is not its child.
            gaps = np.linalg.norm(paths[index] - paths[other], axis=1)
            if gaps.max() < min(0.12 * height, 0.5 * strokes.max()) and not twins[index, other]:
                vertices, sole = (
                    np.union1d(kept.vertices, foot.vertices),
                    np.union1d(kept.sole, foot.sole),
                )
                feet[other] = replace(kept, vertices=vertices, sole=sole, leg=None)
                break
        else:
            feet[int(index)] = foot
    return sorted(feet.values(), key=lambda foot: foot.joint)


def _alike(surface: Surface, a: Foot, b: Foot) -> bool:
    """Tell whether two supports could be a left and a right."""
    if a.leg and b.leg:
        return a.leg.order == b.leg.order
    depths = {len(surface.skeleton.lineage(foot.joint)) for foot in (a, b)}
    fewer, more = sorted((len(a.vertices), len(b.vertices)))
    return a is not b and len(depths) == 1 and fewer >= 0.7 * more
