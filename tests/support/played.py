"""The gates' figures worked out again, in plain loops, from the vertices that three.js gives."""

import numpy as np

import npckit
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from support.references import three_plays

LIMITS = {"seam": 0.001, "sink": 0.003, "float": 0.003, "slide": 0.005}


def furthest_drift(frames, times, ground, band, flight=False):
    """Over two cycles, so that a stance may cross the seam."""
    steps = len(times) - 1
    lowest = frames[..., 1].min(axis=1)
    ceilings = np.maximum(0 * lowest + lowest.min() if flight else lowest, 0) + band
    touching = frames[..., 1] <= ceilings[:, None]
    worst = 0.0
    for vertex in np.flatnonzero(touching.any(axis=0)):
        path = frames[:, vertex, ::2].astype(float) - times[:, None] * ground
        down = touching[:, vertex]
        if not down.all():
            path = np.vstack([path, path[1:] + path[steps] - path[0]])
            down = np.append(down, down[1:] & down[0])
        landed = None
        for place, is_down in zip(path, down, strict=True):
            landed = None if not is_down else place if landed is None else landed
            worst = worst if landed is None else max(worst, np.linalg.norm(place - landed))
    return worst


def figures_in_three(path, names):
    """For each looping clip of `names` in a file, its figures as shares of their limits."""
    character = npckit.load(path)
    facts = npckit.check(character, clips=names).clips
    clips = [character.clip(name) for name in names]
    requests = [(character.clips.index(clip), clip.even_times()) for clip in clips]
    (rest,), *played = three_plays(path, [(None, [0]), *requests]).vertices
    growth = max(1, np.ptp(rest[:, 1]) / 2)
    found = {}
    for name, clip, fact, frames in zip(names, clips, facts, played, strict=True):
        if clip.support == "platform":
            frames = frames - [0, Contact(body_of(character), clip).level, 0]
        lowest, flight = frames[..., 1].min(axis=1), fact.kind == "run"
        travel = np.zeros(3)
        if fact.speed and not any(fact.ground):
            travel[::2] = np.array(fact.direction) * fact.speed * fact.duration
        band = LIMITS["sink"] * growth
        figures = {
            "seam": np.linalg.norm(frames[-1] - frames[0] - travel, axis=1).max(),
            "sink": -lowest.min(),
            "float": lowest.min() if flight else lowest.max(),
            "slide": furthest_drift(frames, fact.times, np.array(fact.ground), band, flight),
        }
        found[name] = {id: max(0, value) / (LIMITS[id] * growth) for id, value in figures.items()}
    return found
