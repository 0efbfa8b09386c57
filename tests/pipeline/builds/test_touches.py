from dataclasses import replace

import numpy as np
import pytest

from npckit.core import affine, quat
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.surface import Surface
from npckit.runtime import Crowd
from support.figures import biped, idle, move, turn, walk
from support.motions import only
from support.trappings import caped, disguised, fingered, prop

MODEL = 'model.file = "body.glb"\n'
ASTRAY = affine.compose((1, 2, 3), quat.from_rotvec([0.5, 1, 2]))


def skin(character, pattern, clip=None):
    meshes = tuple(mesh for mesh in character.meshes if mesh.name.startswith(pattern))
    return Surface.of(replace(character, meshes=meshes)).vertices(clip, 0.0)[0]


def keyed(clip):
    """The joints that `clip` turns from rest, which is no turn in these figures."""
    turns = (channel for channel in clip.channels if channel.path == "rotation")
    return {channel.target for channel in turns if quat.angle(channel.values).max() > 1e-4}


def test_a_build_swings_springs_and_marks_steps_unless_told_otherwise(shop):
    shop.save("body.glb", caped())
    clip = shop.assemble(MODEL).clip("Walk")
    assert "cape1" in keyed(clip)
    assert [event.name for event in clip.events] == ["footstep"] * 2
    assert shop.assemble(MODEL + "clips.Walk.events = []").clip("Walk").events == ()
    for off in ("finish = false", "clips.Walk.finish = false"):
        clip = shop.assemble(MODEL + off).clip("Walk")
        assert (keyed(clip), clip.events) == (keyed(walk()), ())


def test_a_footstep_in_an_attacks_last_frame_passes_the_play_check(shop):
    hop = move("root", [0, 0.3, 0.6], [(0, 0, 0), (0, 0.2, 0), (0, 0, 0)])
    jab = turn("upperarm.r", [0, 0.1, 0.6], [0, 90, 0], (0, 1, 0))
    shop.save("body.glb", only(biped(), idle(), walk(), Clip("Attack", (hop, jab), "free")))
    outcome = shop.build(MODEL)
    assert [gate.status for gate in outcome.gates if gate.id == "play_event"] == ["pass"]


@pytest.mark.parametrize(("joint", "side", "x"), [("hand_r", "r", -1), ("hand.l", "l", 1)])
def test_a_sword_lies_across_the_palm_with_the_fingers_round_it(shop, joint, side, x):
    shop.save("body.glb", fingered())
    shop.save("sword.glb", prop("sword", ASTRAY))
    built = shop.assemble(MODEL + f'props.sword = {{ file = "sword.glb", joint = "{joint}" }}')
    sword = skin(built, "sword")
    pommel = sword[:, 2] < -0.04
    np.testing.assert_allclose(sword[pommel, :2].mean(axis=0), (0.815 * x, 1.397), atol=0.008)
    assert sword[:, 2].max() == pytest.approx(0.8, abs=0.04)  # out of the thumb's side
    for clip in built.clips:
        middle = skin(built, "sword", clip)[pommel, :2].mean(axis=0)
        fingers = np.array([skin(built, f"middle{n}.{side}", clip) for n in (1, 2, 3)])
        gaps = np.linalg.norm(fingers.mean(axis=1)[:, :2] - middle, axis=1)
        assert gaps.min() > 0.018 and gaps.max() < 0.03
        assert fingers[2, :, 1].mean() < middle[1]
        assert not any(name.startswith("middle") and name[-1] != side for name in keyed(clip))


def test_joint_names_and_axes_do_not_change_the_grip(shop):
    shop.save("axe.glb", prop("axe", ASTRAY))
    places = []
    for body in (only(fingered()), disguised(fingered())[0]):
        hold = Clip("Hold", (move(body.skeleton.names[0], [0, 1], np.zeros((2, 3))),))
        shop.save("body.glb", only(body, hold))
        built = shop.assemble(MODEL + 'props.axe = { file = "axe.glb", joint = "hand_r" }')
        places.append(np.vstack([skin(built, name, built.clips[0]) for name in ("axe", "index")]))
    np.testing.assert_allclose(*places, atol=0.003)


@pytest.mark.parametrize(
    "text",
    [
        'props.a = { file = "a.glb", joint = "hand.r", position = [0, 0, 0] }',
        'props.a = { file = "a.glb", joint = "hand.r", rotation = [0, 0, 0] }',
        'finish = false\nprops.a = { file = "a.glb", joint = "hand.r" }',
        'props.a = { file = "a.glb", joint = "handslot.r" }',
    ],
)
def test_a_stated_place_or_a_prop_joint_puts_the_origin_on_the_joint(shop, text):
    body = fingered()
    hand = body.skeleton.index("hand.r")
    bind = body.skeleton.inverse_binds[hand]
    skeleton = body.skeleton.with_joint("handslot.r", hand, np.eye(4), bind)
    shop.save("body.glb", replace(body, skeleton=skeleton))
    shop.save("a.glb", prop("axe"))
    built = shop.assemble(MODEL + text)
    moved = skin(built, "a") - prop("axe").meshes[0].positions
    np.testing.assert_allclose(moved - skeleton.rest_positions[hand], 0, atol=1e-5)
    assert keyed(built.clip("Idle")) == {"spine"}


def test_a_clip_that_is_not_finished_keeps_its_fingers(shop):
    shop.save("body.glb", fingered())
    shop.save("a.glb", prop("mug"))
    text = """clips = { Idle = {}, Walk = { finish = false } }
    props.a = { file = "a.glb", joint = "hand_r" }"""
    built = shop.assemble(MODEL + text)
    assert ["index1.r" in keyed(clip) for clip in built.clips] == [True, False]


def test_standard_names_are_the_same_places_in_a_recipe_and_in_a_crowd(shop):
    body, old = disguised(fingered())
    shop.save("body.glb", body)
    places = {"head": (0, 1.5, 0), "foot_l": (0.1, 0.08, 0), "hand_r": (-0.815, 1.398, 0)}
    built = shop.assemble(MODEL + "".join(f'sockets.{n}_.joint = "{n}"\n' for n in places))
    assert [old[socket.joint] for socket in built.sockets] == ["head", "foot.l", "hand.r"]
    crowd = Crowd(built)
    crowd.spawn(1)
    crowd.step(0)
    for name, place in places.items():
        np.testing.assert_allclose(crowd.socket(name)[0, :, 3], place, atol=0.005)
        np.testing.assert_allclose(crowd.socket(name), crowd.socket(f"{name}_"), atol=1e-5)
    np.testing.assert_allclose(crowd.socket("hand_r")[0, :, 1], (0, 0, 1), atol=0.02)
    with pytest.raises(NpckitError, match='no socket "tail"'):
        crowd.socket("tail")
