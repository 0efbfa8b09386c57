"""Suiting a borrowed clip to its new body: the pace of a gait, and the height of a flight.

Animals of any size move alike at one Froude number, v² / gL (Alexander and Jayes, "A dynamic
similarity hypothesis for the gaits of quadrupedal mammals", 1983). Retargeting keeps the timing,
so a giant's walk would creep on a small body.
"""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.constants import g

from npckit.anatomy.infer import body_of
from npckit.anatomy.landmarks import leg_length
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.motion.finish.grounding import raised
from npckit.motion.generate.curves import MOTIONS
from npckit.motion.keys import retimed

# Wider than nature's, so that an artist's timing stays unless it is far out.
_FROUDE = {"Walk": (0.06, 0.6), "Trot": (0.3, 3.0), "Run": (0.5, 10.0), "Sprint": (1.0, 20.0)}
# Beyond these factors on its tempo, a clip's weight and poses no longer fit its timing.
_TEMPO = (0.6, 2.5)


def at_natural_pace(character: Character, names: Collection[str]) -> Character:
    """Retime those gaits among the clips called `names` that are far too slow or too fast."""
    if not (character.rig and character.rig.legs and (gaits := _FROUDE.keys() & names)):
        return character
    leg = leg_length(body_of(character))
    clips = (_paced(clip, leg) if clip.name in gaits else clip for clip in character.clips)
    return replace(character, clips=tuple(clips))


def off_the_ground(character: Character, names: Collection[str]) -> Character:
    """Lift the flights or swims called `names` off the ground, and at least to where it idles.

    They go up together, so that one still blends into another.
    """
    if not names:
        return character
    body, flights = body_of(character), [character.clip(name) for name in names]

    def hips(clip: Clip) -> float:
        return float(body.track(clip, clip.even_times(), [body.pelvis])[0][..., 1].mean())

    # Actions dip below their Idle, so that gets the room that a generated one has.
    room = (
        MOTIONS["common"]["amounts"]["altitude"]["bulk"] * body.size
        if "Idle" in names
        else body.band
    )
    lifts = [room - body.surface.scan(c, c.even_times()).low[:, 1].min() for c in flights]
    lifts += [hips(clip) - hips(flights[0]) for clip in character.clips if clip.name == "Idle"]
    if (lift := float(max(lifts))) <= 0:
        return character
    how = f"lifted by {lift:.2f} m"
    clips = (raised(body, c, lift).edited(how) if c in flights else c for c in character.clips)
    return replace(character, clips=tuple(clips))


def _paced(clip: Clip, leg: float) -> Clip:
    if not clip.speed:
        return clip
    slowest, fastest = (math.sqrt(each * g * leg) for each in _FROUDE[clip.name])
    tempo = float(np.clip(np.clip(clip.speed, slowest, fastest) / clip.speed, *_TEMPO))
    if tempo == 1:
        return clip
    return retimed(clip, clip.duration / tempo).edited(f"played at {tempo:.0%}, for its size")
