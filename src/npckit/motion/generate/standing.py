"""Idle, Hit and Death: the clips of `motions.toml`, which every body plan has in common."""

from dataclasses import replace

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.clip import Clip
from npckit.core.intent import Intent
from npckit.motion.generate.curves import MOTIONS
from npckit.motion.generate.footwork import place_feet
from npckit.motion.generate.gestures import keep_clear, perform
from npckit.motion.generate.layering import begin
from npckit.motion.generate.proportions import curves_for, folds_back, settling
from npckit.motion.generate.settings import Death, Hit, Idle
from npckit.motion.generate.take import vector

# Vertices that show how a body lies.
_ENOUGH = 2000


def idle(body: Body, locked: frozenset[int], settings: Idle, vigour: float) -> Clip:
    """Make one breath, which starts from the top of the stance."""
    curves = curves_for(body, locked, MOTIONS["idle"], settings, vigour).knowing(**settling(body))
    take, curves = begin(body, locked, settings, curves)
    perform(take, curves)
    keep_clear(take, curves["clearance"])
    place_feet(take, give=np.ones_like(take.phase))
    tilt, height = (0, curves["most_tilt"]), curves["most_height"]
    intent = Intent(support=len(take.feet) or None, tilt=tilt, height=height)
    return replace(take.clip("Idle", "idle", loop=True), intent=intent)


def hit(body: Body, locked: frozenset[int], settings: Hit, vigour: float) -> Clip:
    """Make a flinch from a blow to the front, with the feet planted."""
    curves = curves_for(body, locked, MOTIONS["hit"], settings, vigour)
    take, curves = begin(body, locked, settings, curves)
    perform(take, curves)
    place_feet(take, give=curves.named("give"))
    keep_clear(take, curves["clearance"], curves.named("give"))
    intent = Intent(support=len(take.feet) or None, idle_ends=True)
    return replace(take.clip("Hit", "action", loop=False), intent=intent)


def death(body: Body, locked: frozenset[int], settings: Death, vigour: float) -> Clip:
    """Make the body reel, give way at the knees, topple and lie still."""
    curves = curves_for(body, locked, MOTIONS["death"], settings, vigour)
    take, curves = begin(body, locked, settings, curves)
    long = curves["long"] or body.rig.tail or any(folds_back(body, wing) for wing in take.limbs)
    side = {"back": 0, "left": 1, "right": -1}[settings.fall or ("right" if long else "back")]
    perform(take, curves.knowing(leftwards=side, sideways=abs(side)))
    place_feet(take)

    # It comes to rest at the angle that lets its weight lie lowest.
    axis = vector(z=-side) if side else vector(-1)
    armless = landmarks.all_but(body, (limb.top for limb in take.limbs))
    armless = armless[:: len(armless) // _ENOUGH + 1]
    angles = np.radians(np.arange(*curves.table["lying"]))
    ups = quat.rotate(quat.from_rotvec(np.outer(-angles, axis)), vector(y=1))
    heights = ups @ take.skin(armless)[-1].T
    lying = angles[(heights.mean(axis=1) - heights.min(axis=1)).argmin()]
    topple = quat.from_rotvec(np.outer(lying * curves.named("topple"), axis))
    edge = max((side * foot.middle[0] for foot in take.feet.values()), default=0.0)
    for top in take.carriers:
        take.swing(top, topple, vector(side * edge, 0, landmarks.hip_centre(body)[2]))

    # An arm or a wing that it falls on gives way, rather than prop it up.
    take.rest_on(armless)
    keep_clear(take, 0, curves.named("give"))
    take.rest_on(np.arange(len(body.surface)))
    return replace(take.clip("Death", "free", loop=False), intent=Intent())
