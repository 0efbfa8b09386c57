"""The records that the IK kernels share."""

import numpy as np

from npckit.runtime.records import record

# A leg. Its `knee` is -1 if it has none. The points of its sole are `probes` rays from `first_ray`,
# and one more ray looks ahead; they are skinned by the links from `first_link` up to `last_link`.
# It is solved `rounds` times, and `lever` is its share in the body's pitch, per metre.
LEG = record(
    hip="i8",
    knee="i8",
    foot="i8",
    first_ray="i8",
    probes="i8",
    first_link="i8",
    last_link="i8",
    rounds="i8",
    lever="f4",
    tilts="?",
)

# What a joint moves with, in a leg.
UPPER, LOWER, FOOT = 1, 2, 3

# `Settings`, in the kernels' units. A rate of 0 is every step; `size` is the height of the hips.
TUNING = record(
    ray_rate="f8",
    far_rate="f8",
    far="f8",
    fade="f4",
    smoothing="f4",
    dead_zone="f4",
    ray_length="f4",
    steepest="f4",
    size="f4",
    grounded="?",
)

# A character, when it was last posed: the `time`, its place, and the `weight` of its feet, which
# is negative until its first step. The game has `given` a weight, and may have `chosen` it.
VISIT = record(time="f8", x="f4", y="f4", z="f4", weight="f4", given="f4", chosen="?", aims="?")
NEWCOMER = np.zeros((), VISIT)
NEWCOMER["weight"], NEWCOMER["given"], NEWCOMER["chosen"] = -1, 1, True

# The floats of a character's orders for one step: the weight of its feet; the seconds since it was
# posed; whether it casts rays; the share of a gap that smoothing leaves; its move in x, y and z;
# and whether its feet start afresh.
ORDERS = 8
# The floats that a body remembers, and then each foot. `kernels/footing.py` names them.
BODY_MEMORY, FOOT_MEMORY = 4, 12
# Rows of lanes in a footing. A foot has the x and z of its middle, the ground's height above the
# character's place there, its two slopes, and the height of the sole in the clip. After the feet
# comes the body, with its rise and the tangent of its pitch.
FOOTING = 6
