"""A body as its free limbs meet it: signed distance fields, and balls that fill those limbs."""

from typing import NamedTuple

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.overlap import Overlap
from npckit.anatomy.solid import Solid
from npckit.core.arrays import Array

# Of the body's size: how far two limbs may press into each other, or a folded wing into a flank.
_GIVE = 0.02
# In voxels: how far outside the skin the cost of a depth sets in.
SOFT = 1.0


class Depths(NamedTuple):
    """N overlaps: the frame, the ball and the joint that it is in, its way out [N, 3], its depth.

    Depths are metres, counted from `SOFT` voxels outside the skin.
    """

    frames: Array
    balls: Array
    joints: Array
    ways: Array
    depths: Array


class Flesh:
    """The trunk, head and limbs of a `solid`, each of which its bones carry as it is when neutral.

    Attributes:
        centres, radii, joints: [B, 3], [B] and [B], of the balls in the free limbs.
        limbs: int [B], the index of each among the rig's free limbs.
        pitch: the side of a voxel in metres.
        bones: int [K], the joints that carry flesh.
    """

    def __init__(self, solid: Solid) -> None:
        body, rig, self.pitch = solid.body, solid.body.rig, solid.pitch
        tops = [body.pelvis if rig.head in (None, body.pelvis) else rig.head]
        tops += [limb.joints[0] for limb in (*rig.legs, *rig.free_limbs)]
        parts = np.zeros(len(body.skeleton), int)
        for part, top in enumerate(tops, 1):
            parts[landmarks.subtree(rig, top)] = part
        # What dangles gives way.
        parts[landmarks.subtree(rig, *(chain.joints[0] for chain in rig.of_kind("spring")))] = -1
        first_free, owners = 2 + len(rig.legs), solid.owners
        count = len(tops) + 1

        overlap = Overlap(solid)
        free = overlap.parts >= len(rig.legs)
        self.centres, self.joints = overlap.centres[free], overlap.joints[free]
        self.limbs = overlap.parts[free] - len(rig.legs)
        self.radii = solid.depths_within(parts[owners])[solid.at(self.centres)]
        soft = np.array([limb.kind != "arm" for limb in rig.free_limbs])[self.limbs, None]
        give = (soft | (np.arange(count) >= first_free)) * _GIVE * solid.size
        self._keeps = keeps = (self.radii[:, None] - give) / solid.pitch + SOFT
        keeps[np.arange(len(keeps)), self.limbs + first_free] = -np.inf

        margin = int(np.ceil(keeps.max(initial=0))) + 1
        self._origin = solid.origin + (0.5 - margin) * solid.pitch
        labels = np.pad(np.append(parts[owners], -1)[solid.slots], margin, constant_values=-1)
        self._fields = _fields(labels, first_free, count, margin)

        used = np.unique(owners[parts[owners] >= 0])
        self.bones = used[np.argsort(parts[used], kind="stable")]
        ends = np.stack([body.places, body.ends], axis=1)[self.bones]
        reaches = [
            _furthest(solid.places[owners == bone], *line) / solid.pitch + margin
            for bone, line in zip(self.bones, ends, strict=True)
        ]
        starts = np.searchsorted(parts[self.bones], np.arange(count + 1))
        self._bones = (ends - self._origin) / solid.pitch, np.array(reaches), starts

        # What is inside in the neutral pose was modelled so, and may stay as deep.
        still = np.tile(np.eye(4), (1, len(self.bones), 1, 1))
        inside = self.depths(self.centres[None], still)
        keeps[inside.balls, parts[inside.joints]] -= (inside.depths / solid.pitch - SOFT).clip(
            min=0
        )

    def depths(self, points: Array, undo: Array) -> Depths:
        """Measure the balls at `points` [F, B, 3] against every part but their own.

        `undo` [F, K, 4, 4] takes each of the `bones` back to the neutral pose.
        """
        from npckit.motion.retarget.kernels import find_depths

        to_grid = undo[..., :3, :] / self.pitch
        to_grid[..., 3] -= self._origin / self.pitch
        most = len(points) * self._keeps.size
        found = np.empty((most, 3), np.int64), np.empty((most, 4))
        bones = np.ascontiguousarray(to_grid), *self._bones
        count = find_depths(np.ascontiguousarray(points), self._keeps, bones, self._fields, found)
        (frames, balls, hit), values = found[0][:count].T, found[1][:count] * self.pitch
        return Depths(frames, balls, self.bones[hit], values[:, :3], values[:, 3])


def _fields(labels: Array, joined: int, count: int, margin: int) -> Array:
    """Measure signed distances [count, X, Y, Z] in voxels to each part in `labels` [X, Y, Z].

    The first `joined` parts are one flesh, with no skin where they meet. Sheets, such as a cape or
    a brim, have no inside. Distances beyond the `margin` are not measured.
    """
    from scipy import ndimage

    fields = np.full((count, *labels.shape), margin + 1, np.float32)
    whole = ndimage.binary_erosion((labels >= 0) & (labels < joined))
    cores = np.where(whole | ndimage.binary_erosion(labels >= joined), labels + 1, 0)
    for part, bounds in enumerate(ndimage.find_objects(cores)):
        if bounds is not None:
            box = tuple(slice(max(s.start - margin - 2, 0), s.stop + margin + 2) for s in bounds)
            own = cores[box] == part + 1
            outer = ndimage.distance_transform_edt(~own)
            inner = ndimage.distance_transform_edt(whole[box] if part < joined else own)
            signed = np.where(inner > 0, np.minimum(2 * outer - inner, outer), outer - 1)
            # Voxels make steps in a slope, which would shake a limb that slides along it.
            fields[part][box] = ndimage.gaussian_filter(signed, 0.8, mode="nearest")
    return fields


def _furthest(points: Array, start: Array, end: Array) -> float:
    """Measure how far `points` [N, 3] get from the bone from `start` to `end`."""
    bone = end - start
    shares = np.clip((points - start) @ bone / (bone @ bone + 1e-30), 0, 1)
    return float(np.linalg.norm(points - start - shares[:, None] * bone, axis=1).max())
