"""Plays built characters in a game, a server or a simulation."""

from npckit.runtime.behavior import Behavior
from npckit.runtime.crowd import Crowd
from npckit.runtime.cues import Cue, CueTable
from npckit.runtime.events import Events, FiredEvent
from npckit.runtime.ik.ground import GroundMesh, HeightField
from npckit.runtime.root_motion import RootMotion
from npckit.runtime.world.world import World

__all__ = [
    "Behavior",
    "Crowd",
    "Cue",
    "CueTable",
    "Events",
    "FiredEvent",
    "GroundMesh",
    "HeightField",
    "RootMotion",
    "World",
]
