from dataclasses import replace

import pytest

import npckit
from npckit.anatomy.classify import read_clip, renamed
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.anatomy.kinds import idle_clip, is_generic, kind_by_name
from npckit.core.clip import Clip
from support.figures import SPEED, biped, idle, move, turn, walk


def understand(contact):
    reading, _ = read_clip(contact)
    return reading.kind, reading.loop


def understood(clip, **changes):
    return understand(Contact(body_of(biped()), replace(clip, **changes)))


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("walk", "Walk Walking_A Armature|Walk walk_loop WALK WalkCycle walk01 Walking_Backwards"),
        ("run", "Run Running_B Sprint_Loop Gallop Jog_Fwd Run_Attack"),
        ("idle", "Idle 2H_Melee_Idle Idle.001 RunnerArmature|Idle"),
        ("action", "Attack Hit_A Punching HitReact"),
        (
            "free",
            "Jump_Idle Death_A Swimming Lie_Idle Sit_Chair_Idle T-Pose Walk_Start Idle_To_Run",
        ),
        (None, "Sidewalk Drunk Brunch Wave mixamo.com"),
    ],
)
def test_a_name_gives_the_kind_by_whole_words(kind, names):
    assert {name: kind_by_name(name) for name in names.split()} == dict.fromkeys(
        names.split(), kind
    )


def test_exporters_names_are_generic():
    assert all(
        map(is_generic, ["mixamo.com", "Take 001", "Armature|mixamo.com|Layer0", "animation_0"])
    )
    assert not any(map(is_generic, ["Wave", "Take_Cover", "歩く"]))


def test_a_nameless_clip_is_known_by_its_motion():
    travelling = replace(
        walk(), channels=(*walk().channels, move("root", [0, 1], [(0, 0, 0), (0, 0, SPEED)]))
    )
    hop = Clip("", (move("root", [0, 0.5, 1], [(0, 0, 0), (0, 0.5, 0), (0, 0, 0)]),))
    reach = Clip("", (turn("upperarm.l", [0, 1], [0, 80], (0, 0, 1)),))
    found = [understood(clip, name="Take 001") for clip in (walk(), travelling, idle(), hop, reach)]
    assert [kind for kind, _ in found] == ["walk", "walk", "idle", "free", "action"]
    assert [loop for _, loop in found[:3]] == [True] * 3
    assert not found[4][1]


def test_what_a_clip_states_comes_before_its_name():
    assert understood(walk(), kind="action", loop=False) == ("action", False)


def test_a_broken_walk_is_still_a_loop_and_a_gesture_that_returns_is_not():
    broken = replace(walk(), channels=(*walk().channels, turn("spine", [0, 1], [0, 30])))
    assert understood(broken) == ("walk", True)
    assert understood(Clip("Walk", (turn("spine", [0, 1], [0, 60]),))) == ("action", False)
    assert understood(idle(), name="Wave") == ("action", False)


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        ("Jump_Idle 2H_Melee_Idle Idle_A Idle_B", "Idle_A"),
        ("Idle_Loop Rig|Idle", "Rig|Idle"),
        ("Walk Sit_Idle", None),
    ],
)
def test_the_standing_pose_is_that_of_the_plainest_idle(names, chosen):
    clips = tuple(replace(idle(), name=name) for name in names.split())
    assert getattr(idle_clip(replace(biped(), clips=clips)), "name", None) == chosen


@pytest.mark.parametrize(
    ("file", "kinds"),
    [
        (
            "kaykit/animations/Rig_Medium_MovementBasic.glb",
            {"Walking_A": "walk", "Running_A": "run"},
        ),
        ("kaykit/animations/Rig_Medium_General.glb", {"Idle_A": "idle", "Death_A": "free"}),
        ("creatures/quaternius/Wolf.glb", {"Walk": "walk", "Idle": "idle", "Death": "free"}),
    ],
)
def test_real_clips_are_known_without_their_names(corpus, file, kinds):
    character = npckit.load(corpus / file)
    body = body_of(character)
    clips = {name: replace(character.clip(name), name="Take 001") for name in kinds}
    assert {name: understand(Contact(body, clip))[0] for name, clip in clips.items()} == kinds


def test_chinese_and_japanese_names_tell_the_kind():
    names = {"待机": "idle", "向后走": "walk", "歩く": "walk", "走る": "run", "跑步": "run"}
    names |= {"死亡": "free", "攻击1": "action", "挥手": None}
    assert {name: kind_by_name(name) for name in names} == names


def test_an_idle_is_known_under_a_name_that_cannot_be_read():
    assert understood(idle(), name="Покой") == ("idle", True)


def test_a_renamed_clip_keeps_the_kind_that_only_its_old_name_told():
    kinds = [renamed(biped(), idle(), name).kind for name in ("Idle2", "Stand", "Punch")]
    assert kinds == [None, "idle", None]
    assert renamed(biped(), walk(), "Stroll_On").kind is None


@pytest.mark.parametrize(
    "file",
    [
        "creatures/quaternius/Goblin_Male.gltf",
        "creatures/quaternius/Bull.glb",
        "humanoids/robot_expressive/RobotExpressive.glb",
        "kaykit/animations/Rig_Medium_CombatMelee.glb",
    ],
)
def test_real_gaits_and_nothing_else_are_known_as_gaits_by_their_motion(corpus, file):
    character = npckit.load(corpus / file)
    body, gaits = body_of(character), {"walk": "walk", "run": "run"}
    for clip in character.clips:
        kind, _ = understand(Contact(body, replace(clip, name="A7")))
        assert gaits.get(kind) == gaits.get(kind_by_name(clip.name)), clip.name


def test_a_sneak_that_holds_one_pose_is_a_crouch_and_no_walk():
    crouch = Clip("move.sneak", (turn("spine", [0, 1], [25, 25]),))
    assert understood(crouch)[0] == "free"
    assert understood(walk(), name="Sneaking")[0] == "walk"
