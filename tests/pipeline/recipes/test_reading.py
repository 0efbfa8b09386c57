import json
import re
import tomllib
from pathlib import Path

import jsonschema
import pytest

from npckit.core.errors import NpckitError
from npckit.pipeline.recipes.keys import json_schema
from npckit.pipeline.recipes.reading import find_recipes, read_recipe

DOCS = Path(__file__).parents[3] / "docs"
MODEL = 'model.file = "body.glb"\n'


def test_only_the_model_file_is_required(shop):
    keys = read_recipe(shop.write(MODEL)).keys
    assert (keys.finish, keys.model.facing, keys.model.height) == (True, "+Z", None)


def test_json_and_toml_mean_the_same(shop):
    toml = shop.write(MODEL + "model.height = 2\nclips.Walk = { loop = true }")
    text = '{"model": {"file": "body.glb", "height": 2}, "clips": {"Walk": {"loop": true}}}'
    assert read_recipe(toml).keys == read_recipe(shop.write(text, "hero.json")).keys


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "model: this key is required"),
        ("[model]\nheight = 1", "model.file: this key is required"),
        ('[model]\nfiel = "a.glb"', 'model.fiel: unknown key\n  did you mean "file"?'),
        ('[Model]\nfile = "a.glb"', 'Model: unknown key\n  did you mean "model"?'),
        (MODEL + "height = 2", 'height: unknown key\n  did you mean "model.height"?'),
        ('[model]\nfile = "a.glb"\nfinish = false', "above the first [table]"),
        (MODEL + "tint.colour = 1", 'tint.colour: unknown key\n  did you mean "color"?'),
        (MODEL + 'clips."A b".lop = 1', 'clips."A b".lop: unknown key\n  did you mean "loop"?'),
        (MODEL + 'clips.A.file2 = "b"', 'did you mean "file"?'),
        (MODEL + 'props.a.heigth = "b"', "props.a.heigth: unknown key"),
        (MODEL + "clips.A.events = [{ name = 'x', tim = 1 }]", "events[0].tim: unknown key"),
        (MODEL + 'clips.A.kind = "wlak"', 'idle, walk, run, action, free\n  did you mean "walk"?'),
        (MODEL + 'clips.A = "Walk"', 'clips.A: this should be a table of keys, not "Walk"'),
        (MODEL + 'model.height = "1.8"', "model.height: this should be a number, without quotes"),
        (MODEL + "model.height = true", "model.height: this should be a number"),
        (MODEL + "model.height = -1", "model.height: -1 is not valid"),
        (MODEL + "model.height = nan", "model.height: NaN is not valid"),
        (MODEL + 'model.drop = "Hat"', "model.drop: this should be a list"),
        (MODEL + 'tint.color = "red"', 'tint.color: "red" is not valid: a colour is written like'),
        (MODEL + "sockets.a.position = [1, 2]", "at least 3 items"),
        (MODEL + "check.limits.snik = 1", 'snik: no gate has such a limit\n  did you mean "sink"?'),
        (MODEL + "format_version = 2\nnovelty = 1", "cannot read version 2\n  upgrade npckit"),
    ],
)
def test_a_wrong_key_is_named_with_the_next_step(shop, text, message):
    with pytest.raises(NpckitError, match=re.escape(message)) as caught:
        read_recipe(shop.write(text))
    assert caught.value.file == str(shop.home / "hero.toml")


def test_a_fault_in_a_base_is_laid_at_the_base(shop):
    base = shop.write("model.hieght = 2", "_base.toml")
    with pytest.raises(NpckitError) as caught:
        read_recipe(shop.write('extends = "_base.toml"\n' + MODEL))
    assert (caught.value.file, caught.value.place) == (str(base), "model.hieght")


def test_false_takes_away_an_entry_of_a_base_and_credits_add_up(shop):
    shop.write("clips = { A = {}, B = {} }\n[[credits]]\ntitle = 'Body'", "_base.toml")
    text = f'extends = "_base.toml"\n{MODEL}clips.A = false\n[[credits]]\ntitle = "Hat"'
    keys = read_recipe(shop.write(text)).keys
    assert list(keys.clips) == ["B"]
    assert [credit.title for credit in keys.credits] == ["Body", "Hat"]


@pytest.mark.parametrize("name", ["aux", "COM1", "a.attempt", "a.previous", "index.html", "a."])
def test_a_name_that_cannot_be_a_folder_is_refused(shop, name):
    with pytest.raises(NpckitError, match="reserves the name"):
        read_recipe(shop.write(MODEL, f"{name}.toml"))


def test_a_folder_gives_its_recipes_once_and_not_its_bases(shop):
    for name in ("b.TOML", "a.json", "_base.toml", ".hidden.toml", "deeper/c.toml"):
        shop.write("", name)
    found = find_recipes([shop.home, shop.home / "deeper" / ".." / "a.json"])
    assert [path.name for path in found] == ["a.json", "b.TOML"]


def test_a_folder_without_recipes_points_to_init(shop):
    with pytest.raises(NpckitError, match="npckit init"):
        find_recipes(shop.home)


def test_the_published_schema_is_the_generated_one():
    published = json.loads((DOCS / "recipe.schema.json").read_text(encoding="utf-8"))
    assert published == json_schema(), "see the docstring of npckit.pipeline.recipes.keys"


def test_the_schema_takes_a_base_and_refuses_an_unknown_key():
    jsonschema.validate({"model": {"height": 2}, "clips": {"A": False}}, json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"clips": {"A": {"lop": True}}}, json_schema())


def test_the_reference_has_every_key_and_its_examples_are_valid():
    page, schema = (DOCS / "recipes.md").read_text(encoding="utf-8"), json_schema()
    for table in (schema, *schema["$defs"].values()):
        for key in table.get("properties", ()):
            assert re.search(rf"`\[*{re.escape(key)}[]`.]", page), key
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        jsonschema.validate(tomllib.loads(example), schema)
