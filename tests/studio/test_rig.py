import re

import numpy as np
import pytest
from playwright.sync_api import expect

from npckit import formats
from npckit.pipeline.builds.stages import embody
from npckit.pipeline.recipes.reading import read_recipe
from support import statues
from support.figures import biped
from support.studio import browsing, running

RECIPE = """\
# The imp of the cellar.
[model]
file = "imp.glb" # no joints
front = "+Z"
height = 2.0

[rig]
profile = "biped_short" # it is stout

# Only what is needed.
[generate]
clips = ["Walk"]
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("rig")
    formats.save(statues.imp(), home / "cast" / "imp.glb")
    formats.save(
        statues.statue("egg", [statues.ball((0, 0.5, 0), (0.3, 0.5, 0.3))]),
        home / "loose" / "a&b.glb",
    )
    formats.save(biped(), home / "walker.glb")
    (home / "cast" / "imp.toml").write_text(RECIPE, encoding="utf-8")
    return home


@pytest.fixture(scope="module")
def tab(home):
    with running(home) as studio, browsing(studio) as tab:
        yield tab


def choose(page, joint):
    page.locator(".rig-joints").get_by_text(joint, exact=True).click()
    expect(page.locator(".rig-fields")).to_contain_text(re.compile(f"^{joint}Reset"))


def field(page, axis):
    return page.locator(".rig-fields").get_by_label(axis, exact=True)


def place(page):
    return [float(field(page, axis).input_value()) for axis in "xyz"]


def enter(page, axis, number):
    field(page, axis).fill(str(number))
    field(page, axis).press("Enter")


def save(page, file):
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".rig-file")).to_have_text(f"{file.name} · saved")
    return read_recipe(file).keys.rig.markers


def test_a_rigged_model_says_why_there_is_nothing_to_do(tab):
    page = tab.open("/rig", who="walker.glb")
    expect(page.locator(".studio-view")).to_contain_text("It comes with a skeleton")


def test_a_dragged_marker_is_mirrored_saved_and_built(tab, home):
    file = home / "cast" / "imp.toml"
    page = tab.open("/rig", who="cast/imp")
    expect(page.locator(".rig-walk [data-ready=true]")).to_have_attribute("data-clip", "Walk")
    page.locator(".rig-walk .stage-play").click()  # drawing it would slow all that follows
    knee = page.locator(".rig-stage [data-name=LeftLowerLeg] i")
    knee.click()
    expect(page.locator(".rig-fields")).to_contain_text("Mirror RightLowerLeg")
    before, box = place(page), knee.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 4, y - 10, steps=2)
    page.mouse.up()
    expect(page.locator(".rig-file")).to_have_text("imp.toml · edited")
    expect(page.locator(".rig-verdict")).to_contain_text("Passes")
    left = place(page)
    assert left[0] > before[0] and 0.01 < left[1] - before[1] < 0.05 and left[2] == before[2]
    choose(page, "RightLowerLeg")
    right = place(page)
    assert right == pytest.approx([-left[0], *left[1:]], abs=3e-3)
    assert file.read_text(encoding="utf-8") == RECIPE

    assert save(page, file) == {"LeftLowerLeg": left}
    assert set(RECIPE.splitlines()) < set(file.read_text(encoding="utf-8").splitlines())
    skeleton = embody(read_recipe(file)).body.skeleton
    knees = [skeleton.index(side + "LowerLeg") for side in ("Left", "Right")]
    assert np.allclose(skeleton.rest_matrices[knees, :3, 3] / 2, [left, right], atol=6e-4)

    # Unlinked, the twin stays. Another program's change is not overwritten, and no edit is lost.
    page.get_by_text("Mirror LeftLowerLeg").click()
    enter(page, "y", 0.13)
    expect(page.locator(".rig-file")).to_have_text("imp.toml · edited")
    theirs = file.read_text(encoding="utf-8") + "# Theirs.\n"
    file.write_text(theirs, encoding="utf-8")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("nothing was saved")).to_be_visible()
    assert file.read_text(encoding="utf-8") == theirs
    page.get_by_role("button", name="Reload, keeping my edits").click()
    expect(page.locator(".rig-trouble")).to_be_empty()
    assert save(page, file) == {"LeftLowerLeg": left, "RightLowerLeg": [right[0], 0.13, right[2]]}
    assert "# Theirs." in file.read_text(encoding="utf-8")

    page.get_by_role("button", name="Reset all").click()
    expect(page.locator(".rig-joints")).not_to_contain_text("marked")
    page.keyboard.press("Control+z")
    expect(page.locator(".rig-file")).to_have_text("imp.toml · saved")
    tab.assert_clean()


def test_a_refusal_keeps_the_last_result_and_a_loose_mesh_gets_a_recipe(tab, home):
    page = tab.open("/rig", who="loose/a&b.glb")
    button = page.get_by_role("button", name="Save as a recipe")
    expect(page.locator(".rig-trouble")).to_contain_text("no skeleton fits")
    expect(page.locator(".rig-stage")).to_have_attribute("data-ready", "true")
    expect(button).to_be_disabled()
    page.get_by_role("button", name="Rig it all the same").click()
    expect(page.locator(".rig-joints")).to_contain_text("LeftToes")
    choose(page, "LeftToes")
    for axis, number in zip("xyz", (0.08, 0.05, 0), strict=True):  # where the foot is
        enter(page, axis, number)
    expect(page.locator(".rig-trouble")).to_contain_text("would be in one place")
    expect(page.locator(".rig-stage [data-name=Hips]")).to_be_attached()
    expect(button).to_be_disabled()
    page.get_by_role("button", name="Reset", exact=True).click()
    button.click()
    page.wait_for_url(re.compile(r"who=loose%2Fa%26b$"))
    rig = read_recipe(home / "loose" / "a&b.toml").keys.rig
    assert (rig.profile, list(rig.markers)) == ("biped_short", ["LeftFoot"])


def test_without_the_token_nothing_is_saved(tab, home):
    before = (home / "cast" / "imp.toml").read_bytes()
    tab.page.goto("about:blank")  # it need not go on drawing
    with tab.another(write=False) as guest:
        page = guest.open("/rig", who="cast/imp")
        choose(page, "Head")
        enter(page, "y", 0.61)
        expect(page.locator(".rig-file")).to_have_text("imp.toml · edited")
        expect(page.get_by_role("button", name="Save")).to_be_disabled()
        page.keyboard.press("Control+s")
        expect(page.get_by_text("this page is read-only")).to_be_visible()
    assert (home / "cast" / "imp.toml").read_bytes() == before
