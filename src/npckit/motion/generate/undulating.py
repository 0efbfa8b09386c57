"""Bending the whole backbone of a body with no legs, from its nose to the tip of its tail."""

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.motion.generate.curves import Curves
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.take import degrees, vector

# The fewest bones that show one wave.
_BONES_A_WAVE = 6
# The cosine of the steepest slope of a bone that lies on the ground.
_LYING = 0.85


def undulate(take: BodyTake, curves: Curves) -> None:
    """Turn each bone of the backbone as the part `backbone` says, about axes that stand still."""
    body, rig = take.body, take.body.rig
    front = [body.pelvis, *rig.spine, *rig.neck]
    front += [] if rig.head is None or rig.head in front else [rig.head]
    joints = [*front[::-1], *rig.tail]
    # Each bone as a vector towards the nose.
    bones = np.vstack([_bones(body, front)[::-1], -_bones(body, list(rig.tail))])
    lengths = np.linalg.norm(bones, axis=1) + 1e-9
    along, level = (np.cumsum(lengths) - lengths / 2) / lengths.sum(), unit(bones)[:, ::2]
    # A bone that is reared has no heading, and may lean backwards.
    lying, headings = np.hypot(*level.T) > _LYING, np.zeros(len(joints))
    headings[lying] = np.degrees(np.unwrap(np.arctan2(*level[lying].T)))
    curves = curves.knowing(most_waves=len(joints) / _BONES_A_WAVE)

    def middle() -> Array:
        masses = lengths * (1 - along)  # it tapers to its tail
        return np.asarray(masses @ [take.position(j)[:, 0] for j in joints] / masses.sum())

    before, wanted = middle(), {}
    for index, joint in enumerate(joints):
        waves = along[index] * curves["waves"]
        link = curves.knowing(along=waves, aft=along[index], heading=headings[index])
        link = link.knowing(crook=np.sin(2 * np.pi * waves))
        pitch, yaw, roll = (link.channel("backbone", n) for n in ("pitch", "yaw", "roll"))
        # A neck that is reared would only be twisted by a wave.
        turn = degrees(pitch, yaw * (level[index] @ level[index]))
        twist = quat.from_rotvec(np.outer(np.radians(roll), unit(bones[index])))
        wanted[joint] = quat.multiply(turn, quat.multiply(take.orientation(joint), twist))
    for joint in take.free((*front, *rig.tail)):
        take.orient(joint, wanted[joint])
    # The body bends about its own middle, which keeps to its course.
    take.carry(vector(x=before - middle()))


def _bones(body: Body, line: list[int]) -> Array:
    """Return the vectors [N, 3] from each joint of `line` to the next, or to its bone's end."""
    return np.diff(np.vstack([body.places[line], body.ends[line[-1:]]]), axis=0)
