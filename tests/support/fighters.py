"""The biped with a clip for each role of the creature controller."""

from dataclasses import replace

from npckit.core.clip import Clip, Event
from support.figures import SPEED, biped, idle, turn, walk


def fighter(**changes):
    """Its Attack lasts 0.6 s, with one event. `changes` are clips by name, or None for none."""
    swing = turn("upperarm.r", [0, 0.3, 0.6], [0, 70, 0], (0, 1, 0))
    clips = {
        "Idle": replace(idle(), kind="idle", loop=True),
        "Walk": replace(walk(), kind="walk", loop=True, speed=SPEED),
        "Attack": Clip("Attack", (swing,), "action", False, events=(Event("impact", 0.3),)),
        "Death": Clip("Death", (turn("spine", [0, 0.5], [0, 80]),), "free", False),
        **changes,
    }
    return replace(biped(), clips=tuple(clip for clip in clips.values() if clip))
