"""The header and the policy that all views share, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from support.studio import browsing, running
from support.workshop import STATUE, Workshop

pytest.importorskip("nicegui")

from npckit.studio.frame.header import VIEWS

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("frame"))
    shop.write(STATUE, "ann.toml")
    shop.write(STATUE, "bob & 小明.toml")
    return shop


@pytest.fixture(scope="module")
def tab(shop):
    with running(shop.home) as studio, browsing(studio) as tab:
        yield tab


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
    expect(page).to_have_title("ann · State machines · npckit")
    page.get_by_label("Who is shown").first.click()
    page.get_by_role("option", name="小明").click()
    expect(page).to_have_title(re.compile("小明 · State machines"))
    page.locator("nav").get_by_role("link", name="Review").click()
    expect(page).to_have_title(re.compile("小明 · Review"))
    expect(page.locator("nav [aria-current]")).to_have_attribute("aria-label", "Review")


def test_every_view_fits_a_laptop(tab):
    for view in VIEWS:
        page = tab.open(view.route)
        expect(page.get_by_text("this is a bug")).to_have_count(0)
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
    page = tab.open("/machines", who="ann")
    banner = page.locator(".studio-banner")
    expect(banner).to_be_hidden()
    shop.write(f'{STATUE}"{MARKUP}" = 1\n', "ann.toml")
    expect(banner).to_contain_text("ann (showing the last good result)")
    expect(banner).to_contain_text(MARKUP)
    banner.get_by_role("button", name="Dismiss").click()
    expect(banner).to_be_hidden()
    shop.write(f"{STATUE}colour = 1\n", "ann.toml")
    expect(banner).to_be_visible()
    shop.write(STATUE, "ann.toml")
    expect(banner).to_be_hidden()
