"""Bending the whole backbone of a body with no legs, from its nose to the tip of its tail."""

import numpy as np

from npckit.anatomy import landmarks
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.motion.generate.curves import Curves
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.take import degrees

# Degrees: the steepest slope of a bone that lies on the ground.
_LYING = 32


def undulate(take: BodyTake, curves: Curves) -> None:
    """Turn each bone of the backbone as the part `backbone` says, about axes that stand still."""
    rig = take.body.rig
    joints, bones = landmarks.backbone(take.body)
    lengths = np.linalg.norm(bones, axis=1) + 1e-9
    along, ways = (np.cumsum(lengths) - lengths / 2) / lengths.sum(), unit(bones)
    headings, slopes = _bearings(ways)
    links = [
        curves.knowing(aft=aft, slope=slope, lying=abs(slope) < _LYING)
        for aft, slope in zip(along, slopes, strict=True)
    ]
    masses = lengths * [link["anchor"] for link in links]

    def middle() -> Array:
        places = np.array([take.position(joint) for joint in joints])
        return np.asarray(np.tensordot(masses, places, 1) / masses.sum())

    before, wanted = middle(), {}
    for joint, link, way, heading in zip(joints, links, ways, headings, strict=True):
        waves = link["aft"] * curves["waves"]
        link = link.knowing(along=waves, crook=np.sin(2 * np.pi * waves))
        pitch, yaw, roll = (link.channel("backbone", n) for n in ("pitch", "yaw", "roll"))
        # A neck that is reared would only be twisted by a wave, and sways instead.
        sway = -yaw * way[1] * curves["reared_sway"]
        yaw = yaw * (1 - way[1] ** 2) + heading * (1 - link.channel("backbone", "uncoil"))
        turn = quat.multiply(degrees(pitch, yaw, sway), degrees(y=-heading))
        twist = quat.from_rotvec(np.outer(np.radians(roll), way))
        wanted[joint] = quat.multiply(turn, quat.multiply(take.orientation(joint), twist))
    for joint in sorted(take.free(joints), key=lambda joint: len(rig.lineage(joint))):
        take.orient(joint, wanted[joint])
    # The body bends about its anchor, which keeps its place.
    take.carry(before - middle())


def _bearings(ways: Array) -> tuple[Array, Array]:
    """Measure the heading and the slope [N], in degrees, of bones that point along `ways` [N, 3].

    A bone that is reared has the heading of those around it, and may slope by over 90 degrees.
    """
    lying = np.flatnonzero(np.abs(ways[:, 1]) < np.sin(np.radians(_LYING)))
    headings = np.zeros(len(ways))
    if len(lying):
        turns = np.unwrap(np.arctan2(ways[lying, 0], ways[lying, 2]))
        headings = np.interp(np.arange(len(ways)), lying, turns)
    ahead = ways[:, 0] * np.sin(headings) + ways[:, 2] * np.cos(headings)
    return np.degrees(headings), np.degrees(np.arctan2(ways[:, 1], ahead))
