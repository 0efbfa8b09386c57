"""Idle: slight breathing about the stance."""

from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.intent import Intent
from npckit.motion.generate import gestures
from npckit.motion.generate.footwork import place_feet
from npckit.motion.generate.layering import begin
from npckit.motion.generate.puppet import Puppet, sign_of
from npckit.motion.generate.settings import Idle, or_else
from npckit.motion.generate.stance import settling
from npckit.motion.generate.take import degrees

_MOST_TILT = 8.0


def idle(puppet: Puppet, settings: Idle, vigour: float = 1.0) -> Clip:
    """One breath, which starts from the top of the stance. `vigour` scales the default amounts."""
    seconds = 1.6 * np.clip(puppet.height / 0.5, 1, 4) ** 0.4
    take = begin(puppet, settings, round(seconds, 1), loop=True)

    def wave(delay: float, cycles: int = 1) -> Array:
        """It is 0 at both ends, so that the loop starts in the stance."""
        values = take.sine(cycles, delay)
        result: Array = values - values[0]
        return result

    # The breath goes out first, since a leg that stands straight could not follow a rise.
    breath = or_else(settings.breath, vigour * min(0.011 * puppet.height, 0.05 * puppet.leg_length))
    gestures.breathe(puppet, take, breath * wave(-0.25) / 2)
    gestures.steady_head(puppet, take, 0.6)
    gestures.look(puppet, take, x=-1.2 * wave(-0.13), y=2 * wave(0), z=0.6 * wave(0.1))
    for arm in puppet.arms:
        take.turn(puppet.shoulder(arm), degrees(x=1.2 * wave(-0.12 + 0.04 * sign_of(arm))))
        if puppet.profile != "avian_grounded":
            gestures.flex_elbow(puppet, take, arm, 1.8 * wave(-0.08))
    wag = or_else(settings.tail, 9 * vigour)
    gestures.trail(
        puppet, take, lambda lag: (-wave(-0.2 + 0.2 * lag), wag * wave(0.25 * lag - 0.1))
    )
    gestures.keep_clear(puppet, take, margin=2 * puppet.body.band)
    place_feet(puppet, take, give=np.ones_like(take.phase))
    tilt, drop = settling(puppet)
    tilt += _MOST_TILT + (30 * settings.source_weight if settings.source else 0)
    height = drop + 0.15 * puppet.leg_length + breath
    intent = Intent(support=len(puppet.limbs) or None, tilt=(0, tilt), height=height)
    return replace(take.clip("Idle", "idle", loop=True), intent=intent)
