import json

import pytest

from npckit.core.errors import NpckitError
from npckit.wardrobe.definitions import read_definitions, read_settings
from npckit.wardrobe.definitions.fields import colour
from npckit.wardrobe.model import Appearance, Choice, Modifier, Unlock
from support.packs import PackFolder


@pytest.fixture
def pack(tmp_path):
    return PackFolder(tmp_path / "pack")


def read(*packs):
    return read_definitions([pack.root for pack in packs])


def faults(definitions):
    assert all(finding.remedy and finding.file.is_file() for finding in definitions.findings)
    return sorted(
        (finding.id, finding.level, finding.file.stem) for finding in definitions.findings
    )


def test_settings_default_to_the_usual_slots_and_the_rigs_namespace(pack):
    pack.write("assets/other/readme.txt", "")
    settings = read_settings([pack.root])
    assert (settings.namespace, len(settings.slots), len(settings.citizen_slots)) == ("town", 23, 9)
    assert settings.required_slots == {"body", "eyes"}
    assert (settings.palette["lip"], settings.palette["skin"]) == (0xC97A78, 0xFFFFFF)


def test_settings_replace_the_defaults_and_later_roots_lie_over_them(pack, tmp_path):
    pack.write("wardrobe.toml", 'slots = ["Shell", "eyes"]\n[channels.shell]\ng = "paint"')
    over = PackFolder(tmp_path / "over", rig=False)
    over.settings(palette={"paint": "#102030"}, required_slots=["shell"])
    settings = read_settings([pack.root, over.root])
    assert settings.citizen_slots == tuple(settings.slots) == ("shell", "eyes")
    assert settings.slots["shell"].channels == (None, "paint", None)
    assert (settings.palette["paint"], settings.required_slots) == (0x102030, {"shell"})


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"slot": []}, 'did you mean "slots"'),
        ({"required_slots": ["bodi"]}, 'did you mean "body"'),
        ({"palette": {"skin": "pink"}}, "not a colour"),
        ({"format_version": 2}, "upgrade"),
        ({"namespace": "../up"}, "namespace"),
    ],
)
def test_bad_settings_are_refused(pack, fields, said):
    pack.settings(**fields)
    with pytest.raises(NpckitError, match=said) as caught:
        read(pack)
    assert caught.value.file.endswith("wardrobe.json")


def test_what_is_no_pack_is_refused(tmp_path):
    for path, said in ((tmp_path, "not a pack"), (tmp_path / "gone", "no such folder")):
        with pytest.raises(NpckitError, match=said):
            read_definitions([path])


def test_an_entry_takes_its_slots_defaults_or_replaces_them(pack):
    pack.entry("gloves/plain", comment="ignored", chain=None)
    pack.entry("gloves/off", enabled=False)
    pack.entry("hair/bob")
    pack.entry(
        "gloves/rich",
        styles=["Red", "blue"],
        channels={"g": "gem"},
        suppressed_by=[],
        gender="Male",
        gender_locked=True,
        unlock={"type": "level", "level": 3},
        sort=5,
        tags=["Noble"],
        default_for="any",
        hides_slots=["socks"],
        requires={"hair": "bob", "body": None},
    )
    definitions = read(pack)
    rich, plain, _ = definitions.parts.values()
    assert faults(definitions) == []
    assert (plain.id, plain.styles, plain.sort) == ("town:gloves/plain", ("default",), 1000)
    assert (plain.channels[2], plain.suppressed_by) == ("outfit_accent", {"chest"})
    assert (rich.styles, rich.channels) == (("red", "blue"), (None, "gem", None))
    assert (rich.gender, rich.unlock, rich.tags) == ("male", Unlock("level", level=3), {"noble"})
    assert (rich.suppressed_by, rich.hides_slots, rich.default_for) == (set(), {"socks"}, "any")
    assert rich.requires == {"hair": {"town:hair/bob"}, "body": set()}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("hair/bad", '{"slot": "eyes"}'),
        ("hair/bad", '{"gender": "other"}'),
        ("hair/bad", '{"gender_locked": true}'),
        ("hair/bad", '{"unlock": {"type": "soon"}}'),
        ("hair/bad", '{"tags": [1]}'),
        ("hair/bad", '{"extends": "bad.json"}'),
        ("hair/bad", "[]"),
        ("hair/bad", "{"),
        ("hair/bad.male", "{}"),
        ("hare/bad", "{}"),
    ],
)
def test_a_bad_entry_rejects_only_itself(pack, path, text):
    pack.entry("hair/good")
    file = pack.write(f"{pack.data}/humanoid_parts/{path}.json", text)
    definitions = read(pack)
    assert list(definitions.parts) == ["town:hair/good"]
    assert faults(definitions) == [("bad_part", "error", file.stem)]


def test_small_faults_are_warnings(pack):
    pack.entry("hair/deep/nested")
    pack.entry("hair/typo", hide_slots=["eyes"])
    pack.entry("hair/needy", requires={"eyes": "none_such"}, hides_slots=["hat"])
    pack.write("data/other/humanoid_parts/hair/typo.json", {})
    definitions = read(pack)
    assert len(definitions.parts) == 3
    assert faults(definitions) == [
        ("namespace_clash", "warning", "typo"),
        ("nested_folder", "warning", "nested"),
        ("unknown_key", "warning", "typo"),
        ("unknown_part", "warning", "needy"),
        ("unknown_slot", "warning", "needy"),
    ]


def test_files_as_people_save_them(tmp_path):
    pack = PackFolder(tmp_path, rig=False)
    text = '{\r\n// 长发\r\n"tags": ["A",],}'
    pack.write("Data/Town/Humanoid_Parts/Hair/长 Bob.JSON", text.encode("utf-16"))
    pack.write("Data/Town/NPC_Presets/A.toml", "\ufeff[parts]\nHair = 'TOWN:hair\\长 bob'")
    definitions = read(pack)
    assert definitions.parts["town:hair/长 bob"].tags == {"a"}
    assert definitions.presets["town:a"].base.parts == {"hair": Choice("town:hair/长 bob")}
    assert faults(definitions) == []


def test_a_later_root_replaces_a_file(pack, tmp_path):
    over = PackFolder(tmp_path / "over", rig=False)
    pack.entry("hair/bob")
    over.entry("hair/bob", enabled=False)
    assert (len(read(pack, over).parts), len(read(over, pack).parts)) == (0, 1)


@pytest.mark.parametrize(
    ("second", "fields"),
    [
        ("shoes/b", {"chain": "other:set"}),
        ("hair/b", {}),
        ("shoes/b", {"gender": "male", "gender_locked": True}),
        ("shoes/b", {"origins": ["elf"]}),
        ("shoes/b", {"audience": "npc"}),
        ("shoes/b", {"unlock": "granted"}),
    ],
)
def test_an_unsound_chain_is_dissolved(pack, second, fields):
    pack.entry("hair/a", chain="set")
    pack.entry(second, **{"chain": "set"} | fields)
    pack.entry("socks/c", chain="pair")
    pack.entry("gloves/d", chain="town:Pair")
    definitions = read(pack)
    assert definitions.chains == {"town:pair": {"socks": "town:socks/c", "gloves": "town:gloves/d"}}
    assert definitions.parts["town:hair/a"].chain is None
    assert {fault[:2] for fault in faults(definitions)} == {("dissolved_chain", "warning")}


def test_colours():
    assert {colour(each) for each in ("#4F8FC0", "0x4f8fc0", "FF4F8FC0", 0x14F8FC0)} == {0x4F8FC0}
    assert colour(-1) == 0xFFFFFF
    assert {colour(each) for each in ("pink", "", True, 1.5, [1])} == {None}


def test_a_preset_extends_a_base_and_its_outfits(pack):
    pack.entry("hair/bob", styles=["red", "blue"])
    pack.preset(
        "_base",
        gender="male",
        parts={"hair": "bob"},
        palette={"skin": 1, "lip": 2},
        outfits=[{"id": "Work", "sort": 1}, {"id": "rest"}],
    )
    boost = {"attribute": "Armor", "value": 2}
    pack.preset(
        "guards/Gate",
        extends="..\\_base.json",
        nickname="Bo",
        palette={"lip": "#000003"},
        outfits=[{"id": " work ", "parts": {"hair": "None"}, "attributes": [boost]}],
    )
    definitions = read(pack)
    (preset,) = definitions.presets.values()
    parts = {"hair": Choice("town:hair/bob", "red")}
    assert preset.base == Appearance("male", parts, {"skin": 1, "lip": 3}, name="Bo")
    assert (preset.id, list(preset.outfits)) == ("town:guards/gate", ["work", "rest"])
    work = preset.outfits["work"]
    assert (work.sort, work.parts, work.modifiers) == (
        1000,
        {"hair": None},
        (Modifier("armor", 2),),
    )
    assert faults(definitions) == []


def test_a_presets_faults(pack):
    pack.entry("hair/bob")
    pack.preset("_wrong", gender="robot")
    pack.preset("heir", extends="_wrong.json")
    pack.preset("tall", build={"height": "2"})
    pack.preset(
        "odd",
        build={"height": 3, "other": "ignored"},
        face={"eye_scale": 0},
        palette={"skin": "pink", "skn": 0},
        parts={"hair": {"part": "bob", "style": "green"}, "eyes": "gone"},
        outfits=[{"id": "a", "parts": {"hair": None, "eyes": 3, "body": "hair/bob", "face": "x"}}],
    )
    definitions = read(pack)
    (odd,) = definitions.presets.values()
    assert (odd.base.build, odd.base.face) == ({"height": 2.05}, {"eye_scale": 0.82})
    assert odd.base.palette["skin"] == 0xFFFFFF
    assert odd.base.parts == {"eyes": Choice("town:eyes/gone"), "hair": Choice("town:hair/bob")}
    assert odd.outfits["a"].parts == {}
    found = faults(definitions)
    assert [file for _, level, file in found if level == "error"] == ["_wrong", "tall"]
    assert {kind for kind, _, file in found if file == "odd"} == {
        *("out_of_range", "bad_color", "bad_choice", "wrong_slot"),
        *("unknown_channel", "unknown_part", "unknown_style"),
    }


@pytest.mark.parametrize(
    ("outfits", "start"),
    [
        ([], "default"),
        ([{"id": "a"}, {"id": "b", "default": True, "unlock": "locked"}], "b"),
        ([{"id": "a", "unlock": "granted"}, {"id": "b"}], "b"),
        ([{"id": "a", "unlock": "locked"}, {"id": "b", "unlock": "granted"}], "b"),
        ([{"id": "a", "unlock": "locked"}, {"id": "b", "unlock": "locked"}], "a"),
    ],
)
def test_the_starting_outfit(pack, outfits, start):
    pack.preset("p", outfits=outfits)
    assert read(pack).presets["town:p"].starting_outfit == start


def test_bad_tables_reject_only_themselves(pack):
    pack.palette("empty", [])
    pack.names("nobody", [" "])
    pack.names("some", ["Ada", "Ada"], race="Elf")
    definitions = read(pack)
    assert [(table.given, table.race) for table in definitions.names] == [(("Ada",), "elf")]
    assert faults(definitions) == [
        ("bad_names", "error", "nobody"),
        ("bad_palette", "error", "empty"),
    ]


def test_an_appearance_survives_json():
    parts = {"hair": Choice("town:hair/长", "red")}
    one = Appearance("male", parts, {"skin": 0xA0}, {"height": 1.7}, {"eye_tilt": 1}, "elf", "梅")
    assert Appearance.from_json(one.to_json()) == one
    assert Appearance.from_json(one.to_json().encode("utf-16")) == one
    for wrong in (
        {"format_version": 2},
        {"palette": {"skin": "red"}},
        {"parts": {"hair": 1}},
        {"build": {"height": 0}},
        {"face": {"nose": 1}},
    ):
        with pytest.raises(NpckitError, match=next(iter(wrong))):
            Appearance.from_json(json.dumps(one.to_dict() | wrong))
    with pytest.raises(NpckitError, match="not a table"):
        Appearance.from_json("[]")
