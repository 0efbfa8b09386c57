"""The corpus's FBX, BVH and OBJ files, against references that other programs exported."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from npckit.core.errors import NpckitError
from npckit.core.sampling import sample
from npckit.core.surface import Surface
from npckit.formats import as_written, load, save
from support import needs
from support.references import validator_errors

FOLDER = needs.corpus_folder()
FILES = sorted(
    path.relative_to(FOLDER).as_posix()
    for path in (FOLDER.rglob("*") if FOLDER else ())
    if path.suffix in (".fbx", ".bvh", ".obj")
)
SAUSAGES = ("7500_ascii_combined", "7500_binary_combined", "6100_ascii_combined")
# The model, how its name and its reference's end, the take, seconds into it, and its unit.
REFERENCES = [
    *(
        ("maya_game_sausage", ending, f"_{take}_{frame}", take, time, 0.01)
        for ending in SAUSAGES
        for take, frame, time in [
            ("wiggle", 10, 9 / 24),
            ("wiggle", 18, 17 / 24),
            ("spin", 7, 7 / 24),
            ("deform", 8, 8 / 24),
        ]
    ),
    ("blender_279_sausage", "7400_binary", "_base_0", "Base", 0, 1),
    ("blender_279_sausage", "7400_binary", "_spin_15", "Spin", 15 / 24, 1),
    ("blender_279_sausage", "7400_binary", "_wiggle_20", "Wiggle", 19 / 24, 1),
    ("max_transformed_skin", "7500_ascii", "_5", "Take 001", 5 / 30, 0.01),
    ("max_transformed_skin", "7500_binary", "_15", "Take 001", 15 / 30, 0.01),
    ("maya_advanced_skinned_pivot", "7700_ascii", "", "Take 001", 0, 0.01),
    ("maya_kenney_character", "7700_binary", "_4", "Take 001", 4 / 24, 0.01),
    ("maya_kenney_character", "7700_binary", "_9", "Take 001", 9 / 24, 0.01),
]


def gap(ours, theirs):
    """The furthest that a point of either cloud is from the other, as a share of their size."""
    furthest = max(KDTree(a).query(b)[0].max() for a, b in ((ours, theirs), (theirs, ours)))
    return furthest / np.ptp(theirs, axis=0).max()


def armless(surface):
    skeleton = surface.skeleton
    arms = sum(skeleton.subtree(skeleton.index(f"upperarm.{side}")) for side in "lr")
    return surface.subset(np.flatnonzero(~(arms[surface.joints] * surface.weights).any(axis=1)))


@pytest.mark.parametrize("name", FILES or ["corpus"])
def test_a_converted_file_is_valid(corpus, name, tmp_path):
    save(load(corpus / name), tmp_path / "out.glb")
    assert validator_errors(tmp_path / "out.glb") == []


@pytest.mark.parametrize(("model", "ending", "reference", "take", "time", "units"), REFERENCES)
def test_fbx_matches_its_authoring_tool(corpus, model, ending, reference, take, time, units):
    character = as_written(load(corpus / f"fbx/ufbx/{model}_{ending}.fbx"))
    up = "z" if model.startswith("max") else "y"
    wanted = load(corpus / f"fbx/ufbx/{model}{reference}.obj", units=units, up=up)
    ours = Surface.of(character).vertices(character.clip(take), time)[0]
    assert gap(ours, Surface.of(wanted).rest) < 1e-3


def test_a_z_up_fbx_matches_its_reference_and_dual_quaternions_are_warned_of(corpus):
    character = load(corpus / "fbx/ufbx/blender_340_z_up_7400_binary.fbx")
    surface = Surface.of(character)
    cube = surface.rest[surface.meshes == [mesh.name for mesh in character.meshes].index("Cube")]
    assert gap(cube, Surface.of(load(corpus / "fbx/ufbx/blender_340_z_up.obj", up="y")).rest) < 1e-5
    notes = load(corpus / "fbx/ufbx/maya_dq_weights_7500_binary.fbx").notes
    assert [(note.id, note.level) for note in notes] == [("dual_quaternion", "warning")]


@pytest.mark.parametrize("twin", ["characters/Mage", "animations/Rig_Medium_MovementBasic"])
def test_kaykit_fbx_plays_like_its_glb_twin(corpus, twin):
    ours = as_written(load(corpus / f"kaykit/fbx/{twin.partition('/')[2]}.fbx"))
    theirs = load(corpus / f"kaykit/{twin}.glb")
    assert sorted(ours.skeleton.names) == sorted(theirs.skeleton.names)
    assert sorted(c.name for c in ours.clips) == sorted(c.name for c in theirs.clips)
    first, second = Surface.of(ours), Surface.of(theirs)
    assert gap(first.rest, second.rest) < 1e-4
    for clip in theirs.clips:
        own = ours.clip(clip.name)
        assert own.duration == pytest.approx(clip.duration, abs=1e-4) or clip.name == "T-Pose"
        times = np.linspace(0, clip.duration, 6)
        # The two files' own keys differ, as three.js reads them too: by 30 degrees in the arms of
        # Running_B, and by up to 0.3 elsewhere.
        pair = (first, second) if clip.name != "Running_B" else map(armless, (first, second))
        played = [s.vertices(c, times) for s, c in zip(pair, (own, clip), strict=True)]
        assert max(map(gap, *played)) < 2e-3


@pytest.mark.parametrize("share", [0.001, 0.3, 0.9])
def test_a_binary_fbx_cut_short_is_an_error(corpus, read, share):
    data = (corpus / "kaykit/fbx/Mage.fbx").read_bytes()
    with pytest.raises(NpckitError, match="cut short"):
        read(data[: int(share * len(data))])


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".bvh")] or ["corpus"])
def test_a_bvh_actor_is_upright_and_life_size(corpus, name):
    character = load(corpus / name)
    skeleton, (clip,) = character.skeleton, character.clips
    heights = skeleton.rest_positions[:, 1]
    assert heights.min() == pytest.approx(0, abs=1e-6)
    assert 1.5 < heights.max() < 1.9
    poses = sample(skeleton, clip, np.linspace(0, clip.duration, 30))
    playing = skeleton.model_matrices(poses)[..., 1, 3]
    assert np.median(np.ptp(playing, axis=1)) > 0.8 * heights.max()
