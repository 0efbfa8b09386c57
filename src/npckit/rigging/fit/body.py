"""Where the joints of a profile go in a body that has been surveyed."""

from dataclasses import dataclass, field

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Profile
from npckit.core.errors import NpckitError
from npckit.rigging.fit import arms, backbone, legs, lines
from npckit.rigging.fit.columns import Column
from npckit.rigging.fit.lines import FRONT, LEFT, UP
from npckit.rigging.fit.sections import Branch
from npckit.rigging.fit.survey import ShapeSurvey

SIGNS = (1.0, -1.0)
# The least height of the hips, as a fraction of the shoulders'. Clothes may hide the crotch.
_HIPS = {"humanoid": 0.6, "biped_short": 0.42, "avian_grounded": 0.0}


@dataclass(frozen=True, eq=False)
class BodyJoints:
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


def place_joints(found: ShapeSurvey, profile: Profile) -> BodyJoints:
    """Place the joints of `profile` in the body that was `found`."""
    if profile in ("quadruped_heavy", "quadruped_turtle"):
        return _quadruped(found, turtle=profile == "quadruped_turtle")
    return _biped(found, profile)


def _biped(found: ShapeSurvey, profile: Profile) -> BodyJoints:
    volume, columns, pair = found.volume, found.hind, found.arms
    bird = profile == "avian_grounded"
    unseen = [] if pair else ["wings" if bird else "arms"]
    line = found.line
    if pair:
        axes = _arm_lines(found, pair, profile)
        shoulder = (axes[0][0] + axes[1][0]) / 2
    else:
        shoulder = _hidden_shoulder(found, profile)

    if columns is None:
        unseen.append("legs")
        fraction = 0.63 if profile == "humanoid" else 0.45
        middle = lines.along(line, lines.nearest_fraction(line, shoulder * [0, fraction, 1]))
        middle[1] = fraction * shoulder[1]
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
        spine = backbone.upright_joints(volume, line, lines.nearest_fraction(line, level))
    else:
        line = backbone.head_line(volume, pelvis, found.limbs, level=False)
        spine = backbone.level_joints(volume, line, lines.nearest_fraction(line, shoulder))

    if pair:
        both = [arms.free_arm(volume, *arm, wing=bird) for arm in zip(pair, axes, strict=True)]
    else:
        end = pelvis - UP * 0.15 * pelvis[1]
        if bird and not found.upright:
            end = (pelvis + volume.exit(pelvis, -FRONT)) / 2 + UP * (shoulder - pelvis)[1] / 2
        both = [arms.buried_arm(volume, shoulder, end, side) for side in SIGNS]
    tail = None
    # A leg that was not found would pass for a tail.
    if columns is not None:
        tail = backbone.tail_line(volume, pelvis, found.limbs, upright=found.upright and not bird)
    return BodyJoints(spine, hind, arms=np.array(both), tail=tail, unseen=unseen)


def _arm_lines(found: ShapeSurvey, pair: tuple[Branch, Branch], profile: Profile) -> list[Array]:
    """Trace each arm's centre line [P, 3], from its shoulder to its tip."""
    volume, line = found.volume, found.line
    armpit = lines.nearest_fraction(line, (pair[0].line[0] + pair[1].line[0]) / 2)
    belly = volume.inside(lines.along(line, 0.6 * armpit))
    waist = min(abs(volume.exit(belly, side * LEFT)[0]) for side in SIGNS)
    # A human's shoulders are wider than the waist; a stocky creature's lie within it.
    flank = waist * (1.3 if profile == "humanoid" else 0.8)
    axes = [arms.arm_line(volume, branch, flank) for branch in pair]

    # An arm that lies against the ribs, or a fist on the hip, comes free far below its shoulder.
    if found.neck is not None:
        for axis in axes:
            axis[0] = volume.inside(axis[0] + UP * max(0.91 * found.neck[1] - axis[0, 1], 0))
    elif found.upright and profile != "avian_grounded":
        neck = backbone.narrowest(volume, line, armpit, armpit + 0.2 * (1 - armpit))
        if neck and axes[0][0, 1] < 0.7 * lines.along(line, neck)[1]:
            chest = volume.inside(lines.along(line, 0.75 * neck))
            tops = [chest + 0.8 * (volume.exit(chest, side * LEFT) - chest) for side in SIGNS]
            return [
                lines.smoothed(np.vstack([top, axis[len(axis) // 2 :]]))
                for top, axis in zip(tops, axes, strict=True)
            ]
    return axes


def _hidden_shoulder(found: ShapeSurvey, profile: Profile) -> Array:
    """Estimate the point [3] between the shoulders where no arms show it: below the neck."""
    line = found.line
    if not found.upright:
        return lines.along(line, 0.35)
    neck = found.neck
    if neck is None:
        height = (0.86 if profile == "humanoid" else 0.52) * line[-1, 1]
        usual = float(np.mean(line[:, 1] < height))
        neck = lines.along(line, backbone.narrowest(found.volume, line, 0.1, usual) or usual)
    return lines.along(line, float(np.mean(line[:, 1] < 0.94 * neck[1])))


def _quadruped(found: ShapeSurvey, *, turtle: bool) -> BodyJoints:
    volume, unseen = found.volume, []
    if found.upright and found.front is None and found.hind is not None:
        raise NpckitError(
            "it stands upright on two legs, so it cannot be rigged as a quadruped",
            hint="give the profile humanoid or biped_short, or none",
        )
    core = volume.cells[volume.depths > 0.5 * volume.depths.max()]
    middle = core.mean(axis=0)
    pairs, limbs = [], found.limbs.copy()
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
            limbs[np.concatenate([*sprawled[0][0].slices, *sprawled[0][1].slices])] = True
        else:
            unseen.append(name)
            end = volume.inside(middle + sign * FRONT * 0.45 * np.ptp(core[:, 2]))
            hips = [end + 0.6 * (volume.exit(end, side * LEFT) - end) for side in SIGNS]
            pairs.append([legs.buried_leg(volume, hip) for hip in hips])
    front, hind = np.array(pairs)
    pelvis, chest = (volume.inside(pair[:, 0].mean(axis=0)) for pair in (hind, front))
    # Legs may leave a body at its belly, but the spine runs no lower than its middle.
    top, bottom = (volume.exit(pelvis, way)[1] for way in (UP, -UP))
    pelvis[1] = max(pelvis[1], (top + bottom) / 2)
    chest = volume.inside(chest + UP * max(pelvis[1] - chest[1], 0) * 0.6)
    ahead = backbone.head_line(volume, chest, limbs, level=True)
    line = lines.smoothed(np.vstack([pelvis, ahead]))
    spine = backbone.level_joints(volume, line, lines.nearest_fraction(line, chest))
    tail = backbone.tail_line(volume, pelvis, limbs, upright=False)
    if turtle and tail is not None and volume.depth_at(tail[0])[0] > 0.3 * volume.depths.max():
        tail = None  # It is the end of the shell.
    return BodyJoints(spine, hind, front=front, tail=tail, unseen=unseen)


def _pillar(found: ShapeSurvey, column: Column, *, front: bool, turtle: bool) -> Array:
    """Place a quadruped's leg. A long one folds at the wrist or hock, a stubby one higher up."""
    volume = found.volume
    hip = legs.slung_hip(volume, column, 0.2 if turtle else 0.35 if front else 0.55)
    long = len(column.line) > 5.5 * column.radius
    forwards = long == front
    bend = legs.bend_of(column, hip)
    if abs(bend) > 0.1:
        forwards = bend > 0
    folds = FRONT if forwards else -FRONT
    return legs.standing_leg(volume, column, hip, folds, knee=0.6 if long else 0.5)
