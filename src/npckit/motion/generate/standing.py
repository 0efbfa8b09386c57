"""Idle, Hit and Jump: clips of `motions.toml`, which every body plan has in common."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.clip import Clip
from npckit.core.intent import Intent
from npckit.motion.generate.clearing import keep_apart
from npckit.motion.generate.curves import MOTIONS
from npckit.motion.generate.footwork import keyed_tracks, place_feet
from npckit.motion.generate.gestures import keep_clear, perform
from npckit.motion.generate.layering import begin
from npckit.motion.generate.proportions import curves_for, settling
from npckit.motion.generate.settings import Hit, Idle, Jump
from npckit.storage.tables import Table


def idle(body: Body, locked: frozenset[int], settings: Idle, vigour: float) -> Clip:
    """Make one breath, which starts from the top of the stance."""
    curves = curves_for(body, locked, MOTIONS["idle"], settings, vigour).knowing(**settling(body))
    take, curves = begin(body, locked, settings, curves)
    perform(take, curves)
    keep_clear(take, curves["clearance"])
    place_feet(take, give=np.ones_like(take.phase))
    tilt, height = (0, curves["most_tilt"]), curves["most_height"]
    intent = Intent(support=len(take.feet) or None, tilt=tilt, height=height)
    if take.aloft:
        take.hold_aloft(curves["altitude"])
        intent = Intent(tilt=tilt, pattern="hover", aloft=True)
    return replace(take.clip("Idle", "idle", loop=True), intent=intent)


def hit(body: Body, locked: frozenset[int], settings: Hit, vigour: float) -> Clip:
    """Make a flinch from a blow to the front, with the feet planted."""
    curves = curves_for(body, locked, MOTIONS["hit"], settings, vigour)
    take, curves = begin(body, locked, settings, curves)
    perform(take, curves)
    place_feet(take, give=curves.named("give"))
    keep_apart(take, curves, curves.named("give"))
    keep_clear(take, curves["clearance"], curves.named("give"))
    intent = Intent(
        support=len(take.feet) or None, idle_ends=True, pattern="flinch", aloft=take.aloft
    )
    return replace(take.clip("Hit", "action", loop=False), intent=intent)


def jump(body: Body, locked: frozenset[int], table: Table, settings: Jump, vigour: float) -> Clip:
    """Make a jump on the spot: a crouch, a flight under gravity, and a landing."""
    curves = curves_for(body, locked, table, settings, vigour)
    take, curves = begin(body, locked, settings, curves)
    perform(take, curves)
    place_feet(take, keyed_tracks(take, curves), give=curves.named("give"))
    keep_apart(take, curves, curves.named("give"))
    keep_clear(take, curves["clearance"], curves.named("give"))
    intent = Intent(idle_ends=True, pattern="jump")
    return replace(take.clip("Jump", "free", loop=False), intent=intent)
