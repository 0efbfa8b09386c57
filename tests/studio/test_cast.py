"""The Cast view, and the header and policy that all views share, in Chromium."""

import re

import pytest

pytest.importorskip("nicegui")

from playwright.sync_api import expect

from npckit.studio.frame.header import VIEWS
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
    (shop.home / "moves.glb").unlink()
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


def test_the_token_is_out_of_reach_of_the_page(tab):
    page = tab.open("/")
    assert page.url == f"{tab.studio.url}/"
    assert page.evaluate("document.cookie") == ""
    expect(page.locator("header").get_by_text("Read-only")).to_have_count(0)
    with tab.another(write=False) as reader:
        expect(reader.open("/").locator("header").get_by_text("Read-only")).to_be_visible()


def test_the_policy_stops_requests_to_another_origin(tab):
    page = tab.open("/")
    # The same studio under another name is another origin to the browser.
    blocked = page.evaluate(
        """(other) => new Promise((done) => {
            const seen = new Set();
            document.addEventListener("securitypolicyviolation", (event) => {
                if (seen.add(event.effectiveDirective).size === 3) done([...seen].sort());
            });
            fetch(other).catch(() => {});
            new Image().src = other;
            import(other).catch(() => {});
            setTimeout(() => done([...seen]), 30000);
        })""",
        f"http://localhost:{tab.studio.port}/nothing",
    )
    assert blocked == ["connect-src", "img-src", "script-src-elem"]
    page.goto("about:blank")
    tab.problems.clear()


def test_the_chosen_member_follows_from_view_to_view(tab):
    page = tab.open("/machines")
    expect(page).to_have_title("hero · State machines · npckit")
    page.get_by_label("Who is shown").first.click()
    page.get_by_role("option", name="守卫").click()
    expect(page).to_have_title(re.compile("守卫 & co · State machines"))
    page.locator("nav").get_by_role("link", name="Review").click()
    expect(page).to_have_title(re.compile("守卫 & co · Review"))
    expect(page.locator("nav [aria-current]")).to_have_attribute("aria-label", "Review")


def test_every_view_fits_a_laptop(tab):
    for view in VIEWS:
        page = tab.open(view.route)
        expect(page.get_by_text("this is a bug")).to_have_count(0)
        expect(page.locator("main")).to_have_count(1)
        view_box = page.locator(".studio-view")
        needed = view_box.evaluate("(e) => [e.scrollWidth, e.offsetTop + e.scrollHeight]")
        assert needed == [1366, 768], view.name


def test_a_member_that_is_not_there_is_named_as_text_and_awaited(tab, shop):
    page = tab.open("/machines", who=MARKUP)
    expect(page.get_by_text(f'There is no "{MARKUP}" here')).to_be_visible()
    tab.open("/machines", who="cat")
    shop.write(STATUE, "cat.toml")
    expect(page).to_have_title("cat · State machines · npckit")


def test_a_failure_shows_until_it_is_dismissed_or_mended(tab, shop):
    page = tab.open("/machines", who="hero")
    banner = page.locator(".studio-banner")
    expect(banner).to_be_hidden()
    shop.write(f'{STATUE}"{MARKUP}" = 1\n', "hero.toml")
    expect(banner).to_contain_text("hero (showing the last good result)")
    expect(banner).to_contain_text(MARKUP)
    banner.get_by_role("button", name="Dismiss").click()
    expect(banner).to_be_hidden()
    shop.write(f"{STATUE}colour = 1\n", "hero.toml")
    expect(banner).to_be_visible()
    shop.write(STATUE, "hero.toml")
    expect(banner).to_be_hidden()
