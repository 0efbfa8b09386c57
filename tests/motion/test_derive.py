"""Backward gaits, strafes, turns, starts and stops, judged on the skinned surface."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of
from npckit.core import quat
from npckit.core.clip import Channel, Event
from npckit.core.errors import NpckitError
from npckit.core.mesh import Morph
from npckit.core.sampling import sample, sample_channel
from npckit.core.surface import Surface
from npckit.formats.registry import as_written
from npckit.motion import keys
from npckit.motion.derive import DERIVED, making
from npckit.pipeline.checking import limits_for
from support import needs
from support.figures import box, idle
from support.move_sets import BODIES, derive, derived, walker
from support.respelling import rolled_axes
from support.rigs import chain, rig, turned

WAYS = {"Back": (0, -1), "Left": (1, 0), "Right": (-1, 0), "Start": (0, 1), "Stop": (0, 1)}
GAITS = [name for name in DERIVED if not name.startswith("Turn")]


def skin(character, name, fractions):
    clip = character.clip(name)
    return Surface.of(character).vertices(clip, np.multiply(fractions, clip.duration))


def misses(character):
    result = npckit.check(as_written(character), strict=True)
    return [(g.clip, g.id, g.value) for g in result.gates if g.clip and g.status != "pass"]


@pytest.mark.parametrize("name", BODIES)
def test_every_clip_is_added_and_passes_every_gate(name):
    assert [clip.name for clip in derived(name).clips] == ["Idle", "Walk", "Run", *DERIVED]
    assert misses(derived(name)) == []


@pytest.mark.parametrize("name", ["human", "ox"])
def test_the_motion_alone_shows_each_kind_speed_and_direction(name):
    character = derived(name)
    bare = [replace(c, kind=None, loop=None, speed=None, direction=None) for c in character.clips]
    bare = [replace(clip, origin="authored", support=None, intent=None) for clip in bare]
    facts = {f.name: f for f in npckit.check(replace(character, clips=tuple(bare))).clips}
    for clip in map(character.clip, GAITS):
        read, way = facts[clip.name], WAYS[clip.name.rpartition("_")[2]]
        assert read.kind in ("walk", "run"), clip.name
        assert (clip.kind, read.loop) == (DERIVED[clip.name].lower(), clip.loop), clip.name
        assert read.speed == pytest.approx(clip.speed, rel=0.03), clip.name
        assert np.allclose([read.direction, clip.direction], way, atol=0.05), clip.name
        assert clip.speed < character.clip(DERIVED[clip.name]).speed
    for clip, degrees in (("Turn_Left", 90), ("Turn_Right", -90)):
        assert (facts[clip].kind, facts[clip].loop) == ("action", False)
        assert facts[clip].motion["turn"] == pytest.approx(degrees, abs=0.5)


@pytest.mark.parametrize("name", BODIES)
def test_no_foot_passes_its_twin_in_a_strafe(name):
    character = derived(name)
    body = body_of(character)
    for clip in (c for c in character.clips if "Strafe" in c.name):
        across = body.surface.vertices(clip, clip.even_times())[..., 0]
        for left, right in zip(body.feet[::2], body.feet[1::2], strict=True):
            gaps = across[:, left.vertices].min(axis=1) - across[:, right.vertices].max(axis=1)
            assert gaps.min() > 0, clip.name
            assert np.ptp(gaps) > 0.05 * body.height, clip.name


@pytest.mark.parametrize("name", BODIES)
def test_turns_starts_and_stops_join_the_clips_on_either_side(name):
    character = derived(name)
    standing = skin(character, "Idle", 0)[0]
    for clip, angle in (("Turn_Left", np.pi / 2), ("Turn_Right", -np.pi / 2)):
        ends = standing, quat.rotate(quat.from_yaw(angle), standing)
        assert np.abs(skin(character, clip, [0, 1]) - ends).max() < 0.001
    for gait in ("Walk", "Run"):
        moving = skin(character, gait, 0)[0]
        for clip, ends in (("Start", (standing, moving)), ("Stop", (moving, standing))):
            made = character.clip(f"{gait}_{clip}")
            gone = np.outer([0, made.speed * made.duration], [0, 0, 1])[:, None]
            assert np.abs(skin(character, made.name, [0, 1]) - gone - ends).max() < 0.001
            # The root is at the gait's speed where it joins that, and at rest at the other end.
            times = [0, 0.01, made.duration - 0.01, made.duration]
            body = body_of(character)
            places = body.track(made, np.array(times), [0])[0][:, 0, 2]
            speeds = np.diff(places)[::2] / 0.01 / character.clip(gait).speed
            assert speeds[:: 1 if clip == "Start" else -1] == pytest.approx([0, 1], abs=0.3)


def test_gentle_clips_take_shorter_steps_and_pass():
    made = derive(walker("human"), ["Strafe_Left", "Run_Back"], gentle=True)
    assert misses(made) == []
    assert all(clip.speed < 0.7 * derived("human").clip(clip.name).speed for clip in made.clips[3:])


def test_the_joints_axes_change_nothing():
    names = ["Strafe_Left", "Walk_Back", "Turn_Right", "Run_Stop"]
    other = derive(rolled_axes(walker("human"), 3), names)
    same = derive(rolled_axes(walker("human"), 4), names)
    for name in names:
        moments = np.linspace(0, 1, 9)
        assert np.abs(skin(other, name, moments) - skin(same, name, moments)).max() < 0.01


def test_left_is_the_bodys_own_whichever_way_it_faces():
    character = derive(turned(walker("human"), [0, 90, 0]), ["Strafe_Left", "Walk_Back"])
    assert character.clip("Strafe_Left").direction == pytest.approx((0, -1), abs=0.02)
    assert character.clip("Walk_Back").direction == pytest.approx((-1, 0), abs=0.02)
    assert not [miss for miss in misses(character) if miss[0] in DERIVED]


def test_a_gait_of_two_strides_gives_the_same_steps():
    character, walk = walker("human"), walker("human").clip("Walk")
    twice = [
        replace(
            c,
            times=np.append(c.times, c.times[1:] + walk.duration),
            values=np.vstack([c.values, c.values[1:]]),
        )
        for c in walk.channels
    ]
    clips = character.clip("Idle"), replace(walk, channels=tuple(twice), intent=None)
    made = derive(replace(character, clips=clips), DERIVED)
    assert misses(made) == []
    for name in ("Strafe_Left", "Walk_Start"):
        assert made.clip(name).speed == pytest.approx(derived("human").clip(name).speed, rel=0.05)


def test_a_staff_that_just_clears_the_ground_stays_clear_as_the_body_stoops():
    character = walker("human")
    body, clips = body_of(character), [character.clip(name) for name in ("Idle", "Run")]
    hand = character.skeleton.index("hand.L")
    standing = body.posed(sample(character.skeleton, clips[0], 0)[0])
    x, y, z = standing.places[hand]
    staff = box("staff", (x, 0.02, z + 0.4), (x + 0.02, y, z + 0.42), hand)
    staff = staff.transformed(standing.to_bind[hand])
    made = derive(replace(character, meshes=(*character.meshes, staff)), ["Strafe_Left"])
    assert skin(made, "Strafe_Left", np.linspace(0, 1, 60))[:, -8:, 1].min() > 0.003
    bare = replace(made, clips=derived("human").clips)
    assert skin(bare, "Strafe_Left", np.linspace(0, 1, 60))[:, -8:, 1].min() < 0


def test_morphs_follow_the_gait_and_its_events_do_not():
    character = walker("human")
    first, walk = character.meshes[0], character.clip("Walk")
    mesh = replace(first, morphs=(Morph("puff", 0 * first.positions),))
    puff = Channel(mesh.name, "weights", [0, walk.duration], [[0.8], [0.8]])
    walk = replace(keys.with_channels(walk, [puff]), events=(Event("footstep", 0.1),))
    clips = character.clip("Idle"), walk
    made = derive(replace(character, meshes=(mesh, *character.meshes[1:]), clips=clips), DERIVED)
    for name, ends in (("Walk_Back", [0.8, 0.8]), ("Walk_Start", [0, 0.8])):
        clip = made.clip(name)
        (channel,) = (c for c in clip.channels if c.path == "weights")
        assert sample_channel(channel, [0, clip.duration]).ravel() == pytest.approx(ends)
        assert clip.events == ()


def test_what_cannot_be_made_is_not_added_and_a_wrong_name_is_an_error():
    rows = chain(None, "a b c d", [(0, 0.05, z) for z in np.linspace(-0.5, 0.5, 5)])
    still = replace(idle(), channels=())
    snake = replace(rig(rows), clips=(still, replace(still, name="Walk", kind="walk")))
    assert derive(snake, DERIVED).clips == snake.clips
    character = walker("human")
    standing = character.clip("Idle")
    for clips in (character.clips[1:], (standing, replace(standing, name="Walk"))):
        assert derive(replace(character, clips=clips), DERIVED).clips == clips
    with pytest.raises(NpckitError, match="Strafe_Left"):
        derive(character, ["Strafe_Lift"])


def test_it_measures_itself_against_the_limits_that_it_is_given():
    character = walker("human")
    strict = limits_for(character, {"slide": 1e-5})
    usual = derive(character, ["Strafe_Left"]).clip("Strafe_Left")
    careful = making.derive(character, ["Strafe_Left"], strict).clip("Strafe_Left")
    assert careful.speed < usual.speed


@pytest.mark.parametrize(
    ("file", "clips"),
    [
        ("humanoids/mesh2motion/human-base-animations.glb", ("Idle_Loop", "Walk_Loop")),
        ("humanoids/mannequiny/mannequiny-0.3.0.glb", ("idle", "walk")),
        ("creatures/quaternius/Wolf.glb", ("Idle", "Walk")),
        ("creatures/kenney/character-soldier.glb", ("idle", "walk")),
    ],
)
def test_artists_soft_heels_uneven_scales_detached_feet_and_pegs(file, clips):
    character = npckit.load(needs.corpus() / file)
    own = (replace(character.clip(c), name=n) for c, n in zip(clips, ("Idle", "Walk"), strict=True))
    made = derive(npckit.fix(replace(character, clips=tuple(own))), DERIVED)
    assert len(made.clips) == 9
    assert misses(made) == []
