"""Characters for crowds, and posing in plain float64 as a reference for the kernels."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.infer import body_of
from npckit.core import affine, quat
from npckit.core.character import Character, Socket
from npckit.core.clip import Channel, Clip, Event
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface
from support.figures import biped, move, turn, walk


def timed(clip, seconds):
    """`clip` stretched to last `seconds`."""
    channels = (replace(c, times=c.times * seconds / clip.duration) for c in clip.channels)
    return replace(clip, channels=tuple(channels))


def shifted(clip, share):
    """A loop of even keys, started `share` of the way through."""

    def rolled(channel):
        values = np.roll(channel.values[:-1], -round(share * (len(channel.times) - 1)), axis=0)
        return replace(channel, values=np.vstack([values, values[:1]]))

    return replace(clip, channels=tuple(map(rolled, clip.channels)))


def actor():
    """The biped, with a socket, footsteps, a Run out of step with its Walk, and three actions."""
    figure = biped()
    left, right = Event("left", 0.0), Event("right", 0.5, {"loud": True})
    run = timed(shifted(walk(speed=1.0, lift=0.15), 0.3), 0.5)
    clips = (
        replace(figure.clip("Idle"), events=(Event("breath", 1.0),)),
        replace(figure.clip("Walk"), events=(left, right)),
        replace(run, name="Run", events=(Event("right", 0.1), Event("left", 0.35))),
        Clip(
            "Attack",
            (turn("upperarm.r", [0, 0.3, 0.6], [0, 80, 10], (0, 1, 0)),),
            events=(Event("start", 0.0), Event("hit", 0.3), Event("end", 0.6)),
        ),
        Clip("Wave", (turn("upperarm.l", [0, 0.5, 1], [20, 70, 20], (0, 0, 1)),), loop=False),
        Clip(
            "Death",
            (turn("root", [0, 1], [0, -80]), move("root", [0, 1], [(0, 0, 0), (0, 0.2, 0)])),
        ),
    )
    return replace(figure, clips=clips, sockets=(Socket("grip", "hand.r", (-0.1, 0, 0.02)),))


def tangle(seed, *, joints=13, clips=5):
    """A random tree with no mesh, whose loops of 1 s turn, move and scale some of its joints."""
    random = np.random.default_rng(seed)
    names = [f"j{index}" for index in range(joints)]
    skeleton = Skeleton.create(
        names,
        [random.integers(-1, index) if index else -1 for index in range(joints)],
        random.normal(0, 0.3, (joints, 3)),
        rotations=quat.from_rotvec(random.normal(size=(joints, 3))),
        scales=random.uniform(0.8, 1.2, (joints, 3)),
    )
    times, made = np.linspace(0, 1, 5), []
    for index in range(clips):
        channels = []
        for joint, name in enumerate(names):
            rest, noise = skeleton.rest[joint], random.normal(size=(3, 5, 3))
            turns = quat.multiply(rest.rotations, quat.from_rotvec(0.3 * noise[0]))
            channels.append(
                Channel(name, "rotation", times, turns * random.choice([-1, 1], (5, 1)))
            )
            if random.random() < 0.3:
                channels.append(move(name, times, rest.translations + 0.1 * noise[1]))
            if random.random() < 0.2:
                channels.append(Channel(name, "scale", times, rest.scales + 0.1 * noise[2]))
        made.append(Clip(f"c{index}", tuple(channels), loop=True))
    return Character("tangle", skeleton, clips=tuple(made))


def pose_at(character, clip, time):
    return sample(character.skeleton, character.clip(clip), time)[0]


def mixed(*weighted):
    """The blend of (weight, pose) pairs, each turned the short way to the sum before it."""
    translations = rotations = scales = 0
    for weight, pose in weighted:
        flips = np.sum(rotations * pose.rotations, axis=-1, keepdims=True) < 0
        rotations = rotations + weight * np.where(flips, -pose.rotations, pose.rotations)
        translations = translations + weight * pose.translations
        scales = scales + weight * pose.scales
    return Pose(translations, rotations / np.linalg.norm(rotations, axis=-1)[:, None], scales)


def matrices_of(skeleton, pose, position=(0, 0, 0), heading=0, scale=1):
    """[J, 3, 4], as `Crowd.matrices` should have them."""
    placement = affine.compose(position, quat.from_yaw(heading), scale)
    return (placement @ skeleton.model_matrices(pose) @ skeleton.inverse_binds)[:, :3]


def skinned(crowd, who=0, surface=None):
    """[V, 3]: one character's vertices in the world, as a GPU would skin them."""
    surface = surface or Surface.of(crowd.appearances[crowd.appearance[who]])
    points = np.column_stack([surface.positions, np.ones(len(surface))])
    palette = np.concatenate([crowd.matrices[who], crowd.placements(who=who)])
    return np.einsum("vk,vkij,vj->vi", surface.weights, palette[surface.joints], points)


def run(crowd, seconds, dt=1 / 60):
    """Step for `seconds`, and return the events."""
    steps = [dt] * int(seconds / dt + 1e-9)
    return [event for step in (*steps, max(0, seconds - sum(steps))) for event in crowd.step(step)]


def steady_slide(crowd, pace=0.0, direction=0.0, turn=0.0, *, told=None):
    """Move a crowd of one, in degrees, and say so unless another direction is `told`.

    Returns the furthest that a vertex goes while it touches the ground, and the lowest height.
    """
    body, way, dt = body_of(crowd.appearances[0]), np.radians(direction), 1 / 120
    feet = body.surface.subset(np.concatenate([foot.vertices for foot in body.supports]))
    crowd.set_pace(pace, direction=way if told is None else told, turn=np.radians(turn))
    run(crowd, 0.8)
    worst, lowest, landed, was = 0.0, np.inf, 0, False
    for time in np.arange(0, 1.6, dt):
        place = pace * time * np.array([np.sin(way), 0, np.cos(way)])
        crowd.place(place, heading=np.radians(turn) * time)
        crowd.step(dt)
        now = skinned(crowd, surface=feet)
        down = now[:, 1] < body.band
        landed = np.where((down & was)[:, None], landed, now)
        worst, was = max(worst, np.linalg.norm((now - landed)[:, ::2], axis=1).max()), down
        lowest = min(lowest, now[:, 1].min())
    return worst, lowest
