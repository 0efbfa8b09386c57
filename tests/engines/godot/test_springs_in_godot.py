"""Spring bones in real Godot, on VRMs and a cape that are made in code."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import npckit
from npckit.engines.godot.running import run_godot
from npckit.engines.godot.springs import spring_nodes
from npckit.motion.springs import with_springs
from support import needs
from support.figures import biped, walk
from support.furnished import vrm_0, vrm_1
from support.motions import only
from support.trappings import caped

# A ball on the head, which the hair's tip is in at rest.
BALL, RADIUS = np.array([0.03, 0.1, -0.2]), 0.08


def blocked():
    file = vrm_1()
    (collider,) = file.root["extensions"]["VRMC_springBone"]["colliders"]
    collider["shape"] = {"sphere": {"offset": BALL.tolist(), "radius": RADIUS}}
    return file


def nodes_of(character):
    return spring_nodes(character, {name: name for name in character.skeleton.names})


@pytest.fixture(scope="module")
def cast(tmp_path_factory):
    folder = tmp_path_factory.mktemp("avatars")
    files = {"old": vrm_0(), "new": vrm_1(), "blocked": blocked()}
    loaded = {name: npckit.load(file.save(folder / f"{name}.vrm")) for name, file in files.items()}
    return loaded | {"caped": replace(caped(), clips=())}


@pytest.fixture(scope="module")
def seen(cast, tmp_path_factory):
    needs.godot()
    root = tmp_path_factory.mktemp("springs")
    game = root / "game"
    for name, character in cast.items():
        npckit.export(replace(character, name=name), root / name, engine="godot")
        shutil.copytree(root / name, game, dirs_exist_ok=True)
    shutil.copy(Path(__file__).with_name("swinging.gd"), game / ".swinging.gd")
    printed = run_godot(game, "--import")
    options = "--fixed-fps", "60", "--quit-after", "600"
    printed += run_godot(game, *options, "--script", "res://.swinging.gd")
    assert "ERROR" not in printed, printed[:2000]
    assert "WARNING" not in printed, printed[:2000]
    return json.loads((game / ".seen").read_text("utf-8"))


@pytest.mark.parametrize("name", ["old", "new", "caped"])
def test_a_chain_trails_when_the_node_moves_and_settles_after(seen, name):
    places = np.array(seen[name]["places"])
    assert places[60:90, 0].min() < places[55, 0] - 0.02
    assert np.ptp(places[-30:], axis=0).max() < 0.001
    np.testing.assert_allclose(places[-1], places[55], atol=0.005)


def test_a_cape_at_rest_hangs_as_it_was_modelled(seen, cast):
    skeleton = cast["caped"].skeleton
    rest = skeleton.rest_positions[skeleton.index("cape2")]
    np.testing.assert_allclose(seen["caped"]["places"][55], rest, atol=0.001)


def test_a_vrms_collider_keeps_its_hair_out(seen, cast):
    skeleton = cast["blocked"].skeleton
    centre = (skeleton.rest_matrices[skeleton.index("head")] @ [*BALL, 1])[:3]
    free, kept = (np.linalg.norm(seen[n]["places"][55] - centre) for n in ("new", "blocked"))
    assert free < RADIUS < kept


def test_springs_come_after_ik(seen):
    assert seen["caped"]["order"][:2] == ["IK", "Spring-Bones"]


def test_a_vrms_amounts_are_kept(cast):
    (_, _, values), (_, _, ball) = nodes_of(cast["old"])
    keys = "stiffness", "drag", "gravity", "radius"
    assert [float(values[f"settings/0/{key}/value"]) for key in keys] == [1.5, 0.3, 0.4, 0.02]
    assert ball["position_offset"] == "Vector3(0.01, 0.15, -0.1)"


def test_only_a_chain_that_no_clip_swings_is_simulated():
    stiff = only(caped(), walk())
    assert nodes_of(stiff)
    assert nodes_of(with_springs(stiff, ["Walk"])) == []
    assert nodes_of(biped()) == []
