import re
import subprocess
import sys
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from support import models, needs
from support.models import mostly
from support.screens import overlap, virtual_screen


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("panda")
    with virtual_screen() as run:
        run(Path(__file__).with_name("panda_frames.py"), folder)
    with np.load(folder / "frames.npz") as saved:
        return dict(saved)


def drawn(rows):
    return rows.any(axis=-1)


def change(frames, name):
    """The left half without and with a setting for the left character. The right must stay."""
    before, after = (np.hsplit(frames[key].astype(int), 2) for key in ("plain", name))
    assert np.array_equal(before[1], after[1])
    return before[0], after[0]


def test_the_gpu_skins_as_the_matrices_say(frames):
    assert overlap(drawn(frames["plain"]), frames["skinned"]) > 0.95
    assert overlap(drawn(frames["plain"]), frames["unskinned"]) < 0.75


def test_the_gpu_skins_with_all_eight_weights(frames):
    assert overlap(drawn(frames["eight"]), frames["eight_skinned"]) > 0.95
    assert overlap(drawn(frames["eight"]), frames["four_skinned"]) < 0.9


def test_textures_show(frames):
    assert mostly(frames["plain"], 1).sum() > 500


def test_props_are_at_their_sockets(frames):
    assert overlap(drawn(frames["armed"]), frames["armed_skinned"]) > 0.95
    assert all(half.sum() > 100 for half in np.hsplit(mostly(frames["armed"], 2), 2))


def test_there_is_one_draw_for_each_mesh_of_an_appearance(frames):
    draws = [frames[f"{name}_draws"] for name in ("plain", "armed", "many", "released")]
    assert draws == [15, 15 + 2, 2 * 15, 0]
    assert overlap(drawn(frames["many"]), frames["many_skinned"]) > 0.9
    assert not frames["released"].any()


def test_a_hidden_character_is_not_drawn(frames):
    assert not change(frames, "visible")[1].any()


def test_alpha_lets_that_share_through(frames):
    before, after = change(frames, "alpha")
    assert drawn(after).sum() / drawn(before).sum() == pytest.approx(0.25, abs=0.03)


def test_an_outline_goes_round_the_figure(frames):
    before, after = change(frames, "outline")
    assert mostly(after, 0)[~drawn(before)].sum() > 150
    assert mostly(after, 1).sum() > 0.9 * mostly(before, 1).sum()


def test_a_highlight_brightens(frames):
    before, after = change(frames, "highlight")
    assert (after - before)[drawn(before)].mean() > 25


def test_a_tint_keeps_to_its_mask(frames):
    before, after = change(frames, "tint")
    assert np.array_equal(mostly(after, 0), mostly(before, 1))


def test_a_tint_covers_a_plain_shirt_or_all_of_a_model_with_no_mask(frames):
    (whole, shirt), red = np.hsplit(frames["undyed"], 2), np.hsplit(mostly(frames["dyed"], 0), 2)
    assert np.array_equal(red[0], drawn(whole))
    assert np.array_equal(red[1], mostly(shirt, 1))
    assert red[1].sum() > 300


def test_equal_textures_are_uploaded_once():
    needs.xvfb()
    from npckit.engines.panda3d.meshes import mesh_node

    crates = (models.crate(models.picture(grey)) for grey in (1, 1, 2))
    made = [mesh_node(crate.meshes[0], 1, tint_all=False) for crate in crates]
    a, b, c = (node.get_shader_input("base_map").get_texture() for node, _ in made)
    assert a == b != c


def test_the_shader_has_the_documented_tint():
    page = (Path(__file__).parents[2] / "docs" / "tint.md").read_text("utf-8")
    shader = files("npckit.engines").joinpath("panda3d", "crowd.frag").read_text("utf-8")
    assert re.search(r"vec3 tinted\(.*?\n}", page, re.DOTALL)[0] in shader


def test_without_the_extra_only_the_host_is_refused():
    code = """
import sys
sys.modules["panda3d"] = None
import npckit, npckit.engines
npckit.World()
try:
    import npckit.engines.panda3d
except npckit.NpckitError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "npckit[panda3d]"' in done.stdout


def test_a_glow_has_its_strength(frames):  # the fixture skips where there is no Panda3D
    from npckit.core.material import Material
    from npckit.engines.panda3d.meshes import mesh_node

    strong = {"KHR_materials_emissive_strength": {"emissiveStrength": 3}}
    material = Material(emissive=(0.25, 0, 0), extensions=strong)
    path, _ = mesh_node(replace(models.sword().meshes[0], material=material), 1, tint_all=False)
    given = path.get_shader_input("emissive")  # its vector lives only as long as it does
    assert given.get_vector()[0] == 0.75


def test_a_character_keeps_up_with_the_camera_when_other_threads_draw():
    with virtual_screen() as run:
        run(Path(__file__).with_name("panda_threads.py"))
