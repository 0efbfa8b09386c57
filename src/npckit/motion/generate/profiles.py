"""Which kind of creature a rig is, and which attacks suit each kind."""

import numpy as np

from npckit.core.character import Profile
from npckit.core.intent import Style
from npckit.core.names import words
from npckit.motion.generate import landmarks
from npckit.motion.generate.puppet import Puppet

SUITS: dict[Style, tuple[Profile, ...]] = {
    "body_slam": ("humanoid", "biped_short"),
    "ranged_cast": ("humanoid", "biped_short"),
    "flame_roar": ("biped_short",),
    "wing_cast": ("avian_grounded",),
    "turtle_bubble": ("quadruped_turtle",),
    "braced_bash": ("quadruped_heavy",),
}
_USUAL: dict[Profile, Style] = {
    "humanoid": "ranged_cast",
    "biped_short": "body_slam",
    "avian_grounded": "wing_cast",
    "quadruped_turtle": "turtle_bubble",
    "quadruped_heavy": "braced_bash",
}


def guess_profile(puppet: Puppet) -> tuple[Profile, str]:
    """The profile that suits a puppet in its bind pose, and why."""
    width, tall, long = np.ptp(puppet.vertices[landmarks.trunk(puppet)], axis=0)
    if puppet.on_all_fours:
        hips = min(limb.hip[1] for limb in puppet.limbs) - puppet.floor
        if len(puppet.limbs) == 4 and width > 1.8 * hips and len(landmarks.shell(puppet)):
            return "quadruped_turtle", "it is low and broad, on four legs"
        return "quadruped_heavy", f"it stands on {len(puppet.limbs)} legs"
    for arm in puppet.arms:
        names = (puppet.skeleton.names[joint] for joint in arm.joints)
        named = any(word.startswith("wing") for name in names for word in words(name))
        span, thick, chord = np.ptp(puppet.vertices[puppet.below(arm.shoulder)], axis=0)
        if named or (long > tall and span > long and chord > 2 * thick):
            return "avian_grounded", "it has wings"
    if puppet.limbs and puppet.leg_length > 0.36 * puppet.height and not puppet.rig.tail:
        return "humanoid", "it has two long legs and no tail"
    return "biped_short", "it has two short legs" if puppet.limbs else "it has no legs"


def usual_style(puppet: Puppet) -> Style:
    """The attack of its profile; an armless humanoid can only slam."""
    style = _USUAL[puppet.profile]
    return "body_slam" if style == "ranged_cast" and len(puppet.arms) < 2 else style
