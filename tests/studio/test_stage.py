"""The Viewer in Chromium, against npckit's own poses and measures."""

import io
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

import npckit
from npckit.anatomy.infer import body_of
from npckit.core.character import Socket
from npckit.core.clip import Channel, Clip, Event
from npckit.core.material import BASE_COLOR, Image, Material, Texture
from npckit.core.mesh import Morph
from npckit.core.surface import Surface
from support import figures

pytest.importorskip("nicegui")
pytest.importorskip("playwright")

from playwright.sync_api import expect

from npckit.studio.stage.footwork import footwork
from support import stage_bench
from support.studio import browsing, running

WALK = "Armature|walk.001: <b>走</b>"
# Without their punctuation the first two are one name, and the third is none.
NAMES = {"foot.l": "rig:foot.a", "foot.r": "rigfoot[a]", "hips": "./", "spine": "<img src=x>"}
VIEWER = "getElement(document.querySelector('.stage-viewer'))"


def awkward():
    """The biped with hard names, blended weights, a morph, a rigid head and all kinds of key."""
    biped = figures.biped()
    meshes = {mesh.name: mesh for mesh in biped.meshes}
    spine, count = meshes["Spine"], len(meshes["Spine"].positions)
    meshes["Spine"] = replace(
        spine,
        name="chest.1",
        joints=np.tile([2, 1, 0, 0], (count, 1)),
        weights=np.tile([0.75, 0.25, 0, 0], (count, 1)),
        morphs=(Morph("puff", np.tile([0, 0, 0.1], (count, 1))),),
    )
    png = io.BytesIO()
    PIL.Image.new("RGB", (4, 4), "orange").save(png, "PNG")
    skin = Material(textures={BASE_COLOR: Texture(Image(png.getvalue(), "image/png"))})
    uvs = (np.zeros((len(meshes["Head"].positions), 2)),)
    meshes["Head"] = replace(meshes["Head"], rigid=True, material=skin, uvs=uvs)
    nod = figures.turn("spine", [0, 0.4, 1], [0, 25, 0])
    channels = (
        *figures.walk(keys=31).channels,
        replace(nod, interpolation="CUBICSPLINE", tangents=np.full((3, 2, 4), 0.2)),
        replace(figures.turn("head", [0, 0.5, 1], [0, 20, 0]), interpolation="STEP"),
        Channel("chest.1", "weights", [0, 0.5, 1], [[0], [1], [0]]),
    )
    channels = tuple(replace(c, target=NAMES.get(c.target, c.target)) for c in channels)
    walk = Clip(WALK, channels, kind="walk", loop=True, events=(Event("<i>step</i>", 0.5),))
    names = tuple(NAMES.get(name, name) for name in biped.skeleton.names)
    return replace(
        biped,
        skeleton=replace(biped.skeleton, names=names),
        meshes=tuple(meshes.values()),
        clips=(walk,),
        sockets=(Socket("grip.<u>", "hand.l", (0.1, 0, 0)),),
    )


def striding():
    """The biped, with a walk that carries its root forwards."""
    walk = figures.walk()
    ahead = figures.move("root", [0, 1], [(0, 0, 0), (0, 0, figures.SPEED)])
    return replace(figures.biped(), clips=(replace(walk, channels=(*walk.channels, ahead)),))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    rough = replace(figures.biped(), clips=(figures.rough_walk(),))
    cast = {"awkward": awkward(), "biped": figures.biped(), "rough": rough, "root": striding()}
    for name, character in cast.items():
        npckit.save(character, folder / f"{name}.glb")
    return folder


@pytest.fixture(scope="module")
def tab(folder):
    with running(folder, program=[stage_bench.__file__]) as studio, browsing(studio) as tab:
        tab.page.set_viewport_size({"width": 800, "height": 520})
        tab.open("/review")
        yield tab


class Bench:
    def __init__(self, page):
        self.page = page

    def __getattr__(self, method):
        def call(*args, **options):
            sent = [[method, list(args), options]]
            self.page.evaluate("sent => { window.heard = []; emitEvent('call', sent) }", sent)
            self.hear("done")
            self.until("!v.working")

        return call

    def hear(self, what):
        return self.until(f"window.heard.findLast(news => news[0] === '{what}')")[1:]

    def until(self, script):
        found = self.page.wait_for_function(f"() => (v => {script})({VIEWER})", polling=20)
        return found.json_value()

    def read(self, script):
        """The value of `script`, in which `v` is the viewer, after the next draw."""
        self.until(f"(v.stage.invalidate(), v.stage.draws > {self.until('[v.stage.draws]')[0]})")
        return self.until(f"[{script}]")[0]

    def show(self, file, clip, time=0.0, **options):
        self.load(file, **options)
        self.play(clip)
        self.pause()
        self.seek(time)


@pytest.fixture
def bench(tab):
    yield Bench(tab.page)
    tab.assert_clean()


def vertices(side=0):
    return f"""v.cast[{side}].model.meshes.flatMap((mesh) =>
        Array.from({{length: mesh.geometry.attributes.position.count}}, (_, index) =>
          v.cast[{side}].worldToLocal(mesh.localToWorld(
            mesh.getVertexPosition(index, mesh.position.clone()))).toArray()))"""


def gap(found, expected):
    """The furthest that a vertex of either set lies from the other set."""
    distances = np.linalg.norm(np.array(found)[:, None] - expected, axis=-1)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def test_posed_vertices_agree_with_npckit_whatever_the_names(bench):
    character = awkward()
    surface = Surface.of(character)
    bench.show("awkward.glb", WALK)
    for time in (0.137, 0.61, 1.0):
        bench.seek(time)
        expected = surface.vertices(character.clips[0], [time])[0]
        assert gap(expected, surface.rest) > 0.05
        assert gap(bench.read(vertices()), expected) < 1e-4
    bench.play(None)
    assert gap(bench.read(vertices()), surface.rest) < 1e-4


def test_overlays_show_names_as_text_and_weights_as_they_are(bench):
    bench.show("awkward.glb", WALK, 0.2)
    bench.overlays(skeleton=True, sockets=True, contacts=True, trails=True)
    expect(bench.page.locator(".stage-socket")).to_have_text("grip.<u>")
    heats = "v.cast[0].model.meshes.map((mesh) => mesh.geometry.attributes.heat.array[0])"
    for joint, expected in (("<img src=x>", [0.75]), ("./", [0.25, 1]), ("head", [1])):
        bench.weights(joint)
        assert sorted(filter(None, bench.read(heats))) == pytest.approx(expected, abs=1e-4)
        expect(bench.page.locator(".stage-legend span")).to_have_text(joint)
    bench.weights(None)
    assert bench.read("v.cast[0].model.meshes.every((m) => m.material.isMeshStandardMaterial)")
    event = bench.page.locator(".stage-event")
    expect(event).to_have_text("<i>step</i>")
    event.locator("span").click()
    assert bench.read("v.state.time") == 0.5


@pytest.mark.parametrize("file", ["biped.glb", "root.glb"])
def test_a_planted_foot_moves_with_the_floor(bench, file):
    bench.show(file, "Walk", 0.1)
    both = "[v.cast[0].model.node('foot.l').matrixWorld.elements[14], v.stage.floor.shift.y]"
    before = np.array(bench.read(both))
    bench.seek(0.5)
    assert bench.read(both) - before == pytest.approx([-0.4 * figures.SPEED] * 2, abs=2e-3)


def test_keys_and_the_timeline_move_through_the_clip(bench):
    page = bench.page
    bench.show("rough.glb", "Walk")
    for key in ("ArrowRight", "Shift+ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".stage-clock small")).to_have_text("frame 10")
    assert bench.read("v.state.time") == pytest.approx(1 / 3, abs=1e-4)
    timeline = page.get_by_role("slider", name="Time")
    timeline.click(position={"x": timeline.bounding_box()["width"] * 0.75, "y": 25})
    assert bench.read("v.state.time") == pytest.approx(0.75, abs=0.01)
    page.get_by_label("Speed").select_option("2")
    page.keyboard.press("Space")
    bench.until("v.state.laps > 0 && v.state.speed === 2")
    bench.play("Walk", loop=False)
    bench.until("!v.state.playing && v.state.time === 1")
    # At rest, nothing more is drawn.
    draws = bench.read("v.stage.draws")
    page.evaluate(
        "async () => { for (let n = 0; n < 6; n++) await new Promise(requestAnimationFrame) }"
    )
    assert bench.until("v.stage.draws") <= draws + 1


def test_two_characters_stand_side_by_side_in_step(bench):
    bench.show("rough.glb", "Walk", 0.3, compare="biped.glb")
    expect(bench.page.locator(".stage-label")).to_have_text(["Before", "After"])
    surface = Surface.of(figures.biped())
    for side, clip in enumerate([figures.rough_walk(), figures.walk()]):
        assert gap(bench.read(vertices(side)), surface.vertices(clip, [0.3])[0]) < 1e-4
    lanes = bench.page.locator(".stage-lane")
    assert [lanes.nth(n).locator(".sunk").count() > 0 for n in range(4)] == [1, 1, 0, 0]
    bench.mark([0, 0.9, 0], label="sink", side=1)
    assert bench.page.locator(".stage-mark i").bounding_box()["x"] == pytest.approx(587, abs=30)
    bench.mark(None)
    bench.play("Idle")
    expect(bench.page.locator(".stage-panes > div").first).to_contain_text("no clip “Idle”")


@pytest.mark.parametrize(("view", "across", "sign"), [("front", 0, 1), ("side", 2, -1)])
def test_a_marker_is_dragged_in_the_plane_of_the_view(bench, view, across, sign):
    page, start = bench.page, [0.1, 0.5, 0.02]
    bench.show("biped.glb", None)
    bench.view(view)
    bench.markers([["knee.l", start, "Left knee"], ["chin", [0.1, 1.5, 0.02]]])
    bench.read("null")
    knee, chin = (box.bounding_box() for box in page.locator(".stage-marker i").all())
    metre = knee["y"] - chin["y"]
    x, y = knee["x"] + 6, knee["y"] + 6
    for escape in (True, False):
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 0.3 * metre, y - 0.2 * metre)
        if escape:
            page.keyboard.press("Escape")
        page.mouse.up()
    name, place = bench.hear("moved")
    expected = np.add(start, [0, 0.2, 0]) + np.eye(3)[across] * 0.3 * sign
    assert name == "knee.l"
    assert place == pytest.approx(expected, abs=0.01)
    assert place[2 - across] == pytest.approx(start[2 - across], abs=1e-6)
    bench.markers([])
    bench.view("orbit")


def test_reloading_keeps_camera_and_time_and_leaks_nothing(bench, folder):
    page = bench.page
    bench.show("awkward.glb", WALK, 0.4)
    bench.overlays(skeleton=True, sockets=True, contacts=True, trails=True)
    framed = bench.read("v.stage.camera.position.toArray()")
    page.mouse.move(100, 250)
    page.mouse.wheel(0, 400)
    state = "[v.stage.camera.position.toArray(), v.state.time, v.stage.scene.children.length]"
    held = "{...v.stage.renderer.info.memory, shaders: v.stage.renderer.info.programs.length}"
    bench.until(f"v.stage.camera.position.z !== {framed[2]}")
    before, counts = bench.read(state), []
    for number in range(2):
        url = bench.read("v.shown[0].url")
        npckit.save(replace(awkward(), copyright=str(number)), folder / "awkward.glb")
        bench.load("awkward.glb")
        assert bench.read("v.shown[0].url") != url
        assert bench.read(state) == before
        counts.append(bench.read(held))
    assert counts[0] == counts[1]
    page.keyboard.press("f")
    assert bench.read(state)[0] != before[0]
    bench.weights("head")
    bench.read("null")
    bench.load(None)
    assert bench.read("v.stage.renderer.info.memory.geometries") <= 2  # the floor's


def test_footwork_is_what_the_walk_was_made_with():
    found = footwork(body_of(figures.biped()), figures.walk())
    assert found["ground"] == pytest.approx([0, -figures.SPEED], abs=0.01)
    assert found["loop"] and len(found["feet"]) == 2
    for foot in found["feet"]:
        assert sum(end - start for start, end in foot["down"]) == pytest.approx(0.6, abs=0.03)
        assert not foot["sunk"]


def test_the_picture_does_not_follow_a_short_lunge():
    lunge = Clip("Attack", (figures.move("root", [0, 1], [(0, 0, 0), (0, 0, 0.5)]),), loop=False)
    assert footwork(body_of(figures.biped()), lunge)["travel"] == [0, 0]


def test_footwork_of_a_bare_skeleton_has_its_travel():
    bare = replace(striding(), meshes=())
    found = footwork(body_of(bare), bare.clips[0])
    assert (found["feet"], found["travel"]) == ([], pytest.approx([0, figures.SPEED]))
