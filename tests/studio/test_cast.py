"""The Cast view in Chromium."""

import pytest

pytest.importorskip("nicegui")

from playwright.sync_api import expect

from support.studio import browsing, running
from support.workshop import STATUE, Workshop, contents

MARKUP = "<img src=x onerror=alert(1)>"
DROP = """([type, name, bytes, times]) => {
    const dataTransfer = new DataTransfer();
    // One blob many times over makes a large file at no cost.
    const parts = Array(times ?? 1).fill(new Blob([new Uint8Array(bytes)]));
    dataTransfer.items.add(new File(parts, name));
    document.querySelector("header").dispatchEvent(
        new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("project"))
    shop.write(STATUE + f'[[credits]]\ntitle = "{MARKUP}"\nlicense = "CC0-1.0"')
    shop.write(STATUE, "守卫 & co.toml")
    shop.before = contents(shop.root), sorted(shop.root.rglob("*"))
    return shop


@pytest.fixture(scope="module")
def tab(shop):
    with running(shop.home) as studio, browsing(studio) as tab:
        yield tab


def card(page, name):
    return page.get_by_role("option", name=name, exact=True)


def test_portraits_fill_in_and_are_searched_and_chosen_by_keyboard(tab):
    page = tab.open("/")
    expect(page.locator(".cast-card img")).to_have_count(2)
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")
    expect(page.locator("aside")).to_contain_text(MARKUP)
    page.keyboard.press("ArrowRight")
    expect(page.locator("aside")).to_contain_text("守卫 & co.toml")
    page.keyboard.press("/")
    page.keyboard.type("cc0")
    expect(page.locator(".cast-name")).to_have_text(["hero"])
    page.keyboard.type(" dragon")
    expect(page.get_by_text("Nobody matches")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_a_dropped_file_is_checked_and_leads_to_review(tab, shop):
    page = tab.open("/")
    data = list((shop.home / "body.glb").read_bytes())
    page.evaluate(DROP, ["dragenter", "stranger.glb", 1])
    expect(page.get_by_text("Drop a model to inspect and check it")).to_be_visible()
    page.evaluate(DROP, ["drop", "stranger.glb", data])
    expect(card(page, "stranger")).to_contain_text("2 clips")
    expect(page.locator("aside")).to_contain_text("Walk")
    card(page, "stranger").dblclick()
    page.wait_for_url("**/review?who=dropped*", wait_until="commit")


def test_bad_drops_are_explained(tab):
    page = tab.open("/")
    page.evaluate(DROP, ["drop", "huge.glb", 1 << 20, 257])
    expect(page.get_by_text("256 MB at most")).to_be_visible()
    page.evaluate(DROP, ["drop", "notes.txt", list(b"hello")])
    expect(card(page, "notes")).to_contain_text("not a model")
    page.get_by_role("button", name="Remove").click()
    expect(card(page, "notes")).to_have_count(0)
    with tab.another(write=False) as visitor:
        page = visitor.open("/")
        page.evaluate(DROP, ["drop", "visitor.glb", 1])
        expect(page.get_by_text("this page is read-only")).to_be_visible()


def test_all_that_viewing_left_the_path_as_it_was(tab, shop):
    expect(card(tab.open("/"), "hero").locator("img")).to_be_visible()
    assert (contents(shop.root), sorted(shop.root.rglob("*"))) == shop.before


def test_an_open_page_follows_the_recipe_and_keeps_the_last_good_result(tab, shop):
    page = tab.open("/", who="hero")
    hero = card(page, "hero")
    expect(hero.locator("img")).to_be_visible()
    shop.write(STATUE + "tinnt = {}")
    expect(page.locator(".studio-banner")).to_contain_text('did you mean "tint"')
    expect(hero).to_contain_text("last good result")
    expect(hero.locator("img")).to_be_visible()
    shop.write('model = { file = "body.glb", keep_clips = [], height = 1.23 }')
    expect(hero).to_contain_text("1.23 m")
    expect(page.locator(".studio-banner")).to_be_hidden()
