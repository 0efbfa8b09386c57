"""Baking the swing of spring chains into clips, so that their seams and their ends still meet."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from npckit.anatomy.body import Body
from npckit.anatomy.classify import read_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.heading import uprightness
from npckit.anatomy.infer import body_of, rig_of
from npckit.anatomy.kinds import idle_clip, says_death
from npckit.anatomy.scales import MOST_OFFSET
from npckit.core import quat
from npckit.core.arrays import Array, smoothstep
from npckit.core.character import Character
from npckit.core.clip import GAITS, Clip, Kind
from npckit.motion import keys
from npckit.motion.springs.chains import SpringChain, spring_chains
from npckit.motion.springs.colliders import Colliders
from npckit.motion.springs.simulation import overlaps, simulate
from npckit.motion.springs.skin import SwungSkin

SWUNG = "swung its spring chains"
# Radians. A chain that is keyed over more is animated, and one that swings by less gets no keys.
_ANIMATED, _UNSEEN = np.radians(1), np.radians(0.2)
# Seconds over which a one-shot's swing sets in and dies away, and the most of the clip for each.
_FADE_IN, _FADE_OUT, _MOST_FADE = 0.08, 0.3, 0.35
# Seconds either way over which contacts are smoothed, and a chain is stilled near the ground.
_SMOOTHING, _STILLING = 0.025, 0.1
# Contact bands.
_JUST_CLEAR = 5
# The factor on a swing that strains the skin, and how often a swing is reduced or stilled.
_REDUCED, _TRIES = 0.75, 8


def with_springs(character: Character, names: Iterable[str]) -> Character:
    """Bake the swing of the rig's spring chains into the clips called `names`.

    A chain that a clip's artist animates is left alone, as is one of a VRM's own springs. Idle's
    first pose and the ends of one-shots stay as they are. A clip keeps its `origin`, and is swung
    only once.
    """
    chosen = [
        clip
        for clip in dict.fromkeys(map(character.clip, names))
        if clip.duration > 0 and not clip.layer and SWUNG not in clip.edits
    ]
    if not (chosen and character.meshes and rig_of(character).of_kind("spring")):
        return character
    body = body_of(character)
    if not (chains := spring_chains(character, body)):
        return character
    baker = _Baker(character, body, chains)
    done = {clip: baker.swung(clip) for clip in chosen}
    return replace(character, clips=tuple(done.get(clip, clip) for clip in character.clips))


class _Baker:
    """Holds what is measured once for all the clips of a character."""

    def __init__(self, character: Character, body: Body, chains: Sequence[SpringChain]) -> None:
        self._body, self._idle = body, idle_clip(character)
        self._colliders, self._skin = Colliders.of(character, body), SwungSkin(body, chains)
        self._allowed = {c: overlaps(body, c, self._colliders, self._idle) for c in chains}

    def swung(self, clip: Clip) -> Clip:
        """Swing the chains that `clip` leaves free."""
        body = self._body
        chains = [chain for chain in self._allowed if not _is_animated(body, chain, clip)]
        if not chains or not any(channel.varies for channel in clip.channels):
            return clip
        reading, movement = read_clip(Contact(body, clip))
        contact, loop = movement.contact, reading.loop
        times, falls = contact.times, not loop and _falls(contact)
        floors = np.zeros(len(times))
        # A swimmer, or a body on a stair, may well be below the origin.
        is_sunk = movement.underside.min() < -MOST_OFFSET * body.height
        if is_sunk and reading.support in ("nothing", "steps", "platform") and not falls:
            floors += contact.scan.low[:, 1].min() - body.size
        turns = simulate(
            body,
            chains,
            self._colliders,
            np.concatenate([self._allowed[chain] for chain in chains]),
            clip,
            loop=loop,
            velocity=_velocity(contact, reading.kind),
            floors=floors,
        )
        if loop:
            turns -= (times / clip.duration)[:, None, None] * (turns[-1] - turns[0])
        turns = _smoothed(turns, round(_SMOOTHING / times[1]), loop=loop)
        if not loop:
            most = _MOST_FADE * clip.duration
            turns *= smoothstep(times / min(_FADE_IN, most))[:, None, None]
            turns *= 1 if falls else smoothstep(times[::-1] / min(_FADE_OUT, most))[:, None, None]
        elif clip is self._idle or reading.kind == "idle":
            turns -= turns[0]  # other clips start and end in this pose
        return self._fitted(chains, clip, turns, floors, loop=loop)

    def _fitted(
        self, chains: Sequence[SpringChain], clip: Clip, turns: Array, floors: Array, *, loop: bool
    ) -> Clip:
        """Bake as much of `turns` [F, B, 3] as neither strains the skin nor drags it."""
        joints = np.concatenate([chain.joints for chain in chains])
        owners = np.repeat(np.arange(len(chains)), [len(chain.joints) for chain in chains])
        width = max(1, round(_STILLING / clip.even_times()[1]))
        keyed = self._skin.strain(clip)
        for _ in range(_TRIES):
            baked = _baked(self._body, clip, joints, turns)
            if self._skin.is_strained(baked, keyed):
                turns = turns * _REDUCED
            elif (drags := self._skin.drags(chains, clip, baked, floors)).any():
                stilled = _padded(drags, width + 1, loop=loop).any(axis=-1)
                turns = (
                    turns
                    * _smoothed(np.where(stilled, 0.0, 1.0), width, loop=loop)[:, owners, None]
                )
            else:
                return baked
        return clip


def _is_animated(body: Body, chain: SpringChain, clip: Clip) -> bool:
    """Tell whether an artist moves `chain`. A generator or the repair only keeps it clear."""
    names = {body.skeleton.names[joint] for joint in chain.joints}
    own = [c for c in clip.channels if c.target in names and c.path in ("rotation", "translation")]
    moves = clip.origin != "generated" and any(
        quat.distance(channel.values[0], channel.values).max() > _ANIMATED
        if channel.path == "rotation"
        else np.ptp(channel.values, axis=0).max() > _ANIMATED * chain.length
        for channel in own
    )
    if not moves or clip.origin != "edited":
        return moves
    # The repair leaves skin that would have sunk just clear of the ground, and no higher.
    still = replace(clip, channels=tuple(c for c in clip.channels if c not in own))
    skin, times = body.surface.subset(chain.vertices), clip.even_times()
    keyed, unkeyed = (skin.scan(each, times).depths.min() / body.band for each in (clip, still))
    return not (-1 < keyed < _JUST_CLEAR and unkeyed < _JUST_CLEAR)


def _falls(contact: Contact) -> bool:
    """Tell whether a clip ends with the body down, so that no standing pose follows it."""
    body, clip = contact.body, contact.clip
    first, last = uprightness(body.track(clip, contact.times, [body.pelvis])[1][[0, -1], 0])
    return bool(first - last > 0.5 or says_death(clip.name))


def _velocity(contact: Contact, kind: Kind) -> Array:
    """Find the velocity [3] at which a game moves a clip that plays in place."""
    clip, body = contact.clip, contact.body
    if contact.travel or not (clip.speed or (kind in GAITS and len(contact.feet) > 1)):
        return np.zeros(3)
    is_read = kind in GAITS and not clip.direction and len(contact.feet) > 1
    x, z = clip.direction or (contact.gait.direction if is_read else body.rig.front[::2])
    return np.multiply([x, 0, z], contact.gait.speed if clip.speed is None else clip.speed)


def _padded(values: Array, width: int, *, loop: bool) -> Array:
    """Slide a window [F, ..., 2 * width + 1] over `values` [F, ...]. A loop's wraps round."""
    frames = np.arange(-width, len(values) + width)
    frames = frames % (len(values) - 1) if loop else frames.clip(0, len(values) - 1)
    return sliding_window_view(values[frames], 2 * width + 1, axis=0)


def _smoothed(values: Array, width: int, *, loop: bool) -> Array:
    window = np.hanning(2 * width + 3)[1:-1]
    return np.asarray(_padded(values, width, loop=loop) @ (window / window.sum()))


def _baked(body: Body, clip: Clip, joints: Array, turns: Array) -> Clip:
    """Add `turns` [F, B, 3] to the rotation keys of `joints` [B]."""
    times, grid, channels = clip.even_times(), keys.grid(0, clip.duration), []
    for bone in np.flatnonzero(np.linalg.norm(turns, axis=-1).max(axis=0) > _UNSEEN):
        own = keys.channel_of(body.skeleton, clip, joints[bone], "rotation")
        channel = keys.rekeyed(own, 0, clip.duration, grid)
        by = np.column_stack([np.interp(channel.times, times, part) for part in turns[:, bone].T])
        channels.append(replace(channel, values=keys.shifted("rotation", channel.values, by)))
    if not channels:
        return clip
    # The body's motion is still its author's, so the gates are no stricter with it than they were.
    return replace(keys.with_channels(clip, channels), edits=(*clip.edits, SWUNG))
