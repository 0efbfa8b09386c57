"""Reading a solid as a creature: which limbs it has, which profile suits it, where its joints go."""

from dataclasses import dataclass, field

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Profile
from npckit.core.errors import NpckitError
from npckit.rigging.fit import arms, backbone, legs, lines
from npckit.rigging.fit.columns import Column
from npckit.rigging.fit.lines import FRONT, LEFT, UP
from npckit.rigging.fit.survey import Survey

SIGNS = (1.0, -1.0)
# The least height of the hips, as a share of the shoulders'. Clothes may hide the crotch.
_HIPS = {"humanoid": 0.6, "biped_short": 0.42, "avian_grounded": 0.0}


@dataclass(frozen=True, eq=False)
class Body:
    """Joints in cells. Limbs come as left and right.

    Attributes:
        backbone: [6, 3], hips, spine, chest, neck, head and the head's end.
        hind, front: [2, 5, 3], hip, knee, ankle, toes and tip.
        arms: [2, 4, 3], shoulder, elbow, wrist and tip.
        tail: [P, 3], a line from its base.
        unseen: the limbs that the shape does not show, which were placed by proportion.
    """

    backbone: Array
    hind: Array
    front: Array | None = None
    arms: Array | None = None
    tail: Array | None = None
    unseen: list[str] = field(default_factory=list)


def place_joints(found: Survey, profile: Profile) -> Body:
    """The joints of `profile` in the body that was `found`."""
    if profile in ("quadruped_heavy", "quadruped_turtle"):
        return _quadruped(found, turtle=profile == "quadruped_turtle")
    return _biped(found, profile)


def _biped(found: Survey, profile: Profile) -> Body:
    volume, columns, pair = found.volume, found.hind, found.arms
    bird = profile == "avian_grounded"
    unseen = [] if pair else ["wings" if bird else "arms"]
    line = found.line
    if pair:
        shoulder = (pair[0].line[0] + pair[1].line[0]) / 2
    else:
        shoulder = _hidden_shoulder(found, profile)

    if columns is None:
        unseen.append("legs")
        share = 0.63 if profile == "humanoid" else 0.45
        middle = lines.along(line, lines.share_nearest(line, shoulder * [0, share, 1]))
        middle[1] = share * shoulder[1]
        hips = [(middle + volume.exit(middle, side * LEFT)) / 2 for side in SIGNS]
        hind = np.array([legs.buried_leg(volume, hip) for hip in hips])
    else:
        if found.upright and not bird:
            hips = [legs.upright_hip(volume, c, _HIPS[profile] * shoulder[1]) for c in columns]
        else:
            hips = [legs.slung_hip(volume, column, 0.35 if bird else 0.5) for column in columns]
        # What shows of a bird's leg is the heel, which points backwards.
        folds = -FRONT if bird else FRONT
        hind = np.array(
            [
                legs.standing_leg(volume, column, hip, folds, knee=0.6 if bird else 0.5)
                for column, hip in zip(columns, hips, strict=True)
            ]
        )

    pelvis = volume.inside(hind[:, 0].mean(axis=0) + UP * 0.04 * hind[0, 0, 1])
    if found.upright:
        line = backbone.upright_line(volume, pelvis)
        level = np.array([0, shoulder[1], np.interp(shoulder[1], line[:, 1], line[:, 2])])
        spine = backbone.upright_joints(volume, line, lines.share_nearest(line, level))
    else:
        line = backbone.head_line(volume, pelvis, found.limbs, level=False)
        spine = backbone.level_joints(volume, line, lines.share_nearest(line, shoulder))

    if pair:
        both = [arms.free_arm(volume, branch, wing=bird) for branch in pair]
    else:
        end = pelvis - UP * 0.15 * pelvis[1]
        if bird and not found.upright:
            end = (pelvis + volume.exit(pelvis, -FRONT)) / 2 + UP * (shoulder - pelvis)[1] / 2
        both = [arms.buried_arm(volume, shoulder, end, side) for side in SIGNS]
    tail = backbone.tail_line(volume, pelvis, found.limbs, upright=found.upright and not bird)
    return Body(spine, hind, arms=np.array(both), tail=tail, unseen=unseen)


def _hidden_shoulder(found: Survey, profile: Profile) -> Array:
    """[3]: the point between the shoulders of a body with no arms to show it: below the neck."""
    line = found.line
    if not found.upright:
        return lines.along(line, 0.35)
    usual = np.interp(
        (0.85 if profile == "humanoid" else 0.6) * line[-1, 1],
        line[:, 1],
        np.linspace(0, 1, len(line)),
    )
    neck = lines.along(line, backbone.narrowest(found.volume, line, 0.15, usual) or usual)
    return lines.along(line, lines.share_nearest(line, neck - UP * 0.08 * neck[1]))


def _quadruped(found: Survey, *, turtle: bool) -> Body:
    volume, unseen = found.volume, []
    if found.upright and found.front is None and found.hind is not None:
        raise NpckitError(
            "it stands upright on two legs, so it cannot be rigged as a quadruped",
            hint="give the profile humanoid or biped_short, or none",
        )
    core = volume.cells[volume.depths > 0.5 * volume.depths.max()]
    middle = core.mean(axis=0)
    pairs = []
    for name, sign in (("front legs", 1), ("hind legs", -1)):
        columns = [p for p in (found.front, found.hind) if p]
        if len(columns) == 2:
            columns = columns[::sign]
        else:
            columns = [p for p in columns if (p[0].line[-1, 2] - middle[2]) * sign > 0]
        sprawled = [p for p in found.sprawled if (p[0].line[0, 2] - middle[2]) * sign > 0]
        if columns:
            pairs.append([_pillar(found, c, front=sign > 0, turtle=turtle) for c in columns[0]])
        elif sprawled:
            pairs.append([legs.sprawled_leg(volume, branch) for branch in sprawled[0]])
        else:
            unseen.append(name)
            end = volume.inside(middle + sign * FRONT * 0.45 * np.ptp(core[:, 2]))
            hips = [end + 0.6 * (volume.exit(end, side * LEFT) - end) for side in SIGNS]
            pairs.append([legs.buried_leg(volume, hip) for hip in hips])
    front, hind = np.array(pairs)
    pelvis, chest = (volume.inside(pair[:, 0].mean(axis=0)) for pair in (hind, front))
    chest = volume.inside(chest + UP * max(pelvis[1] - chest[1], 0) * 0.6)
    ahead = backbone.head_line(volume, chest, found.limbs, level=True)
    line = lines.smoothed(np.vstack([pelvis, ahead]))
    spine = backbone.level_joints(volume, line, lines.share_nearest(line, chest))
    tail = backbone.tail_line(volume, pelvis, found.limbs, upright=False)
    return Body(spine, hind, front=front, tail=tail, unseen=unseen)


def _pillar(found: Survey, column: Column, *, front: bool, turtle: bool) -> Array:
    """A quadruped's leg. A long one folds at the wrist or the hock, a stubby one higher up."""
    volume = found.volume
    hip = legs.slung_hip(volume, column, 0.2 if turtle else 0.35 if front else 0.55)
    long = len(column.line) > 5.5 * column.radius
    forwards = long == front
    bend = legs.bend_of(column, hip)
    if abs(bend) > 0.1:
        forwards = bend > 0
    folds = FRONT if forwards else -FRONT
    return legs.standing_leg(volume, column, hip, folds, knee=0.6 if long else 0.5)
