"""From a BVH file to a character: a skeleton that stands at the origin, and one clip."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import AXES, Character, Note
from npckit.core.clip import Channel, Clip, Property, constant
from npckit.core.finite import require_finite
from npckit.core.limits import clip_fits
from npckit.core.names import unique
from npckit.core.sampling import properties, still
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.transform import offset_joints
from npckit.formats.bvh import guess
from npckit.formats.bvh.syntax import Joint, Take, parse
from npckit.formats.frame import Frame
from npckit.storage.text import decode_text

# Guesses read this many frames, from all over the take.
_SAMPLES = 120


def decode(data: bytes, path: Path, frame: Frame) -> Character:
    """The actor in `data`, with one clip named after `path`. `frame` is what the user stated."""
    take = parse(decode_text(data, path, legacy=True))
    clip_fits(path.stem, max(len(take.frames) - 1, 0) * take.step)
    joints = take.joints
    bare = Skeleton.create(
        unique(joint.name for joint in joints),
        [joint.parent for joint in joints],
        [joint.offset for joint in joints],
    )
    bare = replace(bare, helpers=np.array([joint.is_end for joint in joints]))
    if len(take.frames):
        character, frame = _performed(path.stem, take, bare, frame)
    else:
        frame, notes = frame.guessing_up(guess.up_axis(bare, bare.rest_positions[None]))
        character = Character(path.stem, _stood(bare, bare.rest, _up(frame)), notes=tuple(notes))
    require_finite(character.skeleton, (), character.clips)
    height = float(np.ptp(character.skeleton.rest_positions @ _up(frame)))
    # A rest pose that crouches or lies down does not show how tall the actor is.
    stature = guess.stature(bare)
    likeliest = guess.units(height if height > 0.75 * stature else stature)
    frame, notes = frame.guessing_units(likeliest, height)
    character = frame.convert(replace(character, source=str(path)))
    return character.noting(*notes, *_far_start(character))


def _performed(name: str, take: Take, bare: Skeleton, frame: Frame) -> tuple[Character, Frame]:
    """The actor and the clip, in the file's units and axes, and `frame` with an up axis."""
    turning = [column for joint in take.joints for _, column in joint.columns.get("rotation", ())]
    skipped = guess.inserted_frames(take.frames[:, turning], take.step)
    frames = take.frames[skipped:]
    some = frames[:: len(frames) // _SAMPLES + 1]

    added = np.where(bare.parents >= 0, _are_deltas(take), False)
    poses = _poses(take, some, added)
    frame, notes = frame.guessing_up(guess.up_axis(bare, _positions(bare, poses)))
    up = _up(frame)
    size = guess.stature(bare)
    # A root whose channels never come near the height of its offset counts from that offset.
    stated, reached = bare.rest.translations @ up, (poses.translations @ up).max(axis=0)
    added |= (bare.parents < 0) & (stated > 0.25 * size) & (reached < 0.5 * stated)
    poses = _poses(take, some, added)
    posed = _positions(bare, poses)
    if added.any():
        message = "its position channels are small, so they were added to the joints' offsets"
        notes.append(Note("positions", message, "info"))
    if len(take.frames) > take.stated_frames:
        message = f"it states {take.stated_frames:,} frames, but all {len(take.frames):,} were read"
        notes.append(Note("frames", message))

    rest = None if skipped else guess.standing_offsets(bare, poses, posed, up)
    if rest is None:
        rest = _poses(take, take.frames[:1], added)[0]
        message = (
            "frame 0 is an inserted reference pose: it became the rest pose, and the clip starts "
            f"at frame {skipped}"
            if skipped
            else "its offsets make no standing body, so frame 0 became the rest pose"
        )
        notes.append(Note("rest_pose", message, "info" if skipped else "guess", skipped))
    skeleton = _stood(bare, rest, up)
    clips: tuple[Clip, ...] = (Clip(name, _channels(take, skeleton, frames, added)),)
    lowest = (posed @ up).min(axis=1)
    if lowest.max() < -0.25 * size:
        lift = -np.median(lowest) * up, quat.IDENTITY
        roots = dict.fromkeys(np.flatnonzero(bare.parents < 0).tolist(), lift)
        clips = offset_joints(skeleton, clips, roots)[1]
        message = "its origin is inside the body, so the clip was raised to stand on the ground"
        notes.append(Note("ground", message, "info"))
    return Character(name, skeleton, clips=clips, notes=tuple(notes)), frame


def _up(frame: Frame) -> Array:
    return AXES[frame.up or "+Y"]


def _are_deltas(take: Take) -> bool:
    """Whether position channels below the root add to offsets. Most tools have them replace."""
    from_zero = from_offset = 0.0
    for joint in take.joints:
        for axis, column in joint.columns.get("position", ()) if joint.parent >= 0 else ():
            first = take.frames[0, column]
            from_zero += abs(first)
            from_offset += abs(first - joint.offset[axis])
    return from_zero < 0.5 * from_offset


def _keys(joint: Joint, frames: Array, added: bool) -> dict[Property, Array]:
    """A joint's translation, rotation and scale: [F, n], or [1, n] where it has no channel."""

    def vectors(kind: str, default: Array, base: Array) -> Array:
        values = np.tile(default, (len(frames) if kind in joint.columns else 1, 1))
        for axis, column in joint.columns.get(kind, ()):
            values[:, axis] = base[axis] + frames[:, column]
        return values

    rotation = quat.IDENTITY[None]
    if turns := joint.columns.get("rotation"):
        angles = np.radians(frames[:, [column for _, column in turns]])
        rotation = quat.from_euler(angles, "".join("XYZ"[axis] for axis, _ in turns))
    return {
        "translation": vectors("position", joint.offset, joint.offset * added),
        "rotation": rotation,
        "scale": vectors("scale", np.ones(3), np.zeros(3)),
    }


def _poses(take: Take, frames: Array, added: Array) -> Pose:
    """[F, J, ...] for `frames`. `added` [J]: whose position channels add to its offset."""
    keys = [_keys(joint, frames, adds) for joint, adds in zip(take.joints, added, strict=True)]
    translations, rotations, scales = (
        np.stack([np.broadcast_to(k[path], (len(frames), k[path].shape[1])) for k in keys], axis=1)
        for path in keys[0]
    )
    return Pose(translations, rotations, scales)


def _positions(skeleton: Skeleton, poses: Pose) -> Array:
    return skeleton.model_matrices(poses)[..., :3, 3]


def _stood(skeleton: Skeleton, rest: Pose, up: Array) -> Skeleton:
    """`skeleton` bound in the pose `rest`, with its hips over the origin and its feet on it."""
    positions = _positions(skeleton, rest)
    hips = next((joint for joint, below in enumerate(skeleton.children) if len(below) > 1), 0)
    under_hips = positions[hips] - ((positions[hips] - positions[hips:]) @ up).max() * up
    translations = rest.translations - np.outer(skeleton.parents < 0, under_hips)
    if hips:
        # What lies above the hips marks the ground, so the hips move and it goes to the origin.
        translations[:hips] = 0
        above = skeleton.model_matrices(rest)[skeleton.parents[hips]]
        translations[hips] = affine.directions(affine.inverse(above), positions[hips] - under_hips)
    stood = replace(skeleton, rest=replace(rest, translations=translations))
    return replace(stood, inverse_binds=affine.inverse(stood.rest_matrices))


def _channels(take: Take, skeleton: Skeleton, frames: Array, added: Array) -> tuple[Channel, ...]:
    times = np.arange(len(frames)) * take.step
    rests = properties(skeleton.rest)
    channels = []
    for index, (name, joint) in enumerate(zip(skeleton.names, take.joints, strict=True)):
        for path, values in _keys(joint, frames, added[index]).items():
            if np.ptp(values, axis=0).any():
                keys = quat.continuous(values) if path == "rotation" else values
                channels.append(Channel(name, path, times, keys))
            elif not np.allclose(values[0], rests[path][index], rtol=0, atol=1e-9):
                channels.append(constant(name, path, values[0], times[-1]))
    return tuple(channels) or still(skeleton, times[-1])


def _far_start(character: Character) -> list[Note]:
    """A take stays where it was recorded, so that those of several actors still fit together."""
    moves = (c for clip in character.clips for c in clip.channels if c.path == "translation")
    distance = max((float(np.hypot(*c.values[0, ::2])) for c in moves), default=0.0)
    message = f"the clip starts {distance:.1f} m from the origin, where it was recorded"
    return [Note("start", message, "info", distance)] if distance > 1 else []
