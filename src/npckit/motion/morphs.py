"""Carrying morph weights from one character to another, by the morphs' names."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.mesh import Morph
from npckit.core.sampling import sample_channel
from npckit.motion.keys import rekeyed

# Readers call a morph that has no name so. That means nothing on another mesh.
_NAMELESS = "morph"


def morph_channels(source: Character, clip: Clip, target: Character) -> list[Channel]:
    """Key each morph of `target` as `clip` keys its namesake, on the same mesh or else on any."""
    if not any(_keyed(source, clip)):
        return []
    channels = []
    for mesh, morphs in _morphs(target).items():
        picks = [_driver(source, clip, mesh, morph) for morph in morphs]
        weights = np.array([m.weight * (not pick) for m, pick in zip(morphs, picks, strict=True)])
        parts: list[Channel] = []
        for channel in dict.fromkeys(pick[0] for pick in picks if pick):
            columns = range(channel.values.shape[1])
            same = [[pick == (channel, column) for column in columns] for pick in picks]
            parts.append(channel.mapped(np.array(same, float), weights * (not parts)))
        if len(parts) > 1:
            times = np.unique(
                np.concatenate([rekeyed(p, 0, clip.duration, p.times).times for p in parts])
            )
            values = np.sum([sample_channel(part, times) for part in parts], axis=0)
            parts = [Channel(mesh, "weights", times, values)]
        channels += [replace(part, target=mesh) for part in parts]
    return channels


def lost_morphs(source: Character, clip: Clip, target: Character, least: float) -> list[str]:
    """Name the morphs whose weights range over more than `least` in `clip`, and drive nothing."""
    if not any(_keyed(source, clip)):
        return []
    used = {_driver(source, clip, mesh, m) for mesh, own in _morphs(target).items() for m in own}
    names = {name for name, driver in _keyed(source, clip) if driver in used}
    moving = (
        name
        for name, (channel, column) in _keyed(source, clip)
        if np.ptp(channel.values[:, column]) > least
    )
    return [name for name in moving if name not in names]


def _morphs(character: Character) -> dict[str, tuple[Morph, ...]]:
    return {mesh.name: mesh.morphs for mesh in character.meshes}


def _keyed(source: Character, clip: Clip) -> Iterator[tuple[str, tuple[Channel, int]]]:
    """Yield the name of each morph that `clip` keys, with its channel and its column there."""
    for channel in clip.channels:
        morphs = _morphs(source).get(channel.target, ()) if channel.path == "weights" else ()
        yield from ((morph.name, (channel, column)) for column, morph in enumerate(morphs))


def _driver(source: Character, clip: Clip, mesh: str, morph: Morph) -> tuple[Channel, int] | None:
    named = morph.name.rstrip("_0123456789") != _NAMELESS
    found = [driver for name, driver in _keyed(source, clip) if name == morph.name]
    own = [driver for driver in found if driver[0].target == mesh]
    return next(iter(own or (found if named else ())), None)
