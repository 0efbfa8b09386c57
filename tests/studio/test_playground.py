"""The playground in Chromium, and its route as scripts use it."""

import io
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import npckit
from support import figures
from support.studio import browsing, running

ROUTE = "/api/playground"
FIELD = "document.querySelector('.playground-picture').field"


def painted(color):
    biped = figures.biped()
    meshes = [replace(m, material=replace(m.material, base_color=color)) for m in biped.meshes]
    return replace(biped, meshes=tuple(meshes))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("playground") / "walker.glb"
    npckit.save(painted((0, 0, 1, 1)), path)
    return path


@pytest.fixture(scope="module")
def tab(model):
    with running(model) as studio, browsing(studio) as tab:
        tab.page.set_viewport_size({"width": 1000, "height": 560})
        tab.open("/playground").wait_for_selector("[data-drawn=true]")
        yield tab


def send(tab, **changes):
    answer = tab.studio.request("POST", ROUTE, changes, token=True)
    assert answer.status == 200, answer.body
    return answer.json()


def until(tab, holds):
    """The first state for which `holds` is true."""
    for _ in range(600):
        if holds(state := tab.studio.request("GET", ROUTE).json()):
            return state
        tab.page.wait_for_timeout(100)
    pytest.fail(f"it stayed at {state}")


def drawn(tab):
    """Wait for a frame that was asked for after this call."""
    frames = tab.page.evaluate(f"{FIELD}.frames")
    tab.page.wait_for_function(f"{FIELD}.frames > {frames + 1}", polling=30)


def pixels(tab):
    """How many are blue, magenta and yellow."""
    drawn(tab)
    shot = tab.page.screenshot(clip=tab.page.locator(".playground-picture").bounding_box())
    r, g, b = np.moveaxis(np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int), 2, 0)
    masks = b - np.maximum(r, g) > 110, np.minimum(r, b) - g > 70, (r > 230) & (g - b > 90)
    return [int(mask.sum()) for mask in masks]


def on_screen(tab, point):
    place = tab.page.evaluate(
        f"(p) => {FIELD}.stage.project({FIELD}.flag.position.clone().set(...p))", list(point)
    )
    box = tab.page.locator(".playground-picture").bounding_box()
    return box["x"] + place["x"], box["y"] + place["y"]


def test_the_target_is_clicked_and_dragged_and_a_character_is_picked(tab):
    page = tab.page
    expect(page.locator(".playground-step")).to_have_text(re.compile(r"step \d+\.\d\d ms"))
    state = send(tab, paused=True, display={"visible": False})
    drawn(tab)
    page.mouse.click(*on_screen(tab, (5.5, 0.55, 3.8)))
    until(tab, lambda now: np.allclose(now["target"], (5.5, 3.8), atol=0.2))
    drawn(tab)
    page.mouse.move(*on_screen(tab, (5.5, 0.7, 3.8)))
    page.mouse.down()
    page.mouse.move(*on_screen(tab, (1.5, 0.15, 1.5)), steps=2)
    page.mouse.up()
    until(tab, lambda now: np.allclose(now["target"], (1.5, 1.5), atol=0.4))

    send(tab, display={"visible": True}, who=[20], target=None)
    drawn(tab)
    page.mouse.click(*on_screen(tab, np.add(state["characters"][20]["position"], (0, 1, 0))))
    expect(page.get_by_text("Display · 1 selected")).to_be_visible()
    page.get_by_role("switch", name="Outline").click()
    state = until(tab, lambda now: now["characters"][20]["display"]["outline"])
    assert sum(one["display"]["outline"] for one in state["characters"]) == 1
    page.keyboard.press("Escape")
    expect(page.get_by_text("Display · everyone")).to_be_visible()
    tab.assert_clean()


def test_display_state_and_debug_lines_show_in_the_picture(tab):
    send(tab, paused=True, display={"visible": True, "outline": False})
    blue, magenta, yellow = pixels(tab)
    assert blue > 500 and magenta == yellow == 0
    send(tab, display={"alpha": 0.2})
    assert pixels(tab)[0] < blue / 10
    send(tab, display={"alpha": 1, "outline": "#ffff00"})
    assert pixels(tab)[2] > 100
    send(tab, display={"outline": False})
    lines = tab.page.get_by_role("switch", name="Debug lines")
    lines.click()
    tab.page.wait_for_function(f"{FIELD}.lines.children.every((lines) => lines.visible)")
    tab.page.get_by_role("switch", name="Feet on the ground").click()
    until(tab, lambda now: not any(one["ik"] for one in now["characters"]))
    tab.page.wait_for_function(f"!{FIELD}.lines.children.some((lines) => lines.visible)")
    tab.assert_clean()


def test_a_changed_model_is_swapped_in_and_its_prop_is_drawn(tab, model):
    send(tab, paused=True, feet=False, display={"visible": True, "alpha": 1, "outline": False})
    old = tab.page.evaluate(f"{FIELD}.characters[0].model")
    body, shield = painted((0.5, 0.5, 0.5, 1)), figures.box("shield", (0.6, 1, -0.3), (1, 1.6, 0.3))
    shield = replace(shield, material=replace(shield.material, base_color=(1, 0, 1, 1)))
    held = shield.carried_by(body.skeleton.index("hand.l"))
    npckit.save(replace(body, meshes=(*body.meshes, held)), model)
    tab.page.wait_for_function(f"(old) => {FIELD}.characters[0].model !== old", arg=old)
    blue, magenta, _ = pixels(tab)
    assert magenta > 500 and blue == 0
    tab.assert_clean()


def test_time_passes_only_while_a_page_shows_it(tab):
    start = send(tab, paused=False)["time"]
    until(tab, lambda now: now["time"] > start)
    tab.page.goto("about:blank")
    times = [-1.0]

    def rests(state):
        times.append(state["time"])
        return times[-5:] == [times[-1]] * 5

    assert not until(tab, rests)["paused"]


def test_the_documented_script(tab):
    text = (Path(__file__).parents[2] / "docs" / "playground.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(.*?)```", text, re.S)[1]
    done = subprocess.run(
        [sys.executable, "-c", script, f"{tab.studio.url}/?token={tab.studio.token}"],
        capture_output=True,
        text=True,
        env=os.environ | {"no_proxy": "127.0.0.1"},
        check=True,
    )
    assert done.stdout.strip() == script.rpartition("# ")[2].strip()
    assert tab.studio.request("GET", ROUTE).json()["ik"]["smoothing"] == 0.1


def test_the_route_refuses_and_explains(tab):
    studio, before = tab.studio, send(tab, paused=True)
    assert studio.request("POST", ROUTE, {"feet": not before["feet"]}).status == 401
    for body in (b"", b"{", b"[1]", b"\xff\x00", b'{"\\ud800": 1}', {"paused": False, "ik": 3}):
        answer = studio.request("POST", ROUTE, body, token=True)
        assert answer.status == 400 and answer.json()["error"], body
    assert studio.request("GET", ROUTE).json() == before
    toml = "[ik]\r\nmax_tilt = 30\r\n".encode("utf-16")
    assert studio.request("POST", ROUTE, toml, token=True).json()["ik"]["max_tilt"] == 30
    tab.assert_clean()
