"""Retargeting between unlike bodies: serpents, swimmers, flyers, many legs, and chibis."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import npckit
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.core import quat
from npckit.core.arrays import unit
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.fidelity import fault
from npckit.core.sampling import sample
from npckit.formats import load
from npckit.motion.adopt import Adoption
from npckit.motion.retarget import Retargeter
from npckit.motion.retarget.backbone import Backbone
from npckit.motion.retarget.poses import BodyMotion
from support.bodies import make
from support.figures import turn
from support.rigs import beast, chain, rig

SNAKE, SHARK, BIRD, DRAGON, HORSE = (
    f"creatures/mesh2motion/{name}-animations.glb"
    for name in ("snake", "shark", "bird", "dragon", "horse")
)
SPIDER = "unusual/spider-animations.glb"
KNIGHT = "kaykit/adventurers_1.0/Knight.glb"
MAN = "humanoids/mesh2motion/human-male.glb"
cached = cache(load)


@cache
def fitted(kind, seed):
    return npckit.rig(make(kind, seed)[0])


def played(character, clip, count=25):
    times = np.linspace(0, clip.duration, count)
    return BodyMotion.read(body_of(character), sample(character.skeleton, clip, times))


def adopted(source, name, target):
    clip = Adoption(source, target).adopt(source.clip(name))
    assert fault(clip.fidelity) is None
    return clip


def serpent(count, pelvis, curl):
    """A chain of `count` bones that hangs from bone `pelvis`, and curls by `curl` degrees."""
    headings = np.radians(curl) * np.linspace(0, 1, count) ** 2
    steps = -3 / count * np.column_stack([np.sin(headings), 0 * headings, np.cos(headings)])
    points = [tuple(p) for p in np.cumsum([(0, 0.04, 1), *steps], axis=0)]
    fore = " ".join(["hips", *(f"spine{n}" for n in range(1, pelvis)), "head"])
    rows = chain(None, fore, [*points[pelvis::-1], (0, 0.04, 1.15)])
    rows += chain("hips", " ".join(f"tail{n}" for n in range(pelvis, count)), points[pelvis:])
    roles = {"hips": "hips", "head": "head", "tail": f"tail{pelvis}"}
    return replace(rig(rows, thickness=0.04), roles=roles, front="+Z", profile="serpent")


def curve(character, clip):
    """[F, 9, 3] along the backbone, in lengths of it, and from its middle."""
    line = Backbone.of(body_of(character))
    points = line.trace(played(character, clip), np.linspace(0, 1, 9)) / line.length
    return points - points.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["Side winding", "Bite"])
@pytest.mark.parametrize("build", [(12, 2, 0), (30, 25, 0), (24, 8, 420)], ids=str)
def test_a_serpent_takes_the_sources_curve_whatever_its_joints_and_its_coil(corpus, name, build):
    source, target = cached(corpus / SNAKE), serpent(*build)
    clip = adopted(source, name, target)
    misses = np.linalg.norm(curve(target, clip) - curve(source, source.clip(name)), axis=-1)
    assert misses.max() < 0.04
    assert np.abs(Contact(body_of(target), clip).lowest).max() < 0.03


def test_a_serpent_that_was_bound_rearing_lies_down_with_its_belly_down(corpus):
    target = fitted("serpent", 2)
    body, clip = body_of(target), adopted(cached(corpus / SNAKE), "Side winding", target)
    assert body.surface.scan(clip, clip.even_times()).high[:, 1].max() < 0.6 * body.height
    head = played(target, clip).turns[:, body.rig.head]
    assert quat.rotate(head, np.eye(3)[1])[:, 1].min() > 0.9


def test_a_serpents_bite_opens_another_serpents_mouth(corpus):
    target = cached(corpus / "creatures/quaternius/Snake.glb")
    motion = played(target, adopted(cached(corpus / SNAKE), "Bite", target))
    jaw = motion.body.rig.of_kind("jaw")[0].joints[0]
    assert np.ptp(quat.to_rotvec(motion.bend(jaw, motion.body.rig.head))[:, 0]) > np.radians(20)


def test_a_jaw_that_hangs_beside_the_head_drives_one_that_hangs_from_it(corpus):
    source, target = cached(corpus / SHARK), fitted("swimmer", 1)
    motion = played(target, Retargeter(source, target).retarget(source.clip("Bite")))
    jaw = motion.body.rig.of_kind("jaw")[0].joints[0]
    assert np.ptp(quat.to_rotvec(motion.bend(jaw, motion.body.rig.head))[:, 0]) > np.radians(30)


def test_a_borrowed_swim_is_off_the_ground_and_a_reared_serpent_stays_so(corpus):
    shark = npckit.rig(corpus / "static/mesh2motion/model-shark.glb")
    made = npckit.animate(shark, clips=["Idle", "Swim", "Attack"], offline=True)
    surface = body_of(made).surface
    assert made.clip("Idle").origin != "generated" and len(made.clips) == 3
    assert min(surface.vertices(c, c.even_times())[..., 1].min() for c in made.clips) > 0

    reared = replace(cached(corpus / "creatures/quaternius/Snake.glb"), clips=())
    made = npckit.animate(reared, clips=["Idle"], offline=True)
    body, idle = body_of(made), made.clip("Idle")
    assert body.surface.vertices(idle, idle.even_times())[..., 1].max() > 0.9 * body.height


@pytest.mark.parametrize("target", ["quaternius/Fish2.glb", "mesh2motion/fish-whale.glb"])
def test_a_swimmer_beats_its_tail_in_time_with_the_source_and_keeps_its_depth(corpus, target):
    source, target = cached(corpus / SHARK), cached(corpus / "creatures" / target)
    clip = adopted(source, "Swim Horizontal", target)
    theirs, ours = curve(source, source.clip("Swim Horizontal")), curve(target, clip)
    assert np.corrcoef(theirs[:, -1, 0], ours[:, -1, 0])[0, 1] > 0.9
    assert np.ptp(ours[:, -1, 0]) == pytest.approx(np.ptp(theirs[:, -1, 0]), rel=0.4)
    body = body_of(target)
    depths = played(target, clip).places[:, body.pelvis, 1] - body.places[body.pelvis, 1]
    assert np.abs(depths).max() < 0.05 * body.extent


def tips(character, clip):
    """The sine [F] of the height of the left wing's tip over its shoulder."""
    body = body_of(character)
    wing = next(limb for limb in body.rig.free_limbs if limb.kind != "arm")
    rows = body.owned(body.rig.below(wing.shoulder))
    tip = rows[np.linalg.norm(body.vertices[rows] - body.places[wing.shoulder], axis=1).argmax()]
    path = body.surface.vertices(clip, np.linspace(0, clip.duration, 25))[:, tip]
    return unit(path - played(character, clip).places[:, wing.shoulder])[:, 1]


@pytest.mark.parametrize(
    ("source", "name", "target"),
    [
        (BIRD, "Flap", DRAGON),
        (BIRD, "Flap", "creatures/quaternius/Pigeon.gltf"),
        (BIRD, "Flap", "creatures/quaternius/Manta_ray.glb"),
        (DRAGON, "Fly Flap", BIRD),
        (DRAGON, "Fly Flap", "unusual/Bat.fbx"),
    ],
)
def test_flight_passes_to_any_wings_whatever_the_legs(corpus, source, name, target):
    source, target = cached(corpus / source), cached(corpus / target)
    clip = adopted(source, name, target)
    theirs, ours = tips(source, source.clip(name)), tips(target, clip)
    assert np.corrcoef(theirs, ours)[0, 1] > 0.9
    assert np.ptp(ours) > 0.6 * np.ptp(theirs)
    assert clip.support == "nothing"


def test_a_walk_does_not_pass_to_other_legs_for_the_sake_of_wings(corpus):
    bird = cached(corpus / BIRD)
    with pytest.raises(NpckitError, match=r"it has 2 legs and .* has 4"):
        Adoption(bird, cached(corpus / DRAGON)).adopt(bird.clip("Walk"))


def test_a_serpent_does_not_drive_a_round_body(corpus):
    with pytest.raises(NpckitError, match="is a long body"):
        Retargeter(cached(corpus / SNAKE), cached(corpus / "creatures/quaternius/Ghost.gltf"))


def test_a_jaw_shuts_no_further_than_its_mouth_is_open(corpus):
    """The dragon is bound gaping, and its Idle shuts its mouth by 30 degrees."""
    source, target = cached(corpus / DRAGON), cached(corpus / DRAGON)
    body = body_of(target)
    jaw = body.rig.of_kind("jaw")[0].joints[0]

    def shut(character):
        motion = played(character, Retargeter(source, character).retarget(source.clip("Idle")))
        return -np.degrees(quat.to_rotvec(motion.bend(jaw, body.rig.head))[0, 0])

    def closed(mesh):
        hinge, by = body.places[jaw], quat.from_rotvec([np.radians(-25), 0, 0])
        moves = quat.rotate(by, mesh.positions - hinge) + hinge - mesh.positions
        share = (mesh.weights * np.isin(mesh.joints, body.rig.below(jaw))).sum(1, keepdims=True)
        return replace(mesh, positions=mesh.positions + share * moves)

    assert shut(target) > 25
    assert shut(replace(target, meshes=tuple(map(closed, target.meshes)))) < 12


@pytest.mark.parametrize("seed", [0, 1])
def test_six_legs_from_eight_walk_on_alternate_tripods(corpus, seed):
    merged = npckit.merge(fitted("six_legs", seed), cached(corpus / SPIDER), clips=["Walk"])
    assert not [g.id for g in npckit.check(merged, strict=True).failures if g.clip]
    body, walk = body_of(merged), merged.clip("Walk")
    soles = (sole.vertices(walk, walk.even_times())[..., 2].mean(axis=1) for sole in body.soles)
    legs, strides = body.rig.legs, np.column_stack(list(soles))
    tripod = [leg.sign * (-1) ** leg.order for leg in legs]
    assert len(legs) == 6
    assert (np.corrcoef(strides.T) * np.outer(tripod, tripod)).min() > 0.6


def test_a_fourth_pair_of_legs_steps_with_the_second():
    source, target = beast(pairs=3), beast(pairs=4)
    lift = Clip("Lift", (turn("upper1.L", [0, 1], [0, 50], (0, 0, 1)),))
    heights = played(target, Retargeter(source, target).retarget(lift)).places[-1, :, 1]
    paws = zip(target.skeleton.names, heights, strict=True)
    assert [name for name, y in paws if name.startswith("paw") and y > 0.1] == ["paw1.L", "paw3.L"]


def test_a_chibis_stride_and_wide_arms_are_left_out_on_a_person_alone(corpus):
    knight = cached(corpus / KNIGHT)

    def manner(target):
        clip = Retargeter(knight, target).retarget(replace(knight.clip("Walking_A"), speed=1.0))
        motion = played(target, clip)
        leg, arm, places = motion.body.rig.legs[0], motion.body.rig.arms[0], motion.places
        span = np.linalg.norm(np.subtract(*motion.body.places[[leg.hip, leg.foot]]))
        out = unit(places[:, arm.elbow] - places[:, arm.shoulder])[:, 0].mean()
        stride = np.ptp(places[:, leg.foot, 2] - places[:, leg.hip, 2]) / span
        return stride, np.degrees(np.arcsin(out)), clip.speed / span

    person, chibi = (
        manner(cached(corpus / MAN)),
        manner(cached(corpus / "kaykit/characters/Mage.glb")),
    )
    assert 0.7 < person[0] < 0.85 < 0.95 < chibi[0]
    assert person[1] < 25 < 40 < chibi[1]
    assert person[2] < 0.85 * chibi[2]


def test_a_tail_that_was_bound_straight_out_hangs_as_the_sources_does(corpus):
    horse = cached(corpus / HORSE)
    target, tail = replace(horse, clips=()), body_of(horse).rig.tail
    clip = Retargeter(horse, target).retarget(horse.clip("Idle"))
    theirs, ours = (played(horse, each).places[:, tail[-1]] for each in (horse.clip("Idle"), clip))
    assert np.linalg.norm(ours - theirs, axis=1).max() < 0.05
