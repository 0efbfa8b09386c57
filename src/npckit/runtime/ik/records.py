"""The records that the IK kernels share."""

import numpy as np

from npckit.runtime.records import record

# A leg. Its `knee` is -1 if it has none. The joints that move with it are those of a list from
# `upper`, `lower` and `feet` up to `end`. Its sole is skinned by the links from `outline` up to
# `sole` for a few `points`, which may fall short of it by `margin` metres, and from there up to
# `last` for all its `probes`. It is solved up to `rounds` times, and `pitch` and `roll` are its
# weights in those of the body, per metre. The legs of one `team`, 0 or 1, can step together.
LEG = record(
    hip="i8",
    knee="i8",
    foot="i8",
    upper="i8",
    lower="i8",
    feet="i8",
    end="i8",
    outline="i8",
    sole="i8",
    last="i8",
    points="i8",
    probes="i8",
    team="i8",
    rounds="i8",
    margin="f4",
    pitch="f4",
    roll="f4",
)

# Every foot casts rays at its middle, at four corners round it, and ahead.
COARSE_RAYS = 6
# On uneven ground with no step in it, only this many of its first probes cast.
FEW_PROBES = 40
# A point that was dragged over an edge casts this many more, along the way that it came.
TRAIL_RAYS = 11
# The most points in a sole's outline.
OUTLINE = 11
# The speed below which a character stands, in heights of its hips a second.
STANDS = 0.2

# `IKSettings`, in the kernels' units. A rate of 0 is every step; `size` is the height of the hips.
TUNING = record(
    ray_rate="f8",
    far_rate="f8",
    far="f8",
    fade="f4",
    smoothing="f4",
    dead_zone="f4",
    ray_length="f4",
    steepest="f4",
    foot_lock="f4",
    size="f4",
    grounded="?",
)

# A character, when it was last posed: the `time`, its place, and the `weight` of its feet, which
# is negative until its first step. The game has `given` a weight, and may have `chosen` it.
VISIT = record(time="f8", x="f4", y="f4", z="f4", weight="f4", given="f4", chosen="?", aims="?")
NEWCOMER = np.zeros((), VISIT)
NEWCOMER["weight"], NEWCOMER["given"], NEWCOMER["chosen"] = -1, 1, True

# The floats of a character's orders for one step: the weight of its feet; the seconds since it was
# posed; whether it casts rays; the fraction of a gap that smoothing leaves; its move in x, y and z;
# and whether its feet start afresh.
ORDERS = 8
# The floats that a body remembers: its height, pitch and roll. Each foot's: the x and z where it
# last looked for ground, the height there, and a mark of that ground, -1e30 if there was none; the
# two slopes, the rise of the ground ahead, and how far the foot lags above the ground; the lag of
# both slopes, and its own x and z.
BODY_MEMORY, FOOT_MEMORY = 4, 12
# Rows of lanes in a footing. A foot has the x and z of its middle, the ground's height above the
# character's place there, its two slopes, and the height of its outline in the clip; the x and z
# from which it casts; and, where the ground is uneven, a weight and the height of the whole sole
# over the hits, how far the dead zone keeps it above them, and whether there is a step. After the
# feet comes the body, with its rise and its slopes to front and left.
FOOTING = 12
# Rows of lanes in a foot's move: a shift in x, y and z, after a twist about the character's place,
# which is given as its sine and its cosine less 1.
MOVE = 5
# The floats that a locked foot remembers: its shift in x and z, and its twist in radians; how much
# of a step back it has yet to take; and whether the rest is known. That is the x, y and z of each
# point of its outline in the clip, less the character's place.
HOLD = 5
