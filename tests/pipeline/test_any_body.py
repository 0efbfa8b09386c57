"""A bare mesh of each body plan is rigged, given its move set, and checked."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import npckit
from npckit.anatomy import landmarks
from npckit.anatomy.infer import body_of
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.pipeline.generating import move_set, with_generated
from npckit.pipeline.rig_verb import Rigging, apply_rigging
from npckit.rigging.fit import unrigged
from support import bodies, clothed, statues
from support.figures import turn


def animated(bare):
    rigged = npckit.rig(bare)
    return with_generated(rigged, move_set(rigged))


@cache
def made(kind, seed=1):
    return animated(bodies.make(kind, seed)[0])


def failures(character):
    return [(gate.clip, gate.id) for gate in npckit.check(character).failures]


def skin(character, clip):
    """[F, V, 3]."""
    clip = character.clip(clip)
    return body_of(character).surface.vertices(clip, clip.even_times())


def tail_beat(character):
    """The range [3] of the tail's tip in Swim, and that of the nose, over the body's length."""
    along, swim = body_of(character).vertices[:, 2], skin(character, "Swim")
    return (
        np.ptp(swim[:, end], axis=0) / np.ptp(along) for end in (along.argmin(), along.argmax())
    )


def backs_upwards(character):
    """The height of the pelvis's up, from -1 to 1, as Death ends."""
    body, death = body_of(character), character.clip("Death")
    last = body.posed(sample(body.skeleton, death, death.duration)[0])
    return (last.matrices @ np.linalg.inv(body.matrices))[body.pelvis, 1, 1]


@pytest.mark.parametrize("kind", sorted(set(bodies.KINDS) - {"human", "imp"}))
def test_every_kind_of_body_gets_clips_that_pass(kind):
    assert failures(made(kind)) == []


def test_a_whale_swims_and_is_not_judged_on_its_flippers(corpus):
    whale = npckit.load(corpus / "creatures/mesh2motion/fish-whale.glb")
    whale = animated(Character("whale", meshes=unrigged(whale).meshes))
    result = npckit.check(whale)
    assert whale.rig.plan == "swimmer" and result.passed
    assert [clip.name for clip in whale.clips] == ["Idle", "Swim", "Attack", "Hit", "Death"]
    flukes, nose = tail_beat(whale)
    assert flukes[1] > 0.08 > nose[1] and flukes[0] < 0.01
    assert backs_upwards(whale) < 0.7


def test_a_shark_beats_its_tail_from_side_to_side(corpus):
    shark = animated(corpus / "static/mesh2motion/model-shark.glb")
    tail, nose = tail_beat(shark)
    assert tail[0] > 0.1 > nose[0] and tail[1] < 0.02
    assert failures(shark) == [] and backs_upwards(shark) < 0.7


def test_a_dead_dragon_lies_on_the_ground_with_its_wings(corpus):
    dragon = animated(corpus / "static/mesh2motion/model-dragon.glb")
    body, dead = body_of(dragon), skin(dragon, "Death")[-1]
    assert len(body.rig.wings) == 2 and failures(dragon) == []
    assert npckit.check(dragon).gate("balance", "Death").status == "pass"
    standing = skin(dragon, "Idle")[0, landmarks.trunk(body), 1].mean()
    trunk = dead[landmarks.trunk(body), 1]
    assert trunk.mean() < 0.6 * standing
    for wing in body.rig.wings:
        assert dead[landmarks.below(body, wing.shoulder), 1].min() < trunk.mean()


def test_a_spider_steps_with_all_eight_legs(corpus):
    spider = animated(corpus / "static/mesh2motion/model-spider.glb")
    walk, feet = skin(spider, "Walk"), body_of(spider).feet
    lifts = [walk[:, foot.sole, 1].min(axis=1).max() for foot in feet]
    assert len(lifts) == 8 and min(lifts) > 0.01
    assert failures(spider) == []


def test_a_snake_winds_from_its_neck_to_its_tail(corpus):
    snake = animated(corpus / "static/mesh2motion/model-snake.glb")
    along, walk = body_of(snake).vertices[:, 2], skin(snake, "Walk")
    rings = np.array_split(np.argsort(along), 24)
    line = np.stack([walk[:, ring].mean(axis=1) for ring in rings], axis=1)
    headings = np.degrees(np.arctan2(*np.diff(line, axis=1)[..., ::2].T))
    assert np.ptp(headings, axis=1)[:12].min() > 45
    # It bends one way and the other at once, in every frame.
    assert headings.max(axis=0).min() > 20 and headings.min(axis=0).max() < -20
    assert failures(snake) == []


def test_a_coiled_serpent_has_no_feet_and_dies_flat():
    serpent = made("serpent")
    body = body_of(serpent)
    assert not body.has_legs
    assert (
        skin(serpent, "Death")[..., 1].max() < 1.5 * body.height and backs_upwards(serpent) < -0.8
    )


def test_a_flat_blob_melts():
    alive, dead = np.ptp(skin(made("blob"), "Death")[[0, -1]], axis=1)
    assert dead[1] < 0.6 * alive[1] and dead[0] > 1.2 * alive[0]


def test_a_flyer_beats_its_wings():
    flyer = made("flyer")
    body, walk = body_of(flyer), skin(flyer, "Fly")
    tips = [np.ptp(walk[:, landmarks.far_end(body, w), 1].mean(axis=1)) for w in body.rig.wings]
    assert len(tips) == 2 and min(tips) > 0.2 * np.ptp(body.vertices[:, 0])


def test_a_cat_with_a_big_head_and_short_legs_walks_and_bites():
    cat = made("quadruped")
    assert cat.clip("Attack").intent.style == "bite" and failures(cat) == []
    assert cat.clip("Walk").intent.stride > 0.3 * body_of(cat).places[cat.rig.legs[0].hip, 1]


def test_the_belly_of_a_stout_body_is_no_leg_in_a_leg(corpus):
    cow = animated(corpus / "static/spot/spot.obj")
    assert failures(cow) == []
    assert {note.where for note in cow.notes if note.id == "toned_down"} <= {"Death"}


def test_a_slash_tears_a_sleeve_only_if_that_stays_behind():
    person = npckit.rig(Character("person", meshes=unrigged(clothed.person()).meshes))
    slash = Clip("Slash", (turn("RightUpperArm", [0, 0.3, 0.6], [0, -80, 60], axis=(0, 0, 1)),))
    person = replace(person, clips=(slash,))
    assert npckit.check(person).gate("tear", "Slash").status == "pass"
    chest = person.skeleton.index("Chest")
    stiff = (
        replace(m, joints=np.full_like(m.joints, chest)) if m.name == "Shirt" else m
        for m in person.meshes
    )
    assert ("Slash", "tear") in failures(replace(person, meshes=tuple(stiff)))


def test_a_knee_above_the_back_still_fails_once_it_has_clips():
    wrong = apply_rigging(statues.ox(), Rigging(markers={"LeftLowerLeg": (0.1, 1.0, -0.3)}))
    assert (None, "skeleton") in failures(npckit.generate(wrong, clips=["Idle"]))


def test_a_coiled_snake_uncoils_to_slither():
    snake = npckit.generate(npckit.rig(statues.coiled_snake()), clips=["Walk"])
    wide, _, long = np.ptp(skin(snake, "Walk"), axis=1).T
    assert failures(snake) == [] and np.all(long > 4 * wide)


def test_an_octopus_walks_on_arched_arms():
    assert failures(npckit.generate(npckit.rig(statues.octopus()), clips=["Idle", "Walk"])) == []


def test_a_frog_hops(corpus):
    frog = npckit.generate(corpus / "creatures/quaternius/Frog.glb", clips=["Walk"])
    assert failures(frog) == []
    assert skin(frog, "Walk")[..., 1].min(axis=1).max() > 0.1 * body_of(frog).height
