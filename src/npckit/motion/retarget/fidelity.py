"""Measuring a retargeted clip, as it will play, against its source on the other body."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.heading import headings
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Leg
from npckit.motion.finish.fidelity import course_departures
from npckit.motion.leg_ik import chord_of
from npckit.motion.retarget.backbone import Backbone
from npckit.motion.retarget.bone_map import chest_of
from npckit.motion.retarget.capture import end_gap
from npckit.motion.retarget.poses import AHEAD, UP, BodyMotion


@dataclass(frozen=True, eq=False)
class Outline:
    """What two bodies can have in common over F frames, in body space and metres.

    Attributes:
        hips: [F, 3], the middle of the hips, with y from the ground; `standing` is that y at rest.
        heading: [F] in radians.
        underside: [F], the height of the lowest sole, or of the trunk if that is lower.
        limbs: [2, F, n, 3], directions of the trunk and each leg, or of the parts of a long body:
            as it points, and as it has swung on the body from its own stance. A folded leg's is
            shorter than 1, and counts for less.
        arms: [F, n, 3], the unit direction of each.
        gap: how far a joint ends from where it began.
    """

    hips: Array
    standing: float
    heading: Array
    underside: Array
    limbs: Array
    arms: Array
    gap: float
    duration: float

    @classmethod
    def standing_on(
        cls,
        motion: BodyMotion,
        legs: Sequence[tuple[Leg, Array, Array]],
        arms: Array,
        underside: Array,
        duration: float,
    ) -> "Outline":
        """Outline `motion` on `legs`, each with the paths [F, 3] of its hip and its ankle.

        Those and its `underside` [F] are measured from the ground.
        """
        body = motion.body
        trunk = quat.rotate(motion.turns[:, chest_of(body)], UP)
        chords = [(trunk, trunk)]
        for leg, hip, ankle in legs:
            chord, standing = ankle - hip, chord_of(body, leg)
            extension = np.linalg.norm(chord, axis=1, keepdims=True) / np.linalg.norm(standing)
            seen = quat.rotate(quat.inverse(motion.turns[:, body.rig.parents[leg.top]]), chord)
            swung = quat.rotate(quat.between(standing, seen), -UP)
            chords.append((unit(chord) * extension.clip(max=1), swung * extension.clip(max=1)))
        return cls(
            np.mean([hip for _, hip, _ in legs], axis=0),
            float(
                np.mean([body.places[leg.hip, 1] - body.foot_of(leg).heel[1] for leg, *_ in legs])
            ),
            headings(motion.turns[:, body.pelvis]),
            underside,
            np.moveaxis(np.array(chords), 0, 2),
            arms,
            end_gap(motion),
            duration,
        )

    @classmethod
    def afloat(
        cls,
        motion: BodyMotion,
        line: Array,
        neutral: Array,
        arms: Array,
        underside: Array,
        duration: float,
    ) -> "Outline":
        """Outline a `motion` on no feet by a `line` [F, n, 3] along its trunk.

        Its path is from where that lies in the `neutral` pose [1, n, 3].
        """
        middle = line.mean(axis=1) - neutral.mean(axis=1)
        chords, lying = unit(-np.diff(line, axis=1)), -np.diff(neutral, axis=1)
        head = motion.turns[:, [Backbone.of(motion.body).head]]
        seen = quat.rotate(quat.inverse(head), chords)
        limbs = np.array([chords, quat.rotate(quat.between(lying, seen), AHEAD)])
        heading = headings(motion.turns[:, motion.body.pelvis])
        if chords.size:
            # Any one bone of a long body wags, so it heads as the whole line does.
            x, _, z = (line[:, 0] - line[:, -1]).T
            heading = np.arctan2(x, z)
        return cls(middle, 0.0, heading, underside, limbs, arms, end_gap(motion), duration)


def compare(
    source: Outline, target: Outline, scale: float, height: float, span: float
) -> dict[str, float]:
    """Measure the departures of `target`, from `source` times `scale`.

    The target's body has that `height`, and its legs that `span`.
    """
    # Bodies differ in girth, so one that lies or tumbles keeps its hips or its underside, not both.
    by_hips = target.hips[:, 1] - scale * source.hips[:, 1]
    from_standing = by_hips - (target.standing - scale * source.standing)
    sunk = source.underside < -0.1 * height / scale
    ours, theirs = (np.where(sunk, o.underside, o.underside.clip(min=0)) for o in (target, source))
    offs = np.array([by_hips, from_standing, ours - scale * theirs])
    off = offs[np.abs(offs).argmin(axis=0), np.arange(len(by_hips))]
    courses = [
        np.append((each.hips[-1] - each.hips[0]) * factor, each.heading[-1] - each.heading[0])
        for each, factor in ((source, scale), (target, 1))
    ]
    # One pose that ends lower on the same spot has sat down, and has not come round again.
    sat = abs(courses[0][1]) - np.hypot(courses[0][0], courses[0][2])
    met = max(scale * source.gap, sat) < 0.02 * span
    # Legs slope to the ground from hips that a thicker body holds higher.
    slack = np.zeros(source.limbs.shape[1:3])
    slack[:, 1:] = np.arcsin(np.minimum(np.abs(by_hips) / span, 1))[:, None]
    return course_departures(courses[0], courses[1], height) | {
        "rise": float(min(abs(off[-1] - off[0]), abs(by_hips[-1] - by_hips[0]))) / height,
        "duration": abs(target.duration - source.duration) / max(source.duration, 1e-9),
        # A longer limb makes more of the same small difference in angle.
        "gap": max(0.0, target.gap - 4 * scale * source.gap) / height if met else 0.0,
        "height": float(np.abs(off).mean()) / height,
        # Stances differ in width and sprawl, so a leg keeps its direction or its swing.
        "limbs": float(_angles(source.limbs, target.limbs, slack).min(axis=0).max(initial=0)),
        "arms": float(_angles(source.arms, target.arms).max(initial=0)),
    }


def _angles(a: Array, b: Array, slack: Array | float = 0.0) -> Array:
    """Return the RMS degrees [..., n] beyond `slack` between directions [..., F, n, 3]."""
    angles = np.arccos(np.clip(np.sum(unit(a) * unit(b), axis=-1), -1, 1))
    angles = np.maximum(angles - slack, 0) * np.linalg.norm(a, axis=-1)
    degrees: Array = np.degrees(np.sqrt(np.mean(angles**2, axis=-2)))
    return degrees
