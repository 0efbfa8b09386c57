"""Retargeting: reading a clip on its own rig and rebuilding it on another."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.classify import LONG_TAKE
from npckit.anatomy.heading import headings
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip, Support
from npckit.core.errors import NpckitError, located
from npckit.core.finite import require_finite
from npckit.core.sampling import bake, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.motion.finish.root import Path, extracted
from npckit.motion.retarget import capture
from npckit.motion.retarget.arms import ArmPair
from npckit.motion.retarget.clearance import Clearance
from npckit.motion.retarget.fidelity import Outline, compare
from npckit.motion.retarget.figure import UP
from npckit.motion.retarget.footing import Footing, Take
from npckit.motion.retarget.kin import followed, followers
from npckit.motion.retarget.legs import LegPair
from npckit.motion.retarget.links import arm_pairs, figures, tail_fits, trunk_links
from npckit.motion.retarget.soles import LegShape, Trunk, bare_support, footfalls, unsunk

# Keys a second. Below the first, feet would stray from their paths between keys.
_LEAST_RATE, _MOST_RATE = 24.0, 60.0
_LEAST_TURN = np.radians(10)
# A joint with a scale under this is hidden.
_HIDDEN = 1e-4


class Retargeter:
    """The match between two bodies. Making it raises `NpckitError` if there can be none."""

    def __init__(self, source: Character, target: Character) -> None:
        self._source, self._target = theirs, ours = figures(source, target)
        self._trunk = trunk_links(theirs, ours)
        self._tail = tail_fits(theirs, ours, self._trunk)
        self._arms = [ArmPair(theirs, a, ours, b) for a, b in arm_pairs(theirs, ours)]
        self._legs = [
            LegPair(theirs, LegShape.of(theirs, a), ours, LegShape.of(ours, b))
            for a, b in zip(theirs.rig.legs, ours.rig.legs, strict=True)
        ]
        for pair in self._legs:
            for character, shape in ((source, pair.theirs), (target, pair.ours)):
                if shape.span == 0:
                    name = character.skeleton.names[shape.leg.hip]
                    cause, hint = f'the leg at "{name}" has no length', "state it under `roles`"
                    raise NpckitError(cause, file=character.source, hint=hint)
        self._their_trunk = Trunk(theirs, self._legs[0].theirs.span)
        self._footing = Footing(ours, self._legs)
        self._clearance = Clearance(ours, [pair.ours for pair in self._arms])
        limbs = [*(pair.links for pair in self._arms), *(pair.links for pair in self._legs)]
        links = sum(limbs, self._trunk)
        self._followers = followers(theirs, ours, (link.joint for link in links))
        self._links = sorted(links + self._followers, key=lambda link: link.joint)

    @property
    def scale(self) -> float:
        """The target's legs over the source's: the factor on travel and speed."""
        return self._footing.scale

    @property
    def bone_map(self) -> dict[str, str]:
        """For each joint of the target that is driven, the source's joint that drives it most."""
        theirs, ours = (f.character.skeleton.names for f in (self._source, self._target))
        return {ours[link.joint]: theirs[link.nearest] for link in self._links}

    def retarget(self, clip: Clip) -> Clip:
        """`clip` of the source for the target: the whole take, with its `fidelity` measured.

        Its travel is on the root joint if the source's was, and else on the pelvis.
        Its `edits` gain `retargeted from ...`, and then whatever was done to it on a guess.
        """
        source, target = self._source.character, self._target.character
        with located(source.source):
            require_finite(source.skeleton, (), [clip])
        driven = self._driven_by(clip)
        times = _key_times(clip)
        poses = sample(source.skeleton, _unhidden(source.skeleton, clip), times)
        # Squash and stretch mean nothing on other bones, and a joint scaled to 0 has no axes.
        scales = np.broadcast_to(source.skeleton.rest.scales, poses.scales.shape)
        poses = replace(poses, scales=scales)
        guesses: list[str] = []
        frame = self._frame(poses, clip.duration, guesses)
        rate = (len(times) - 1) / float(np.ptp(times)) if clip.duration else 1.0
        take = self._take(poses, frame, rate, guesses, clip.support)

        turns = {link.joint: link.turn(take.motion) for link in self._trunk}
        turns |= {joint: quat.multiply(turns[joint], fit) for joint, fit in self._tail.items()}
        for pair in self._arms:
            turns |= pair.turns(take.motion)
        turns = followed(self._target, self._followers, take.motion, turns)
        turns = self._clearance.cleared(turns, rate=take.rate, cyclic=take.cyclic)
        channels = bake(target.skeleton, times, self._footing.stand(take, turns))
        if clip.layer:
            channels = tuple(channel for channel in channels if channel.target in driven)

        direction = clip.direction
        if direction is not None:
            turn = self._target.frame.T @ frame
            x, _, z = affine.directions(turn, np.array([direction[0], 0, direction[1]])).tolist()
            direction = (x, z)
        remade = clip.edited(
            f"retargeted from {source.name}",
            channels=channels,
            speed=clip.speed and clip.speed * self.scale,
            direction=direction,
            support=clip.support if clip.kind or clip.layer else take.support,
        )
        root = self._target.rig.root
        if root is not None and not clip.layer and (path := self._root_path(poses, frame, times)):
            remade = extracted(target.skeleton, remade, root, path)
        fidelity = {} if clip.layer else self._fidelity(take, clip, remade, times)
        return replace(remade, edits=(*remade.edits, *guesses), fidelity=fidelity)

    def _root_path(self, poses: Pose, frame: Array, times: Array) -> Path | None:
        """Return the path of the source's root in the target's model space, if it goes anywhere."""
        source = self._source
        if source.rig.root is None:
            return None
        matrices = frame @ source.character.skeleton.model_matrices(poses)[:, source.rig.root]
        places, turns, _ = affine.decompose(matrices)
        heading = headings(quat.multiply(turns, quat.inverse(turns[0])))
        moves = self.scale * (places - places[0]) @ self._target.frame[:3, :3]
        if np.linalg.norm(moves[-1]) < 0.1 * self._footing.span and abs(heading[-1]) < _LEAST_TURN:
            return None

        def path(moments: Array) -> Array:
            *move, yaw = (np.interp(moments, times, column) for column in (*moves.T, heading))
            return affine.compose(np.column_stack(move), quat.from_yaw(yaw))

        return path

    def _fidelity(self, take: Take, clip: Clip, remade: Clip, times: Array) -> dict[str, float]:
        """Play `remade` on the target, and compare that with the source's `take` of `clip`."""
        source, target, ground = self._source, self._target, self._footing.ground
        poses = sample(target.character.skeleton, remade, times)
        motion = target.read(poses, target.frame)
        lows = [pair.ours.lowest(target, motion, poses, target.frame) for pair in self._legs]
        lows.append(self._footing.trunk.underside(motion, poses, target.frame))
        ours = Outline.of(
            target,
            motion,
            [pair.ours for pair in self._legs],
            [pair.ours for pair in self._arms],
            np.min(lows, axis=0) - ground,
            ground,
            remade.duration,
        )
        lows = [fall.height + fall.floor for fall in take.falls]
        theirs = Outline.of(
            source,
            take.motion,
            [pair.theirs for pair in self._legs],
            [pair.theirs for pair in self._arms],
            np.min([*lows, take.trunk + take.floor], axis=0),
            take.ground,
            clip.duration,
        )
        skin = target.surface.rest if len(target.surface) else target.places
        return compare(theirs, ours, self.scale, float(np.ptp(skin[:, 1])), self._footing.span)

    def _driven_by(self, clip: Clip) -> set[str]:
        """The target's joints whose drivers `clip` keys. It is an error if there are none."""
        source, names = self._source.character, self._target.character.skeleton.names
        skeleton = source.skeleton
        keyed = {skeleton.indices.get(c.target) for c in clip.channels if c.path != "weights"}
        if keyed.intersection(skeleton.lineage(self._source.pelvis)):
            keyed.add(self._source.pelvis)
        driven = {names[link.joint] for link in self._links if link.nearest in keyed}
        if not any(keyed & {link.first, link.second} for link in self._links):
            raise NpckitError(
                f'"{clip.name}" moves no joint that {self._target.character.name} has a match for',
                file=source.source,
                hint="take a clip that moves the body",
            )
        return driven

    def _frame(self, poses: Pose, duration: float, guesses: list[str]) -> Array:
        """[4, 4]: from the space that the clip plays in to figure space. Adds to `guesses`."""
        source = self._source
        some = poses[:: len(poses.rotations) // 16 + 1]
        ups = quat.rotate(source.read(some, np.eye(4)).turns[:, source.pelvis], UP).mean(axis=0)
        # A rig may lie down at rest and be stood up by its clips.
        frame = np.eye(4) if ups[1] > max(ups @ source.rig.up, 0.7) + 0.1 else source.frame
        if len(source.surface):
            return frame
        motion, span = source.read(poses, frame), self._legs[0].theirs.span
        move, quarters, length = capture.onto_its_mark(source, motion, span, duration)
        if quarters:
            guesses.append(f"turned by {abs(quarters) * 90} degrees to begin facing ahead")
        if length:
            guesses.append(f"moved by {length * self.scale:.2f} m to the origin")
        moved: Array = move @ frame
        return moved

    def _take(
        self, poses: Pose, frame: Array, rate: float, guesses: list[str], support: Support | None
    ) -> Take:
        source, span = self._source, self._legs[0].theirs.span
        motion = source.read(poses, frame)
        # A take that had to be set on its mark is raw, and so is a long one that was cut off.
        long = len(poses.rotations) / rate > LONG_TAKE
        raw = not len(source.surface) and (
            guesses or (long and capture.is_open(source, motion, span))
        )
        if raw and (angle := capture.level_head(source, motion, span)):
            guesses.append(f"levelled at the head by {np.degrees(angle):.0f} degrees")
        cyclic = capture.end_gap(source, motion) < 0.03 * span
        shapes = [pair.theirs for pair in self._legs]
        falls, ground = footfalls(source, shapes, motion, poses, frame, rate, cyclic=cyclic)
        if support is None and not len(source.surface):
            support = bare_support(falls, shapes)
        if support == "nothing":
            falls = [fall.unlifted() for fall in falls]
        floor = np.min([fall.floor for fall in falls], axis=0)
        trunk = unsunk(self._their_trunk.underside(motion, poses, frame) - ground - floor, span)
        return Take(motion, falls, trunk, rate, cyclic, ground, floor, support)


def _unhidden(skeleton: Skeleton, clip: Clip) -> Clip:
    """`clip` with each turn that is keyed on a joint scaled to nothing taken from the next key.

    Exporters write anything there, and the target is never hidden.
    """
    if not any(c.path == "scale" and np.abs(c.values).min() < _HIDDEN for c in clip.channels):
        return clip
    channels = []
    for channel in clip.channels:
        values = channel.values
        if channel.path == "rotation":
            line = skeleton.lineage(skeleton.indices.get(channel.target, -1))
            scales = np.abs(sample(skeleton, clip, channel.times).scales[:, line])
            shown = np.flatnonzero((scales >= _HIDDEN).all(axis=(1, 2)))
            if len(shown):
                later = np.searchsorted(shown, np.arange(len(values)))
                values = values[shown[np.minimum(later, len(shown) - 1)]]
        channels.append(replace(channel, values=values))
    return replace(clip, channels=tuple(channels))


def _key_times(clip: Clip) -> Array:
    """Even times over `clip`, on its own keys as far as the limits on the rate allow."""
    if clip.duration == 0:
        return np.zeros(1)
    rate = 1 / max(clip.key_step or clip.duration, 1e-6)
    rate *= np.ceil(_LEAST_RATE / rate - 1e-3)
    rate /= np.ceil(rate / _MOST_RATE - 1e-3)
    # A lead-in stays one: baked into keys, the repair could no longer tell it from motion.
    start = clip.lead_in if clip.lead_in < clip.duration else 0.0
    return np.linspace(start, clip.duration, max(round((clip.duration - start) * rate), 1) + 1)
