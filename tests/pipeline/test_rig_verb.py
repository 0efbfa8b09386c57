from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.surface import Surface
from npckit.pipeline import rig_verb
from npckit.pipeline.rig_verb import Rigging, apply_rigging, rig
from npckit.rigging.weights import WeightRegion
from support import dolls
from support.dolls import points, share, table
from support.figures import box, turn


def ids(character):
    return {note.id for note in character.notes}


def animated():
    return replace(dolls.rigged(), clips=(Clip("Nod", (turn("head", [0, 1], [0, 30]),)),))


@pytest.mark.parametrize("keep_skeleton", [True, False])
def test_a_near_hand_a_split_seam_and_a_floating_cube(keep_skeleton, tmp_path):
    """Case R2."""
    doll = dolls.boned() if keep_skeleton else dolls.static()
    body = doll.meshes[0]
    ahead = body.positions[body.triangles].mean(axis=1)[:, 2] > 0
    front, back = body.subset(ahead), body.subset(~ahead)
    positions = np.vstack([front.positions, back.positions])
    triangles = np.vstack([front.triangles, back.triangles + len(front.positions)])
    cube = box("Speck", (0, 0.9, 0.3), (0.005, 0.905, 0.305))
    doll = replace(doll, meshes=(Mesh("Body", positions, triangles), cube))

    notes = rig(doll, tmp_path / "doll.glb", keep_skeleton=keep_skeleton).notes
    result = npckit.load(tmp_path / "doll.glb")
    weights = table(result)
    assert share(result, "leg")[dolls.left_hand(result)].max() == 0
    _, first, same = np.unique(points(result), axis=0, return_index=True, return_inverse=True)
    assert len(first) < len(same) and np.array_equal(weights, weights[first][same.ravel()])
    assert np.allclose(weights.sum(axis=1), 1, atol=1e-6)
    nose = np.abs(points(result) - (0, 0.9, 0.14)).sum(axis=1).argmin()
    assert np.abs(weights[-8:] - weights[nose]).max() < 0.02
    assert [note.value for note in notes if note.id == "islands"] == [1]
    assert npckit.check(result).passed


def test_it_is_scaled_and_reduced_before_it_is_weighted():
    result = rig(dolls.static(), profile="humanoid", height=1.8, triangles=1000)
    assert result.profile == "humanoid" and result.triangle_count <= 1000
    assert np.ptp(Surface.of(result).rest[:, 1]) == pytest.approx(1.8, abs=1e-4)
    assert "rerigged" not in ids(result)


def test_a_rigged_source_is_rigged_again_only_with_a_note():
    kept, fitted = rig(animated(), keep_skeleton=True), rig(animated())
    assert "rerigged" in ids(kept) & ids(fitted)
    assert kept.skeleton.names == dolls.skeleton().names and len(kept.clips) == 1
    assert fitted.skeleton.names != kept.skeleton.names and not fitted.clips


def test_a_twin_gives_its_rig_and_clips_and_is_never_overwritten(tmp_path):
    twin = tmp_path / "twin.glb"
    npckit.save(animated(), twin)
    result = rig(dolls.static(), rigged=twin)
    assert np.array_equal(points(result), points(dolls.static()))
    assert [clip.name for clip in result.clips] == ["Nod"]
    small = rig(dolls.static(), rigged=twin, height=0.5, triangles=1000)
    assert small.triangle_count <= 1000 and np.ptp(points(small)[:, 1]) == pytest.approx(0.5)
    with pytest.raises(NpckitError, match="is an input"):
        rig(dolls.static(), twin, rigged=twin)


def test_markers_and_edits_reach_the_result():
    shell = WeightRegion("Hips", (-0.15, 0.55, -1), (0.15, 0.7, -0.07))
    rigging = Rigging("humanoid", markers={"Head": (0, 0.9, 0.02)}, edits=[shell])
    result = apply_rigging(dolls.static(), rigging)
    head = result.skeleton.rest_positions[result.skeleton.index("Head")]
    assert head == pytest.approx((0, 0.9, 0.02), abs=1e-5)
    assert share(result, "hips")[np.abs(points(result) - (0, 0.68, -0.08)).sum(1).argmin()] == 1


def test_a_rig_that_moves_the_surface_is_refused(monkeypatch):
    def slipped(character):
        binds = character.skeleton.inverse_binds.copy()
        binds[character.skeleton.index("head"), 1, 3] += 0.01
        return replace(dolls.rigged(), skeleton=replace(character.skeleton, inverse_binds=binds))

    monkeypatch.setattr(rig_verb, "auto_weights", slipped)
    with pytest.raises(NpckitError, match=r"moved its surface by 10\.0 mm"):
        rig(dolls.boned(), keep_skeleton=True, front="+Z")


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"profile": "humanod", "keep_skeleton": True}, 'did you mean "humanoid"'),
        ({"rigged": dolls.boned(), "keep_skeleton": True}, "not both"),
        ({"markers": {"Head": (0, 1, 0)}, "keep_skeleton": True}, "markers correct a fitted"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, text):
    with pytest.raises(NpckitError, match=text):
        Rigging(**options)


@pytest.mark.parametrize(
    "file",
    [
        "static/unirig/bird.fbx",
        "creatures/turtle/turtle.glb",
        "humanoids/robot_expressive/RobotExpressive.glb",
    ],
)
def test_real_skeletons_are_kept(corpus, file):
    source = npckit.load(corpus / file)
    result = rig(source, keep_skeleton=True)
    assert result.skeleton.names == source.skeleton.names
    assert npckit.check(result).passed
    for old, new in zip(source.clips[:1], result.clips, strict=False):
        before, after = (
            Surface.of(c).vertices(k, 0.3)[0] for c, k in ((source, old), (result, new))
        )
        apart = np.linalg.norm(
            (after - after.mean(axis=0)) - (before - before.mean(axis=0)), axis=1
        )
        assert apart.mean() < 0.01 * np.ptp(before[:, 1])


def test_a_real_twin_is_taken_and_its_cousin_refused(corpus):
    mesh, rigs = corpus / "static/quaternius/Yeti.obj", corpus / "creatures/quaternius"
    assert npckit.check(rig(mesh, rigged=rigs / "Yeti.gltf")).passed
    with pytest.raises(NpckitError, match="another character"):
        rig(mesh, rigged=rigs / "Birb.gltf")
