"""From a rig and its animations to a skeleton and clips, each measured against OGRE."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.clip import Clip, constant
from npckit.core.errors import NpckitError, located
from npckit.core.limits import Budget
from npckit.core.names import listed, unique
from npckit.core.skeleton import Skeleton
from npckit.formats.ogre.difference import Difference, Gauge, Weighted
from npckit.formats.ogre.joints import joints_for
from npckit.formats.ogre.keying import MOST_KEYS, channels, fewest_keys
from npckit.formats.ogre.motion import Motion
from npckit.formats.ogre.rigs import Animation, Rig

# In the file's units. It grows with a skeleton over 20 units across, as float32's rounding does.
BOUND, _BOUND_SIZE = 1e-4, 20
NOTE = "ogre_difference"
# The measure samples time, so the aim leaves room for a peak between two samples.
_AIM = 0.6
# The share of the bound that one channel may use at first.
_FIRST = 0.25
# Every bone is measured in every animation, keyed or not; and a sharp turn takes hundreds of keys.
_IDLE_TRACKS, _KEYS, _KEYS_A_KEY = 20_000, 4_000_000, 20
# An uneven scale is read again for each key of each bone below it.
_READS, _READS_A_KEY = 80_000_000, 300


@dataclass(frozen=True, eq=False)
class Assembly:
    """In the file's units and axes.

    Attributes:
        skeleton: bound at rest. It depends on the rig alone, not on the animations asked for.
        clips, differences: one for each animation, in order. A repeated name gets a number.
        joints: the joint that takes each bone's weights, by handle.
        bound: what every difference should be under.
        remarks: the notes that hold no length.
    """

    skeleton: Skeleton
    clips: tuple[Clip, ...]
    joints: Mapping[int, int]
    differences: tuple[Difference, ...]
    bound: float
    remarks: tuple[Note, ...]

    def notes(self, *, metres: float = 1.0) -> tuple[Note, ...]:
        """All that the user should know, with `metres` to one of the file's units."""
        if not self.clips:
            return self.remarks

        def mm(length: float) -> str:
            return f"{length * metres * 1000:,.3f} mm"

        pairs = list(zip(self.clips, self.differences, strict=True))
        clip, worst = max(pairs, key=lambda pair: pair[1].largest)
        message = (
            f"joints and vertices differ from OGRE's arithmetic by up to {mm(worst.largest)} "
            f'(in "{clip.name}"); the bound is {mm(self.bound)}'
        )
        notes = [Note(NOTE, message, "info", worst.largest * metres)]
        for clip, each in pairs:
            if each.largest > self.bound:
                message = (
                    f'"{clip.name}" differs from OGRE by more than the bound of {mm(self.bound)}: '
                    f"joints by up to {mm(each.joints)} and vertices by up to {mm(each.vertices)}"
                )
                notes.append(
                    Note("ogre_bound", message, "warning", each.largest * metres, clip.name)
                )
        return (*notes, *self.remarks)


def assemble(
    rig: Rig,
    animations: Iterable[Animation] | None = None,
    *,
    vertices: Iterable[Weighted] | None = None,
) -> Assembly:
    """The skeleton of `rig`, and clips that play on it as `animations` do in OGRE.

    Args:
        animations: keyed for `rig`, as by `rebased`. By default its own and its borrowed ones.
        vertices: those of its meshes, for the measure. Without, a cube round each bone stands in.
    """
    chosen = [*rig.animations, *rig.borrowed] if animations is None else list(animations)
    names = unique(each.name or f"animation_{index}" for index, each in enumerate(chosen))
    clips, differences, remarks = [], [], list(rig.notes)
    stated = sum(len(track.times) for each in chosen for track in each.tracks.values())
    if len(rig.names) * len(chosen) > _IDLE_TRACKS + 2 * stated:
        cause = f"its {len(chosen):,} animations have next to no keys for {len(rig.names):,} bones"
        raise NpckitError(cause, file=rig.source, hint="remove the empty ones, or split the file")
    keys = Budget(_KEYS + _KEYS_A_KEY * stated, "its animations need too many keys to be followed")
    hint = "export it with even scales, or with fewer bones that are scaled"
    work = Budget(_READS + _READS_A_KEY * stated, "its uneven scales take too long to follow", hint)
    with np.errstate(all="ignore"):
        joints = joints_for(rig)
        gauge = Gauge(joints, vertices)
        bound = BOUND * max(1, gauge.size / _BOUND_SIZE)
        # Counted first, so that a file which cannot fit is refused before anything is baked.
        fewest = fewest_keys(rig, chosen, _FIRST * bound, gauge.levers).tolist()
        for name, counted in zip(names, fewest, strict=True):
            with located(rig.source, f'animation "{name}"'):
                keys.spend(counted)
        for name, animation, counted in zip(names, chosen, fewest, strict=True):
            with located(rig.source, f'animation "{name}"'):
                motion = Motion(joints, animation, work)
                clip, difference = _fitted(motion, animation, gauge, bound)
                if motion.unhelped.any() and difference.largest > bound:
                    inheriting = Motion(joints, animation, work, inherit=True)
                    other = _fitted(inheriting, animation, gauge, bound)
                    placed = other[1].joints <= max(bound, difference.joints)
                    if placed and other[1].vertices < difference.vertices:
                        clip, difference = other
                if not difference.joints + difference.vertices < 1e30:
                    hint = "the file is damaged: copy or export it again"
                    raise NpckitError("its keys are too large to pose", hint=hint)
                keys.spend(sum(len(channel.times) for channel in clip.channels) - counted)
            clips.append(replace(clip, name=name))
            differences.append(difference)
            remarks += _remarks(name, animation, motion, difference.vertices > bound)
    if helpers := joints.skeleton.names[len(rig.names) :]:
        message = f"added joints that carry uneven scale as OGRE applies it: {listed(helpers, 4)}"
        remarks.append(Note("added", message, "info"))
    weights_to = dict(zip(rig.handles, joints.skinned.tolist(), strict=True))
    return Assembly(
        joints.skeleton, tuple(clips), weights_to, tuple(differences), bound, tuple(remarks)
    )


def _fitted(
    motion: Motion, animation: Animation, gauge: Gauge, bound: float
) -> tuple[Clip, Difference]:
    """Errors add up along a limb, so key more finely for as long as that is needed and helps."""
    allowed = _FIRST * bound
    clip = _clip(motion, animation, allowed, gauge)
    difference = gauge.measure(animation, clip)
    for _ in range(3):
        # No number of keys mends the flesh of a bone that lacks a helper.
        miss = difference.joints if _unmendable(motion).any() else difference.largest
        turns = sum(len(each.times) for each in clip.channels if each.path == "rotation")
        if not miss > _AIM * bound or (turns > MOST_KEYS and not motion.stretched.any()):
            break
        allowed *= max(0.7 * _AIM * bound / miss, 0.05)
        finer = _clip(motion, animation, allowed, gauge)
        measured = gauge.measure(animation, finer)
        if (
            measured.joints > 0.9 * difference.joints
            and measured.vertices > 0.9 * difference.vertices
        ):
            break
        clip, difference = finer, measured
    return clip, difference


def _clip(motion: Motion, animation: Animation, allowed: float, gauge: Gauge) -> Clip:
    skeleton = motion.joints.skeleton
    keyed = channels(motion, allowed, gauge.levers) or [
        constant(skeleton.names[0], "rotation", skeleton.rest.rotations[0], animation.length)
    ]
    return Clip(animation.name, tuple(keyed))


def _unmendable(motion: Motion) -> Array:
    """bool [B]: the bones whose vertices cannot be scaled as OGRE scales them."""
    result: Array = motion.stretched & ~motion.joints.exact
    return result


def _remarks(name: str, animation: Animation, motion: Motion, missed: bool) -> list[Note]:
    notes = []
    if animation.base is not None:
        message = (
            f'"{name}" is additive: the pose of "{animation.base[0]}" at {animation.base[1]:g} s '
            "is taken out of it, and the rest plays on the binding pose, as it does alone in OGRE"
        )
        notes.append(Note("additive", message, "info", where=name))
    if animation.dropped:
        message = f'"{name}" moves bones that the model lacks: {listed(animation.dropped, 4)}'
        notes.append(Note("dropped", message, where=name))
    if missed and len(bones := np.flatnonzero(_unmendable(motion))):
        scaled = listed((motion.joints.rig.names[bone] for bone in bones), 4)
        message = (
            f'"{name}" scales {scaled} unevenly, and the model\'s skeleton has no helper joint '
            "there, so the vertices are only near to OGRE's"
        )
        notes.append(Note("uneven_scale", message, where=name))
    return notes
