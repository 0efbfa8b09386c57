"""Idle, Hit and Jump: clips of `motions.toml`, which every body plan has in common."""

from dataclasses import replace

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core.clip import Clip
from npckit.core.intent import Intent
from npckit.motion.generate.clearing import keep_apart
from npckit.motion.generate.curves import MOTIONS, Curves
from npckit.motion.generate.footwork import keyed_tracks, place_feet
from npckit.motion.generate.gestures import keep_clear, perform
from npckit.motion.generate.layering import begin
from npckit.motion.generate.posing import BodyTake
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
    support = finish_action(take, curves)
    intent = Intent(support=support, idle_ends=True, pattern="flinch", aloft=take.aloft)
    return replace(take.clip("Hit", "action", loop=False), intent=intent)


def jump(body: Body, locked: frozenset[int], table: Table, settings: Jump, vigour: float) -> Clip:
    """Make a jump on the spot: a crouch, a flight under gravity, and a landing."""
    curves = curves_for(body, locked, table, settings, vigour)
    take, curves = begin(body, locked, settings, curves)
    perform(take, curves)
    finish_action(take, curves)
    intent = Intent(idle_ends=True, pattern="jump")
    return replace(take.clip("Jump", "free", loop=False), intent=intent)


def finish_action(take: BodyTake, curves: Curves) -> int | None:
    """Place the feet and clear the limbs of an action that starts and ends in Idle's pose.

    Returns how many feet stay down, if any do.
    """
    body, give, tracks = take.body, curves.named("give"), keyed_tracks(take, curves)
    place_feet(take, tracks, give=give)
    keep_apart(take, curves, give)
    keep_clear(take, curves["clearance"], give)
    # An artist's Idle may hold a foot a little off the ground, or in it.
    take.pin_ends(give)
    lows = (body.vertices[landmarks.lower_leg(body, *each), 1].min() for each in take.feet.items())
    planted = (
        low <= body.band and not track.offset[:, 1].any()
        for low, track in zip(lows, tracks, strict=True)
    )
    return int(sum(planted)) or None
