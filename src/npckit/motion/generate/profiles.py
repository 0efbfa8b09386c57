"""Which kind of creature a rig is, and which attacks suit each kind."""

from npckit.anatomy.plans import PLANS
from npckit.core.character import Profile
from npckit.core.intent import Style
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


def nearest_profile(plan: str) -> Profile:
    """The profile that moves as a body of that `plan` does."""
    return SUITS[PLANS[plan].attacks[0]][-(plan != "humanoid")]


def usual_style(puppet: Puppet) -> Style:
    """The attack of its profile; an armless humanoid can only slam."""
    style = _USUAL[puppet.profile]
    return "body_slam" if style == "ranged_cast" and len(puppet.arms) < 2 else style
