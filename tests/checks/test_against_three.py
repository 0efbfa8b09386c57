"""Each gate worked out again, in plain loops, from the vertices that three.js gives."""

import numpy as np
import pytest

import npckit
from support.played import furthest_drift
from support.references import three_plays

BAND = 0.003


@pytest.mark.parametrize(
    ("name", "clip", "feet"),
    [
        ("kaykit/animations/Rig_Medium_MovementBasic.glb", "Walking_A", 2),
        ("kaykit/animations/Rig_Large_MovementBasic.glb", "Walking_A", 2),
        ("khronos/CesiumMan/CesiumMan.glb", "animation_0", 2),
        ("humanoids/robot_expressive/RobotExpressive.glb", "Walking", 2),
        ("creatures/quaternius/Yeti.gltf", "Walk", 2),
        ("creatures/quaternius/Wolf.glb", "Walk", 4),
        ("khronos/Fox/Fox.glb", "Walk", 4),
    ],
)
def test_the_gates_on_a_real_walk_agree_with_three(corpus, name, clip, feet):
    character = npckit.load(corpus / name)
    chosen = character.clip(clip)
    result = npckit.check(character, clips=[clip], limits={"triangles": 1})
    (facts,) = result.clips
    assert (facts.kind, facts.loop, len(facts.soles)) == ("walk", True, feet)

    times = np.linspace(0, chosen.duration, 121)
    played = three_plays(corpus / name, [(None, [0]), (character.clips.index(chosen), times)])
    (rest,), frames = played.vertices
    height = float(np.ptp(rest[:, 1]))
    band, lowest = BAND * max(1, height / 2), frames[..., 1].min(axis=1)
    gates = {gate.id: gate for gate in result.gates if gate.clip}
    expected = {
        "seam": np.linalg.norm(frames[-1] - frames[0], axis=1).max(),
        "sink": max(0, -lowest.min()),
        "float": max(0, lowest.max()),
        "slide": furthest_drift(frames, times, np.array(facts.ground), band),
    }
    assert {id: gates[id].value for id in expected} == pytest.approx(expected, abs=2e-5 * height)
    assert gates["sink"].limit == pytest.approx(band, rel=1e-4)
    worst = frames[np.argmin(np.abs(times - gates["sink"].time))]
    assert worst[:, 1].min() == pytest.approx(lowest.min(), abs=2e-5 * height)
    assert np.linalg.norm(worst - gates["sink"].position, axis=1).min() < 2e-5 * height

    # A foot is taken here as the low vertices at rest that are nearest to its joint.
    joints = [character.skeleton.index(foot) for foot in facts.soles]
    low = np.flatnonzero(rest[:, 1] < rest[:, 1].min() + 0.06 * height)
    apart = rest[low, None, ::2] - character.skeleton.rest_positions[joints][:, ::2]
    owner = np.linalg.norm(apart, axis=2).argmin(axis=1)
    shares = [np.mean(frames[:-1, low[owner == i], 1].min(axis=1) <= band) for i in range(feet)]
    assert gates["contact"].value == pytest.approx(min(shares), abs=0.02)
    assert np.array(facts.bounds) == pytest.approx(
        np.array([frames.min(axis=(0, 1)), frames.max(axis=(0, 1))]), abs=2e-5 * height
    )


@pytest.mark.parametrize(
    "name", ["kaykit/adventurers_1.0/Knight.glb", "creatures/quaternius/Yeti.gltf"]
)
def test_size_origin_and_upright_agree_with_three(corpus, name):
    character = npckit.load(corpus / name)
    (standing,) = three_plays(
        corpus / name, [(character.clips.index(character.clip("Idle")), [0])]
    ).vertices[0]
    result = npckit.check(character, clips=[])
    assert result.gate("size").value == pytest.approx(np.ptp(standing[:, 1]), abs=1e-5)
    assert result.gate("origin").value == pytest.approx(abs(standing[:, 1].min()), abs=1e-5)
    assert result.gate("upright").value < 20
