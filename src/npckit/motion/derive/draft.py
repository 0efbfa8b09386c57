"""A derived clip before its legs are solved, and baking it once they are."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from npckit.core import affine
from npckit.core.arrays import Array, smoothstep
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip, Kind
from npckit.core.sampling import bake, sample_channel
from npckit.motion.derive.frames import Frames
from npckit.motion.derive.gait import Gait
from npckit.motion.derive.walker import Footwork
from npckit.motion.keys import RATE, with_velocity

# Keys a stride: between them, straight keys must keep a sole within the ground's band.
_KEYS: dict[Kind, int] = {"walk": 64, "run": 112}
# Keys a second for the joints that only replay the gait.
_UPPER_RATE = 30
# Seconds over which a correction eases in.
_EASE = 0.05


class Effort(NamedTuple):
    """How a try at a clip differs from the first.

    Attributes:
        size: the fraction of the full steps, lean and swing that it has.
        spread: how far its arms are held out from its sides, in radians.
        density: the factor on its count of keys.
    """

    size: float = 1.0
    spread: float = 0.0
    density: int = 1


@dataclass(frozen=True, eq=False)
class Draft:
    """F even frames over `seconds`, in the space of a root that follows `path` [F, 4, 4].

    Attributes:
        loop: it plays in place, and the ground moves instead of the root. Otherwise its first and
            last frames are to stay as they are.
        phases, weights: [F], where in its gait each frame is, and how much of that it shows.
    """

    frames: Frames
    feet: Footwork
    path: Array
    seconds: float
    kind: Kind
    loop: bool
    phases: Array
    weights: Array

    @property
    def freedom(self) -> Array:
        """[F]: how far each frame may be changed, from 0 at an end that must stay, to 1."""
        times = np.linspace(0, self.seconds, len(self.path))
        return smoothstep(np.minimum(times, times[::-1]) / (3 * _EASE) + self.loop)

    def envelope(self, needed: Array) -> Array:
        """Smooth a correction [F] into one that is never less. Ends that must stay gain nothing."""
        sigma = _EASE / self.seconds * (len(needed) - 1)
        mode: Literal["wrap", "nearest"] = "wrap" if self.loop else "nearest"
        own = needed[:-1] if self.loop else needed
        wide = maximum_filter1d(own, 2 * round(1.5 * sigma) + 1, mode=mode)
        smooth = np.resize(gaussian_filter1d(wide, sigma, mode=mode), len(needed))
        return np.asarray(np.maximum(smooth * self.freedom, needed))


def even_phases(seconds: float, strides: float, kind: Kind, effort: Effort) -> Array:
    """Space the frames [F] of a clip of so many `strides` from 0 to 1."""
    return np.linspace(0, 1, round(max(strides * _KEYS[kind], seconds * RATE)) * effort.density + 1)


def baked(character: Character, gait: Gait, draft: Draft, name: str, how: str) -> Clip:
    """Bake a `draft` whose legs are solved into the clip `name`, and record `how` it was made."""
    frames, body = draft.frames, draft.frames.body
    skeleton, rig = body.skeleton, body.rig
    times = np.linspace(0, draft.seconds, len(draft.path))
    if not draft.loop:
        frames.move(np.flatnonzero(rig.parents < 0).tolist(), draft.path)
    feet = [joint for leg in gait.walker.legs for joint in rig.below(leg.top)]
    posed = (*feet, *np.flatnonzero(frames.edited).tolist())
    bearing = {j for joint in posed for j in (*skeleton.lineage(joint), *rig.lineage(joint))}
    few = np.linspace(0, len(times) - 1, round(draft.seconds * _UPPER_RATE) + 2).round().astype(int)
    channels = [
        channel
        if skeleton.indices[channel.target] in bearing or len(channel.times) <= len(few)
        else replace(channel, times=times[few], values=channel.values[few])
        for channel in bake(skeleton, times, frames.poses())
    ]
    channels += _morphs(character, gait, times[few], draft.phases[few], draft.weights[few])
    clip = Clip(name, tuple(channels), draft.kind, draft.loop, origin=gait.clip.origin)
    clip = clip.edited(how, support="ground")
    gone = affine.directions(rig.frame.T, draft.path[-1, :3, 3] - draft.path[0, :3, 3])
    return with_velocity(clip, gone[::2] / draft.seconds) if clip.is_gait else clip


def _morphs(
    character: Character, gait: Gait, times: Array, phases: Array, weights: Array
) -> list[Channel]:
    """Key the morphs that Idle or the gait drives, from the first's to `weights` of the other's."""
    channels = []
    for name, morphs in {mesh.name: mesh.morphs for mesh in character.meshes}.items():
        keyed = [
            next((c for c in clip.channels if (c.target, c.path) == (name, "weights")), None)
            for clip in (gait.walker.idle, gait.clip)
        ]
        if any(keyed):
            idle, moving = (
                sample_channel(channel, at) if channel else np.array([m.weight for m in morphs])
                for channel, at in zip(keyed, (np.zeros(1), gait.times(phases)), strict=True)
            )
            channels.append(
                Channel(name, "weights", times, idle + (moving - idle) * weights[:, None])
            )
    return channels
