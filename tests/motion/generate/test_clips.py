from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import quat
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.motion.generate.settings import Attack, Death, Gait, Idle, Settings
from npckit.pipeline.generating import with_generated
from support.creatures import BY_STYLE, attacker, bird, blob, imp, mover, ox, snake, turtle
from support.figures import CORNERS, box, move, turn
from support.respelling import added_helpers, reparented_limbs, skin, split_bones
from support.rigs import beast, chain, human, rig, turned, with_other_axes

CLIPS = ("Idle", "Walk", "Run", "Attack", "Hit", "Death")


def part(character, clip, name):
    """[F, V, 3]: the vertices of the mesh `name` over a clip."""
    alone = replace(character, meshes=tuple(m for m in character.meshes if m.name == name))
    played = character.clip(clip)
    return Surface.of(alone).vertices(played, np.linspace(0, played.duration, 201))


def assert_sound(character):
    assert [note.message for note in character.notes if note.id == "toned_down"] == []
    assert [(g.clip, g.id, g.value) for g in npckit.check(character).failures] == []


@pytest.mark.parametrize("style", BY_STYLE)
def test_each_style_passes_at_its_fullest(style):
    assert_sound(attacker(style))


@pytest.mark.parametrize("make", [imp, ox, bird])
def test_all_six_clips_pass(make):
    made = with_generated(make(), Settings(clips=CLIPS))
    assert_sound(made)
    assert [(clip.kind, clip.loop, clip.origin) for clip in made.clips] == [
        (kind, loop, "generated")
        for kind, loop in zip(
            ["idle", "walk", "run", "action", "action", "free"],
            [True] * 3 + [False] * 3,
            strict=True,
        )
    ]


def pegs():
    rows = [
        *chain(None, "hips head", [(0, 0.3, 0), (0, 0.6, 0), (0, 0.9, 0.05)]),
        ("leg.L", "hips", (0.1, 0.3, 0), (0.1, 0, 0.03)),
    ]
    return rig(rows)


@pytest.mark.parametrize(
    "make",
    [
        lambda: human(detached=True),
        lambda: turned(human(), (0, 180, 0)),
        lambda: with_other_axes(human(arm_drop=45)),
        lambda: beast(pairs=3, thickness=0.01),
        pegs,
    ],
    ids=["detached feet", "facing back", "any joint axes", "six legs", "no knees"],
)
def test_rigs_of_other_builds_pass(make):
    assert_sound(npckit.generate(make()))


def test_a_body_with_no_legs_still_breathes_and_attacks():
    assert npckit.check(npckit.generate(blob())).passed


def test_a_walk_goes_the_way_that_the_creature_faces():
    made = npckit.generate(turned(human(), (0, 180, 0)), clips=["Walk"])
    assert made.clip("Walk").direction == pytest.approx((0, -1))


def test_a_stated_gait_is_what_the_feet_do():
    walk = Gait(duration=1.1, stride=0.06, lift=0.018)
    made = with_generated(imp(), Settings(clips=("Walk",), walk=walk))
    assert made.clip("Walk").duration == pytest.approx(1.1)
    for name in ("foot.L", "foot.R"):
        foot = part(made, "Walk", name)
        sole = foot[:, CORNERS[:, 1] == 0]
        assert foot[..., 1].min(axis=1).max() == pytest.approx(0.018, abs=0.001)
        assert np.ptp(sole[..., 2].mean(axis=1)) == pytest.approx(0.06, abs=0.002)


def test_a_quadruped_takes_four_beats_with_three_feet_down():
    made = attacker("braced_bash")
    paws = ("paw1.L", "paw0.L", "paw1.R", "paw0.R")
    heights = np.array([part(made, "Walk", paw)[:-1, :, 1].min(axis=1) for paw in paws])
    aloft = heights > 0.001
    assert aloft.sum(axis=0).max() == 1
    assert aloft.mean(axis=1) == pytest.approx(0.2, abs=0.02)
    assert np.diff(heights.argmax(axis=1)) % 200 == pytest.approx(50, abs=2)


def test_arms_swing_against_the_legs_while_the_body_bobs_and_shifts():
    made = attacker("ranged_cast")
    hand, foot, hips = (part(made, "Walk", n).mean(axis=1) for n in ("hand.L", "foot.L", "hips"))
    assert np.corrcoef(hand[:, 2], foot[:, 2])[0, 1] < -0.7
    assert np.ptp(hips, axis=0)[:2].min() > 0.02


def test_idle_lowers_arms_beside_the_body_and_keeps_the_bind_pose():
    made = attacker("ranged_cast")
    hand, thigh = part(made, "Idle", "hand.L"), part(made, "Idle", "thigh.L")
    assert hand[..., 1].max() < 1.0
    assert hand[..., 0].min() > thigh[..., 0].max()
    assert np.array_equal(Surface.of(made).rest, Surface.of(human()).rest)


def test_idle_folds_wings_along_the_body():
    tip = part(attacker("wing_cast"), "Idle", "wing2.L").mean(axis=(0, 1))
    assert tip[0] < 0.12
    assert tip[2] < -0.1


def test_a_posed_default_pose_is_not_taken_for_the_stance():
    straight = human()
    skeleton = straight.skeleton
    rotations = skeleton.rest.rotations.copy()
    rotations[skeleton.index("thigh.L")] = quat.from_rotvec([-0.7, 0, 0])
    rest = Pose(skeleton.rest.translations, rotations, skeleton.rest.scales)
    made = npckit.generate(replace(straight, skeleton=replace(skeleton, rest=rest)), clips=["Idle"])
    left, right = (part(made, "Idle", name)[0].mean(axis=0) for name in ("foot.L", "foot.R"))
    assert left * [-1, 1, 1] == pytest.approx(right, abs=1e-3)


@pytest.mark.parametrize("fall", ["back", "left"])
def test_death_ends_lying_on_the_ground(fall):
    made = with_generated(human(), Settings(clips=("Death",), death=Death(fall=fall)))
    clip = made.clip("Death")
    scan = Surface.of(made).scan(clip, clip.even_times())
    assert np.abs(scan.low[:, 1]).max() < 0.005
    head = part(made, "Death", "head")[-1].mean(axis=0)
    assert head[1] < 0.4
    assert (head[0] if fall == "left" else -head[2]) > 1


def test_an_attack_keeps_its_stated_timing():
    attack = Attack(duration=2.0, windup=0.4, impact=0.6, recovery=0.8, event="Zap")
    made = with_generated(human(), Settings(clips=("Idle", "Attack"), attack=attack))
    assert [(e.name, e.time) for e in made.clip("Attack").events] == [("Zap", pytest.approx(1.2))]
    hand = part(made, "Attack", "hand.L").mean(axis=1)
    assert 120 <= hand[:, 2].argmax() <= 130
    assert hand[160] == pytest.approx(hand[0], abs=0.02)


@pytest.mark.parametrize("name", ["Idle", "Walk", "Attack"])
def test_a_source_clip_counts_by_its_weight_and_loses_its_travel(name):
    source = Clip(
        "Look",
        (
            turn("head", [0, 0.5, 1], [0, 40, 0], axis=(0, 1, 0)),
            move("hips", [0, 1], [(0, 0.92, 0), (0, 0.92, 1.5)]),
        ),
    )
    heads = []
    for weight in (0.0, 0.5):
        layered = {"Idle": Idle, "Walk": Gait, "Attack": Attack}[name](
            source=source, source_weight=weight
        )
        made = with_generated(human(), Settings(clips=(name,), **{name.lower(): layered}))
        assert_sound(made)
        assert made.clip(name).duration == pytest.approx(1)
        heads.append(sample(made.skeleton, made.clip(name), 0.5)[0][made.skeleton.index("head")])
    turned_by = quat.distance(heads[0].rotations, heads[1].rotations)
    assert np.degrees(turned_by) == pytest.approx(20, abs=1)


@pytest.mark.parametrize("respell", [reparented_limbs, split_bones, added_helpers])
def test_clips_are_the_same_however_the_rig_is_spelt(respell):
    plain, other = (with_generated(c, Settings(clips=CLIPS)) for c in (human(), respell(human())))
    assert_sound(other)
    for name in CLIPS:
        gaps = skin(plain, plain.clip(name)) - skin(other, other.clip(name))
        assert np.linalg.norm(gaps, axis=-1).max() < 0.005, name


@pytest.mark.parametrize("pairs", [3, 4])
def test_many_legs_step_in_two_sets(pairs):
    made = npckit.generate(beast(pairs=pairs, thickness=0.01), clips=["Walk"])
    assert_sound(made)
    paws = [f"paw{pair}.{side}" for pair in range(pairs) for side in "LR"]
    down = np.array([part(made, "Walk", paw)[..., 1].min(axis=1) < 0.001 for paw in paws])
    assert down.sum(axis=0).min() == pairs
    assert not down.all(axis=1).any()


def test_a_birds_nearly_straight_leg_folds_backwards():
    made = npckit.generate(replace(human(), profile="avian_grounded"), clips=["Walk"])
    clip, skeleton = made.clip("Walk"), made.skeleton
    places = skeleton.model_matrices(sample(skeleton, clip, clip.even_times()))[..., :3, 3]
    hip, knee, ankle = (places[:, skeleton.index(n)] for n in ("thigh.L", "shin.L", "foot.L"))
    assert np.cross(knee - hip, ankle - knee)[:, 0].max() < 0


def cross_weighted(weights):
    """A human, the corners of whose feet have these `weights` [8] on the other foot."""
    body = human()
    meshes = {mesh.name: mesh for mesh in body.meshes}
    for own, other in (("foot.L", "foot.R"), ("foot.R", "foot.L")):
        joints = np.tile([*map(body.skeleton.index, (own, other)), 0, 0], (8, 1))
        split = np.column_stack([1 - weights, weights, 0 * weights, 0 * weights])
        meshes[own] = replace(meshes[own], joints=joints, weights=split)
    return replace(body, meshes=tuple(meshes.values()))


def test_weight_on_the_other_leg_costs_no_stride_where_the_sole_can_be_held():
    made = npckit.generate(cross_weighted(0.06 * CORNERS[:, 0]), clips=["Walk"])
    assert_sound(made)
    full = attacker("ranged_cast").clip("Walk").speed
    assert made.clip("Walk").speed == pytest.approx(full, rel=0.05)


def test_a_walk_that_its_weights_cut_short_is_warned_of():
    made = npckit.generate(cross_weighted(0.3 * CORNERS[:, 0]), clips=["Walk"])
    (note,) = (note for note in made.notes if note.id == "toned_down")
    assert npckit.check(made).passed
    assert note.level == "warning"
    assert f"goes at {made.clip('Walk').speed:.2f} m/s" in note.message
    assert '"foot.L" is partly weighted to another leg' in note.message


def test_a_serpent_sends_a_wave_down_its_body_and_stays_on_the_ground():
    made = mover(snake)
    assert made.rig.plan == "serpent"
    assert_sound(made)
    links = np.array([part(made, "Walk", f"tail{index}").mean(axis=1) for index in (1, 3, 5, 7)])
    assert np.ptp(links[..., 1]) < 0.001
    crests = np.diff(links[..., 0], axis=0).argmax(axis=1)
    assert np.all((np.diff(crests) % 200 > 20) & (np.diff(crests) % 200 < 90))


def test_a_root_with_a_faint_weight_is_carried_with_the_body():
    body = human()
    joints = np.tile([*map(body.skeleton.index, ("head", "root")), 0, 0], (8, 1))
    weights = np.tile([0.95, 0.05, 0, 0], (8, 1))
    meshes = [
        replace(m, joints=joints, weights=weights) if m.name == "head" else m for m in body.meshes
    ]
    made = npckit.generate(replace(body, meshes=tuple(meshes)), clips=["Death"])
    plain = npckit.generate(body, clips=["Death"])
    assert part(made, "Death", "head")[-1] == pytest.approx(
        part(plain, "Death", "head")[-1], abs=0.02
    )


def dragon():
    """A beast with wings that are longer than it is."""
    wing = [(x, 0.75, 0.3) for x in (0.1, 0.7, 1.3, 1.9)]
    plain = beast(thickness=0.06)
    names, parents = plain.skeleton.names, plain.skeleton.parents
    places = plain.skeleton.rest_matrices[:, :3, 3]
    own = {mesh.name: mesh.positions for mesh in plain.meshes}
    rows = [
        (name, names[parent] if parent >= 0 else None, tuple(place), None)
        for name, parent, place in zip(names, parents, places, strict=True)
        if not name.endswith(".R")
    ]
    made = rig([*rows, *chain("spine0", "wing0.L wing1.L wing2.L", wing)], thickness=0.01)
    index = made.skeleton.index
    flesh = (box(name, p.min(axis=0), p.max(axis=0), index(name)) for name, p in own.items())
    return replace(made, meshes=(*made.meshes, *flesh))


@pytest.mark.parametrize("make", [dragon, turtle])
def test_no_wing_or_leg_props_up_a_dead_body(make):
    made = npckit.generate(make(), clips=["Death"])
    assert_sound(made)
    assert part(made, "Death", "hips")[-1, :, 1].min() < 0.1 * np.ptp(Surface.of(made).rest[:, 2])


def test_arms_are_kept_out_of_a_broad_lap():
    thin = human(arm_drop=80, thickness=0.05)
    lap = box("lap", (-0.4, 0.7, 0.16), (0.4, 1.1, 0.5), thin.skeleton.index("hips"))
    made = npckit.generate(replace(thin, meshes=(*thin.meshes, lap)), clips=["Run"])
    assert npckit.check(made).gate("penetration", "Run").status == "pass"
    assert not any(note.id == "toned_down" for note in made.notes)
