"""Putting a finished clip's travel where it is wanted: in place, on the root, or where it is."""

from dataclasses import replace
from typing import Literal

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.core.clip import Clip
from npckit.motion.finish import root
from npckit.motion.keys import with_velocity

Root = Literal["in_place", "motion", "keep"]


def placed(contact: Contact, mode: Root | None) -> Clip:
    """Take the travel out of a clip, or hand it to the root joint, as `mode` says.

    With no mode, a straight and level gait that travels by its hips is put in place, since its
    speed and direction then say all that its travel did.
    """
    body, clip, travel = contact.body, contact.clip, contact.travel
    if mode == "keep" or clip.duration == 0:
        return clip
    if travel is None:
        return _travelling(contact) if mode == "motion" else clip
    steady = root.is_steady_gait(clip, travel)
    if mode == "motion":
        carried = root.onto_root(body, clip, travel)
        return clip if carried is clip else carried.edited("moved its travel to the root")
    if mode is None and (not steady or travel.offset[1] or root.is_on_root(body, travel)):
        return clip
    still = root.in_place(body, with_speed(contact), travel)
    if not steady:
        # No one velocity of the ground would keep its feet still: the game must carry it.
        still = replace(still, kind="free", speed=None, direction=None)
    turn = f" and a turn of {np.degrees(abs(travel.turn)):.0f} degrees" if travel.turn else ""
    return still.edited(f"took out {np.linalg.norm(travel.offset):.3f} m of travel{turn}")


def with_speed(contact: Contact) -> Clip:
    """State the speed and direction of a gait. Any other clip stays as it is."""
    clip = contact.clip
    if not (clip.kind and clip.is_gait and clip.duration):
        return clip
    return with_velocity(clip, contact.velocity(clip.kind, bool(clip.loop)))


def _travelling(contact: Contact) -> Clip:
    """Give the root of a gait in place the ground's speed. Any other clip stays as it is."""
    gait = with_speed(contact)
    if gait.speed is None or gait.direction is None or not gait.is_gait:
        return contact.clip
    x, z = gait.direction
    slope = contact.gait.slope if gait.support == "steps" else 0.0
    path = root.along_the_ground(gait.speed * np.array([x, slope, z]))
    return root.moved(contact.body.skeleton, gait, path).edited("moved its travel to the root")
