"""Sampling and skinning in plain float64, a frame at a time, from the glTF specification."""

import numpy as np
from scipy.spatial.transform import Rotation, Slerp


def value_at(channel, time):
    times, values = channel.times, channel.values
    key = max(0, np.searchsorted(times, time, side="right") - 1)
    if time <= times[0] or time >= times[-1] or channel.interpolation == "STEP":
        value = values[key]
    else:
        span = times[key + 1] - times[key]
        t = (time - times[key]) / span
        if channel.interpolation == "CUBICSPLINE":
            value = (
                (2 * t**3 - 3 * t**2 + 1) * values[key]
                + span * (t**3 - 2 * t**2 + t) * channel.tangents[key, 1]
                + (-2 * t**3 + 3 * t**2) * values[key + 1]
                + span * (t**3 - t**2) * channel.tangents[key + 1, 0]
            )
        elif channel.path == "rotation":
            value = Slerp([0, 1], Rotation.from_quat(values[key : key + 2].copy()))(t).as_quat()
        else:
            value = (1 - t) * values[key] + t * values[key + 1]
    return value / np.linalg.norm(value) if channel.path == "rotation" else value


def _frame(character, clip, time):
    skeleton, rest = character.skeleton, character.skeleton.rest
    keyed = {(c.target, c.path): value_at(c, time) for c in (clip.channels if clip else ())}
    model = []
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        turn = Rotation.from_quat(np.array(keyed.get((name, "rotation"), rest.rotations[joint])))
        local = np.eye(4)
        local[:3, :3] = turn.as_matrix() * keyed.get((name, "scale"), rest.scales[joint])
        local[:3, 3] = keyed.get((name, "translation"), rest.translations[joint])
        model.append(local if parent < 0 else model[parent] @ local)
    for mesh in character.meshes:
        amounts = keyed.get((mesh.name, "weights"), [morph.weight for morph in mesh.morphs])
        points = mesh.positions.astype(np.float64)
        for amount, morph in zip(amounts, mesh.morphs, strict=True):
            points = points + amount * morph.positions.astype(np.float64)
        if mesh.joints is not None:
            matrices = (np.array(model) @ skeleton.inverse_binds)[mesh.joints]
            points = np.column_stack([points, np.ones(len(points))])
            points = np.einsum("vk,vkij,vj->vi", mesh.weights, matrices, points)[:, :3]
        yield points


def vertices(character, clip, times):
    """[F, V, 3]: every vertex of every mesh, in order."""
    return np.array([np.vstack(list(_frame(character, clip, t))) for t in np.atleast_1d(times)])
