"""OGRE animations as clips: against OGRE's recorded poses, and against a plain reference."""

import json
from dataclasses import replace

import numpy as np
import pytest

from npckit.core import affine, quat
from npckit.core.agreement import disagreement
from npckit.core.character import Character
from npckit.core.sampling import sample
from npckit.formats.ogre.clips import assemble
from npckit.formats.ogre.posing import rebased
from npckit.formats.ogre.skeletons import read_skeleton
from npckit.formats.registry import as_written
from support import needs, ogre_plain
from support.ogre_files import Anim, Bone, Key, turn, write_skeleton

FILES = [
    *("sinbad/Sinbad.skeleton", "knight/Knight.skeleton", "rat/Rat.skeleton"),
    *("kobold/Kobold.skeleton", "kobold/Kobold_be.skeleton", "kobold/Kobold.skeleton.xml"),
    *("goblin/Goblin.skeleton", "small_spider/SmallSpider.skeleton"),
    "training_dummy/TrainingDummy4.skeleton",
]
ARM = [Bone("a"), Bone("b", "a", (0, 1, 0)), Bone("c", "b", (0, 1, 0))]


def written(assembly):
    return as_written(Character("rig", assembly.skeleton, clips=assembly.clips))


def flesh(bones):
    """Twelve points round each bone, by name."""
    rng, bound = np.random.default_rng(1), ogre_plain.pose(bones)
    return {bone.name: bound[bone.name][0] + rng.uniform(-0.3, 0.3, (12, 3)) for bone in bones}


def weighted(rig, points):
    pairs = zip(rig.names, rig.handles, strict=True)
    return [(points[name], np.full((12, 1), handle), np.ones((12, 1))) for name, handle in pairs]


def misses(rig, assembly, clip, bones, plain, *, bind=None):
    """How far the joints, and the flesh, of the written `clip` get from the plain reference."""
    skeleton, bound, points = (
        written(assembly).skeleton,
        ogre_plain.pose(bind or bones),
        flesh(bind or bones),
    )
    times = np.random.default_rng(2).uniform(0, plain.length, 80)
    joints = vertices = 0
    for time, matrices in zip(
        times, skeleton.model_matrices(sample(skeleton, clip, times)), strict=True
    ):
        posed = ogre_plain.pose(bones, plain, time)
        for name, handle in zip(rig.names, rig.handles, strict=True):
            joints = max(
                joints, np.linalg.norm(matrices[skeleton.index(name), :3, 3] - posed[name][0])
            )
            skinned = skeleton.index(assembly.skeleton.names[assembly.joints[handle]])
            ours = affine.points(matrices[skinned] @ skeleton.inverse_binds[skinned], points[name])
            theirs = ogre_plain.moved(bound[name], posed[name], points[name])
            vertices = max(vertices, np.linalg.norm(ours - theirs, axis=1).max())
    return joints, vertices


@pytest.mark.parametrize("file", FILES)
def test_joints_match_the_poses_that_ogre_recorded(file):
    path = needs.corpus() / "ogre" / file
    rig = read_skeleton(path)
    assembly = assemble(rig)
    assert max(each.largest for each in assembly.differences) < assembly.bound == 1e-4
    character = written(assembly)
    skeleton = character.skeleton
    for recorded in json.loads(next(path.parent.glob("*.poses.json")).read_text()):
        expected = np.array([recorded["bones"][name] for name in rig.names])
        pose = sample(skeleton, character.clip(recorded["animation"]), recorded["time"])[0]
        matrices, bones = skeleton.model_matrices(pose), [skeleton.index(n) for n in rig.names]
        assert np.abs(matrices[bones, :3, 3] - expected[:, :3]).max() < 1e-4
        assert quat.distance(skeleton.model_rotations(pose)[bones], expected[:, 3:7]).max() < 1e-3
        skinned = [skeleton.index(assembly.skeleton.names[assembly.joints[h]]) for h in rig.handles]
        scales = np.linalg.norm(matrices[skinned, :3, :3], axis=1)
        assert np.abs(scales - expected[:, 7:]).max() < 1e-4


@pytest.mark.parametrize("scale", [None, "even", "uneven"])
@pytest.mark.parametrize("seed", range(2))
def test_joints_and_vertices_stay_under_the_bound(tmp_path, scale, seed):
    rng = np.random.default_rng(seed)
    bones = ogre_plain.random_bones(rng)
    plain = ogre_plain.random_animation(rng, bones, scale=scale)
    rig = read_skeleton(write_skeleton(tmp_path / "a.skeleton", bones, [plain]))
    assembly = assemble(rig, vertices=weighted(rig, flesh(bones)))
    assert (len(assembly.skeleton) > len(bones)) == (scale == "uneven")
    worst = max(misses(rig, assembly, written(assembly).clips[0], bones, plain))
    (note,) = [note for note in assembly.notes() if note.id.startswith("ogre")]
    assert worst < 1e-4
    assert worst / 1.5 < note.value < 1e-4


@pytest.mark.parametrize(
    ("own", "imported", "within"),
    [(None, "even", True), ("uneven", "uneven", True), (None, "uneven", False)],
)
def test_a_library_plays_on_the_models_skeleton_and_says_how_well(tmp_path, own, imported, within):
    rng = np.random.default_rng(5)
    bones = ogre_plain.random_bones(rng)
    others = [
        replace(b, position=tuple(rng.uniform(-0.5, 0.5, 3)), rotation=turn("x", 40)) for b in bones
    ]
    plain = ogre_plain.random_animation(rng, others, "HIT", scale=imported)
    bind = ogre_plain.random_animation(rng, bones, "BIND", scale=own)
    rig = read_skeleton(write_skeleton(tmp_path / "a.skeleton", bones, [bind]))
    source = read_skeleton(write_skeleton(tmp_path / "hit.skeleton", others, [plain]))
    hit = rebased(source.animations[0], source, rig)
    model, library = assemble(rig), assemble(rig, [hit], vertices=weighted(rig, flesh(bones)))
    assert written(model).skeleton.names == written(library).skeleton.names
    assert disagreement(written(model).skeleton, written(library).skeleton) is None
    joints, vertices = misses(rig, model, written(library).clips[0], others, plain, bind=bones)
    assert joints < 1e-4
    assert (vertices < 1e-4) == within
    warnings = {note.id: note for note in library.notes(metres=0.5) if note.level == "warning"}
    assert set(warnings) == (set() if within else {"ogre_bound", "uneven_scale"})
    if not within:
        assert vertices <= warnings["ogre_bound"].value * 2 < 3 * vertices


def test_an_imported_squash_stays_on_its_joint(tmp_path):
    tracks = {
        "a": [Key(0), Key(1, scale=(1.3, 0.6, 1.3))],
        "b": [Key(0), Key(1, rotation=turn("y", 70))],
    }
    plain = Anim("HIT", 1, tracks)
    rig = read_skeleton(write_skeleton(tmp_path / "a.skeleton", ARM))
    source = read_skeleton(write_skeleton(tmp_path / "hit.skeleton", ARM, [plain]))
    library = assemble(rig, [rebased(source.animations[0], source, rig)])
    assert sample(library.skeleton, library.clips[0], 1).scales[0, 0] == pytest.approx(
        (1.3, 0.6, 1.3)
    )
    assert max(misses(rig, library, library.clips[0], ARM, plain)) < 1e-4


def test_each_track_keeps_its_own_times(tmp_path):
    times = {"a": [0, 0.25, 1], "b": [0, 0.375, 0.875, 1]}
    tracks = {
        n: [Key(t, (t * t, 0, 0), turn("z", t), (1 + t,) * 3) for t in times[n]] for n in times
    }
    rig = read_skeleton(write_skeleton(tmp_path / "a.skeleton", ARM, [Anim("A", 1, tracks)]))
    channels = assemble(rig).clips[0].channels
    assert len(channels) == 6
    assert all(channel.times.tolist() == times[channel.target] for channel in channels)


@pytest.mark.parametrize(
    "keys",
    [
        [Key(0), Key(0.5), Key(0.5, (1, 0, 0), turn("x", 90)), Key(1, (1, 0, 0))],
        [Key(-1, (1, 0, 0)), Key(3, rotation=turn("x", 179))],
        [Key(0, scale=(0, 0, 0)), Key(1, scale=(1, 2, 1))],
        [Key(0), Key(1, rotation=turn("z", 30), scale=(-1, 1, 1))],
        [Key(0.5, (1, 0, 0))],
        [],
    ],
    ids=["jump", "outside", "from nothing", "mirror", "one key", "none"],
)
def test_odd_tracks(tmp_path, keys):
    plain = Anim("A", 1, {"a": keys})
    rig = read_skeleton(
        write_skeleton(tmp_path / "a.skeleton", ARM, [plain, Anim("A", 0, {"a": keys})])
    )
    assembly = assemble(rig)
    clips = written(assembly).clips
    assert [(clip.name, clip.duration) for clip in clips] == [("A", 1), ("A_2", 0)]
    assert max(misses(rig, assembly, clips[0], ARM, plain)) < 1e-4
    assert max(each.largest for each in assembly.differences) < 1e-4
