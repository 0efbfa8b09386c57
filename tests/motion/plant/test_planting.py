"""Planting on bodies of every build, however their skeletons are spelt."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of, rig_of
from npckit.core.arrays import unit
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample, sample_channel
from support import respelling
from support.figures import biped, rough_walk, turn
from support.rigs import beast, chain, rig
from support.walks import LIBRARY

TIMES = np.linspace(0, 1, 31)


def mended(character, name="Walk"):
    assert not npckit.check(character, clips=[name], strict=True).passed
    result = npckit.fix(character, clips=[name])
    assert [note.message for note in result.notes if note.id in ("unmended", "kept")] == []
    assert npckit.check(result, clips=[name], strict=True).passed
    return result


def bends(character, name, joints):
    """[F, n - 2, 3]: at each inner one of `joints`, the cross product of the bones that meet."""
    skeleton, clip = character.skeleton, character.clip(name)
    places = skeleton.model_matrices(sample(skeleton, clip, clip.even_times()))[..., :3, 3]
    bones = unit(np.diff(places[:, joints], axis=1))
    return np.cross(bones[:, :-1], bones[:, 1:])


def worst_kink(character, name):
    """The most, in degrees, that a bone which was split in three bends inside."""
    skeleton, worst = character.skeleton, 0.0
    for joint, first in enumerate(skeleton.names):
        if f"{first}.001" in skeleton.indices:
            middle, last = (skeleton.index(f"{first}.00{part}") for part in (1, 2))
            line = [joint, middle, last, skeleton.children[last][0]]
            worst = max(worst, np.linalg.norm(bends(character, name, line), axis=-1).max())
    assert "001" in " ".join(skeleton.names)
    return np.degrees(np.arcsin(worst))


def rough():
    return replace(biped(), clips=(rough_walk(),))


@pytest.mark.parametrize("respell", respelling.RESPELLINGS[:-1])
def test_a_respelt_rig_is_mended_to_the_same_skin(respell):
    plain, other = (mended(each(rough())) for each in (respelling.plain, respell))
    skins = [respelling.skin(each, each.clip("Walk")) for each in (plain, other)]
    assert np.linalg.norm(skins[1] - skins[0], axis=-1).max() < 0.005


def test_t6_split_bones_stay_straight():
    assert worst_kink(mended(respelling.split_bones(rough())), "Walk") < 0.01


def test_t6_split_bones_of_a_real_jog_stay_straight(corpus):
    library = npckit.load(corpus / LIBRARY)
    jogger = respelling.split_bones(replace(library, clips=(library.clip("Jog_Fwd_Loop"),)))
    assert worst_kink(mended(jogger, "Jog_Fwd_Loop"), "Jog_Fwd_Loop") < 3


def swinging(character, fold):
    """`character` with a walk whose legs swing by turns, and fold by `fold` degrees on the way."""
    channels, names = [], character.skeleton.names
    for leg in rig_of(character).legs:
        phase = 2 * np.pi * (TIMES + (leg.order + (leg.side == "left")) / 2)
        bend = fold * np.sign(leg.hinges[0].axis[0]) * np.maximum(-np.cos(phase), 0)
        channels += [
            turn(names[leg.hip], TIMES, 15 * np.sin(phase) - bend / 2),
            turn(names[leg.knee], TIMES, bend),
            turn(names[leg.foot], TIMES, -bend / 2),
        ]
    return replace(character, clips=(Clip("Walk", tuple(channels)),))


def backward_knees():
    trunk = chain(
        None, "hips chest head", [(0, 0.9, 0), (0, 1.2, 0.05), (0, 1.45, 0.1), (0, 1.6, 0.3)]
    )
    leg = [(0.12, 0.9, 0), (0.12, 0.5, -0.18), (0.12, 0.06, 0), (0.12, 0, 0.2)]
    return rig([*trunk, *chain("hips", "thigh.L shin.L foot.L", leg)])


@pytest.mark.parametrize(
    ("character", "legs"), [(backward_knees(), 2), *((beast(pairs=n), 2 * n) for n in (2, 3, 4))]
)
def test_any_legs_are_planted_and_each_knee_keeps_its_side(character, legs):
    source = swinging(character, 30)
    result = mended(source)
    assert len(npckit.check(result).clips[0].soles) == legs
    for leg in rig_of(source).legs:
        before, after = (bends(each, "Walk", list(leg.bones))[..., 0] for each in (source, result))
        assert np.all(after * np.sign(before.mean()) > 0.1)


def test_a_heel_that_the_root_pulls_at_is_kept_off_the_ground():
    def softened(mesh):
        if not mesh.name.startswith("Foot"):
            return mesh
        joints, weights = mesh.joints.copy(), mesh.weights.copy()
        corner = (np.abs(mesh.positions[:, 0]) + mesh.positions[:, 1:].sum(axis=1)).argmin()
        joints[corner, 1], weights[corner, :2] = 0, (0.9, 0.1)
        return replace(mesh, joints=joints, weights=weights)

    source = rough()
    result = mended(replace(source, meshes=tuple(map(softened, source.meshes))))
    surface = body_of(result).surface
    corners = surface.subset(np.flatnonzero(surface.weights[:, 1]))
    assert corners.vertices(result.clip("Walk"), TIMES)[..., 1].min() > 0.003


def test_a_stance_that_slows_at_its_ends_keeps_the_length_of_its_stride():
    uneven = TIMES + 0.06 * np.sin(4 * np.pi * TIMES)
    channels = (replace(c, values=sample_channel(c, uneven)) for c in rough_walk().channels)
    source = replace(biped(), clips=(Clip("Walk", tuple(channels)),))

    def stroke(character):
        sole = body_of(character).soles[0].vertices(character.clip("Walk"), TIMES)
        return np.ptp(sole[..., 2].mean(axis=1))

    assert stroke(mended(source)) == pytest.approx(stroke(source), rel=0.1)


def test_a_pause_at_both_ends_of_a_gait_stands_for_the_frames_that_join_them():
    # Twelve frames to the cycle, keyed from frame 1 to frame 11, which is then held.
    frames = np.arange(1, 13)
    played = np.minimum(frames, 11) / 12
    channels = (
        Channel(c.target, c.path, frames / 24, sample_channel(c, played))
        for c in rough_walk().channels
    )
    clip = mended(replace(biped(), clips=(Clip("Walk", tuple(channels)),))).clip("Walk")
    assert clip.duration == pytest.approx(0.5)
    assert not any("seam" in edit for edit in clip.edits)
