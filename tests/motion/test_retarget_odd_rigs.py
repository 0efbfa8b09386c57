"""Corpus rigs that are hung, divided, keyed or posed in unusual ways."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import npckit
from npckit.anatomy.infer import rig_of
from npckit.cli import main
from npckit.core import quat
from npckit.core.arrays import unit
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.core.surface import Surface
from npckit.motion.retarget import Retargeter
from support.figures import move
from support.respelling import key_times, plain, reparented_limbs, split_bones

MAN = "humanoids/mesh2motion/human-male.glb"
LIBRARY = "humanoids/universal_animation_library/AnimationLibrary_Godot_Standard.gltf"
KNIGHT = "kaykit/characters/Knight.glb"
loaded = cache(npckit.load)


def merged(target, source, name=None, *, fix=False):
    return npckit.merge(target, source, clips=name and [name], fix=fix)


def skin(character):
    return Surface.of(character).vertices(character.clips[-1], key_times(character.clips[-1]))


def joints(character, clip, names):
    """[F, n, 3] and [F, n, 4]: places and turns in model space."""
    skeleton, poses = character.skeleton, sample(character.skeleton, clip, key_times(clip))
    rows = [skeleton.index(name) for name in names]
    return skeleton.model_matrices(poses)[:, rows][..., :3, 3], skeleton.model_rotations(poses)[
        :, rows
    ]


def taller(knight):
    skeleton = knight.skeleton
    places = skeleton.rest.translations.copy()
    places[skeleton.index("chest"), 1] += 0.03
    skeleton = replace(skeleton, rest=replace(skeleton.rest, translations=places))
    return replace(
        knight, skeleton=replace(skeleton, inverse_binds=np.linalg.inv(skeleton.rest_matrices))
    )


def test_a_clip_file_that_was_saved_in_mid_run_aims_the_limbs_as_if_saved_standing(corpus):
    """T3."""
    man = loaded(corpus / MAN)
    source = loaded(corpus / "humanoids/valid/Asian_F_1_Casual.glb")
    source = merged(source, loaded(corpus / LIBRARY), "Sprint_Loop")
    (clip,) = source.clips
    source = plain(replace(source, meshes=(), rig=None))
    skeleton = replace(source.skeleton, rest=sample(source.skeleton, clip, 0.1)[0])
    skeleton = replace(skeleton, inverse_binds=np.linalg.inv(skeleton.rest_matrices))
    posed = replace(source, skeleton=skeleton, rig=None)
    pairs = Retargeter(posed, man).bone_map
    assert [pairs[n] for n in ("thigh_l", "calf_r", "upperarm_l")] == [
        "LeftUpLeg",
        "RightLeg",
        "LeftArm",
    ]
    clips = [merged(man, each).clips[0] for each in (posed, source)]
    for line in ("thigh calf foot ball", "upperarm lowerarm hand middle_01"):
        for side in "lr":
            names = [f"{name}_{side}" for name in line.split()]
            got, wanted = (unit(np.diff(joints(man, c, names)[0], axis=1)) for c in clips)
            assert np.sum(got * wanted, axis=-1).min() > np.cos(np.radians(15))


def test_limbs_that_hang_from_the_root_stay_on_the_trunk(corpus):
    """T5."""
    man, library = loaded(corpus / MAN), loaded(corpus / LIBRARY)
    got, wanted = (
        merged(m, library, "Crouch_Fwd_Loop", fix=True) for m in (reparented_limbs(man), man)
    )
    assert np.linalg.norm(skin(got) - skin(wanted), axis=-1).max() < 0.03


@pytest.mark.parametrize("fix", [False, True])
def test_bones_in_segments_stay_straight(corpus, fix):
    """T6."""
    man = merged(
        split_bones(loaded(corpus / MAN)), loaded(corpus / LIBRARY), "Jog_Fwd_Loop", fix=fix
    )
    for line in (("thigh", "calf", "foot"), ("upperarm", "lowerarm", "hand")):
        for side, n in ((side, n) for side in "lr" for n in (0, 1)):
            first = f"{line[n]}_{side}"
            names = first, f"{first}.001", f"{first}.002", f"{line[n + 1]}_{side}"
            bones = unit(np.diff(joints(man, man.clips[0], names)[0], axis=1))
            assert np.sum(bones[:, :1] * bones, axis=-1).min() > np.cos(np.radians(3))


def test_translation_keys_lift_the_head_and_arms_of_a_like_rig(corpus):
    """T7."""
    knight, names = loaded(corpus / KNIGHT), ["head", "upperarm.l", "upperarm.r"]
    homes = knight.skeleton.rest.translations[[knight.skeleton.index(name) for name in names]]
    keys = (
        move(n, [0, 1], [at, at + np.array([0, 0.1, 0])])
        for n, at in zip(names, homes, strict=True)
    )
    result = merged(taller(knight), replace(knight, clips=(Clip("Lift", tuple(keys)),)))
    places = joints(result, result.clips[0], [*names, "hand.l"])[0]
    assert places[-1] - places[0] == pytest.approx(np.tile([0, 0.1, 0], (4, 1)), abs=0.002)
    assert result.clips[0].origin == "retargeted"
    assert "dropped" not in {note.id for note in result.notes}


def test_a_prop_bone_turns_in_the_hand_as_in_the_source(corpus):
    """T8."""
    source, name = (
        loaded(corpus / "kaykit/animations/Rig_Medium_CombatMelee.glb"),
        "Melee_2H_Attack_Chop",
    )
    result = merged(taller(loaded(corpus / KNIGHT)), source, name)
    theirs, ours = (
        quat.multiply(quat.inverse(turns[:, 0]), turns[:, 1])
        for turns in (
            joints(c, c.clip(name), ["hand.r", "handslot.r"])[1] for c in (source, result)
        )
    )
    assert (
        np.degrees(
            quat.distance(
                theirs, source.skeleton.rest.rotations[source.skeleton.index("handslot.r")]
            )
        ).max()
        > 70
    )
    assert np.degrees(quat.distance(theirs, ours)).max() < 0.5


def bvh_text(character, clip, *, along_x):
    """The bones of a skeleton as BVH. With `along_x` they lie along X, and make no body."""
    skeleton, bones = character.skeleton, rig_of(character)
    times, rest = key_times(clip), skeleton.rest_positions
    poses = sample(skeleton, clip, times)
    turns = quat.multiply(
        skeleton.model_rotations(poses), quat.inverse(skeleton.model_rotations(skeleton.rest))
    )
    lines, columns = ["HIERARCHY"], [100 * skeleton.model_matrices(poses)[:, bones.pelvis, :3, 3]]

    def write(joint, parent, spin):
        offset = quat.rotate(quat.inverse(spin), rest[joint] - rest[parent]) * 100
        children = skeleton.children[joint]
        own = quat.IDENTITY
        if along_x and children:
            own = (
                quat.between(np.eye(3)[0], rest[children[0]] - rest[joint])
                if len(children) == 1
                else own
            )
        above = quat.multiply(turns[:, parent], spin) if parent != joint else quat.IDENTITY
        local = quat.multiply(quat.inverse(above), quat.multiply(turns[:, joint], own))
        columns.append(Rotation.from_quat(local).as_euler("ZXY", degrees=True))
        places = "6 Xposition Yposition Zposition" if parent == joint else "3"
        lines.append(f"{'ROOT' if parent == joint else 'JOINT'} {skeleton.names[joint]}\n{{")
        lines.append("OFFSET {:f} {:f} {:f}".format(*offset))
        lines.append(f"CHANNELS {places} Zrotation Xrotation Yrotation")
        for child in children:
            write(child, joint, own)
        lines.append("}")

    write(bones.pelvis, bones.pelvis, quat.IDENTITY)
    lines += ["MOTION", f"Frames: {len(times)}", f"Frame Time: {times[1]:f}"]
    return "\n".join([*lines, *(" ".join(f"{v:f}" for v in row) for row in np.hstack(columns))])


@pytest.mark.filterwarnings("ignore:Gimbal lock")
def test_a_bvh_with_no_standing_pose_plays_as_with_a_t_pose_and_says_so(corpus, tmp_path, capsys):
    """T9: it gets up from a chair, so its first frame is hunched."""
    man = loaded(corpus / MAN)
    rising = merged(man, loaded(corpus / LIBRARY), "Sitting_Exit")
    got = []
    for name in ("t_pose", "along_x"):
        source, output = tmp_path / f"{name}.bvh", tmp_path / f"{name}.glb"
        source.write_text(bvh_text(rising, rising.clips[0], along_x=name == "along_x"))
        main(["merge", str(corpus / MAN), str(source), "-o", str(output), "--no-fix"])
        printed = capsys.readouterr()
        assert ("no standing body" in printed.out + printed.err) == (name == "along_x")
        result = npckit.load(output)
        got.append(joints(result, result.clips[0], ["head", "spine_03", "pelvis", "calf_l"]))
    assert np.degrees(quat.distance(got[0][1], got[1][1])).max() < 10
