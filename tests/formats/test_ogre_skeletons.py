"""Reading OGRE skeletons, and posing them as OGRE does."""

import codecs
from dataclasses import replace

import numpy as np
import pytest

from npckit.core.errors import NpckitError
from npckit.formats.ogre.clips import assemble
from npckit.formats.ogre.posing import model_poses, rebased
from npckit.formats.ogre.skeletons import decode_skeleton, is_skeleton, read_skeleton
from support import ogre_plain
from support.ogre_files import (
    Anim,
    Bone,
    Key,
    skeleton_bytes,
    skeleton_xml,
    turn,
    write_skeleton,
)

BONES = [Bone("root", None, (0, 1, 0), turn("z", 90)), Bone("tip", "root", (0, 2, 0))]
SWING = Anim("Swing", 2, {"root": [Key(0), Key(1, (1, 0, 0), turn("x", 90), (2, 2, 2))]})
# From OGRE 1.12: between keys, on a key, and on the way back to the first.
TIP = {0: (-2, 1, 0), 0.25: (-2.07447, 1, 0.92024), 1: (1, 1, 4), 1.5: (-1.62132, 1, 2.12132)}
SPELLINGS = [{"order": "<"}, {"order": ">"}, {"xml": True}]


@pytest.fixture
def make(tmp_path):
    def make(bones, animations=(), name="a.skeleton", **options):
        return read_skeleton(write_skeleton(tmp_path / name, bones, animations, **options))

    return make


def place(rig, animation, time, name="tip"):
    return model_poses(rig, animation, time).translations[0, rig.names.index(name)]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_worked_example(make, spelling):
    rig = make(BONES, [SWING], **spelling)
    for time, expected in (TIP | {2: TIP[0], 2.25: TIP[0.25]}).items():
        assert place(rig, rig.animations[0], time) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_random_rigs_pose_as_the_plain_reference(make, spelling):
    rng = np.random.default_rng(3)
    bones = ogre_plain.random_bones(rng)
    moves = [ogre_plain.random_animation(rng, bones, name, scale="uneven") for name in "ZA"]
    rig = make(bones, moves, **spelling)
    assert [each.name for each in rig.animations] == ["Z", "A"]
    for plain, animation in zip(moves, rig.animations, strict=True):
        for time in np.linspace(0, 2, 12):
            expected, got = (
                ogre_plain.pose(bones, plain, time),
                model_poses(rig, animation, time)[0],
            )
            for bone, name in enumerate(rig.names):
                assert got.translations[bone] == pytest.approx(expected[name][0], abs=1e-5)
                assert abs(got.rotations[bone] @ expected[name][1].as_quat()) > 1 - 1e-10
                assert got.scales[bone] == pytest.approx(expected[name][2], abs=1e-5)


def test_a_rebased_clip_keeps_the_poses_of_its_own_skeleton(make):
    source = make(
        [*BONES, Bone("cape", "tip")], [replace(SWING, tracks=SWING.tracks | {"cape": [Key(0)]})]
    )
    other = [
        Bone("root", None, (5, 1, 0), handle=7),
        Bone("tip", "root", (1, 1, 1), scale=(1, 2, 3)),
    ]
    target = make(other, name="b.skeleton")
    clip = rebased(source.animations[0], source, target)
    for time, expected in TIP.items():
        assert place(target, clip, time) == pytest.approx(expected, abs=1e-5)
    assert clip.tracks[1].times.tolist() == [0, 2]
    assert any("cape" in n.message for n in assemble(target, [clip]).notes() if n.id == "dropped")


def test_a_binding_pose_within_a_thousandth_is_the_same(make):
    source = make(BONES, [SWING])
    target = make([BONES[0], replace(BONES[1], position=(0, 2.0005, 0))], name="b.skeleton")
    assert list(rebased(source.animations[0], source, target).tracks) == [0]


@pytest.mark.parametrize(
    ("bones", "cause"),
    [([Bone("root"), Bone("tip")], '"tip" hangs from "root"'), ([Bone("x")], "shares no bone")],
)
def test_another_rig_cannot_be_rebased(make, bones, cause):
    source = make(BONES, [SWING])
    with pytest.raises(NpckitError, match=cause):
        rebased(source.animations[0], source, make(bones, name="b.skeleton"))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_links_lend_by_handle_and_scale_the_reach(make, spelling):
    lender = [Bone("a"), Bone("b", "a")]
    lent = [Anim("Swing", 1), Anim("Lent", 2, {"a": SWING.tracks["root"]})]
    make(lender, lent, "Lender.skeleton", links=[("a.skeleton", 1)])
    rig = make(BONES, [SWING], links=[("LENDER.skeleton", 0.5), ("gone.skeleton", 1)], **spelling)
    assert [each.name for each in rig.borrowed] == ["Lent"]
    assert place(rig, rig.borrowed[0], 1) == pytest.approx((0.5, 1, 3), abs=1e-5)
    assert [(note.id, note.where) for note in rig.notes] == [("dropped", "gone.skeleton")]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("base", ["", "Swing"])
def test_an_additive_clip_loses_its_base_pose(make, spelling, base):
    rig = make(BONES, [replace(SWING, name="Add", base=(base, 1)), SWING], **spelling)
    assert place(rig, rig.animations[0], 1) == pytest.approx(TIP[0], abs=1e-5)
    assert place(rig, rig.animations[0], 0) == pytest.approx((-1, 1, -1), abs=1e-5)
    assert "additive" in [note.id for note in assemble(rig).notes()]


@pytest.mark.parametrize("name", ["root", "eleven_long"])
@pytest.mark.parametrize("scale", [None, (1, 2, 3)])
@pytest.mark.parametrize("counted", [False, True])
def test_a_bones_length_may_or_may_not_count_its_name(tmp_path, name, scale, counted):
    data = bytearray(skeleton_bytes([Bone(name, scale=scale), Bone("tip", name)]))
    data[data.index(name.encode()) - 4] += (len(name) + 1) * counted
    rig = decode_skeleton(bytes(data), tmp_path / "a.skeleton")
    assert rig.bind.scales[0].tolist() == list(scale or (1, 1, 1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_xml_as_users_save_it(tmp_path, encoding):
    text = skeleton_xml([Bone("根", position=(0, 1.5, 0))]).replace("\n", "\r\n")
    text = text.replace("?>", ' encoding="gbk"?><!-- <mesh> -->').replace("1.5", "1,5")
    data = codecs.encode(text, encoding)
    rig = decode_skeleton(data, tmp_path / "a.xml")
    assert is_skeleton(data)
    assert (rig.names, rig.bind.translations[0, 1]) == (("根",), 1.5)


XML = skeleton_xml(BONES, [SWING])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\x00\x10[MeshSerializer_v1.8]\n", "not a skeleton"),
        (skeleton_bytes(BONES, [SWING])[:-3], "cut short"),
        (skeleton_bytes([]), "no bones"),
        (skeleton_bytes([Bone("a", "b"), Bone("b", "a")]), "own ancestor"),
        (skeleton_bytes([Bone("a", handle=1), Bone("b")]), "two bones have the handle"),
        (skeleton_bytes(BONES, [Anim("A", 1, {"tip": [Key(np.nan)]})]), "not finite"),
        (skeleton_bytes(BONES, [Anim("A", -1)]), "length is -1"),
        (skeleton_bytes(BONES, [Anim("A", 1, base=("B", 0))]), "no such pose"),
        (XML[:-40].encode(), "not valid XML"),
        (XML.replace('track bone="root"', 'track bone="Root"').encode(), 'did you mean "root"'),
        (XML.replace('time="1"', 'time="soon"').encode(), "not a number"),
        (XML.replace("<skeleton>", '<!DOCTYPE s [<!ENTITY e "x">]><skeleton>').encode(), "entity"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named_with_a_cause(tmp_path, data, cause):
    with pytest.raises(NpckitError, match=cause) as caught:
        decode_skeleton(data, tmp_path / "bad.skeleton")
    assert caught.value.file.endswith("bad.skeleton")
    assert caught.value.hint


@pytest.mark.parametrize(
    "whole", [skeleton_bytes(BONES, [SWING]), XML.encode()], ids=["binary", "xml"]
)
def test_damage_gives_an_error_or_finite_clips(tmp_path, whole):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        data = bytearray(whole)
        data[rng.integers(len(data))] = rng.integers(256)
        try:
            clips = assemble(decode_skeleton(bytes(data), tmp_path / "a.skeleton")).clips
        except NpckitError:
            refused += 1
        else:
            assert all(np.isfinite(c.values).all() for clip in clips for c in clip.channels)
    assert refused


def test_an_animation_of_over_an_hour_is_refused(make):
    with pytest.raises(NpckitError, match=r"Ages.*over an hour"):
        make(BONES, [Anim("Ages", 1e6, {"root": [Key(0)]})])
