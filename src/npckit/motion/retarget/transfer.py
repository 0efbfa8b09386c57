"""Retargeting: reading a clip on its own rig and rebuilding it on another."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.classify import LONG_TAKE
from npckit.anatomy.heading import headings
from npckit.anatomy.kinds import idle_clip
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, located
from npckit.core.finite import require_finite
from npckit.core.sampling import bake, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.motion.finish.root import extracted, through
from npckit.motion.leg_ik import ankle_of
from npckit.motion.morphs import morph_channels
from npckit.motion.retarget import capture
from npckit.motion.retarget.arms import ArmPair, at_ease
from npckit.motion.retarget.backbone import Backbone, backbone_links, is_long
from npckit.motion.retarget.bone_map import (
    arm_pairs,
    leg_pairs,
    matchable,
    trunk_links,
    unlike_legs,
)
from npckit.motion.retarget.clearance import Clearance
from npckit.motion.retarget.congruent import coinciding, same_motion
from npckit.motion.retarget.crawling import Crawling
from npckit.motion.retarget.fidelity import Outline, compare
from npckit.motion.retarget.floating import Floating, is_flight
from npckit.motion.retarget.footing import Footing
from npckit.motion.retarget.jaws import fitted_jaw
from npckit.motion.retarget.losses import SEEN_TURN, Losses, joint_losses
from npckit.motion.retarget.manner import Manner
from npckit.motion.retarget.match_by_name import followers, like_rigs
from npckit.motion.retarget.poses import UP, BodyMotion, Posing, at_rest
from npckit.motion.retarget.soles import (
    SourceTake,
    hip_path,
    read_take,
    sole_height,
    span_of,
    trunk_height,
)
from npckit.motion.retarget.tails import fitted_tail
from npckit.motion.retarget.twist import twist_turns
from npckit.motion.retarget.wings import WingPair

# Keys a second. Below the first, feet would stray from their paths between keys.
_LEAST_RATE, _MOST_RATE = 24.0, 60.0
# A root that goes and turns less, in spans of the legs and in radians, only sways.
_LEAST_TRAVEL, _LEAST_TURN = 0.1, np.radians(10)
# In spans of the legs: a take whose ends are this close is a cycle.
_CLOSED = 0.03
# A joint with a scale under this is hidden.
_HIDDEN = 1e-4


class Retargeter:
    """The match between two bodies. Making it raises `NpckitError` if there can be none.

    With `exact_if_congruent`, a target whose joints lie where the source's do moves just as that
    does, whatever its skin, as it would with a copied clip.
    """

    def __init__(
        self, source: Character, target: Character, *, exact_if_congruent: bool = False
    ) -> None:
        self._source, self._target = source, target
        self._theirs, self._ours = theirs, ours = matchable(source, target)
        twins, idles = like_rigs(theirs, ours), (_idle(source, theirs), _idle(target, ours))
        self._arms = [
            (ArmPair if b.kind == "arm" else WingPair)(theirs, a, ours, b, twins)
            for a, b in arm_pairs(theirs.rig, ours.rig)
        ]
        hangs = [pair.hang for pair in self._arms if isinstance(pair, WingPair)]
        self._winged, hang = bool(hangs), max(hangs, default=0.0)
        self._floating, self._crawling = Floating(theirs, ours, hang), None
        self._footing = Footing(theirs, ours) if leg_pairs(theirs.rig, ours.rig) else None
        if is_long(theirs) != is_long(ours) and not (theirs.rig.wings and self._winged):
            raise NpckitError(
                f"only one of it and {target.name} is a long body, as a serpent or a swimmer is",
                file=source.source,
                hint="take a clip that was made for a body more like the model's",
            )
        if is_long(theirs) and is_long(ours):
            lines = Backbone.of(theirs), Backbone.of(ours)
            self._trunk = backbone_links(*lines)
            self._crawling = Crawling(*lines) if lines[0].is_serpent else None
        else:
            self._trunk = fitted_tail(*idles, trunk_links(theirs, ours, twins))
        arms = [(pair.theirs, pair.ours) for pair in self._arms]
        self._manner = Manner(theirs, ours)
        self._clearance = Clearance(theirs, ours, arms, self._footing)
        legs = (self._footing or self._floating).pairs
        self._links = sum((pair.links for pair in (*self._arms, *legs)), self._trunk)
        bending, self._sliding = followers(theirs, ours, self._links, twins)
        self._bending = [fitted_jaw(follower, idles[0], ours) for follower in bending]
        self._drivers = {link.joint: link.nearest for link in self._links}
        self._drivers |= {follower.joint: follower.twin for follower in self._bending}
        self._same = coinciding(theirs, ours, self._links) if exact_if_congruent else {}
        self._drivers = self._same or self._drivers
        idlers = set(ours.rig.free_limbs) - {pair.ours for pair in self._arms}
        self._held = {j: bend for arm in idlers for j, bend in at_ease(idles[1], arm).items()}

    @property
    def scale(self) -> float:
        """The target's legs, or else its length, over the source's: the factor on travel."""
        return (self._footing or self._floating).scale

    @property
    def bone_map(self) -> dict[str, str]:
        """For each joint of the target that is driven, the source's joint that drives it most."""
        theirs, ours = self._source.skeleton.names, self._target.skeleton.names
        return {ours[joint]: theirs[driver] for joint, driver in sorted(self._drivers.items())}

    def retarget(self, clip: Clip) -> Clip:
        """Rebuild `clip` of the source for the target: the whole take, with its `fidelity`.

        Its travel is on the root joint if the source's was, and else on the pelvis.
        Its `edits` gain `retargeted from ...`, and then whatever was done to it on a guess.
        """
        return self.retarget_with_losses(clip)[0]

    def retarget_with_losses(self, clip: Clip) -> tuple[Clip, Losses]:
        """Retarget `clip`, and name the source's joints whose motion has no place on the target."""
        source, target = self._source, self._target
        with located(source.source):
            require_finite(source.skeleton, (), [clip])
        driven, times = self._driven_by(clip), _key_times(clip)
        poses = sample(source.skeleton, _unhidden(source.skeleton, clip), times)
        # Squash and stretch mean nothing on other bones, and a joint scaled to 0 has no axes.
        scales = np.broadcast_to(source.skeleton.rest.scales, poses.scales.shape)
        frame, motion, guesses = self._read(replace(poses, scales=scales), clip.duration)
        rate = (len(times) - 1) / float(np.ptp(times)) if clip.duration else 1.0
        cyclic = capture.end_gap(motion) < _CLOSED * span_of(self._theirs)
        take = read_take(motion, rate, clip.support, cyclic=cyclic)
        footing = self._footing_for(take)
        if footing is None and self._crawling is None and take.falls:
            take = replace(take, support="nothing")
        take, pace = self._manner.paced(take, clip)
        scale = pace * (footing or self._floating).scale
        channels = bake(target.skeleton, times, self._rebuilt(take, footing).poses)
        if clip.layer:
            channels = tuple(channel for channel in channels if channel.target in driven)
        direction = clip.direction
        if direction is not None:
            turn = self._ours.rig.frame.T @ frame
            x, _, z = affine.directions(turn, np.array([direction[0], 0, direction[1]])).tolist()
            direction = (x, z)
        remade = clip.edited(
            f"retargeted from {source.name}" + f", at {pace:.0%} of its stride" * (pace < 1),
            speed=clip.speed and clip.speed * scale,
            direction=direction,
            channels=(*channels, *morph_channels(source, clip, target)),
            support=clip.support if clip.kind or clip.layer else take.support,
        )
        if not clip.layer:
            remade = self._with_root_motion(remade, motion, times, scale)
        fidelity = {} if clip.layer else self._fidelity(take, footing, clip, remade, times)
        bent = {*self._drivers.values(), *(j for p in self._arms for j in p.theirs.joints)}
        slid = {*self._same.values(), *(follower.twin for follower in self._sliding)}
        remade = replace(remade, edits=(*remade.edits, *guesses), fidelity=fidelity)
        return remade, joint_losses(motion, bent, slid)

    def _footing_for(self, take: SourceTake) -> Footing | None:
        """Choose the feet that hold `take` up, if any. Raises if the target has none that can."""
        if self._winged and is_flight(take):
            return None
        if self._footing is None and take.falls:
            raise unlike_legs(self._source, self._theirs, self._target, self._ours)
        return self._footing

    def _rebuilt(self, take: SourceTake, footing: Footing | None) -> BodyMotion:
        motion = take.motion
        if self._same:
            return same_motion(motion, self._ours, self._same)
        turns = {link.joint: link.turn(motion) for link in self._trunk}
        bends = {follower.joint: follower.bend(motion) for follower in self._bending}
        keyed = {joint for joint, bend in bends.items() if quat.angle(bend).max() > SEEN_TURN}
        for pair in self._arms:
            turns, bends = turns | pair.turns(motion), bends | pair.bends(motion)
        slides = {each.joint: self.scale * each.slide(motion) for each in self._sliding}
        posing = self._manner.narrowed(Posing(self._ours, turns, self._held | bends, slides))
        if footing:
            posing = footing.stand(take, posing)
        elif self._crawling:
            posing = self._crawling.lay(take, posing)
        else:
            posing = self._floating.carry(take, posing)
        posing = self._clearance.cleared(take, posing, footing)
        named = {link.joint for pair in self._arms for link in pair.links}
        return posing.turned(twist_turns(posing.motion, keyed | named)).motion

    def _with_root_motion(self, clip: Clip, motion: BodyMotion, times: Array, scale: float) -> Clip:
        """Move the target's root as the source's goes in `motion`, if that goes anywhere."""
        theirs, ours = self._theirs.rig.root, self._ours.rig.root
        if theirs is None or ours is None:
            return clip
        places, turns = motion.places[:, theirs], motion.turns[:, theirs]
        heading = headings(quat.multiply(turns, quat.inverse(turns[0])))
        moves = scale * (places - places[0]) @ self._ours.rig.frame[:3, :3]
        goes = np.linalg.norm(moves[-1]) >= _LEAST_TRAVEL * span_of(self._ours)
        if not goes and abs(heading[-1]) < _LEAST_TURN:
            return clip
        path = through(times, np.column_stack([moves, heading]), np.zeros(3))
        return extracted(self._target.skeleton, clip, ours, path)

    def _fidelity(
        self, take: SourceTake, footing: Footing | None, clip: Clip, remade: Clip, times: Array
    ) -> dict[str, float]:
        """Play `remade` on the target, and compare that with the source's `take` of `clip`."""
        body = self._ours
        motion = BodyMotion.read(body, sample(body.skeleton, remade, times))
        reaches = [pair.reaches(take.motion, motion) for pair in self._arms]
        arms = unit(np.reshape(reaches, (len(reaches), 2, len(times), 3))).transpose(1, 2, 0, 3)
        height = body.height if body.weighted.any() else float(np.ptp(body.places[:, 1]))
        if footing is None:
            lines = self._floating.lines(take.motion, motion)
            rests = self._floating.lines(at_rest(self._theirs), at_rest(body))
            lows = self._floating.undersides(take.motion, motion)
            theirs = Outline.afloat(
                take.motion, lines[0], rests[0], arms[0], lows[0], clip.duration
            )
            ours = Outline.afloat(motion, lines[1], rests[1], arms[1], lows[1], remade.duration)
            found = compare(theirs, ours, self._floating.scale, body.extent, span_of(body))
            # Each body flies, swims or lies at its own height.
            return {name: value for name, value in found.items() if name != "height"}
        legs, ground = [pair.ours for pair in footing.pairs], UP * footing.ground
        low = np.min([trunk_height(motion), *(sole_height(motion, leg) for leg in legs)], axis=0)
        paths = [
            (
                leg,
                hip_path(motion, leg) - ground,
                motion.carry(leg.foot, ankle_of(body, leg)) - ground,
            )
            for leg in legs
        ]
        ours = Outline.standing_on(motion, paths, arms[1], low - footing.ground, remade.duration)
        falls = [(pair.theirs, take.fall_of(pair.theirs)) for pair in footing.pairs]
        paths = [(leg, fall.hip, fall.ankle) for leg, fall in falls]
        low = np.min([take.trunk + take.floor, *(f.height + f.floor for f in take.falls)], axis=0)
        theirs = Outline.standing_on(take.motion, paths, arms[0], low, clip.duration)
        return compare(theirs, ours, footing.scale, height, footing.span)

    def _driven_by(self, clip: Clip) -> set[str]:
        """Name the target's joints whose drivers `clip` keys. It must drive something."""
        source, target, pelvis = self._source, self._target, self._theirs.pelvis
        keyed = {
            source.skeleton.indices.get(c.target) for c in clip.channels if c.path != "weights"
        }
        if keyed.intersection(source.skeleton.lineage(pelvis)):
            keyed.add(pelvis)
        used = {*self._drivers.values(), *(j for k in self._links for j in (k.first, k.second))}
        if keyed.isdisjoint(used) and not morph_channels(source, clip, target):
            raise NpckitError(
                f'"{clip.name}" moves no joint that {target.name} has a match for',
                file=source.source,
                hint="take a clip that moves the body",
            )
        return {target.skeleton.names[j] for j, driver in self._drivers.items() if driver in keyed}

    def _read(self, poses: Pose, duration: float) -> tuple[Array, BodyMotion, list[str]]:
        """Read the source's `poses`. Also returns their frame [4, 4], and what was guessed."""
        body, guesses = self._theirs, []
        some = BodyMotion.read(body, poses[:: len(poses.rotations) // 16 + 1], np.eye(4))
        ups = quat.rotate(some.turns[:, body.pelvis], UP).mean(axis=0)
        # A rig may lie down at rest and be stood up by its clips.
        frame = np.eye(4) if ups[1] > max(ups @ body.rig.up, 0.7) + 0.1 else body.rig.frame
        motion = BodyMotion.read(body, poses, frame)
        if body.weighted.any():
            return frame, motion, []
        move, quarters, length = capture.onto_its_mark(motion, duration)
        if quarters:
            guesses.append(f"turned by {abs(quarters) * 90} degrees to begin facing ahead")
        if length:
            guesses.append(f"moved by {length * self.scale:.2f} m to the origin")
        if guesses:
            frame = move @ frame
            motion = BodyMotion.read(body, poses, frame)
        # A take that had to be set on its mark is raw, and so is a long one that was cut off.
        raw = guesses or (duration > LONG_TAKE and capture.is_open(motion))
        if raw and (angle := capture.level_head(motion)):
            guesses.append(f"levelled at the head by {np.degrees(angle):.0f} degrees")
        return frame, motion, guesses


def _idle(character: Character, body: Body) -> BodyMotion:
    """Read one frame of `body` at ease: the first of its Idle, or else its neutral pose."""
    if clip := idle_clip(character):
        return BodyMotion.read(body, sample(body.skeleton, clip, 0.0))
    return at_rest(body)


def _unhidden(skeleton: Skeleton, clip: Clip) -> Clip:
    """Replace each turn that is keyed on a joint scaled to nothing with that of the next key.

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
    """Choose even times over `clip`, on its own keys as far as the limits on the rate allow."""
    if clip.duration == 0:
        return np.zeros(1)
    rate = 1 / max(clip.key_step or clip.duration, 1e-6)
    rate *= np.ceil(_LEAST_RATE / rate - 1e-3)
    rate /= np.ceil(rate / _MOST_RATE - 1e-3)
    # A lead-in stays one: baked into keys, the repair could no longer tell it from motion.
    start = clip.lead_in if clip.lead_in < clip.duration else 0.0
    return np.linspace(start, clip.duration, max(round((clip.duration - start) * rate), 1) + 1)
