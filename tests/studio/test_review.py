from dataclasses import replace

import pytest

pytest.importorskip("playwright")
from playwright.sync_api import expect

import npckit
from support.figures import biped, box, idle, rough_walk
from support.studio import browsing, running
from support.workshop import contents

MARKUP = "<img src=x onerror=alert(1)> 待机"
ROUGH = replace(biped(), clips=(idle(), rough_walk(), replace(idle(), name=MARKUP)))
RECIPE = 'model = { file = "body.glb" }\nclips.Walk = { take = "Walk" }\n'


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    npckit.save(ROUGH, folder / "rough.glb")
    npckit.save(ROUGH, folder / "live.glb")
    npckit.save(replace(ROUGH, meshes=()), folder / "moves.glb")
    npckit.save(
        npckit.Character("c", meshes=(box("c", (0, 0, 0), (1, 1, 1)),)), folder / "crate.glb"
    )
    npckit.save(ROUGH, folder / "cast" / "body.glb")
    (folder / "cast" / "hero.toml").write_text(RECIPE)
    return folder


@pytest.fixture(scope="module")
def tab(home):
    with running(home) as studio, browsing(studio) as tab:
        yield tab


def review(tab, who, **query):
    page = tab.open("/review", who=who, **query)
    expect(page.locator(".review-clips .selected")).to_be_visible()
    expect(page.locator(".stage-viewer")).to_have_attribute("data-ready", "true")
    page.keyboard.press("ArrowRight")  # pauses, which spares the processor
    return page


def values(page, gate):
    return page.locator(f".review-clip [data-gate={gate}] .review-value")


def playhead(page):
    """How far along the chart it is, from 0 to 1."""
    return page.locator(".review-playhead > div").evaluate("e => parseFloat(e.style.left) / 100")


def test_a_gate_leads_to_its_moment_and_repair_is_shown_beside_it(tab, home):
    before = contents(home)
    page = review(tab, "rough.glb")
    expect(page.locator(".review-clips .selected")).to_contain_text("Walk")
    expect(page.locator(".review-clips .selected .studio-chip")).to_have_text("warn")
    sink = npckit.check(home / "rough.glb").gate("sink", "Walk")
    page.keyboard.press("c")
    values(page, "sink").click()
    expect(page.locator(".stage-mark")).to_have_text(f"sink {sink.figure(sink.value)}")
    expect(page.locator(".review-curves")).to_contain_text(f"{sink.where}: degrees")
    assert playhead(page) == pytest.approx(sink.time, abs=1e-3)
    page.locator(".review-playhead").click()
    assert playhead(page) == pytest.approx(0.5, abs=0.01)

    page.keyboard.press("b")
    expect(page.locator(".stage-label")).to_have_text(["Before", "After"])
    expect(values(page, "sink").first).to_have_attribute("data-status", "warn")
    expect(values(page, "sink").last).to_have_attribute("data-status", "pass")
    expect(page.locator(".review-curves")).to_contain_text("dashed is before")

    page.keyboard.press("ArrowDown")
    expect(page.locator(".review-clip")).to_contain_text(f'nothing to change in "{MARKUP}"')
    expect(page.locator(".stage-mark")).to_have_count(0)
    assert contents(home) == before


def test_a_fix_is_saved_to_a_new_file_and_over_none(tab, home):
    page = review(tab, "rough.glb", clip="Walk")
    before = contents(home)
    page.get_by_text("Fix and save…").click()
    save = page.get_by_role("button", name="Save", exact=True)
    for name, complaint in (("rough.glb", "not overwritten"), ("../out.glb", "no file name")):
        page.get_by_label("New file").fill(name)
        save.click()
        expect(page.locator(".review-fix")).to_contain_text(complaint)
    page.get_by_label("New file").fill("mended")
    save.click()
    expect(page.locator(".review-fix")).to_contain_text("Saved mended.glb. Repaired: Walk.")
    after = contents(home)
    assert after.pop("mended.glb") and after == before
    assert npckit.check(home / "mended.glb", strict=True).passed
    assert len(npckit.load(home / "mended.glb").clips) == 3


def test_a_changed_file_keeps_the_clip_and_refuses_a_fix_of_the_old_one(tab, home):
    page = review(tab, "live.glb")
    page.get_by_role("option", name="Idle").click()
    expect(page.locator(".review-clips .selected")).to_contain_text("Idle")
    page.get_by_text("Fix and save…").click()
    page.get_by_text("All clips (3)").click()
    npckit.save(replace(ROUGH, clips=(rough_walk(), idle())), home / "live.glb")
    expect(page.get_by_text("Clips · 2")).to_be_visible()
    expect(page.locator(".review-clips .selected")).to_contain_text("Idle")
    expect(page.locator(".stage-viewer")).to_have_attribute("data-clip", "Idle")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".review-fix")).to_contain_text("changed meanwhile")
    assert not (home / "live-fixed.glb").exists()


def test_a_build_is_compared_with_its_source_take(tab):
    page = review(tab, "cast/hero")
    page.keyboard.press("b")
    expect(page.locator(".stage-label")).to_have_text(["Source take", "Built"])
    expect(values(page, "sink").first).to_have_attribute("data-status", "warn")
    expect(values(page, "sink").last).to_have_attribute("data-status", "pass")


@pytest.mark.parametrize(("who", "words"), [("crate", "no clips"), ("moves", "no surface")])
def test_what_cannot_be_repaired_says_so(tab, who, words):
    page = review(tab, f"{who}.glb")
    expect(page.locator(".studio-view")).to_contain_text(words)
    expect(page.get_by_role("button", name="Fix and save")).to_be_disabled()


def test_without_the_token_a_fix_is_a_download(tab, home, tmp_path):
    before = contents(home)
    with tab.another(write=False) as visitor:
        page = review(visitor, "rough.glb")
        page.get_by_text("Fix and download…").click()
        with page.expect_download() as arriving:
            page.get_by_role("button", name="Download", exact=True).click()
        arriving.value.save_as(tmp_path / "got.glb")
        expect(page.get_by_role("button", name="Save", exact=True)).to_have_count(0)
    assert npckit.check(tmp_path / "got.glb", strict=True).passed
    assert contents(home) == before
