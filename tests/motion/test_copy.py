from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import affine, quat
from npckit.core.clip import Channel, Clip, Event
from npckit.core.mesh import Morph
from npckit.core.skeleton import Pose, Skeleton
from npckit.formats.registry import as_written
from npckit.motion.copy import copy_clip, copy_obstacle
from support import plain
from support.figures import biped, move, turn, walk
from support.references import three_plays

KAYKIT = "kaykit/animations/Rig_{}_MovementBasic.glb"


def altered(joint, *, shift=0.0, radians=0.0, parent=None):
    figure = biped()
    skeleton, index = figure.skeleton, figure.skeleton.index(joint)
    places, turns = skeleton.rest.translations.copy(), skeleton.rest.rotations.copy()
    places[index, 1] += shift
    turns[index] = quat.from_rotvec([radians, 0, 0])
    parents = skeleton.parents.copy()
    parents[index] = parents[index] if parent is None else skeleton.index(parent)
    rest = Pose(places, turns, skeleton.rest.scales)
    return replace(figure, skeleton=replace(skeleton, rest=rest, parents=parents))


def with_cape():
    figure = biped()
    return replace(figure, skeleton=figure.skeleton.with_joint("cape", 2, np.eye(4), np.eye(4)))


@pytest.mark.parametrize("change", [{"shift": 0.0011}, {"radians": 0.0011}, {"parent": "hips"}])
def test_rigs_that_differ_at_all_are_refused_with_the_joint(change):
    with pytest.raises(npckit.NpckitError, match=r'rig differs.*"head"'):
        copy_clip(biped(), walk(), altered("head", **change))


def test_rigs_that_differ_by_rounding_agree():
    assert copy_obstacle(biped(), walk(), altered("head", shift=0.0009, radians=0.0009)) is None


def test_a_few_shared_names_are_not_one_rig():
    figure = biped()
    names = (*figure.skeleton.names[:3], *(f"bone_{index}" for index in range(13)))
    stranger = replace(figure, skeleton=replace(figure.skeleton, names=names))
    assert "share 3 joint names" in copy_obstacle(figure, walk(), stranger)


def test_a_copy_has_the_authors_keys_interpolation_and_events():
    step = replace(turn("head", [0.1, 0.7], [0, 9]), interpolation="STEP")
    clip = replace(walk(), channels=(*walk().channels, step), events=(Event("step", 0.5),))
    copied = copy_clip(biped(), clip, biped())
    assert (copied.channels, copied.events, copied.origin) == (
        clip.channels,
        clip.events,
        "authored",
    )


@pytest.mark.parametrize("interpolation", ["LINEAR", "CUBICSPLINE"])
def test_a_clip_keeps_its_length_when_its_longest_channel_is_left_behind(interpolation):
    tangents = np.ones((2, 2, 3)) if interpolation == "CUBICSPLINE" else None
    nod = Channel(
        "head", "translation", [0, 1], [(0, 0.38, 0), (0, 0.4, 0)], interpolation, tangents
    )
    clip = Clip("Nod", (nod, turn("cape", [0, 3], [0, 20])))
    copied = copy_clip(with_cape(), clip, biped())
    assert ([channel.target for channel in copied.channels], copied.duration) == (["head"], 3)
    times = [0.4, 1, 1.7, 3]
    assert plain.vertices(biped(), copied, times) == pytest.approx(
        plain.vertices(biped(), clip, times)
    )


def test_a_clip_whose_motion_is_all_left_behind_is_an_error_not_a_still_stand_in():
    clip = Clip("Flutter", (turn("cape", [0, 1], [0, 20]), turn("spine", [0, 1], [0, 0])))
    with pytest.raises(npckit.NpckitError, match="moves no joint"):
        copy_clip(with_cape(), clip, biped())


def test_a_still_clip_gets_constant_channels_and_survives_a_file():
    copied = copy_clip(with_cape(), Clip("Stand", (turn("cape", [0, 2], [5, 5]),)), biped())
    (clip,) = as_written(replace(biped(), clips=(copied,))).clips
    assert (clip.duration, any(channel.varies for channel in clip.channels)) == (2, False)


def test_a_still_node_that_only_one_file_has_is_allowed_for_but_a_moving_one_is_not():
    figure = biped()
    ours, tilt = figure.skeleton, quat.from_rotvec([np.pi / 2, 0, 0])
    turns = np.vstack([tilt, quat.inverse(tilt), ours.rest.rotations[1:]])
    places = np.vstack([np.zeros(3), ours.rest.translations])
    theirs = Skeleton.create(
        ("Armature", *ours.names), [-1, *ours.parents + 1], places, rotations=turns
    )
    source = replace(figure, skeleton=theirs, meshes=())
    up = affine.directions(affine.compose(rotation=quat.inverse(tilt)), np.array([0, 1.0, 0]))
    rise = Clip("Rise", (move("root", [0, 1], [(0, 0, 0), up]),))
    start, end = plain.vertices(figure, copy_clip(source, rise, figure), [0, 1])
    assert end == pytest.approx(start + np.array([0, 1, 0]), abs=1e-6)
    carried = Clip("Carried", (move("Armature", [0, 1], [(0, 0, 0), (0, 0, 1)]),))
    assert '"Armature"' in copy_obstacle(source, carried, figure)


def test_morphs_are_matched_by_name():
    def faced(*names):
        head = biped().meshes[2]
        morphs = tuple(Morph(name, head.positions, weight=0.5) for name in names)
        return replace(biped(), meshes=(replace(head, morphs=morphs),))

    clip = Clip("Talk", (Channel("Head", "weights", [0, 1], [[0, 0.1], [1, 0.2]]),))
    (channel,) = copy_clip(faced("open", "blink"), clip, faced("blink", "frown", "open")).channels
    assert channel.values.tolist() == [[0.1, 0.5, 0], [0.2, 0.5, 1]]


def test_kaykits_large_rig_has_the_same_names_and_is_refused(corpus):
    mage = npckit.load(corpus / "kaykit/characters/Mage.glb")
    large = npckit.load(corpus / KAYKIT.format("Large"))
    assert set(large.skeleton.names) == set(mage.skeleton.names)
    with pytest.raises(npckit.NpckitError, match=r"Rig_Large.*differs by"):
        copy_clip(large, large.clip("Walking_A"), mage)


@pytest.mark.parametrize("file", [KAYKIT.format("Medium"), "kaykit/adventurers_1.0/Knight.glb"])
def test_kaykit_clips_reach_the_mage_key_for_key_and_play_in_three(corpus, file, tmp_path):
    mage, source = npckit.load(corpus / "kaykit/characters/Mage.glb"), npckit.load(corpus / file)
    clip = source.clip("Walking_A")
    npckit.save(replace(mage, clips=(copy_clip(source, clip, mage),)), tmp_path / "mage.glb")
    written = npckit.load(tmp_path / "mage.glb")
    theirs = {(c.target, c.path): c for c in clip.channels if c.target in mage.skeleton.names}
    ours = {(c.target, c.path): c for c in written.clips[0].channels}
    assert ours.keys() == theirs.keys()
    for key, channel in ours.items():
        assert np.array_equal(channel.times, theirs[key].times)
        assert np.array_equal(np.abs(channel.values), np.abs(theirs[key].values))
    (frames,) = three_plays(tmp_path / "mage.glb", [(0, [0.1, 0.6])]).vertices
    assert frames == pytest.approx(plain.vertices(mage, clip, [0.1, 0.6]), abs=1e-4)
