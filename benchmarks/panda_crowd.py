"""Panda3D's own animation of a crowd, for benchmarks/crowd.py.

The joints and clips are built through its API, as its loaders would build them. Only its C++
`force_update` is timed, which blends two clips and works out the skinning matrices.
"""

import harness
import numpy as np
from panda3d import core as p3

from npckit.core.sampling import sample

RATE = 30


def _matrix(columns):
    return p3.Mat4(*columns.T.ravel())


def _rig(skeleton):
    node = p3.Character("rig")
    bundle, rest = node.get_bundle(0), skeleton.rest_matrices
    joints = [p3.PartGroup(bundle, "<skeleton>")]
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        local = rest[joint] if parent < 0 else np.linalg.inv(rest[parent]) @ rest[joint]
        joints.append(p3.CharacterJoint(node, bundle, joints[parent + 1], name, _matrix(local)))
    return node


def _animation(skeleton, clip):
    frames = round(clip.duration * RATE)
    poses = sample(skeleton, clip, np.arange(frames) / RATE)
    bundle = p3.AnimBundle("rig", RATE, frames)
    tables = [p3.AnimGroup(bundle, "<skeleton>")]
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        table = p3.AnimChannelMatrixXfmTable(tables[parent + 1], name)
        angles = [tuple(p3.Quat(w, x, y, z).get_hpr()) for x, y, z, w in poses.rotations[:, joint]]
        columns = np.hstack([poses.scales[:, joint], angles, poses.translations[:, joint]])
        for letter, values in zip("ijkhprxyz", columns.T, strict=True):
            kept = values if np.ptp(values) > 1e-6 else values[:1]
            table.set_table(letter.encode(), p3.CPTA_float(p3.PTA_float(kept.astype(np.float32))))
        tables.append(table)
    bundle.sort_descendants()
    return bundle


def seconds(character, clips, counts):
    """For each of `counts`, the processor time of one frame with `clips` evenly blended."""
    skeleton, clock = character.skeleton, p3.ClockObject.get_global_clock()
    clock.set_mode(p3.ClockObject.M_non_real_time)
    clock.set_dt(1 / 60)
    animations = [_animation(skeleton, character.clip(name)) for name in clips]
    rig, random, crowd = p3.NodePath(_rig(skeleton)), np.random.default_rng(0), []
    rig.node().get_bundle(0).sort_descendants()

    def spawn():
        node = rig.copy_to(p3.NodePath()).node()
        bundle = node.get_bundle(0)
        bundle.set_anim_blend_flag(True)
        bundle.set_frame_blend_flag(True)
        controls = [bundle.bind_anim(animation) for animation in animations]
        for control in controls:
            control.pose(random.uniform(0, control.get_num_frames()))
            control.loop(False)
            bundle.set_control_effect(control, 0.5)
        return bundle, node, controls

    def frame():
        clock.tick()
        for bundle, *_ in crowd:
            bundle.force_update()

    found = []
    for count in counts:
        crowd += [spawn() for _ in range(count - len(crowd))]
        found.append(harness.best(frame, max(5, 10_000 // count))[0])
    joints = [crowd[0][1].find_joint(name) for name in skeleton.names]
    before = [p3.Mat4(joint.get_transform()) for joint in joints]
    frame()
    assert before != [joint.get_transform() for joint in joints], "Panda3D moved nothing"
    return found
