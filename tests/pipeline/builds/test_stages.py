import re
from dataclasses import replace

import numpy as np
import pytest

from npckit.core import quat
from npckit.core.character import Character
from npckit.core.clip import Event
from npckit.core.errors import NpckitError
from npckit.core.surface import Surface
from npckit.core.transform import transform
from support import rigs
from support.figures import biped, box

MODEL = 'finish = false\nmodel.file = "body.glb"\n'
STAFF = Character("staff", meshes=(box("Pole", (0, 0, 0), (0.02, 2, 0.02)),))


def extent(character, *names):
    """The least and greatest corner of the named meshes, or of all, at rest."""
    meshes = tuple(mesh for mesh in character.meshes if mesh.name in names) or character.meshes
    vertices = Surface.of(replace(character, meshes=meshes, clips=())).rest
    return np.array([vertices.min(axis=0), vertices.max(axis=0)])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("", ["Idle", "Walk"]),
        ("clips.Walk = false", ["Idle"]),
        ("clips.Walk = {}", ["Walk"]),
        ('clips.Go = { take = "Walk" }', ["Go"]),
        ('clips.Rest = { file = "moves.glb" }', ["Rest"]),
        ('model.keep_clips = ["*"]\nclips.Rest.file = "moves.glb"', ["Idle", "Walk", "Rest"]),
        ('model.keep_clips = ["w*"]', ["Walk"]),
        ("model.keep_clips = []", []),
    ],
)
def test_own_clips_stay_unless_clips_are_listed(shop, text, names):
    assert [clip.name for clip in shop.assemble(MODEL + text).clips] == names


def test_a_listed_clip_takes_the_place_of_an_own_one_key_for_key(shop):
    text = 'model.keep_clips = ["*"]\nclips.Idle = { file = "moves.glb", take = "Stroll" }'
    built = shop.assemble(MODEL + text)
    assert [clip.name for clip in built.clips] == ["Idle", "Walk"]
    ours = {(c.target, c.path): c for c in built.clip("Idle").channels}
    for theirs in biped().clip("Walk").channels:
        np.testing.assert_allclose(ours[theirs.target, theirs.path].times, theirs.times, atol=1e-6)
        np.testing.assert_allclose(
            ours[theirs.target, theirs.path].values, theirs.values, atol=1e-6
        )


def test_what_is_stated_of_a_clip_holds_at_the_built_size(shop):
    text = """model.height = 0.9
    [clips.Walk]
    kind = "run"
    loop = false
    layer = true
    speed = 0.5
    events = [{ name = "end", time = 1.0004 }, { name = "step", time = 0.5, data.foot = "l" }]
    """
    (clip,) = shop.assemble(MODEL + text).clips
    assert (clip.kind, clip.loop, clip.layer, clip.speed) == ("run", False, True, 0.5)
    assert clip.events == (Event("step", 0.5, {"foot": "l"}), Event("end", 1.0))


def test_height_is_that_of_the_body_after_drop_and_props_scale_with_it(shop):
    shop.save("staff.glb", STAFF)
    text = """model.height = 0.74
    model.drop = ["head"]
    props.staff = { file = "staff.glb", joint = "hand.r", position = [0, 0.1, 0], scale = 1.5 }
    """
    built = shop.assemble(MODEL + text)
    np.testing.assert_allclose(extent(built, "Spine", "Foot_L")[:, 1], [0, 0.74], atol=1e-5)
    np.testing.assert_allclose(extent(built, "staff")[:, 1], [0.81, 0.81 + 1.5], atol=1e-5)


def test_a_prop_turns_about_x_first_and_then_about_y(shop):
    shop.save("staff.glb", STAFF)
    text = 'props.staff = { file = "staff.glb", joint = "root", rotation = [90, 90, 0] }'
    assert extent(shop.assemble(MODEL + text), "staff")[1, 0] == pytest.approx(2)


@pytest.mark.parametrize(("facing", "ahead"), [("+Z", 1), ("-Z", -1)])
def test_sockets_are_in_final_metres_and_turn_with_the_character(shop, facing, ahead):
    shop.save("body.glb", transform(biped(), rotation=quat.from_yaw(np.pi / 2)))
    text = f"""model.height = 0.9
    model.front = "+X"
    model.facing = "{facing}"
    sockets.carry.position = [0.1, 0.5, 0.3]
    sockets.hat = {{ joint = "head", position = [0, 0.2, 0.1] }}
    """
    built = shop.assemble(MODEL + text)
    carry, hat = (next(s for s in built.sockets if s.name == name) for name in ("carry", "hat"))
    on_head = built.skeleton.rest_matrices[built.skeleton.index("head")] @ [*hat.position, 1]
    np.testing.assert_allclose(carry.position, [0.1 * ahead, 0.5, 0.3 * ahead], atol=1e-6)
    np.testing.assert_allclose(on_head[:3], [0, 0.95, 0.1 * ahead], atol=1e-5)
    assert extent(built, "Foot_L")[:, 2].mean() * ahead == pytest.approx(0.03, abs=1e-5)


def test_a_pattern_that_drops_the_old_part_spares_the_new_one(shop):
    body = biped()
    helmet = box("Iron_Head", (-0.2, 1.5, -0.2), (0.2, 1.9, 0.2), body.skeleton.index("head"))
    shop.save("armour.glb", replace(body, meshes=(helmet, body.meshes[0])))
    text = 'model.drop = ["*Head"]\nparts.head = { file = "armour.glb", meshes = ["Iron_*"] }'
    names = {mesh.name for mesh in shop.assemble(MODEL + text).meshes}
    assert names == {mesh.name for mesh in body.meshes} - {"Head"} | {"Iron_Head"}


def test_the_tint_spares_kept_meshes_and_props(shop):
    shop.save("staff.glb", STAFF)
    text = """props.staff = { file = "staff.glb", joint = "hand.r" }
    tint = { color = "#ff0000", replace = "#cbcbcb", keep = ["Hips"] }
    """
    colors = {mesh.name: mesh.material.base_color for mesh in shop.assemble(MODEL + text).meshes}
    assert colors["Spine"] == pytest.approx((1, 0, 0, 1), abs=0.05)
    assert colors["Hips"] == colors["staff"] == pytest.approx((0.6, 0.6, 0.6, 1))


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('clips.Go = { file = "moves.glb", take = "Strol" }', "clips.Go.take", 'mean "Stroll"?'),
        ('clips.Go = { file = "move.glb" }', "clips.Go.file", 'did you mean "moves.glb"?'),
        ('clips.Walk = { file = "beast.glb" }', "clips.Walk.file", "legs"),
        ('clips.Walk.events = [{ name = "a", time = 12 }]', "clips.Walk.events[0].time", "1.000 s"),
        ('model.keep_clips = ["Wlak"]', "model.keep_clips", 'did you mean "Walk"?'),
        ('model.drop = ["Haed"]', "model.drop", 'did you mean "Head"?'),
        ('sockets.a.joint = "hand.rr"', "sockets.a.joint", 'did you mean "hand.r"?'),
        ('props.a = { file = "moves.glb", joint = "head" }', "props.a.file", "no mesh"),
        ('props.a = { file = "body.glb", joint = "hed" }', "props.a.joint", 'mean "head"?'),
        ('tint = { color = "#fff", mask = "body.glb" }', "tint.mask", "not a picture"),
        ('credits = [{ title = "a", license_file = "x" }]', "credits[0].license_file", "no such"),
    ],
)
def test_an_error_names_the_key_that_led_to_it(shop, text, place, message):
    shop.save("beast.glb", replace(rigs.beast(), clips=biped().clips))
    with pytest.raises(NpckitError, match=re.escape(message)) as caught:
        shop.assemble(MODEL + text)
    assert (caught.value.file, caught.value.place) == (str(shop.home / "hero.toml"), place)
