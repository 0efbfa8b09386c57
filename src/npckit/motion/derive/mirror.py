"""Mirroring a clip through the rig: each joint does what its twin did, as seen in a mirror."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.classify import classify_clip
from npckit.anatomy.infer import body_of
from npckit.anatomy.movement import Movement
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.clip import WIDTHS, Channel, Clip, constant
from npckit.core.rig import Leg
from npckit.core.sampling import properties, sample, sample_channel
from npckit.motion.derive.proving import Prover
from npckit.motion.derive.twins import FLIP, other_side, twin_joints, twin_morphs
from npckit.motion.keys import grid, with_channels

# Of the body's size: a joint that is no further from its twin's image was only placed carelessly.
_CARELESS = 0.03


def mirrored(character: Character, clip: Clip, limits: Mapping[str, float]) -> Clip:
    """Swap left and right in `clip`: its motion, morphs, events, direction and name.

    Where the two sides of a body differ, feet that were planted are planted again, to the `limits`.
    """
    body = body_of(character)
    reflection, names = Reflection(body), body.skeleton.names
    words = {names[j]: names[twin] for j, twin in enumerate(reflection.twins) if twin >= 0}
    direction = clip.direction
    if direction is not None:
        x, z = unit((reflection.matrix @ [direction[0], 0, direction[1]])[::2]).tolist()
        direction = x, z
    image = reflection.motion(clip)
    image = replace(
        image,
        name=other_side(clip.name),
        channels=(*image.channels, *_morphs(character, body, clip)),
        direction=direction,
        events=tuple(
            replace(event, name=_swapped(event.name, words), data=_swapped(event.data, words))
            for event in clip.events
        ),
        edits=(*clip.edits, "mirrored"),
    )
    return _replanted(body, clip, image, limits) if character.meshes and not clip.layer else image


class Reflection:
    """How the joints of `body`, in its neutral pose, take on each other's motion.

    Attributes:
        twins: int [J], as `twin_joints` gives them.
        matrix: [3, 3], the reflection in model space.
    """

    def __init__(self, body: Body) -> None:
        self._body, self.twins, frame = body, twin_joints(body), body.rig.frame[:3, :3]
        self.matrix: Array = frame.T @ np.diag(FLIP) @ frame
        axes = unit(body.matrices[:, :3, :3].swapaxes(1, 2)).swapaxes(1, 2)
        # [J + 1, 3, 3]: from each joint's space to its twin's. The last is for model space.
        maps = axes[self.twins].swapaxes(1, 2) @ (FLIP[:, None] * self._alignments()) @ axes
        self._maps = np.concatenate([maps, self.matrix[None]])

    def motion(self, clip: Clip) -> Clip:
        """Mirror the joints' channels of `clip`, and drop its others. One with no twin stays."""
        skeleton, twins = self._body.skeleton, self.twins
        parents, above = skeleton.parents, np.append(twins, -1)[skeleton.parents]
        alike = (twins >= 0) & (above == parents[twins]) & ((above >= 0) | (parents < 0))
        lone = {skeleton.names[joint] for joint in np.flatnonzero(twins < 0)}
        channels = [c for c in clip.channels if c.path != "weights" and c.target in lone]
        keyed = {(c.target, c.path): c for c in clip.channels}
        for joint in np.flatnonzero(alike).tolist():
            channels += self._mapped(clip, keyed, joint)
        image = replace(clip, channels=tuple(channels))
        for joint in np.flatnonzero((twins >= 0) & ~alike).tolist():
            image = with_channels(image, self._baked(clip, image, joint))
        return image

    def _mapped(
        self, clip: Clip, keyed: Mapping[tuple[str, Any], Channel], joint: int
    ) -> Iterator[Channel]:
        """Map the twin's channels key for key, as their parents are twins too."""
        body, skeleton, twin = self._body, self._body.skeleton, self.twins[joint]
        outer, inner = self._maps[skeleton.parents[joint]].T, self._maps[joint]
        neutral, rest = body.pose, properties(skeleton.rest)
        signs = np.where(neutral.scales[[twin, joint]] < 0, -1, 1)
        factors = np.array([outer, signs[0][:, None] * inner * signs[1]])
        before, after = quat.from_matrix(factors * np.sign(np.linalg.det(outer)))
        scales = np.where(neutral.scales[twin], neutral.scales[twin], 1)
        # A bone keeps its own length, which its twin's need not be.
        offset = neutral.translations[joint] - outer @ neutral.translations[twin]
        loose = body.rig.parents[joint] != skeleton.parents[joint]
        maps = {
            "translation": (outer, offset * (not loose)),
            "rotation": (quat.multiply(quat.multiply(before, np.eye(4)), after).T, 0.0),
            "scale": (neutral.scales[joint][:, None] * inner.T**2 / scales, 0.0),
        }
        for path in WIDTHS:
            matrix, shift = maps[path]
            if channel := keyed.get((skeleton.names[twin], path)):
                yield replace(channel.mapped(matrix, shift), target=skeleton.names[joint])
            elif not clip.layer:
                value, own = matrix @ rest[path][twin] + shift, rest[path][joint]
                gap = quat.distance(value, own) if path == "rotation" else abs(value - own).max()
                if gap > 1e-6:
                    yield constant(skeleton.names[joint], path, value, clip.duration)

    def _baked(self, clip: Clip, image: Clip, joint: int) -> list[Channel]:
        """Key `joint` to face as its twin did, where the two hang from unlike parents."""
        body, skeleton, twin = self._body, self._body.skeleton, self.twins[joint]
        line = {skeleton.names[j] for j in (*skeleton.lineage(twin), *skeleton.lineage(joint))}
        own = [c.times for c in clip.channels if c.target in line]
        if clip.layer and not any(c.target == skeleton.names[twin] for c in clip.channels):
            return []
        times = np.unique(np.concatenate([grid(0, clip.duration), *own]).round(6))
        source = skeleton.model_matrices(sample(skeleton, clip, times))
        made = skeleton.model_matrices(sample(skeleton, image, times))
        centre = affine.directions(body.rig.frame.T, body.places[body.pelvis] * [2, 0, 0])
        wanted = source[:, twin].copy()
        wanted[:, :3, :3] = self.matrix @ wanted[:, :3, :3] @ self._maps[joint]
        wanted[:, :3, 3] = wanted[:, :3, 3] @ self.matrix + centre
        if (parent := skeleton.parents[joint]) >= 0:
            wanted = affine.inverse(made[:, parent]) @ wanted
        signs = np.where(body.pose.scales[joint] < 0, -1, 1)
        turns = quat.from_matrix(unit(wanted[:, :3, :3].swapaxes(1, 2)).swapaxes(1, 2) * signs)
        name = skeleton.names[joint]
        return [
            Channel(name, "translation", times, wanted[:, :3, 3]),
            Channel(name, "rotation", times, quat.continuous(turns)),
        ]

    def _alignments(self) -> Array:
        """Find the turns [J, 3, 3] that lay each bone along its twin's mirror image.

        They are none on a symmetric body. Another was modelled in mid stride, or its tail curls.
        """
        body, rig, twins = self._body, self._body.rig, self.twins
        turns: dict[int, Array] = {}
        for chain in rig.chains:
            line = [joint for joint in chain.joints if twins[joint] >= 0]
            own, other = (body.places[js] - body.places[js[:1]] for js in (line, twins[line]))
            posed = np.abs(own - other * FLIP).max(initial=0) > _CARELESS * body.extent
            for joint, child in pairwise(line if posed else ()):
                bone = body.places[child] - body.places[joint]
                image = (body.places[twins[child]] - body.places[twins[joint]]) * FLIP
                if np.linalg.norm(bone) > body.band:
                    turns[joint] = quat.between(bone, image)
            if isinstance(chain, Leg) and chain.has_ankle:
                # Both soles are flat on the ground, however the bones above them lie.
                for joint in (chain.foot, *chain.toes):
                    turns[joint] = quat.from_yaw(quat.yaw(turns.get(chain.foot, quat.IDENTITY)))
        found = [
            next((turns[j] for j in reversed(rig.lineage(joint)) if j in turns), quat.IDENTITY)
            for joint in range(len(twins))
        ]
        return quat.to_matrix(np.reshape(found, (-1, 4)))


def _morphs(character: Character, body: Body, clip: Clip) -> Iterator[Channel]:
    """Give each morph target the weights that `clip` gives its twin."""
    keyed = {c.target: c for c in clip.channels if c.path == "weights"}
    morphs = {mesh.name: mesh.morphs for mesh in character.meshes if mesh.morphs}
    twins = twin_morphs(body, character.meshes) if keyed and len(body.skeleton) else {}
    yield from (channel for name, channel in keyed.items() if name not in morphs)
    for name, own in morphs.items():
        sources = [twins.get((name, index), (name, index)) for index in range(len(own))]
        used = {mesh: keyed[mesh] for mesh, _ in sources if mesh in keyed}
        if used and len({mesh for mesh, _ in sources}) == 1:
            (channel,) = used.values()
            order = np.eye(channel.values.shape[1])[[index for _, index in sources]]
            yield replace(channel.mapped(order), target=name)
        elif used:
            times = np.unique(np.concatenate([channel.times for channel in used.values()]))
            values = [
                sample_channel(used[mesh], times)[:, index]
                if mesh in used
                else np.full(len(times), morphs[mesh][index].weight)
                for mesh, index in sources
            ]
            yield Channel(name, "weights", times, np.column_stack(values))


def _swapped(value: Any, joints: Mapping[str, str]) -> Any:
    """Swap the sides in every text of the JSON `value`. A joint's name becomes its twin's."""
    if isinstance(value, str):
        return joints.get(value) or other_side(value)
    if isinstance(value, Mapping):
        return {key: _swapped(each, joints) for key, each in value.items()}
    return [_swapped(each, joints) for each in value] if isinstance(value, list | tuple) else value


def _replanted(body: Body, clip: Clip, image: Clip, limits: Mapping[str, float]) -> Clip:
    """Plant the mirror `image` if it misses a gate on the ground that `clip` meets."""
    reading, prover = classify_clip(Movement.of(body, clip)), Prover(body, limits)
    if reading.kind == "free" or not (body.has_legs and clip.duration):
        return image
    stated = reading.onto(image)
    if prover.grounded(stated).passed or not prover.grounded(reading.onto(clip)).passed:
        return image
    planted = prover.planted(stated, keep_ends=False)
    return planted.clip.edited("planted the feet") if planted.passed else image
