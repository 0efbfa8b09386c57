"""Each gate on a generated clip passes as generated, and fails once the clip is spoilt."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import quat
from npckit.core.clip import Clip, Event
from npckit.core.intent import Region
from npckit.core.sampling import bake, sample
from npckit.core.skeleton import Pose
from npckit.core.transform import transform
from npckit.formats import as_written
from npckit.motion.generate.settings import Settings
from npckit.pipeline.generating import with_generated
from support.creatures import attacker, bird, blob, fish, imp, mover, ox, snake, turtle
from support.figures import box, turn
from support.rigs import chain, rig

ARMS = [f"{bone}.{side}" for bone in ("upperarm", "forearm", "hand") for side in "LR"]


def spoilt(character, name, *, hold=(), pitch=None, shift=None):
    """With the joints in `hold` kept as they start, and others pitched or shifted mid-clip."""
    skeleton, clip = character.skeleton, character.clip(name)
    times = clip.even_times()
    poses = sample(skeleton, clip, times)
    translations, rotations = poses.translations.copy(), poses.rotations.copy()
    swell = np.sin(np.pi * times / clip.duration)[:, None]
    for joint in map(skeleton.index, skeleton.names if hold == "all" else hold):
        translations[:, joint], rotations[:, joint] = translations[0, joint], rotations[0, joint]
    for joint, angle in (pitch or {}).items():
        more = quat.from_rotvec(swell * [np.radians(angle), 0, 0])
        rotations[:, skeleton.index(joint)] = quat.multiply(
            more, rotations[:, skeleton.index(joint)]
        )
    for joint, offset in (shift or {}).items():
        translations[:, skeleton.index(joint)] += swell * offset
    channels = bake(skeleton, times, Pose(translations, rotations, poses.scales))
    return with_clip(character, replace(clip, channels=channels))


def with_clip(character, clip):
    return replace(
        character, clips=tuple(clip if c.name == clip.name else c for c in character.clips)
    )


def status(character, id, clip):
    return npckit.check(character, clips=[clip]).gate(id, clip).status


CASES = [
    ("body_slam", "Attack", "lunge", {"hold": "all", "pitch": {"hips": 25}}),
    ("body_slam", "Attack", "tilt", {"hold": ["hips", "chest"]}),
    ("body_slam", "Attack", "tilt", {"pitch": {"hips": 30}}),
    ("ranged_cast", "Attack", "hands", {"hold": ARMS, "pitch": {"spine0": -70}}),
    ("ranged_cast", "Attack", "hands", {"hold": ARMS[1::2]}),
    ("flame_roar", "Attack", "head_reach", {"hold": ["neck", "head"]}),
    ("flame_roar", "Attack", "head_rise", {"hold": ["neck", "head"], "pitch": {"chest": -40}}),
    ("flame_roar", "Attack", "hands", {"hold": ARMS}),
    ("flame_roar", "Attack", "hands_apart", {"hold": ARMS, "pitch": dict.fromkeys(ARMS[:2], -80)}),
    ("flame_roar", "Attack", "braced", {"shift": {"foot.L": (0, 0.02, 0)}}),
    ("wing_cast", "Attack", "wings", {"hold": ["wing0.R", "wing1.R", "wing2.R"]}),
    ("turtle_bubble", "Attack", "head_reach", {"hold": ["neck", "head"]}),
    ("turtle_bubble", "Attack", "head_draw", {"hold": "all", "shift": {"head": (0, 0, 0.1)}}),
    ("turtle_bubble", "Attack", "rigid", {"pitch": {"spine0": 1}}),
    ("turtle_bubble", "Attack", "tilt", {"pitch": {"hips": 15}}),
    ("braced_bash", "Attack", "shoulders", {"hold": ["hips", "spine0"]}),
    ("braced_bash", "Attack", "horn", {"hold": ["neck", "head"], "pitch": {"spine0": 20}}),
    ("braced_bash", "Attack", "braced", {"shift": {"paw1.R": (0, 0, 0.01)}}),
    ("bite", "Attack", "strike", {"hold": "all"}),
    ("punch", "Attack", "hands", {"hold": ARMS}),
    ("claw", "Attack", "draw", {"hold": ARMS}),
    ("maul", "Attack", "draw", {"hold": "all"}),
    ("sting", "Attack", "strike", {"hold": ["tail0", "tail1"]}),
    ("tail_swipe", "Attack", "strike", {"hold": ["tail0", "tail1"]}),
    ("braced_bash", "Walk", "support", {"shift": {"paw1.R": (0, 0.02, 0)}}),
    ("body_slam", "Walk", "stride", {"hold": ["thigh.R", "shin.R", "foot.R"]}),
    ("body_slam", "Walk", "lift", {"shift": {"foot.R": (0, 0.015, 0)}}),
    ("body_slam", "Walk", "tilt", {"pitch": {"hips": 25}}),
    ("body_slam", "Walk", "height", {"shift": {"hips": (0, -0.06, 0)}}),
    ("body_slam", "Walk", "root", {"shift": {"root": (0, 0, 0.004)}}),
    ("body_slam", "Idle", "breath", {"hold": ["hips", "chest"]}),
    ("body_slam", "Idle", "breath", {"shift": {"chest": (0, -0.04, 0)}}),
    ("body_slam", "Idle", "sway", {"shift": {"hips": (0.02, 0, 0)}}),
]


@pytest.mark.parametrize(("style", "clip", "id", "damage"), CASES)
def test_a_gate_fails_on_the_fault_that_it_is_for(style, clip, id, damage):
    assert status(attacker(style), id, clip) == "pass"
    assert status(spoilt(attacker(style), clip, **damage), id, clip) == "fail"


@pytest.mark.parametrize(
    ("make", "clip", "id", "damage"),
    [
        (ox, "Jump", "flight", {"hold": "all"}),
        (ox, "Jump", "sink", {"shift": {"hips": (0, -0.3, 0)}}),
        (ox, "Hit", "flinch", {"hold": "all", "pitch": {"head": 5}}),
        (blob, "Walk", "flight", {"hold": "all"}),
        (bird, "Fly", "stroke", {"hold": ["wing0.R", "wing1.R", "wing2.R"]}),
        (turtle, "Swim", "stroke", {"hold": "all"}),
        (fish, "Swim", "aloft", {"shift": {"hips": (0, -0.2, 0)}}),
        (fish, "Idle", "hover", {"hold": ["hips"]}),
        (snake, "Walk", "wave", {"hold": "all", "pitch": {"tail3": -20}}),
    ],
)
def test_a_gaits_own_gate_fails_once_it_is_spoilt(make, clip, id, damage):
    assert status(mover(make), id, clip) == "pass"
    assert status(spoilt(mover(make), clip, **damage), id, clip) == "fail"


@pytest.mark.parametrize(
    ("make", "clip", "id", "other"),
    [
        (ox, "Walk", "footfall", "Trot"),
        (ox, "Trot", "footfall", "Run"),
        (ox, "Run", "footfall", "Walk"),
        (bird, "Glide", "spread", "Idle"),
        (bird, "Fly", "stroke", "Glide"),
    ],
)
def test_one_gait_does_not_pass_for_another(make, clip, id, other):
    made = mover(make)
    swapped = replace(made.clip(clip), channels=made.clip(other).channels)
    assert status(made, id, clip) == "pass"
    assert status(with_clip(made, swapped), id, clip) == "fail"


def test_a_wave_must_run_towards_the_tail():
    made = mover(fish)
    clip, times = made.clip("Swim"), made.clip("Swim").even_times()
    backwards = bake(made.skeleton, times, sample(made.skeleton, clip, times[::-1]))
    assert status(with_clip(made, replace(clip, channels=backwards)), "wave", "Swim") == "fail"


def test_a_snake_may_not_slither_in_a_hairpin():
    made = mover(snake)
    clip = made.clip("Walk")
    others = tuple(channel for channel in clip.channels if channel.target != "tail4")
    bend = turn("tail4", [0, clip.duration], [170, 170], axis=(0, 1, 0))
    assert status(made, "uncoiled", "Walk") == "pass"
    bent = with_clip(made, replace(clip, channels=(*others, bend)))
    assert status(bent, "uncoiled", "Walk") == "fail"


def test_a_creeping_walk_is_warned_of():
    made = mover(ox)
    slow = replace(made.clip("Walk"), speed=0.3)
    assert status(made, "pace", "Walk") == "pass"
    assert status(with_clip(made, slow), "pace", "Walk") == "warn"


def test_a_bite_must_open_the_jaw_that_it_has():
    rows = [
        *chain(None, "hips head", [(0, 0.3, 0), (0, 0.3, 0.2), (0, 0.32, 0.45)]),
        ("jaw", "head", (0, 0.25, 0.25), (0, 0.23, 0.43)),
        *chain("hips", "tail0 tail1", [(0, 0.3, -z / 4) for z in range(1, 4)]),
    ]
    made = npckit.generate(rig(rows, thickness=0.03), clips=["Attack"], attack="bite")
    assert status(made, "jaw", "Attack") == "pass"
    assert status(spoilt(made, "Attack", hold=["jaw"]), "jaw", "Attack") == "fail"


def test_an_attack_must_end_in_idles_pose():
    made = attacker("body_slam")
    clip = made.clip("Attack")
    others = tuple(channel for channel in clip.channels if channel.target != "tail1")
    askew = replace(clip, channels=(*others, turn("tail1", [0, clip.duration], [0, 10])))
    gate = npckit.check(with_clip(made, askew)).gate("ends", "Attack")
    assert (gate.status, gate.time) == ("fail", clip.duration)
    assert status(replace(made, clips=(clip,)), "ends", "Attack") == "not_measured"


@pytest.mark.parametrize(
    "events",
    [
        [],
        [("OnEnemyAttackImpact", 0.45)] * 2,
        [("OnCompanionAttackImpact", 0.45)],
        [("OnEnemyAttackImpact", 0.5)],
    ],
)
def test_there_must_be_one_impact_event_at_the_impact(events):
    made = attacker("body_slam")
    clip = made.clip("Attack")
    changed = replace(clip, events=tuple(Event(name, at * clip.duration) for name, at in events))
    assert status(made, "event", "Attack") == "pass"
    assert status(with_clip(made, changed), "event", "Attack") == "fail"


def horned(neck_share):
    """An ox with a horn, of which the neck carries `neck_share`."""
    body = ox()
    joints = [body.skeleton.index(name) for name in ("head", "neck", "hips", "hips")]
    horn = replace(
        box("horn", (-0.02, 0.7, 0.5), (0.02, 0.8, 0.54)),
        joints=np.tile(joints, (8, 1)),
        weights=np.tile([1 - neck_share, neck_share, 0, 0], (8, 1)),
    )
    region = Region("horn", "head", ((-0.1, 0.85, 0.5), (0.1, 1.01, 0.8)))
    return replace(body, meshes=(*body.meshes, horn), rigid=(region,))


def test_a_declared_region_must_be_rigid_in_any_clip():
    nod = (Clip("Nod", (turn("head", [0, 1], [0, 30]),), kind="free"),)
    assert status(as_written(replace(horned(0), clips=nod)), "rigid", "Nod") == "pass"
    gate = npckit.check(as_written(replace(horned(0.1), clips=nod))).gate("rigid", "Nod")
    # The horn's top is 0.26 m from the joint, and a tenth of it stays behind.
    assert (gate.status, gate.where) == ("fail", "horn")
    assert gate.value == pytest.approx(0.1 * 0.26 * 2 * np.sin(np.radians(15)), rel=0.05)


def test_the_limit_of_rigid_may_be_doubled_but_no_more():
    assert npckit.check(horned(0), limits={"rigid": 0.002}).passed
    with pytest.raises(npckit.NpckitError, match="limit of rigid"):
        npckit.check(horned(0), limits={"rigid": 0.0021})


def test_a_back_is_held_still_under_declared_armour():
    armour = Region("armour", "hips", ((-0.1, 0.5, -0.1), (0.1, 0.62, -0.035)))
    body = imp()
    plate = box("plate", (-0.03, 0.26, -0.04), (0.03, 0.3, -0.02), body.skeleton.index("chest"))
    body = replace(body, meshes=(*body.meshes, plate), rigid=(armour,))
    assert status(with_generated(body, Settings(clips=("Walk",))), "rigid", "Walk") == "pass"
    assert status(replace(body, clips=attacker("body_slam").clips), "rigid", "Walk") == "fail"


def test_the_gates_follow_a_character_that_is_scaled_turned_and_written():
    made = attacker("flame_roar")
    moved = as_written(transform(made, scale=2.5, rotation=quat.from_yaw(np.pi)))
    before, after = npckit.check(made), npckit.check(moved)
    assert after.passed
    assert [(g.id, g.clip) for g in after.gates] == [(g.id, g.clip) for g in before.gates]
    assert after.gate("stride", "Walk").value == pytest.approx(
        2.5 * before.gate("stride", "Walk").value, rel=1e-3
    )
