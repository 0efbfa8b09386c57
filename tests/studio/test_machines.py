import json
import re

import pytest
from playwright.sync_api import expect

from npckit import formats
from npckit.statemachine import read_family
from support.figures import biped
from support.studio import browsing, running

MOVES = """# How it moves.\r
[parameters]\r
go = "bool"  # by hand\r
\r
[states.idle]\r
transitions = { go = "walk" }\r
\r
# It strolls.\r
[states.walk]\r
loop = true\r
transitions = { "not go" = "idle" }\r
"""
MARKUP = "<img src=x>"
FAMILY = {
    "base": {"states": {"calm": {"transitions": {"see": MARKUP}}, MARKUP: {}}},
    "override": {"deaf": {"states": {MARKUP: {"ignore": True}}}},
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("machines")
    formats.save(biped(), home / "hero.glb")
    for name in ("_moves.toml", "_edited.toml", "_shared.toml"):
        (home / name).write_bytes(MOVES.encode("utf-16"))
    (home / "_family.json").write_text(json.dumps(FAMILY))
    (home / "_broken.toml").write_text("[states.idle\n")
    return home


@pytest.fixture(scope="module")
def tab(home):
    with running(home) as studio, browsing(studio) as tab:
        tab.open("/machines", who="hero.glb")
        yield tab


@pytest.fixture
def page(tab):
    yield tab.page
    tab.assert_clean()


def choose(page, name):
    page.locator(".machine-files").get_by_text(name, exact=True).click()
    expect(page.locator(".machine-files .selected")).to_contain_text(name)


def card(page, name):
    return page.locator(f'.machine-card[data-state="{name}"]')


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def answer(page, text):
    page.locator(".q-dialog input:not([readonly])").first.fill(text)
    page.locator(".q-dialog button").last.click()


def expect_active(page, name):
    expect(page.locator(".machine-card.active b")).to_have_text(name)


def test_a_controller_runs_on_the_member_and_goes_to_the_playground(tab, page):
    choose(page, "_moves.toml")
    expect_active(page, "idle")
    page.get_by_role("switch", name="go").click()
    expect_active(page, "walk")
    expect(page.locator(".machine-clip")).to_have_text("plays Walk")
    expect(page.locator(".nicegui-log")).to_contain_text("idle → walk · go")
    button(page, "Playground").click()
    expect(page.get_by_text("now the controller of hero")).to_be_visible()
    asked = {"parameters": {"go": True}}
    assert tab.studio.request("POST", "/api/playground", asked, token=True).status == 200


def test_edits_are_checked_undone_and_saved_into_the_same_file(page, home):
    choose(page, "_edited.toml")
    button(page, "Add a state (N)").click()
    answer(page, "rest")
    expect(card(page, "rest")).to_have_class(re.compile("warn"))

    card(page, "walk").locator(".handle").drag_to(card(page, "rest"))
    answer(page, "og > 1")
    expect(card(page, "walk").locator(".way.fail")).to_contain_text("og > 1")
    expect(page.locator(".machine-findings")).to_contain_text('there is no parameter "og"')
    expect(button(page, "Save")).to_be_disabled()
    page.get_by_label("Waits for").fill("tire")
    page.keyboard.press("Enter")
    expect(card(page, "walk").locator(".way").last).to_have_text("tirerest")

    card(page, "idle").locator(".head").click()
    page.keyboard.press("Delete")
    expect(card(page, "idle")).to_have_count(0)
    page.keyboard.press("Control+z")
    card(page, "walk").locator(".head").click()
    page.get_by_label("Name").fill("stroll")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Saved _edited.toml")).to_be_visible()
    wanted = MOVES.replace("walk", "stroll").replace(
        '"idle" }\r\n', '"idle", tire = "rest" }\r\nclip = "walk"\r\n\r\n[states.rest]\r\n'
    )
    wanted = f'initial = "idle"\r\n\r\n{wanted}'
    assert (home / "_edited.toml").read_bytes() == wanted.encode("utf-16")


def test_a_file_that_changed_meanwhile_is_not_overwritten(page, home):
    choose(page, "_shared.toml")
    button(page, "Add a parameter").click()
    answer(page, "mine")
    expect(button(page, "Save")).to_be_enabled()
    (home / "_shared.toml").write_text("[states.theirs]\n")
    expect(page.get_by_text("Changed on disk")).to_be_visible()
    button(page, "Save").click()
    expect(page.get_by_text("nothing was saved")).to_be_visible()
    assert (home / "_shared.toml").read_text() == "[states.theirs]\n"
    button(page, "Load the file again").click()
    expect(card(page, "theirs")).to_be_visible()


def test_a_shipped_machine_is_tried_and_saved_only_as_a_copy(page, home):
    choose(page, "guard")
    button(page, "see_enemy").click()
    expect_active(page, "chase")
    expect(page.locator(".machine-clip")).to_have_text("plays Walk")
    expect(button(page, "Save")).to_have_count(0)
    button(page, "Save as…").click()
    answer(page, "_moves.toml")
    expect(page.get_by_text("there is such a file already")).to_be_visible()
    answer(page, "ai/watch.toml")
    expect(page.locator(".machine-files .selected")).to_have_text("ai/watch.toml")
    assert "chase" in read_family(home / "ai" / "watch.toml").base.states


def test_a_new_behaviour_gets_its_drives_and_goes_to_the_guards(tab, page, home):
    button(page, "New machine").click()
    answer(page, "new.toml")
    expect(page.locator(".machine-files .selected")).to_have_text("new.toml")
    card(page, "idle").locator(".head").click()
    page.get_by_label("Drives").fill("speed = 1.5")
    page.keyboard.press("Control+s")
    expect(page.get_by_label("Drives")).not_to_be_focused()
    expect(page.get_by_text("Saved new.toml")).to_be_visible()
    assert read_family(home / "new.toml").base.states["idle"].drive == {"speed": 1.5}

    expect_active(page, "idle")
    button(page, "Playground").click()
    expect(page.get_by_text("now the behavior of the guards")).to_be_visible()
    guards = tab.studio.request("GET", "/api/playground").json()["crowds"][0]
    assert list(guards["behavior"]["states"]) == ["idle"]


def test_families_names_and_dragging(page):
    choose(page, "_family.json")
    expect(card(page, MARKUP).locator("b")).to_have_text(MARKUP)
    before = card(page, "calm").get_attribute("style")
    corner = {"x": 150, "y": 100}
    card(page, "calm").locator(".head").drag_to(
        page.locator(".machine-graph"), target_position=corner
    )
    expect(card(page, "calm")).not_to_have_attribute("style", before)
    moved = card(page, "calm").get_attribute("style")
    for unit, count in (("deaf", 0), ("base", 1)):
        page.locator(".machine-units").click()
        page.locator(".q-menu").get_by_text(unit).click()
        expect(card(page, MARKUP)).to_have_count(count)
    expect(card(page, "calm")).to_have_attribute("style", moved)


def test_a_broken_file_shows_its_error(page):
    choose(page, "_broken.toml")
    expect(page.locator(".machine-findings")).to_contain_text("not valid TOML")


def test_a_page_without_the_token_writes_nothing(tab, home):
    tab.page.goto("about:blank")
    with tab.another(write=False) as guest:
        page = guest.open("/machines")
        choose(page, "_moves.toml")
        card(page, "walk").locator(".head").click()
        page.keyboard.press("Delete")
        expect(card(page, "walk")).to_have_count(0)
        page.keyboard.press("Control+s")
        expect(page.get_by_text("this page is read-only")).to_be_visible()
    assert (home / "_moves.toml").read_bytes() == MOVES.encode("utf-16")
