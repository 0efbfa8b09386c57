import json

import pytest

import npckit
from npckit import wardrobe
from support.packs import PackFolder, swing

pytest.importorskip("nicegui")
pytest.importorskip("playwright")

from playwright.sync_api import expect

from support.studio import browsing, running

MARKUP = "<img src=x onerror=alert(1)>"
TINTED = (255, 0, 0, 255)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = PackFolder(tmp_path_factory.mktemp("packs") / "town")
    folder.settings(required_slots=["body"])
    folder.part("body/plain", default_for="any", tags=["baker"])
    folder.picture("body/plain", "default_mask", TINTED)
    folder.part("hair/bob", styles=["default", "wavy"], colour=(90, 60, 30, 255), tags=["baker"])
    folder.part("hair/bun")
    folder.part("head_accessory/helmet", hides_slots=["hair"])
    folder.palette("skin", [{"skin": "#AA7755"}, {"skin": "#664422"}])
    folder.names("folk", [MARKUP])
    folder.clips("npc/base", {"idle": swing(), "walk": swing("left_leg")})
    outfits = [{"id": "off"}, {"id": "duty", "parts": {"head_accessory": "helmet"}}]
    folder.preset("guard", parts={"body": "plain", "hair": "bun"}, outfits=outfits)
    return folder


@pytest.fixture(scope="module")
def tab(folder):
    with running(folder.root) as studio, browsing(studio) as tab:
        page = tab.open("/wardrobe")
        expect(page.locator(".stage-viewer")).to_have_attribute("data-clip", "idle")
        choose(page, "Clip", "Rest pose")  # software WebGL then has little to draw
        yield tab


@pytest.fixture
def page(tab):
    """On the guard as it was authored."""
    for start, hair in (("Blank", ""), ("Guard", "Bun")):
        choose(tab.page, "Start from", start)
        expect(slot(tab.page, "hair").locator(".truncate")).to_have_text(["Hair", hair])
    slot(tab.page, "hair").click()
    yield tab.page
    tab.assert_clean()


def choose(page, field, option):
    page.locator(".q-select").filter(has=page.get_by_label(field, exact=True)).click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page.get_by_role("option", name=option, exact=True)).to_be_hidden()


def slot(page, name):
    return page.locator(f"[data-slot={name}]")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def downloaded(page, kind):
    button(page, "Download").click()
    with page.expect_download() as download:
        page.locator(".q-menu").get_by_text(kind).click()
    expect(page.locator(".q-menu")).to_be_hidden()
    return download.value.path()


def test_choices_reach_the_stage_and_the_downloads(page, folder, tmp_path):
    expect(button(page, "Bob").locator("img")).to_have_js_property("naturalWidth", 128)
    with page.expect_response("**/blob/*.glb"):
        button(page, "Bob").click()
    button(page, "Wavy").click()
    page.get_by_role("tab", name="Colours").click()
    expect(page.locator("[data-channel]")).to_have_count(3)  # the hair has no mask
    button(page, "#664422").click()
    page.get_by_label("Lip", exact=True).fill("#102030")
    page.keyboard.press("Enter")
    page.get_by_label("Pick Blush").fill("#405060")
    page.get_by_role("tab", name="Body").click()
    page.locator("[data-value=height] .q-slider").click(position={"x": 20, "y": 10})
    expect(page.locator("[data-value=height]")).to_contain_text("1.2")
    button(page, "Male").click()

    look = wardrobe.Appearance.from_json(downloaded(page, "Appearance").read_bytes())
    assert look.parts["hair"] == wardrobe.Choice("town:hair/bob", "wavy")
    assert look.palette == {"skin": 0x664422, "lip": 0x102030, "blush": 0x405060}
    assert look.gender == "male" and look.build["height"] < 1.3
    wardrobe.dress(folder.root, look, tmp_path / "same.glb")
    assert downloaded(page, "Model").read_bytes() == (tmp_path / "same.glb").read_bytes()


def test_a_hidden_part_says_why_and_undo_brings_it_back(page):
    remarks = page.locator(".wardrobe-remarks")
    choose(page, "Outfit", "Duty")
    expect(remarks).to_have_text("hair/bun is hidden by head_accessory/helmet")
    expect(slot(page, "hair").get_by_text("hidden")).to_be_visible()
    page.get_by_role("checkbox", name="Head").click()
    expect(remarks).to_have_text("head_accessory/helmet is under the head armour")
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    expect(remarks).to_be_empty()
    page.keyboard.press("[")
    expect(slot(page, "hair")).to_contain_text("Bob")


def test_citizens_are_those_of_the_command_and_their_names_stay_text(page, folder):
    page.get_by_role("tab", name="Citizens").click()
    choose(page, "Gender", "Male")
    page.locator(".wardrobe-tags").click()
    page.get_by_role("option", name="Baker").click()
    page.keyboard.press("Escape")
    button(page, "Roll").click()
    expect(page.get_by_label("Seed")).to_have_value("1")
    expect(page.locator(".portraits img[src]")).to_have_count(16)
    wanted = wardrobe.citizens(folder.root, 4, seed=1, gender="male", tags=["baker"])[3]
    page.locator(".portraits button").nth(3).click()
    expect(page.get_by_label("Name", exact=True)).to_have_value(MARKUP)
    assert json.loads(downloaded(page, "Appearance").read_bytes()) == wanted.to_dict()
    assert not page.locator("img[src=x]").count()


def test_saving_stays_inside_and_replaces_nothing_of_others(page, folder):
    def save(name):
        page.get_by_label("File name").fill(name)
        button(page, "Save").click()

    theirs = folder.write("theirs.glb", b"theirs")
    button(page, "Save…").click()
    for name, why in [
        ("../out", "writes only inside"),
        ("theirs", "such a file already"),
        ("data/town/npc_presets/me.json", "among its inputs"),
    ]:
        save(name)
        expect(page.locator(".q-dialog").get_by_role("alert")).to_contain_text(why)
    assert theirs.read_bytes() == b"theirs" and not (folder.root.parent / "out.glb").exists()
    theirs.unlink()
    save("folk/守卫")
    expect(page.locator(".q-dialog")).to_be_hidden()
    saved = npckit.load(folder.root / "folk/守卫.glb")
    assert [clip.name for clip in saved.clips] == ["idle", "walk"]


def test_an_appearance_opens_and_another_file_is_refused(page, tmp_path):
    def bring(file):
        with page.expect_file_chooser() as chooser:
            button(page, "Open an appearance").click()
        chooser.value.set_files(file)

    look = wardrobe.Appearance(parts={"hair": wardrobe.Choice("town:hair/gone")})
    (tmp_path / "look.json").write_text(look.to_json(), encoding="utf-16")
    (tmp_path / "other.json").write_text("[1, 2")
    bring(tmp_path / "look.json")
    expect(page.locator(".wardrobe-remarks")).to_contain_text("hair/gone is not in the catalogue")
    bring(tmp_path / "other.json")
    expect(page.locator(".studio-error")).to_contain_text("other.json")
    button(page, "Close").click()


def test_a_changed_pack_keeps_the_choices_and_a_broken_one_the_last_good(page, folder):
    button(page, "Bob").click()
    folder.part("hair/quiff")
    expect(button(page, "Quiff")).to_be_visible()
    folder.write("data/town/humanoid_parts/hair/quiff.json", "{ broken")
    expect(page.get_by_text("Last pack that loaded")).to_be_visible()
    expect(page.locator(".studio-banner")).to_contain_text("quiff.json")
    expect(button(page, "Bob")).to_have_attribute("aria-pressed", "true")
    button(page, "Quiff").click()
    page.get_by_role("tab", name="Lint").click()
    expect(page.locator(".wardrobe-finding").first).to_contain_text("bad_part")
    folder.entry("hair/quiff")
    expect(page.get_by_text("Last pack that loaded")).to_be_hidden()
    expect(page.get_by_text("bad_part")).to_have_count(0)
    expect(slot(page, "hair")).to_contain_text("Quiff")


def test_the_look_outlives_the_page_and_needs_the_token_to_be_saved(page, tab):
    button(page, "Bob").click()
    expect(slot(page, "hair")).to_contain_text("Bob")
    expect(slot(tab.open("/wardrobe"), "hair")).to_contain_text("Bob")
    page.goto("about:blank")
    with tab.another(write=False) as visitor:
        other = visitor.open("/wardrobe")
        expect(slot(other, "hair")).to_contain_text("Bun")
        expect(button(other, "Save…")).to_be_disabled()


def test_no_pack_says_so_until_one_appears(tab, tmp_path):
    with running(tmp_path) as studio:
        other = type(tab)(tab.browser, studio)
        page = other.open("/wardrobe")
        expect(page.get_by_text("There is no part pack in")).to_be_visible()
        PackFolder(tmp_path).part("body/plain", default_for="any")
        expect(slot(page, "body")).to_contain_text("Plain")
        other.assert_clean()
        page.context.close()
