import re
from dataclasses import replace

import pytest

from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.transform import transform
from npckit.pipeline.builds.stages import assemble
from npckit.pipeline.recipes.reading import find_recipes, read_recipe
from npckit.pipeline.recipes.starters import init
from support.figures import biped, box, idle, turn
from support.rigs import beast, human


def takes(recipe):
    found = assemble(read_recipe(recipe)).takes
    return {name: (take.file.name, take.name) for name, take in found.items()}


def test_a_model_gets_its_own_clips_and_those_of_rigs_that_agree(shop):
    shop.save("giant/moves.glb", transform(replace(biped(), meshes=()), scale=2))
    shop.save("sword.glb", Character("sword", meshes=(box("Blade", (0, 0, 0), (1, 1, 1)),)))
    (shop.home / "broken.glb").write_bytes(b"glTF")
    (recipe,) = init(shop.home, shop.out)
    assert recipe == shop.out / "body.toml"
    assert takes(recipe) == {
        "Idle": ("body.glb", "Idle"),
        "Walk": ("body.glb", "Walk"),
        "Rest": ("moves.glb", "Rest"),
        "Stroll": ("moves.glb", "Stroll"),
    }


def test_a_stand_in_body_gets_no_recipe_and_a_generic_take_is_named_after_its_file(shop):
    shop.save("pack/hero.glb", replace(biped(), clips=()))
    shop.save("pack/Sway 1.glb", replace(biped(), clips=(replace(idle(), name="mixamo.com"),)))
    (recipe,) = init(shop.home / "pack", shop.out)
    assert takes(recipe) == {"Sway 1": ("Sway 1.glb", "mixamo.com")}


def test_of_many_clips_only_the_usual_start_switched_on(shop):
    names = ["Idle_Bored", "Idle_A", "Walking", *(f"Dance{n}" for n in range(20))]
    shop.save("body.glb", replace(biped(), clips=()))
    clips = tuple(replace(idle(), name=name) for name in names)
    shop.save("moves.glb", replace(biped(), meshes=(), clips=clips))
    (recipe,) = init(shop.home, shop.out)
    assert list(takes(recipe)) == ["Idle_A", "Walking"]
    assert "# Dance19 = " in recipe.read_text(encoding="utf-8")


def test_every_commented_line_is_valid_when_it_is_switched_on(shop):
    (recipe,) = init(shop.home / "body.glb", shop.home)
    text = re.sub(r"(?m)^# (?=\[|\w+ = )", "", recipe.read_text(encoding="utf-8"))
    keys = read_recipe(shop.write(text)).keys
    assert (keys.model.height, keys.sockets["hand"].joint) == (1.8, "hand.r")


def test_a_recipe_is_never_overwritten(shop, caplog):
    mine = shop.write("mine", "BODY.json")
    assert init(shop.home, shop.home) == []
    assert mine.read_text() == "mine"
    assert "BODY.json exists" in caplog.text


def test_awkward_names_give_recipes_that_build_finds(shop):
    odd = replace(biped(), clips=(replace(idle(), name='a "b"\nc\\'),))
    for name in ("a/_店主 {x}.glb", "a/hero.glb", "b/Hero.glb", "b/hero.attempt.glb"):
        shop.save(f"pack/{name}", odd)
    written = init(shop.home / "pack", shop.out)
    assert len({path.name.casefold() for path in written}) == 4
    assert sorted(written) == sorted(find_recipes(shop.out))
    assert all(list(takes(recipe)) == ['a "b"\nc\\'] for recipe in written)


def test_clips_alone_or_a_bad_named_file_are_errors(shop):
    with pytest.raises(NpckitError, match="only clips"):
        init(shop.home / "moves.glb", shop.out)
    with pytest.raises(NpckitError, match="no such file"):
        init([shop.home, shop.home / "gone.glb"], shop.out)
    assert not shop.out.exists()


def test_kaykit_characters_get_medium_clips_and_not_large_ones(corpus, tmp_path):
    written = init([corpus / "kaykit" / "characters", corpus / "kaykit" / "animations"], tmp_path)
    assert {path.stem for path in written} >= {"Knight", "Mage", "Ranger", "Rogue"}
    assert not any(path.stem.startswith("Rig_Medium") for path in written)
    lines = (tmp_path / "Mage.toml").read_text(encoding="utf-8").splitlines()
    assert {line[0] for line in lines if "Rig_Large" in line} == {"#"}
    assert takes(tmp_path / "Mage.toml")["Idle_A"] == ("Rig_Medium_General.glb", "Idle_A")


def test_clips_of_another_rig_with_as_many_legs_are_offered_as_comments(shop):
    shop.save("pack/hero.glb", replace(biped(), clips=()))
    shop.save("pack/giant.glb", transform(replace(biped(), meshes=()), scale=2))
    shop.save(
        "pack/dog.glb",
        replace(beast(), meshes=(), clips=(Clip("Wag", (turn("hips", [0, 1], [0, 9]),)),)),
    )
    (recipe,) = init(shop.home / "pack", shop.out)
    assert takes(recipe) == {}
    text = recipe.read_text(encoding="utf-8")
    recipe.write_text(re.sub(r"(?m)^# (?=.*take = )", "", text), encoding="utf-8")
    assert takes(recipe) == {"Idle": ("giant.glb", "Idle"), "Walk": ("giant.glb", "Walk")}


def test_the_usual_clips_are_whole_motions_of_a_body_that_stands_and_goes_ahead(shop):
    names = ["Lie_Idle", "Idle_Alert", "Walk_Back", "Walk_Forward", "Jump_Land", "Jump_Full_Long"]
    clips = tuple(replace(idle(), name=n) for n in (*names, *(f"Hitch{n}" for n in range(20))))
    shop.save("body.glb", replace(biped(), clips=()))
    shop.save("moves.glb", replace(biped(), meshes=(), clips=clips))
    (recipe,) = init(shop.home, shop.out)
    assert list(takes(recipe)) == names[1::2]


def test_a_model_in_two_formats_gets_one_recipe_but_two_of_one_name_get_two(shop):
    shop.save("pack/glTF/hero.glb", biped())
    for folder, character in (("VRM", biped()), ("other", beast())):
        shop.save(f"pack/{folder}/hero.glb", character)
        (shop.home / f"pack/{folder}/hero.glb").rename(shop.home / f"pack/{folder}/Hero.VRM")
    files = [read_recipe(recipe).keys.model.file for recipe in init(shop.home / "pack", shop.out)]
    assert sorted(file.split("/")[-2] for file in files) == ["glTF", "other"]


def test_a_model_that_gets_no_clips_is_pointed_to_those_of_its_nearest_kin(shop, caplog):
    shop.save("pack/hero.glb", replace(biped(), clips=()))
    nod = Clip("Nod", (turn("head", [0, 1], [0, 9]),))
    shop.save("pack/actor.glb", replace(human(), meshes=(), clips=(nod,)))
    shop.save("pack/giant.glb", transform(replace(biped(), meshes=()), scale=2))
    (recipe,) = init(shop.home / "pack", shop.out)
    assert "hero.toml starts with no clips" in caplog.text and "of giant.glb" in caplog.text
    text = recipe.read_text(encoding="utf-8")
    assert text.index("giant.glb") < text.index("actor.glb")


def test_the_clips_of_a_z_up_file_are_offered_with_that_axis(corpus, tmp_path):
    init([corpus / "ogre/rat", corpus / "creatures/mesh2motion/fox-panda.glb"], tmp_path)
    text = (tmp_path / "fox-panda.toml").read_text(encoding="utf-8")
    assert 'take = "Walk", up = "+Z" }' in text
