import re
from dataclasses import replace

import numpy as np
import pytest

from npckit import raster
from npckit.checks import check
from npckit.checks.results import CheckResult, Gate
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.skeleton import Skeleton
from npckit.report import CastEntry, cast_page, character_page
from npckit.report.plot import sole_plot
from npckit.storage.manifest import Manifest
from support import needs
from support.figures import biped, move, turn, walk

HOSTILE = "\"'></title></svg><img src=missing.png class=injected><script>document.hit=1</script>"
CHROMIUM_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def words(page):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S).split())


def sunken(**changes):
    """The biped, with a walk that is 2 cm too low."""
    lowered = (*walk().channels, move("root", [0, 1], [(0, -0.02, 0)] * 2))
    return replace(biped(), clips=(Clip("Walk", lowered, **changes),))


def manifest(text):
    return Manifest(
        name=f"name {text}",
        status="failed",
        recipe="owner.toml",
        clips=[
            {
                "name": "Walk",
                "file": f"file {text}",
                "take": f"take {text}",
                "origin": "edited",
                "edits": [f"edit {text}"],
                "duration": 1,
            }
        ],
        credits=[{"title": f"work {text}", "author": f"author {text}", "url": f"url {text}"}],
    ).to_dict()


def test_a_passing_character_shows_its_gates_films_and_plots():
    result = check(biped())
    page = character_page(biped(), result)
    assert "Gates passed" in words(page)
    assert all(gate.id in words(page) for gate in result.gates)
    assert page.count(', playing"') == page.count("<svg") == 2
    assert "worst frame with" not in page
    assert page == character_page(biped(), result)


@pytest.mark.parametrize(("origin", "status"), [("authored", "warn"), ("edited", "fail")])
def test_a_fault_is_pictured(origin, status):
    character = sunken(origin=origin)
    page = character_page(character, check(character))
    assert re.search(f'<figure class="fault {status}">\\s*<img', page)
    assert "20.0 mm, against a limit of 3.0 mm" in words(page)
    assert ("Failures" in words(page)) == (status == "fail")


def test_own_limits_and_unmeasured_gates_are_told_apart_from_passes():
    gates = (
        Gate("sink", "Walk", "pass", 0.01, 0.05, custom_limit=True),
        Gate("slide", "Walk", "not_measured", message="no foot was found"),
    )
    text = words(character_page(biped(), CheckResult(gates)))
    assert "50.0 mm the recipe’s own" in text
    assert "slide not measured" in text
    assert "1 passed, 0 failed, 0 warnings, 1 not measured" in text


def test_the_manifest_gives_provenance_and_notes_appear_once():
    character = replace(biped(), clips=(), notes=(Note("units", "guess X", "guess"),))
    text = words(character_page(character, check(character), manifest=manifest("X")))
    for field in ("file", "take", "edit", "guess", "work", "author"):
        assert text.count(f"{field} X") == 1


def test_a_backtick_in_a_name_is_no_mark_of_code():
    notes = (Note("a", "Tom`s walk; state its `kind`"), Note("b", "state its `loop`"))
    page = character_page(Character("nothing"), CheckResult((), notes=notes))
    assert "Tom`s walk; state its `kind`" in page
    assert "state its <code>loop</code>" in page


def test_a_build_that_was_cut_short_is_not_counted_as_a_character():
    entries = [CastEntry("a", "a", "validated"), CastEntry("a", "a.attempt", "building")]
    assert "1 character and 1 failed attempt" in words(cast_page(entries))


def broken_characters():
    whole = biped()
    lost = [replace(mesh, positions=mesh.positions * np.nan) for mesh in whole.meshes]
    point = replace(whole.meshes[0], positions=np.zeros((8, 3)))
    clips = {
        "no keys": Clip("Idle", ()),
        "one key": Clip("Walk", (turn("spine", [0], [10]),)),
        "NaN keys": Clip("Idle", (move("hips", [0, 1], [(np.nan,) * 3, (0, np.inf, 0)]),)),
        "a wild key": Clip("Walk", (move("foot.l", [0, 1], [(0, 0, 0), (0, 1e30, 1e30)]),)),
    }
    return {
        "nothing": Character("nothing"),
        "one joint": Character("joint", Skeleton.create(["root"], [-1], [(0, 0, 0)])),
        "no mesh": replace(whole, meshes=()),
        "one NaN mesh": replace(whole, meshes=(lost[0], *whole.meshes[1:])),
        "all NaN": replace(whole, meshes=tuple(lost)),
        "no extent": replace(whole, meshes=(point,)),
        **{name: replace(whole, clips=(clip,)) for name, clip in clips.items()},
    }


@pytest.mark.parametrize("name", broken_characters())
def test_a_broken_character_still_gets_its_report(name):
    character = broken_characters()[name]
    result = check(character)
    page = character_page(character, result)
    assert ("Failures" in words(page)) == (not result.passed)
    assert not re.search(r"\b(nan|inf)\b", "".join(re.findall("<svg.*?</svg>", page, flags=re.S)))


def test_the_plot_leaves_its_band_only_where_a_gate_is_broken():
    def depths(character):
        result = check(character, clips=["Walk"])
        plot = sole_plot(result.clips[0], result.gates)
        ys = np.array(re.findall(r" ([\d.]+)", plot.lowest), float)
        return (plot.band[0] <= ys) & (ys <= plot.band[1]), [g.id for *_, g in plot.faults]

    inside, faults = depths(biped())
    assert inside.all() and not faults
    inside, faults = depths(sunken())
    assert not inside.any() and "sink" in faults


def test_the_plot_of_a_long_take_keeps_a_dip_of_one_frame():
    facts = check(biped(), clips=["Walk"]).clips[0]
    lowest = np.zeros(20_000)
    lowest[12_345] = -0.05
    long = replace(facts, times=np.linspace(0, 1, len(lowest)), lowest=lowest, soles={})
    plot = sole_plot(long, [])
    ys = np.array(re.findall(r" ([\d.]+)", plot.lowest), float)
    assert len(ys) < 500
    assert (ys > plot.floor).sum() == 1


def test_in_a_browser_the_pages_load_nothing_else_and_names_stay_text(tmp_path):
    executable = needs.chromium()
    from playwright.sync_api import sync_playwright

    character = sunken(origin="edited", edits=(HOSTILE,))
    character = replace(character, clips=(replace(character.clips[0], name=HOSTILE, kind="walk"),))
    result = check(character)
    facts = replace(result.clips[0], soles={HOSTILE: result.clips[0].lowest})
    gates = tuple(replace(gate, where=HOSTILE, message=HOSTILE) for gate in result.gates)
    folder = tmp_path / "a #1 & 100%"
    folder.mkdir()
    report, index = folder / "report.html", tmp_path / "index.html"
    text = character_page(
        character,
        CheckResult(gates, (facts,), notes=(Note("a", HOSTILE),)),
        manifest=manifest(HOSTILE),
    )
    report.write_text(text, encoding="utf-8")
    raster.portrait(character).save(folder / "portrait.png")
    entries = [
        CastEntry(HOSTILE, folder.name, "edit_validated", detail=HOSTILE),
        CastEntry("lost", "lost.attempt", "failed", has_portrait=False, has_report=False),
    ]
    index.write_text(cast_page(entries), encoding="utf-8")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
        page = browser.new_page(offline=True)
        requests = []
        page.on("request", lambda request: requests.append(request.url))

        def assert_whole_and_inert():
            assert HOSTILE in page.inner_text("body")
            assert page.locator("script, .injected").count() == 0
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

        page.goto(index.as_uri())
        assert_whole_and_inert()
        assert "Failed" in page.inner_text("div.card")
        page.click("a.card")
        page.wait_for_url("**/report.html")
        assert_whole_and_inert()
        browser.close()
    files = [url.rsplit("/", 1)[1] for url in requests if not url.startswith("data:")]
    assert files == ["index.html", "portrait.png", "report.html"]
