"""Larger jobs made from real assets: more triangles, more joints, a longer take."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from npckit import Channel, Skeleton, load, save
from npckit.core.arrays import unit
from npckit.core.skeleton import Pose
from npckit.rigging.fit import unrigged


def subdivided(character, cuts):
    """`character` with each edge in `cuts` pieces, and so `cuts` squared times the triangles."""
    meshes = (_subdivided(mesh, cuts, len(character.skeleton)) for mesh in character.meshes)
    return replace(character, meshes=tuple(meshes))


def _subdivided(mesh, cuts, joint_count):
    grid = [(i, j) for i in range(cuts + 1) for j in range(cuts + 1 - i)]
    at = {point: index for index, point in enumerate(grid)}
    pattern = [(at[i, j], at[i + 1, j], at[i, j + 1]) for i, j in grid if i + j < cuts]
    pattern += [(at[i + 1, j], at[i + 1, j + 1], at[i, j + 1]) for i, j in grid if i + j < cuts - 1]
    shares = np.tile([(cuts - i - j, i, j) for i, j in grid], (len(mesh.triangles), 1))
    corners = np.repeat(mesh.triangles, len(grid), axis=0).astype(np.int64)
    # Triangles that share an edge share the new vertices on it.
    keys = np.sort(np.where(shares > 0, corners * (cuts + 1) + shares, 0), axis=1)
    keys, places = np.unique(keys, axis=0, return_inverse=True)
    rows = np.repeat(np.arange(len(keys)), 3)
    blend = sparse.csr_array(
        (keys.ravel() % (cuts + 1) / cuts, (rows, keys.ravel() // (cuts + 1))),
        shape=(len(keys), len(mesh.positions)),
    )
    skin = {}
    if mesh.joints is not None:
        dense = np.zeros((len(mesh.positions), joint_count), np.float32)
        np.add.at(dense, (np.arange(len(dense))[:, None], mesh.joints), mesh.weights)
        dense = blend @ dense
        joints = np.argsort(-dense, axis=1)[:, :4]
        weights = np.take_along_axis(dense, joints, axis=1)
        skin = {"joints": joints * (weights > 0), "weights": weights / weights.sum(axis=1)[:, None]}
    return replace(
        mesh,
        positions=blend @ mesh.positions,
        triangles=places.reshape(-1, len(grid))[:, pattern].reshape(-1, 3),
        normals=None if mesh.normals is None else unit(blend @ mesh.normals),
        tangents=None,
        uvs=tuple(blend @ uvs for uvs in mesh.uvs),
        colors=tuple(blend @ colors for colors in mesh.colors),
        morphs=(),
        **skin,
    )


def with_more_joints(character, factor):
    """`character` with `factor` times the joints, as in a rig with twist, face and cloth bones.

    Each joint gets a chain of keyed children, which share its vertices among them.
    """
    old = character.skeleton
    count, added = len(old), len(old) * (factor - 1)
    names = [f"extra{index}" for index in range(added)]
    skeleton = Skeleton(
        (*old.names, *names),
        np.concatenate([old.parents, np.arange(added)]),
        Pose(
            np.vstack([old.rest.translations, np.zeros((added, 3))]),
            np.vstack([old.rest.rotations, np.tile([0, 0, 0, 1], (added, 1))]),
            np.vstack([old.rest.scales, np.ones((added, 3))]),
        ),
        np.tile(old.inverse_binds, (factor, 1, 1)),
        np.tile(old.helpers, factor),
    )

    def spread(mesh):
        if mesh.rigid or mesh.joints is None:
            return mesh
        # By height, so that vertices that coincide stay together.
        links = (mesh.positions[:, 1:2] * 20).astype(int) % factor
        return replace(mesh, joints=(mesh.joints + count * links) * (mesh.weights > 0))

    def keyed(clip):
        times = np.linspace(0, clip.duration, 31)
        sway = 1e-3 * np.sin(2 * np.pi * times / clip.duration)
        values = unit(np.column_stack([sway, 0 * sway, 0 * sway, 1 + 0 * sway]))
        more = (Channel(name, "rotation", times, values) for name in names)
        return replace(clip, channels=(*clip.channels, *more))

    return replace(
        character,
        skeleton=skeleton,
        meshes=tuple(map(spread, character.meshes)),
        clips=tuple(map(keyed, character.clips)),
    )


def lengthen(source, target, seconds):
    """Write the BVH file `source` as a take of `seconds`, at its own frame rate.

    It plays forwards and backwards, slowing to turn, at a pace that never quite repeats.
    """
    header, motion = source.read_text(encoding="utf-8").split("MOTION")
    _, frame_time, *lines = motion.strip().splitlines()
    # The first frame of a capture is often a T-pose.
    pose, *frames = np.loadtxt(lines)
    frames, step = np.unwrap(frames, period=360, axis=0), float(frame_time.split(":")[1])
    ticks = np.arange(round(seconds / step))
    phase = np.pi * (ticks + 0.5 / step * np.sin(ticks * step / 7)) / (1.2 * len(frames))
    places = (0.5 - np.arcsin(0.97 * np.cos(phase)) / np.arcsin(0.97) / 2) * (len(frames) - 1)
    rows = np.column_stack([np.interp(places, np.arange(len(frames)), c) for c in frames.T])
    head = f"{header}MOTION\nFrames: {len(rows) + 1}\n{frame_time}"
    np.savetxt(target, np.vstack([pose, rows]), "%.4f", header=head, comments="")


def write_all(folder):
    """The models and takes that growth.py names."""
    corpus = Path(os.environ["NPCKIT_CORPUS"])
    usual = load(corpus / "humanoids/mannequiny/mannequiny-0.3.0.glb")
    usual = replace(usual, clips=(usual.clip("idle"), usual.clip("walk")))
    models = {
        "usual": usual,
        "dense": subdivided(usual, 3),
        "huge": subdivided(usual, 6),
        "jointed": with_more_joints(usual, 10),
    }
    for name, character in models.items():
        save(character, folder / f"{name}.glb")
        save(unrigged(character), folder / f"{name}_static.glb")
    for seconds in (6, 60, 600):
        lengthen(corpus / "bvh/cmu/12_01.bvh", folder / f"take{seconds}.bvh", seconds)


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
