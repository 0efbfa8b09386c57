"""Clips that go somewhere, made from clips in place, and plain measures of what a clip does."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.infer import body_of
from npckit.core import affine, quat
from npckit.core.clip import Clip
from npckit.core.sampling import bake, sample
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.motion.finish.root import carrier, moved
from support.figures import BONE, SPEED, biped, move, turn, walk


def only(character, *clips):
    return replace(character, clips=clips)


def carried(character, clip, offset=(0, 0, 0), *, travel=(0, 0, 0), degrees=0, turning=0):
    """`clip` turned by `degrees`, moved by `offset`, and going evenly on from there."""

    def path(times):
        shares = times / clip.duration
        turns = quat.from_yaw(np.radians(degrees + turning * shares))
        return affine.compose(np.add(offset, np.outer(shares, travel)), turns)

    return moved(character.skeleton, clip, path, below=carrier(body_of(character), None))


def bobbing(character, clip, height, by):
    def path(times):
        lifts = height + by * np.sin(2 * np.pi * times / clip.duration)
        return affine.compose(np.outer(lifts, [0, 1, 0]))

    return moved(character.skeleton, clip, path, below=carrier(body_of(character), None))


def repeated(character, clip, cycles):
    times = np.linspace(0, cycles * clip.duration, round(cycles * clip.duration * 60) + 1)
    poses = sample(character.skeleton, clip, times % clip.duration)
    return Clip(clip.name, bake(character.skeleton, times, poses))


def mirrored(clip):
    """A clip of the boxed biped, with left and right swapped."""
    skeleton, times = biped().skeleton, clip.even_times()
    swap = {"l": "r", "r": "l"}
    twins = [
        skeleton.index(f"{name[:-1]}{swap[name[-1]]}" if "." in name else name)
        for name in skeleton.names
    ]
    poses = sample(skeleton, clip, times)
    flipped = Pose(
        poses.translations[:, twins] * [-1, 1, 1],
        poses.rotations[:, twins] * [1, -1, -1, 1],
        poses.scales,
    )
    return replace(clip, channels=bake(skeleton, times, flipped))


def strafe(cycles=1, gait=None):
    """The biped's walk along +X: the hips turn towards the travel, and the head looks ahead."""
    figure = biped()
    legs = carried(
        figure, repeated(figure, gait or walk(), cycles), travel=(cycles * SPEED, 0, 0), degrees=90
    )
    ahead = [turn(joint, [0], [-45], (0, 1, 0)) for joint in ("spine", "head")]
    others = [c for c in legs.channels if c.target not in ("spine", "head")]
    return replace(legs, name="Take", channels=(*others, *ahead))


def stepping(name, hips, left, right, duration):
    """A clip of the biped from paths [F, 3] of its hips and soles, in the plane of its walk."""
    times = np.linspace(0, duration, len(hips))
    channels = [move("hips", times, hips)]
    for side, sole in (("l", left), ("r", right)):
        z, drop = (sole - hips)[:, 2], (hips - sole)[:, 1] - 0.08
        bend = np.degrees(np.arccos(np.minimum(np.hypot(z, drop) / (2 * BONE), 1)))
        reach = -np.degrees(np.arctan2(z, drop))
        channels += [
            turn(f"upperleg.{side}", times, reach - bend),
            turn(f"lowerleg.{side}", times, 2 * bend),
            turn(f"foot.{side}", times, -reach - bend),
        ]
    return Clip(name, tuple(channels))


def stairs(rise=0.12, run=0.28, *, wobble=0.01):
    """One stride up two real steps, or down them. A planted foot strays by `wobble`."""
    times = np.linspace(0, 1, 121)
    step = np.array([0, rise, run])

    def sole(phase):
        swing = np.clip((phase % 1 - 0.6) / 0.4, 0, 1)
        ahead = np.clip((swing - 0.1) / 0.8, 0, 1)
        gone = 2 * (phase // 1 + ahead * ahead * (3 - 2 * ahead))
        lift = 0.1 * np.sin(np.pi * swing) + wobble * np.sin(4 * np.pi * phase)
        return (
            np.outer(gone, step)
            + np.outer(lift, [0, 1, 0])
            + wobble * np.outer(np.sin(2 * np.pi * phase), [0, 0, 1])
        )

    hips = np.outer(2 * times - 0.6, step) + np.array([0, 0.8, 0])
    return stepping("Take", hips, sole(times), sole(times + 0.5) - step, 1.2)


def setting_off():
    """The biped stands, and then takes three steps of its walk."""
    times = np.linspace(0, 2.4, 145)

    def sole(*swings):
        path = np.zeros((len(times), 3))
        for start, length in swings:
            share = np.clip((times - start) / 0.4, 0, 1)
            path[:, 2] += length * share * share * (3 - 2 * share)
            path[:, 1] += 0.08 * np.sin(np.pi * share)
        return path

    gone = SPEED * (np.logaddexp(0, 8 * (times - 0.7)) / 8)
    hips = np.column_stack([0 * times, 0.85 + 0 * times, gone])
    return stepping("Take", hips, sole((0.6, 0.45), (1.6, 0.8)), sole((1.1, 0.85), (2.1, 0.8)), 2.4)


def backwards(clip):
    flipped = (
        replace(c, times=clip.duration - c.times[::-1], values=c.values[::-1])
        for c in clip.channels
    )
    return replace(clip, channels=tuple(flipped))


def pivoting(degrees=90):
    """The biped turns on the front corner of its left foot, with the right held up."""
    figure, times = biped(), np.linspace(0, 1, 61)
    lifted = [
        turn(f"{joint}.r", [0, 1], [angle] * 2)
        for joint, angle in (("upperleg", -40), ("lowerleg", 80), ("foot", -40))
    ]
    bent = [
        turn(f"{joint}.l", [0, 1], [angle] * 2)
        for joint, angle in (("upperleg", -15), ("lowerleg", 30), ("foot", -15))
    ]
    # It stands 9 mm too low, and creeps.
    clip = Clip(
        "Take", (*lifted, *bent, move("hips", times, np.outer(0.8824 + 0 * times, [0, 1, 0])))
    )

    def path(times):
        turns = quat.from_yaw(np.radians(degrees) * times * times * (3 - 2 * times))
        corner = np.array([0.15, 0, 0.18])
        creep = 0.012 * np.outer(np.sin(np.pi * times), [1, 0, 0])
        return affine.compose(corner + creep, turns) @ affine.compose(-corner)

    return moved(figure.skeleton, clip, path, below=0)


def skin(character, clip, count=25):
    """[count, V, 3] over the whole clip."""
    return Surface.of(character).vertices(clip, np.linspace(0, clip.duration, count))


def track(character, clip, joint):
    """A joint's places [F, 3], and the unwrapped degrees [F] by which its forward has turned."""
    skeleton = character.skeleton
    index = skeleton.index(joint)
    matrices = skeleton.model_matrices(sample(skeleton, clip, clip.even_times()))[:, index]
    turns = matrices[:, :3, :3] @ np.linalg.inv(skeleton.rest_matrices[index, :3, :3])
    return matrices[:, :3, 3], np.degrees(np.unwrap(np.arctan2(turns[:, 0, 2], turns[:, 2, 2])))
