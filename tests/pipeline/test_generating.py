from dataclasses import replace

import pytest

import npckit
from npckit.checks.results import FAILED
from npckit.core.clip import Clip
from npckit.core.intent import Region
from npckit.motion.generate.refusals import admit, check_settings
from npckit.motion.generate.settings import Attack, Gait, Idle, Settings
from npckit.pipeline.generating import with_generated
from support.creatures import bird, imp, ox
from support.figures import box, turn
from support.rigs import beast, chain, human, rig


def test_the_file_holds_what_a_later_check_needs(tmp_path):
    made = npckit.generate(imp(), tmp_path / "imp.glb", attack="flame_roar", usage="companion")
    read = npckit.load(tmp_path / "imp.glb")
    assert [clip.name for clip in read.clips] == ["Idle", "Walk", "Attack"]
    assert [clip.intent for clip in read.clips] == [clip.intent for clip in made.clips]
    assert [event.name for event in read.clip("Attack").events] == ["OnCompanionAttackImpact"]
    assert npckit.check(read).gate("head_reach", "Attack").status == "pass"


def test_the_output_is_the_same_each_time_and_never_an_input(tmp_path):
    first, second = tmp_path / "a.glb", tmp_path / "b.glb"
    for output in (first, second):
        npckit.generate(imp(), output, clips=["walk"])
    assert first.read_bytes() == second.read_bytes()
    with pytest.raises(npckit.NpckitError, match="overwrites none"):
        npckit.generate(first, first)


def test_guesses_and_replaced_clips_are_noted():
    own = tuple(Clip(name, (turn("head", [0, 1], [0, 5]),)) for name in ("Idle", "Nod"))
    made = npckit.generate(replace(human(), clips=own), clips=["Idle"])
    assert [(c.name, c.origin) for c in made.clips] == [("Idle", "generated"), ("Nod", "authored")]
    notes = {note.id: note for note in made.notes}
    assert "humanoid" in notes["profile"].message
    assert notes["replaced"].where == "Idle"


def test_walk_is_checked_first_and_a_failure_is_noted(caplog):
    body = imp()
    spike = box("spike", (-0.01, -0.05, -0.01), (0.01, 0.15, 0.01), body.skeleton.index("hips"))
    with caplog.at_level("INFO", "npckit"):
        made = npckit.generate(replace(body, meshes=(*body.meshes, spike)), clips=["Idle", "Walk"])
    assert caplog.messages[0].startswith("generating Walk")
    failures = [note for note in made.notes if note.id == FAILED]
    assert [note.where for note in failures] == ["Walk", "Idle"]
    assert "sink" in failures[0].message
    assert not npckit.check(made).passed


def test_a_stated_amount_is_never_toned_down():
    made = with_generated(imp(), Settings(clips=("Idle",), idle=Idle(breath=0.0002)))
    assert "cannot be seen" in next(note for note in made.notes if note.id == FAILED).message


def test_a_generated_walk_can_be_given_root_motion():
    walker = npckit.fix(npckit.generate(imp(), clips=["Walk"]), root="motion")
    assert "moved its travel to the root" in walker.clip("Walk").edits
    assert npckit.check(walker).passed


def without(character, prefix):
    return replace(
        character, meshes=tuple(m for m in character.meshes if not m.name.startswith(prefix))
    )


def styled(style):
    return Settings(attack=Attack(style=style))


def lopsided():
    """A bird with both its wings on the left, stated to be a pair."""
    rows = [
        *chain(None, "hips chest", [(0, 0.28, -0.1), (0, 0.29, 0), (0, 0.3, 0.1)]),
        *chain("chest", "neck head", [(0, 0.3, 0.1), (0, 0.42, 0.14), (0, 0.48, 0.22)]),
        *chain("hips", "thigh.L shin.L", [(0.04, 0.26, 0), (0.04, 0.14, -0.03), (0.04, 0, 0)]),
        *chain("chest", "wing0 wing1", [(x, 0.32, 0.08) for x in (0.05, 0.2, 0.35)]),
        *chain("chest", "wing2 wing3", [(x, 0.32, 0.02) for x in (0.05, 0.2, 0.35)]),
    ]
    roles = {"leftUpperArm": "wing0", "rightUpperArm": "wing2"}
    return replace(rig(rows, thickness=0.015), profile="avian_grounded", roles=roles)


ONE_WING = {"leftUpperArm": "wing0.L", "rightUpperArm": "wing2.L"}
FAR_BOX = ((5, 5, 5), (6, 6, 6))
ELSEWHERE = Clip("Other", (turn("nobody", [0, 1], [0, 5]),))


@pytest.mark.parametrize(
    ("character", "settings", "message"),
    [
        (None, styled("flame_rore"), 'did you mean "flame_roar"'),
        (None, Settings(clips=("Dance",)), 'no clip to generate called "Dance"'),
        (None, Settings(usage="boss"), 'no usage "boss"'),
        (None, Settings(attack=Attack(impact=0.2)), "windup, impact and recovery"),
        (None, Settings(attack=Attack(tilt_range=(9, 1))), "attack.tilt_range"),
        (None, Settings(walk=Gait(stride=float("nan"))), "walk.stride"),
        (None, Settings(idle=Idle(source_weight=2)), "idle.source_weight"),
        (imp(), Settings(walk=Gait(stride=1)), "with legs of 0.1"),
        (imp(), Settings(walk=Gait(source=ELSEWHERE)), "moves no joint"),
        (imp(), styled("wing_cast"), "is for avian_grounded or .*, and this is biped_short"),
        (ox(), styled("turtle_bubble"), "choose braced_bash"),
        (beast(), styled("body_slam"), "this is quadruped"),
        (imp(), Settings(profile="quadruped_heavy"), "2 legs were found"),
        (without(bird(), "wing"), Settings(), "needs two wings"),
        (without(imp(), ("neck", "head")), styled("flame_roar"), "needs a head"),
        (lopsided(), Settings(), "on one side"),
        (replace(bird(), roles=ONE_WING), Settings(), "both the left wing and the right wing"),
        (replace(imp(), roles={"neck": "head", "head": "head"}), Settings(), "both neck and head"),
        (replace(ox(), rigid=(Region("horn", "head", FAR_BOX),)), Settings(), "holds no vertex"),
        (replace(ox(), rigid=(Region("horn", "haed"),)), Settings(), "rigid.horn: there is no"),
        (
            npckit.Character("cube", meshes=(box("a", (0, 0, 0), (1, 1, 1)),)),
            Settings(),
            "npckit rig",
        ),
        (human(skinned=False), Settings(), "no surface"),
    ],
)
def test_what_cannot_work_is_refused_before_any_clip_is_made(character, settings, message):
    with pytest.raises(npckit.NpckitError, match=message):
        admit(character, settings) if character else check_settings(settings)


@pytest.mark.parametrize(
    "file",
    [
        "kaykit/characters/Mage.glb",
        "humanoids/vrm/cool_banana.vrm",
        "creatures/quaternius/Goblin_Male.gltf",
        "creatures/quaternius/Wolf.glb",
        "creatures/quaternius/Spider.glb",
        "creatures/mesh2motion/bird-animations.glb",
        "creatures/kenney/character-soldier.glb",
    ],
)
def test_artists_rigs_pass(corpus, file):
    made = npckit.generate(corpus / file)
    gates = npckit.check(made, clips=["Idle", "Walk", "Attack"]).gates
    assert [(g.clip, g.id) for g in gates if g.clip and g.status != "pass"] == []


def test_a_clip_that_its_namesake_is_layered_on_is_not_reported_as_lost():
    walker = npckit.generate(imp(), clips=["Walk"])
    layered = with_generated(
        walker, Settings(clips=("Walk",), walk=Gait(source=walker.clip("Walk")))
    )
    assert "replaced" not in {note.id for note in layered.notes}


def test_wings_that_unfold_near_the_ground_stay_above_it(corpus):
    bird = npckit.rig(corpus / "static/unirig/bird.fbx", keep_skeleton=True)
    assert npckit.check(npckit.generate(bird, clips=["Idle", "Attack"])).passed


@pytest.mark.parametrize("verb", ["convert", "fix", "generate", "rig"])
def test_an_output_that_is_no_glb_is_refused_before_the_source_is_read(verb, tmp_path):
    with pytest.raises(npckit.NpckitError, match="writes characters as GLB"):
        getattr(npckit, verb)(tmp_path / "absent.glb", tmp_path / "out.fbx")


def test_a_headless_body_on_many_legs_slams_unless_a_style_is_stated():
    spider = without(beast(pairs=4), ("neck", "head"))
    made = npckit.generate(spider, clips=["Idle", "Attack"])
    assert made.clip("Attack").intent.style == "body_slam"
    assert [note.id for note in made.notes if note.id in ("style", FAILED)] == ["style"]
    with pytest.raises(npckit.NpckitError, match="needs a head"):
        npckit.generate(spider, attack="braced_bash")


def test_block_legs_stay_flat_under_a_braced_attack():
    rows = chain(None, "body head", [(0, 0.5, -0.4), (0, 0.6, 0.4), (0, 0.7, 0.8)])
    for name, z in (("fore.L", 0.3), ("hind.L", -0.3)):
        rows += [(name, "body", (0.2, 0.4, z), (0.2, 0, z))]
    made = npckit.generate(
        rig(rows, thickness=0.12), clips=["Idle", "Attack"], attack="braced_bash"
    )
    assert [note.id for note in made.notes if note.id in ("toned_down", FAILED)] == []
