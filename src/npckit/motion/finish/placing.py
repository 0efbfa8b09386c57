"""Putting a finished clip's travel where it is wanted: in place, on the root, or where it is."""

from dataclasses import replace
from typing import Literal

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.core.clip import Clip
from npckit.motion.finish import root

Root = Literal["in_place", "motion", "keep"]


def placed(body: Body, clip: Clip, wish: Root | None) -> Clip:
    """Take the travel out of `clip`, or hand it to the root joint, as wished.

    With no wish, a straight and level gait that travels by its hips is put in place, since its
    speed and direction then say all that its travel did.
    """
    travel = Contact(body, clip).travel
    if wish == "keep" or clip.duration == 0:
        return clip
    if travel is None:
        return _travelling(body, clip) if wish == "motion" else clip
    steady = root.is_steady_gait(clip, travel)
    if wish == "motion":
        carried = root.onto_root(body, clip, travel)
        return clip if carried is clip else carried.edited("moved its travel to the root")
    if wish is None and (not steady or travel.offset[1] or root.is_on_root(body, travel)):
        return clip
    still = root.in_place(body, with_speed(body, clip), travel)
    if not steady:
        # No one velocity of the ground would keep its feet still: the game must carry it.
        still = replace(still, kind="free", speed=None, direction=None)
    turn = f" and a turn of {np.degrees(abs(travel.turn)):.0f} degrees" if travel.turn else ""
    return still.edited(f"took out {np.linalg.norm(travel.offset):.3f} m of travel{turn}")


def with_speed(body: Body, clip: Clip) -> Clip:
    """State the speed and direction of a gait. Any other clip stays as it is."""
    if clip.kind not in ("walk", "run") or clip.duration == 0:
        return clip
    contact = Contact(body, clip)
    travel = contact.travel
    velocity = (
        travel.offset[::2] / clip.duration
        if travel
        else -contact.slide(clip.kind, bool(clip.loop))[1]
    )
    x, z = velocity.tolist()
    speed = float(np.hypot(x, z))
    return replace(clip, speed=speed, direction=(x / speed, z / speed) if speed else None)


def _travelling(body: Body, clip: Clip) -> Clip:
    """Give the root of a gait in place the ground's speed. Any other clip stays as it is."""
    gait = with_speed(body, clip)
    if gait.speed is None or gait.direction is None or gait.kind not in ("walk", "run"):
        return clip
    x, z = gait.direction
    slope = Contact(body, gait).gait.slope if gait.support == "steps" else 0.0
    path = root.along_the_ground(gait.speed * np.array([x, slope, z]))
    return root.moved(body.surface.skeleton, gait, path).edited("moved its travel to the root")
