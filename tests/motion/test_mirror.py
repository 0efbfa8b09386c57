"""A mirrored clip's skin is the mirror image of its source's."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

import npckit
from npckit.anatomy.infer import body_of
from npckit.core.clip import Channel, Clip, Event
from npckit.core.mesh import Morph
from npckit.core.sampling import sample_channel
from npckit.core.surface import Surface
from npckit.motion.derive.twins import other_side
from support import needs, respelling
from support.figures import box, turn
from support.move_sets import derived, mirrored, walker
from support.rigs import chain, human, rig, turned

SPELLINGS = ["plain", "rolled_axes", "shuffled_names", "reparented_limbs", "other_default_pose"]


def apart(character, clip, image, flip=(-1, 1, 1)):
    """The furthest that the skin of `image` is from the mirror image of that of `clip`."""
    times, surface = np.linspace(0, clip.duration, 7), Surface.of(character)
    frames = zip(surface.vertices(clip, times), surface.vertices(image, times), strict=True)
    return max(cKDTree(source * flip).query(made)[0].max() for source, made in frames)


def only(character, *names):
    return replace(character, clips=tuple(map(character.clip, names)))


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("body", ["human", "detached", "ox"])
def test_it_holds_whatever_the_joints_axes_names_and_parents(body, spelling):
    character = getattr(respelling, spelling)(only(derived(body), "Idle", "Turn_Left", "Walk"), 2)
    for clip in character.clips[1:]:
        assert apart(character, clip, clip) > 0.05
        assert apart(character, clip, mirrored(character, clip)) < 0.003


def test_name_direction_and_events_change_sides_and_twice_is_the_clip_again():
    character = derived("human")
    data = {"foot": "left_front", "joint": "hand.L", "loud": 3}
    clip = replace(character.clip("Strafe_Left"), events=(Event("step_left", 0.2, data),))
    image = mirrored(character, clip)
    assert (image.name, image.speed, image.loop) == ("Strafe_Right", clip.speed, True)
    assert image.direction == pytest.approx((-1, 0), abs=1e-3)
    other = {"foot": "right_front", "joint": "hand.R", "loud": 3}
    assert image.events == (Event("step_right", 0.2, other),)
    assert npckit.check(replace(character, clips=(image,)), strict=True).passed
    assert apart(character, clip, mirrored(character, image), flip=1) < 1e-5


def test_the_mirror_is_the_bodys_own_whichever_way_it_faces():
    character = turned(only(derived("human"), "Idle", "Walk", "Turn_Left"), [0, 90, 0])
    clip = character.clip("Turn_Left")
    assert apart(character, clip, mirrored(character, clip), flip=(1, 1, -1)) < 0.003


def test_a_layer_keeps_its_keys_and_its_interpolation_and_keys_nothing_else():
    character = human()
    wave = replace(turn("forearm.L", [0, 0.5, 1], [0, 60, 20], (0, 1, 0)), interpolation="STEP")
    clip = Clip("Wave", (wave,), layer=True)
    image = mirrored(character, clip)
    assert [(c.target, c.interpolation, len(c.times)) for c in image.channels] == [
        ("forearm.R", "STEP", 3)
    ]
    assert apart(character, clip, image) < 1e-5


def test_a_tail_that_was_modelled_curled_is_still_mirrored_as_it_is_seen():
    points = [(0, 0.5, -0.35), (0.06, 0.5, -0.62), (0.18, 0.5, -0.9)]
    legs = [(0.12, 0.5, 0), (0.12, 0.25, 0.05), (0.12, 0.05, 0), (0.12, 0, 0.1)]
    rows = [
        *chain(None, "hips chest head", [(0, 0.55, z) for z in (-0.3, 0.1, 0.4, 0.7)]),
        *chain("hips", "thigh.L shin.L foot.L", legs),
        *chain("hips", "tail0 tail1", points),
    ]
    character = rig(rows)
    clip = Clip("Wag", (turn("tail0", [0, 1], [0, 25], (0, 1, 0)),), "free")
    assert len(body_of(character).rig.tail) == 2
    body, joint = body_of(character), [character.skeleton.index("tail1")]
    source, image = (
        body.track(c, np.array([0, 1.0]), joint)[0] for c in (clip, mirrored(character, clip))
    )
    assert image == pytest.approx(source * [-1, 1, 1], abs=1e-4)


def test_morphs_change_sides_by_their_names_or_else_by_what_they_move():
    character = human()
    head = box("face", (-0.1, 1.5, 0), (0.1, 1.7, 0.1), character.skeleton.index("head"))
    left, out = head.positions[:, :1] > 0, np.array([0.01, 0, 0.01])
    shapes = {
        "blinkLeft": left * [0, 0.01, 0],
        "blinkRight": ~left * [0, 0.03, 0],
        "0": left * out,
        "1": ~left * out * [-1, 1, 1],
        "smile": 0 * head.positions + [0, 0, 0.01],
    }
    head = replace(head, morphs=tuple(Morph(*each) for each in shapes.items()))
    clip = Clip("Wink", (Channel("face", "weights", [0, 1], [[0] * 5, [1, 0.1, 0.5, 0, 0.3]]),))
    image = mirrored(replace(character, meshes=(*character.meshes, head)), clip)
    (channel,) = image.channels
    assert sample_channel(channel, 1.0)[0] == pytest.approx([0.1, 1, 0, 0.5, 0.3])


def test_feet_are_planted_again_on_a_body_whose_sides_differ():
    character = walker("human")
    shoe = box("shoe", (0.07, -0.02, 0.0), (0.13, 0.03, 0.3), character.skeleton.index("foot.L"))
    clips = (replace(character.clip("Walk"), intent=None),)
    shod = npckit.fix(replace(character, clips=clips, meshes=(*character.meshes, shoe)))
    clip = shod.clips[0]
    image = mirrored(shod, clip)
    assert image.edits[-2:] == ("mirrored", "planted the feet")
    result = npckit.check(replace(shod, clips=(image,)), strict=True)
    assert not [gate for gate in result.failures if gate.clip]


def test_only_whole_words_for_a_side_are_swapped():
    names = "hand.r eyeBlinkLeft L_arm armL Bip01_R_Hand RIGHT_FOOT Roll bright Leftover URL"
    swapped = "hand.l eyeBlinkRight R_arm armR Bip01_L_Hand LEFT_FOOT Roll bright Leftover URL"
    assert [other_side(name) for name in names.split()] == swapped.split()


@pytest.mark.parametrize("file", ["quaternius/Wolf.glb", "mesh2motion/dragon-animations.glb"])
def test_artists_rigs(file):
    character = npckit.load(needs.corpus() / "creatures" / file)
    clip, body = character.clip("Walk"), body_of(character)
    # By the joints, since an artist's weights are seldom quite symmetric.
    joints, times = np.flatnonzero(body.weighted).tolist(), np.linspace(0, clip.duration, 7)
    source, image = (body.track(c, times, joints)[0] for c in (clip, mirrored(character, clip)))
    gaps = (cKDTree(a * [-1, 1, 1]).query(b)[0] for a, b in zip(source, image, strict=True))
    assert max(map(np.max, gaps)) < 0.02 * body.height
