"""Copying a clip, key for key, between rigs that agree."""

from collections import Counter
from dataclasses import replace

import numpy as np

from npckit.anatomy.joint_names import label, unprefixed
from npckit.core import affine
from npckit.core.agreement import anchor, disagreement
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.sampling import narrowed, properties
from npckit.core.skeleton import Skeleton
from npckit.core.transform import offset_channel
from npckit.motion.morphs import morph_channels


def respelled(source: Skeleton, target: Skeleton) -> Skeleton:
    """Give `source` the target's names, if it is the same rig but for prefixes."""
    theirs, ours = ([unprefixed(name) for name in each.names] for each in (source, target))
    # A name that two joints of one file would share says nothing of which is meant.
    sure = {name for name, n in Counter(theirs).items() if n == 1 and ours.count(name) == 1}
    spelling = dict(zip(ours, target.names, strict=True))
    pairs = zip(theirs, source.names, strict=True)
    names = tuple(spelling[bare] if bare in sure else name for bare, name in pairs)
    if names == source.names or disagreement(source, target) is None:
        return source
    twin = replace(source, names=names)
    return source if disagreement(twin, target) else twin


def copy_obstacle(source: Character, clip: Clip, target: Character) -> str | None:
    """Say why `clip` of `source` would not play on `target` as it does there, if it would not."""
    ours, theirs = target.skeleton, source.skeleton
    if reason := disagreement(theirs, ours):
        return reason
    shared = [joint for joint, name in enumerate(theirs.names) if name in ours.indices]
    above = {ancestor for joint in shared for ancestor in theirs.lineage(joint)} - set(shared)
    rests = properties(theirs.rest)
    for channel in clip.channels:
        joint = theirs.indices.get(channel.target)
        if channel.path != "weights" and joint in above:
            rest, first = rests[channel.path][joint], channel.values[0]
            signs = (1, -1) if channel.path == "rotation" else (1,)
            if channel.varies or not any(np.allclose(first * s, rest, atol=1e-5) for s in signs):
                return f'the clip moves the body through "{channel.target}", which this rig lacks'
    return None


def copy_clip(source: Character, clip: Clip, target: Character) -> Clip:
    """Copy `clip` of `source` for `target` by joint name, less what `target` has no use for."""
    if reason := copy_obstacle(source, clip, target):
        raise NpckitError(
            f'"{clip.name}" cannot be copied to {target.name}, whose rig differs: {reason}',
            file=source.source,
            hint="take a clip that was made for this rig",
        )
    ours, theirs = target.skeleton, source.skeleton
    shared = ours.indices.keys() & theirs.indices.keys()
    channels = morph_channels(source, clip, target)
    for channel in clip.channels:
        if channel.path != "weights" and channel.target in shared:
            # One file may have still nodes between two joints that the other has folded away.
            above_ours, above_theirs = (
                anchor(skeleton, skeleton.indices[channel.target], shared)[1]
                for skeleton in (ours, theirs)
            )
            offset = affine.inverse(above_ours) @ above_theirs
            same = np.allclose(offset, np.eye(4), atol=1e-9)
            channels.append(
                channel if same else offset_channel(channel, *affine.decompose(offset)[:2])
            )
    if any(c.varies for c in clip.channels) and not any(c.varies for c in channels):
        raise NpckitError(
            f'"{clip.name}" moves no joint of {target.name}',
            file=source.source,
            hint="take a clip that was made for this rig",
        )
    return narrowed(ours, clip, channels)


def lost_joints(source: Character, clip: Clip, target: Character) -> list[str]:
    """Name the joints that `clip` moves and `target` lacks, less controls and end markers."""
    moved = {
        channel.target for channel in clip.channels if channel.path != "weights" and channel.varies
    }
    lacking = (name for name in source.skeleton.names if name not in target.skeleton.indices)
    return [n for n in lacking if n in moved and not (label(n).control or label(n).end)]
