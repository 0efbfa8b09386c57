"""The few scales by which a clip's motion is read. Lengths are fractions of the body's height."""

# Poses this close in every vertex are the same; this close on average (RMS), they are alike.
SAME_POSE, LIKE_POSE = 0.002, 0.025
# A sole this low is down; this low, it touches the ground as far as a hand-keyed clip can tell.
DOWN, NEAR = 0.01, 0.015
# With every foot this high, the body is in the air.
FLIGHT = 0.04
# A whole body that is further from the ground is meant to be there.
MOST_OFFSET = 0.05
# A foot that goes less far has only shuffled. A step, along or up, is no shorter than the second,
# and a stride of a gait than the third.
SHUFFLE, STEP, STRIDE = 0.03, 0.05, 0.15
# Feet that are carried further over the ground are not standing.
MOST_SLIP = 0.2
# Heights a second: slower than this, a body or a foot is going nowhere.
AT_REST = 0.08
# Of a clip's usual speed: slower than this, nothing moves at all.
FROZEN = 0.02
# Seconds: no stance is shorter.
INSTANT = 0.06
# No more frames of a long take are needed to tell what it does.
MOST_FRAMES = 4800
