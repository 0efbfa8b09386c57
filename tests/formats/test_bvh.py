from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from npckit.core.errors import NpckitError
from npckit.core.sampling import sample
from support.texts import BODY, PLACES, TURNS, bvh, swaying

Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def played(character):
    """[F, J, 3] for the joints of `BODY`, at 30 frames a second."""
    clip, skeleton = character.clips[0], character.skeleton
    times = np.arange(round(clip.duration * 30) + 1) / 30
    joints = [skeleton.index(name) for name, _, _ in BODY]
    return skeleton.model_matrices(sample(skeleton, clip, times))[..., :3, 3][:, joints]


def expected(frames, order="ZXY"):
    """The same in metres, by SciPy's rotations."""
    placed = {None: (frames[:, :3], Rotation.identity())}
    for index, (name, parent, offset) in enumerate(BODY):
        position, turn = placed[parent]
        own = Rotation.from_euler(order, frames[:, 3 + 3 * index :][:, :3], degrees=True)
        placed[name] = position + turn.apply(offset), turn * own
    return np.stack([placed[name][0] for name, _, _ in BODY], axis=1) / 100


def ids(character):
    return {note.id for note in character.notes}


@pytest.mark.parametrize("order", ["".join(axes) for axes in permutations("XYZ")])
def test_rotations_apply_in_the_order_listed(read, order):
    turns = " ".join(f"{axis}rotation" for axis in order)
    character = read(bvh(swaying(), root=f"{PLACES} {turns}", others=turns))
    np.testing.assert_allclose(played(character), expected(swaying(), order), atol=1e-6)


def test_a_root_may_list_rotation_before_position(read):
    frames = swaying()
    text = bvh(frames[:, np.r_[3:6, :3, 6:27]], root=f"{TURNS} {PLACES}")
    np.testing.assert_allclose(played(read(text)), expected(frames), atol=1e-6)


@pytest.mark.parametrize("deltas", [False, True])
def test_position_channels_replace_offsets_or_add_to_them(read, deltas):
    frames = swaying()
    columns = [frames[:, :3] - np.array([0, 90, 0]) * deltas, frames[:, 3:6]]
    for index, (_, _, offset) in enumerate(BODY[1:], 2):
        columns += [np.tile(offset, (len(frames), 1)) * (not deltas), frames[:, 3 * index :][:, :3]]
    character = read(bvh(np.hstack(columns), others=f"{PLACES} {TURNS}", start=(0, 90, 0)))
    np.testing.assert_allclose(played(character), expected(frames), atol=1e-6)
    assert ("positions" in ids(character)) == deltas


def test_the_rest_pose_stands_at_the_origin_and_the_clip_stays_where_it_was_recorded(read):
    frames = swaying()
    frames[:, 0] += 700
    character = read(bvh(frames), "Far walk.bvh")
    np.testing.assert_allclose(character.skeleton.rest_positions[0], [0, 0.9, 0], atol=1e-9)
    np.testing.assert_allclose(played(character), expected(frames), atol=1e-6)
    assert character.clips[0].name == "Far walk"
    assert "start" in ids(character)


def test_end_sites_are_helper_joints(read):
    skeleton = read(bvh(swaying())).skeleton
    ends = [name for name, helper in zip(skeleton.names, skeleton.helpers, strict=True) if helper]
    assert ends == ["LeftKnee_end", "RightKnee_end", "Head_end", "LeftArm_end"]


@pytest.mark.parametrize("blend", [0, 2])
def test_an_inserted_pose_is_the_rest_pose_and_not_motion(read, blend):
    frames = swaying(40)
    frames[:, -3] -= 150
    reference = np.r_[frames[0, :3], np.zeros(21), -10, 0, 0]
    lead = np.linspace(reference, frames[0], blend + 2)[:-1]
    character = read(bvh(np.vstack([lead, frames]), step=1 / 30))
    np.testing.assert_allclose(played(character), expected(frames), atol=1e-6)
    rest = character.skeleton.rest_positions
    assert rest[-1, 1] - rest[-2, 1] == pytest.approx(0.55 * np.sin(np.radians(-10)))
    assert "rest_pose" in ids(character)


def test_motion_that_starts_briskly_from_the_rest_pose_keeps_its_first_frame(read):
    frames = np.tile(np.r_[0, 90, np.zeros(25)], (20, 1))
    frames[:4, 15:] = np.array([0, 20, 30, 35])[:, None]
    frames[4:, 15:] = 35
    assert read(bvh(frames)).clips[0].duration == pytest.approx(19 / 30)


@pytest.mark.parametrize("height", [90, 0])
def test_z_up_is_guessed_and_a_body_about_its_origin_is_raised(read, height):
    frames = np.tile(np.r_[0, 0, height, np.zeros(24)], (3, 1))
    character = read(bvh(frames, axes=Z_UP))
    np.testing.assert_allclose(played(character)[0, 6], [0, 1.5, 0], atol=1e-9)
    assert ("ground" in ids(character)) == (height == 0)
    assert any(
        n.level == "guess" and "took +Z" in n.message and n.option == "up" for n in character.notes
    )


def test_an_actor_who_lies_along_z_is_still_y_up(read):
    frames = np.tile(np.r_[0, 12, 0, 0, 90, np.zeros(22)], (3, 1))
    np.testing.assert_allclose(played(read(bvh(frames))), expected(frames), atol=1e-6)


def test_offsets_that_lie_down_are_stood_up_for_the_rest_pose(read):
    frames = np.tile(np.r_[0, 90, 0, 0, -90, np.zeros(22)], (3, 1))
    rest = read(bvh(frames, axes=Z_UP)).skeleton.rest_positions
    np.testing.assert_allclose(rest, read(bvh(swaying())).skeleton.rest_positions, atol=1e-9)


def test_offsets_that_make_no_body_give_way_to_the_first_frame(read):
    frames = np.tile(np.r_[0, 90, np.zeros(25)], (3, 1))
    frames[:, [6, 12]] = 180
    character = read(bvh(frames).replace(" -45 ", " 45 "))
    np.testing.assert_allclose(character.skeleton.rest_positions[2], [0.1, 0.45, 0], atol=1e-9)
    assert "rest_pose" in ids(character)


@pytest.mark.parametrize("scale", [0.01, 0.1, 0.15, 1 / 2.54, 1, 10, 77])
def test_an_actor_in_any_unit_comes_out_life_size(read, scale):
    frames = swaying()
    frames[:, :3] *= scale
    character = read(bvh(frames, axes=np.eye(3) * scale))
    assert character.skeleton.rest_positions[:, 1].max() == pytest.approx(1.7, abs=0.01)
    assert any(n.level == "guess" and n.option == "units" for n in character.notes)


def test_what_is_stated_is_not_guessed(read):
    character = read(bvh(swaying()), units="mm", up="y")
    np.testing.assert_allclose(played(character), expected(swaying()) / 10, atol=1e-6)
    assert not character.notes


def test_frames_beyond_the_stated_count_are_read_and_none_gives_a_skeleton(read):
    character = read(bvh(swaying()).replace("Frames: 12", "Frames: 11"))
    assert len(played(character)) == 12
    assert "frames" in ids(character)
    bare = read(bvh([]))
    assert not bare.clips
    assert bare.skeleton.rest_positions[0, 1] == pytest.approx(0.9)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n\t", " ", 1).replace("Hips\n{", "Hips {"),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("OFFSET", "offset").replace("End Site", "End site"),
        lambda text: text.replace("\n5 90 ", "\n\n5 90\n"),
        lambda text: "# by hand\n" + text.replace("MOTION", "MOTION # the take"),
    ],
)
def test_other_spellings_read_the_same(read, respell):
    character = read(respell(bvh(swaying())))
    np.testing.assert_allclose(played(character), expected(swaying()), atol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Frames: 12", "Frames: 999999999999", "cut short: it has 12 of"),
        ("\n5 90 2 ", "\n5 nan 2 ", r'line 62: "nan" is not a finite'),
        ("\n5 90 2 ", "\n5 2 ", "line 62: this frame has 26 numbers, but the joints have 27"),
        ("Time: 0.0333333333", "Time: 0", "cannot be 0 seconds apart"),
        ("CHANNELS 6", "CHANNELS 5", "line 5: CHANNELS needs a count"),
        ("OFFSET 10 0 0", "OFFSET 10 0", "OFFSET needs three"),
        ("}\nMOTION", "MOTION", "lacks its closing brace"),
        ("JOINT Head\n", "JOINT a {\n" * 5000, "joints, .* at most 4,096"),
    ],
    ids=range(8),
)
def test_a_fault_is_named(read, old, new, message):
    with pytest.raises(NpckitError, match=message):
        read(bvh(swaying()).replace(old, new))


def test_a_take_of_over_an_hour_is_refused(read):
    with pytest.raises(NpckitError, match="over an hour"):
        read(bvh(np.tile(swaying(), (40, 1))).replace("Time: 0.0333333333", "Time: 10"))
