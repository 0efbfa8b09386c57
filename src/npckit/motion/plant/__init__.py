"""Foot planting: one Gauss-Newton solve over a whole clip, with contact stated on skinned vertices.

The unknowns are corrections to the artist's pose at every key. There is no separate IK or foot
planner: easing into a step and lowering the body both follow from keeping the corrections small
and smooth. Lengths in the weights are in leg lengths, and angles in radians.
"""
