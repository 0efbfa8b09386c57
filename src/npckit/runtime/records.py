"""The records that the kernels read and write. A position counts passes: 2.5 is mid third pass."""

import numpy as np

# Clips that one character fades between at once. Past that, the oldest two become a held pose.
TRACKS = 4
LAYERS = 4
QUEUE = 8
# The samples of an inertialized transition, which go under the layers'.
OFFSETS = 2


def record(**fields: str) -> np.dtype[np.void]:
    """Define a structured dtype with these fields, aligned as a kernel needs."""
    return np.dtype(list(fields.items()), align=True)


# A baked clip: `frames` intervals from row `first` of the bank, `stride` rows apart, and `events`
# entries of the bank's events from `first_event`.
CLIP = record(duration="f8", first="i8", frames="i4", stride="i4", first_event="i4", events="i4")

# What a name plays: one baked `clip`, or else a gait with `bands` entries from `first_band`.
MOVE = record(clip="i4", first_band="i4", bands="i4", loops="?")

# A `bands.Band`, with `knots` entries from `first_knot`.
BAND = record(
    low="f8",
    high="f8",
    middle="f8",
    reach="f8",
    direction="f8",
    turn="i4",
    first_knot="i4",
    knots="i4",
    steers="?",
)

# A band at one `pace` in metres a second: `length` is metres a cycle, and `level` is an index
# into the members, whose fraction is the weight of the next member.
KNOT = record(pace="f8", length="f8", level="f8")

# A clip in a gait. A cycle starts at the position `offset`, and takes `fraction` of the clip. An
# idle has a fraction of 0, and keeps its own time.
MEMBER = record(offset="f8", fraction="f8", clip="i4")

# A move that is playing. A negative `move` is the held pose in row `-1 - move` of the bank. It has
# faded in when its `age` reaches `fade`, both in seconds. `returns` marks the mode "once". A gait
# has its idle at `idling`, and takes its events from its member number `voice`. It plays its band
# number `band` less 1, or has yet to choose at 0; and has a `yaw` and a `lean` in radians.
TRACK = record(
    position="f8",
    idling="f8",
    age="f8",
    fade="f8",
    speed="f8",
    move="i4",
    name="i4",
    voice="i4",
    loops="?",
    returns="?",
    band="u1",
    yaw="f4",
    lean="f4",
)

# A move that is yet to start.
REQUEST = record(fade="f8", speed="f4", move="i4", name="i4", loops="?", returns="?", inertial="?")

# An inertialized transition, `age` seconds into its `duration`, which is 0 if there is none. Held
# rows of the bank have the old pose's `offset` from the new, and the `swing` of that offset.
INERTIA = record(age="f8", duration="f8", yaw="f4", lean="f4", offset="i4", swing="i4")

# A move over the tracks. Its `weight` goes to `goal` at `rate` a second.
LAYER = record(
    position="f8",
    weight="f8",
    goal="f4",
    rate="f4",
    speed="f4",
    move="i4",
    name="i4",
    mask="i4",
    loops="?",
    returns="?",
    additive="?",
)

# A pose `blend` of the way from a `row` of the bank to the next. Only layers have the last two.
SAMPLE = record(row="i4", blend="f4", weight="f4", mask="i2", additive="?")

# How many samples of tracks and of layers make a pose, the height `floor` below which a blend may
# not push the soles, the most that it may be lifted for that, and its `yaw` and `lean`.
MIX = record(floor="f4", lift="f4", yaw="f4", lean="f4", tracks="u1", layers="u1")

# An event of the bank that a character passed `count` times, `period` seconds apart, from `time`.
PASSING = record(time="f8", period="f8", character="i8", count="i8", event="i4", fading="?")

# Proportions have rows of four floats for each joint. From `RESTS`, how its translation and scale
# at rest differ from the crowd's; from `GAINS`, factors on what clips add to those; and a
# quaternion that goes before the joint's. The spare float `STATURE` is its size beside the crowd's.
# The kernel that poses repeats these numbers, as its cache would not notice a change here.
RESTS, GAINS, TURN, PROPORTION_ROWS, STATURE = 0, 2, 4, 5, 3

# The bits that say which channels of a joint the game has overridden.
SETS_TRANSLATION, SETS_SCALE, SETS_ROTATION = 1, 2, 4
