"""The planting solver's parts: every Jacobian against finite differences, and known answers."""

from dataclasses import replace

import numpy as np
import pytest

from npckit.anatomy.infer import body_of
from npckit.core import affine, quat
from npckit.core.sampling import sample
from npckit.core.transform import transform
from npckit.motion.plant import regularizers as weights
from npckit.motion.plant.contact_terms import ContactTerms
from npckit.motion.plant.dofs import Dofs, Kinematics
from npckit.motion.plant.limits import JointLimits, hinge_axes
from npckit.motion.plant.regularizers import regularizers
from npckit.motion.plant.schedule import ContactSchedule
from npckit.motion.plant.solve import solve
from npckit.motion.plant.system import BandLayout, Residuals
from support.figures import BONE, biped
from support.respelling import reparented_limbs, rolled_axes, split_bones
from support.rigs import beast, chain, human, rig

FRAMES = 7
X = np.array([1.0, 0, 0])


def peg_legs():
    """A body on two legs of one bone each."""
    trunk = chain(None, "hips chest head", [(0, y, 0) for y in (0.5, 0.8, 1.1, 1.3)])
    return rig([*trunk, ("leg.L", "hips", (0.1, 0.5, 0), (0.1, 0, 0))])


RIGS = {
    "biped": biped,
    "rolled axes": lambda: rolled_axes(biped()),
    "detached feet": lambda: human(detached=True),
    "limbs under the root": lambda: rolled_axes(reparented_limbs(biped())),
    "six legs": lambda: beast(pairs=3),
    "no knees": peg_legs,
    "centimetres": lambda: transform(biped(), scale=100),
}


class Problem:
    """A body with soft skin in random poses, and limits so tight that every term is active."""

    def __init__(self, character, *, turn=0.7, mirrored=False):
        self.random, self.body = np.random.default_rng(0), body_of(character)
        body, skeleton = self.body, character.skeleton
        poses = sample(skeleton, None, np.zeros(FRAMES))
        bends = quat.from_rotvec(self.random.normal(size=(FRAMES, len(skeleton), 3)) * 0.3)
        scales = poses.scales.copy()
        scales[:, 0, 0] *= -1 if mirrored else 1
        poses = replace(poses, rotations=quat.multiply(poses.rotations, bends), scales=scales)
        self.dofs = Dofs.of(body, body.feet, [], poses)
        self.kinematics = Kinematics(self.dofs, poses, turn)
        self.source = self.kinematics.apply(np.zeros((FRAMES, len(self.dofs), 3)))
        self.corrections = self.random.normal(size=self.source.corrections.shape) * 0.5

        near = body.surface.subset(np.concatenate([foot.vertices for foot in body.feet]))
        joints, blend = near.joints.copy(), np.zeros_like(near.weights)
        joints[:, 1], blend[:, :2] = body.rig.parents[near.owners], (0.7, 0.3)
        near = replace(near, joints=joints, weights=blend)
        ends = np.cumsum([0, *(len(foot.vertices) for foot in body.feet)])
        shape = FRAMES, len(body.feet)
        schedule = ContactSchedule(
            np.ones(shape, bool),
            np.zeros(shape),
            np.array([0.01, -0.02]),
            paths=np.zeros((*shape, 3)),
            floors=np.full(shape, 9 * body.height),
        )
        feet, standing = list(map(slice, ends[:-1], ends[1:])), np.ones(len(near), bool)
        self.contact = ContactTerms(near, feet, standing, schedule, body.height / 20)
        self.contact.regrip(near.posed(poses))
        self.limits = JointLimits(self.source, near.origins, 1e-6, 1e-6, 1e-6)

    def term(self, name, corrections):
        posed = self.kinematics.apply(corrections)
        if name in CONTACT:
            found = getattr(self.contact, name)(posed, self.contact.near.posed(posed.poses))
        else:
            found = getattr(self.limits, name)(posed)
        return [found] if isinstance(found, Residuals) else list(found)


CONTACT = ("heights", "slip", "paths")
TERMS = (*CONTACT, "hinge_ranges", "angular_velocity", "linear_velocity", "trunk_sway")


def assert_jacobian_is_the_slope(problem, term):
    way, nudge = problem.random.normal(size=problem.corrections.shape), 5e-4
    here, ahead, behind = (
        problem.term(term, problem.corrections + way * nudge * s) for s in (0, 1, -1)
    )
    for at, after, before in zip(here, ahead, behind, strict=True):
        slopes = np.einsum("regk,regk->r", at.jacobian(), way[at.frames])
        assert np.abs(slopes).max() > 0.1
        differences = (after.values - before.values) / (2 * nudge)
        # Vertices are float32.
        np.testing.assert_allclose(slopes, differences, atol=3e-3 * np.abs(slopes).max())


@pytest.mark.parametrize(
    ("name", "term"),
    [
        (name, term)
        for name in RIGS
        for term in TERMS
        if (name, term) != ("no knees", "hinge_ranges")
    ],
)
def test_a_terms_jacobian_is_its_finite_difference(name, term):
    assert_jacobian_is_the_slope(Problem(RIGS[name]()), term)


@pytest.mark.parametrize("term", TERMS)
def test_jacobians_hold_under_a_mirror(term):
    assert_jacobian_is_the_slope(Problem(human(detached=True), turn=0, mirrored=True), term)


@pytest.mark.parametrize("name", ["biped", "detached feet", "no knees"])
def test_the_regularizers_are_the_squared_departures_that_they_stand_for(name):
    problem = Problem(RIGS[name]())
    body, dofs, source = problem.body, problem.dofs, problem.source
    way, nudge, ease = problem.corrections, 1e-3, 9.0
    feet, skin = (
        [foot.joint for foot in body.feet],
        body.surface.subset(np.arange(0, len(body.surface), 2)),
    )
    hinges = {hinge.joint: axis for hinge, axis in hinge_axes(body.rig).items()}

    def squares(corrections):
        """[F]: the weighted departures, by finite differences."""
        after, before = (problem.kinematics.apply(corrections * nudge * s) for s in (0.5, -0.5))
        moves = (skin.posed(after.poses) - skin.posed(before.poses)) / dofs.length
        shifts = (after.places - before.places) / dofs.length
        turns = quat.distance(*(affine.decompose(p.matrices[:, feet])[1] for p in (after, before)))
        rows = [moves * weights._SKIN / len(skin) ** 0.5, turns * weights._SOLE_TURN]
        rows.append(shifts[:, feet] * weights._FOOT_MOVE)
        for group, (joint, slides) in enumerate(zip(dofs.joints, dofs.slides, strict=True)):
            own = corrections[:, group] * nudge
            if slides:
                alone = problem.kinematics.apply(
                    corrections * nudge * np.eye(len(dofs))[group, :, None]
                )
                weight = weights._TRUNK_SLIDE if joint == dofs.trunk else weights._HIP_SLIDE
                rows.append((alone.places - source.places)[:, joint] / dofs.length * weight)
            elif joint in hinges:
                rows += [
                    own @ hinges[joint] * weights._TURN,
                    np.cross(own, hinges[joint]) * weights._OFF_HINGE,
                ]
            else:
                rows.append(own * (weights._TRUNK_TURN if joint == dofs.trunk else weights._TURN))
        return sum(np.sum(row.reshape(FRAMES, -1) ** 2, axis=1) for row in rows) / nudge**2

    curvature = np.pad(np.diff(way, 2, axis=0), ((1, 1), (0, 0), (0, 0))) * (ease / 2 / np.pi) ** 2
    expected = squares(way) @ [4, 1, 1, 1, 1, 1, 3] + squares(curvature).sum()
    layout = BandLayout.of(FRAMES, 3 * len(dofs), loop=False)
    band = regularizers(source, body.surface, body.feet, layout, ease, np.array([3, 2]))
    assert way.ravel() @ dense(band) @ way.ravel() == pytest.approx(expected, rel=2e-3)


def dense(band):
    lower = sum(np.diag(band[: len(band) - k, k], -k) for k in range(band.shape[1]))
    return lower + np.tril(lower, -1).T


@pytest.mark.parametrize("loop", [False, True])
@pytest.mark.parametrize("frames", [4, 9, 10])
def test_the_band_holds_the_dense_normal_equations(loop, frames):
    random, layout = np.random.default_rng(1), BandLayout.of(frames, 6, loop=loop)
    steps = np.arange(frames - 1)[:, None] + [0, 1]
    slopes, values = random.normal(size=(frames - 1, 2, 2, 3)), random.normal(size=frames - 1)
    band, gradient = layout.empty_band(), np.zeros(layout.count * 6)
    layout.add_residuals(band, gradient, Residuals(steps, values, lambda: slopes), 1.0)
    triples = (np.arange(layout.count if loop else frames - 2)[:, None] + [0, 1, 2]) % layout.count
    layout.add_stencil(
        band, triples, np.array([1, -2, 1]), np.tile(np.eye(6), (len(triples), 1, 1))
    )

    picks = np.stack([layout.by_frame(row) for row in np.eye(len(gradient))], axis=-1)
    jacobian = np.einsum("regk,regkn->rn", slopes, picks[steps])
    bends = np.einsum("i,bigkn->bgkn", [1, -2, 1], picks[triples]).reshape(-1, len(gradient))
    np.testing.assert_allclose(dense(band), jacobian.T @ jacobian + bends.T @ bends, atol=1e-12)
    np.testing.assert_allclose(gradient, jacobian.T @ values, atol=1e-12)


@pytest.mark.parametrize("name", RIGS)
def test_the_solve_poses_joints_as_the_skeleton_does(name):
    problem = Problem(RIGS[name]())
    posed, skeleton = problem.kinematics.apply(problem.corrections), problem.body.skeleton
    np.testing.assert_allclose(posed.matrices, skeleton.model_matrices(posed.poses), atol=1e-8)
    before = skeleton.model_matrices(problem.kinematics.source)
    np.testing.assert_allclose(problem.source.matrices, before, atol=1e-8)


def test_a_detached_foot_keeps_its_place_on_the_shin():
    problem = Problem(human(detached=True))
    shin, foot = map(problem.body.skeleton.index, ("shin.L", "foot.L"))
    before, after = (
        affine.points(affine.inverse(posed.matrices[:, shin]), posed.places[:, foot])
        for posed in (problem.source, problem.kinematics.apply(problem.corrections))
    )
    np.testing.assert_allclose(after, before, atol=1e-9)


def turning(character, poses, low=()):
    body = body_of(character)
    dofs = Dofs.of(body, body.feet, map(character.skeleton.index, low), poses)
    return {character.skeleton.names[joint] for joint in dofs.joints[~dofs.slides]}


def test_only_a_segment_that_the_source_bends_may_turn():
    split = split_bones(biped())
    poses = sample(split.skeleton, split.clip("Walk"), np.linspace(0, 1, 9))
    whole = turning(biped(), sample(biped().skeleton, None, [0]), ["hand.l"])
    assert turning(split, poses, ["hand.l"]) == whole
    segment, rotations = split.skeleton.index("upperleg.l.001"), poses.rotations.copy()
    rotations[4, segment] = quat.from_rotvec([0, 0.5, 0])
    assert turning(split, replace(poses, rotations=rotations), ["hand.l"]) == whole
    rotations[4, segment] = quat.from_rotvec(0.2 * X)
    assert turning(split, replace(poses, rotations=rotations), ["hand.l"]) == {
        *whole,
        "upperleg.l.001",
    }


@pytest.mark.parametrize("loop", [False, True])
def test_a_foot_rises_to_its_clearance_away_from_its_stance(loop):
    stance = np.array([[1, 1, 0, 0, 0, 0, 0, 0], [0] * 8], bool).T
    schedule = ContactSchedule.of(stance, np.zeros(2), loop=loop, clear=2, ramp=2)
    assert schedule.clearance[:, 0].tolist() == [0, 0, 0, 1, 2, 2, 2, *([1, 0] if loop else [2, 2])]
    assert schedule.clearance[:, 1].tolist() == [2] * 9


def standing(drop, *, step=(0, 0), turn=np.inf, iterations=30):
    """Solve the biped with bent knees, `drop` metres too low, and both feet down throughout."""
    body = body_of(biped())
    skeleton = body.skeleton
    poses = sample(skeleton, None, np.zeros(FRAMES))
    rotations, translations = poses.rotations.copy(), poses.translations.copy()
    for leg in body.rig.legs:
        rotations[:, [leg.hip, leg.knee, leg.foot]] = quat.from_rotvec(np.outer([-0.5, 1, -0.5], X))
    translations[:, body.pelvis, 1] = 0.08 + 2 * BONE * np.cos(0.5) - drop
    poses = replace(poses, rotations=rotations, translations=translations)
    dofs = Dofs.of(body, body.feet, [], poses)
    kinematics, layout = Kinematics(dofs, poses), BandLayout.of(FRAMES, 3 * len(dofs), loop=False)
    source = kinematics.apply(np.zeros((FRAMES, len(dofs), 3)))
    near = body.surface.subset(np.concatenate([foot.sole for foot in body.feet]))
    stance = np.ones((FRAMES - 1, 2), bool)
    schedule = ContactSchedule.of(stance, np.array(step, float), loop=False, clear=0, ramp=1)
    contact = ContactTerms(near, [slice(0, 4), slice(4, 8)], np.ones(8, bool), schedule, body.band)
    limits = JointLimits(source, near.origins, turn, np.inf, 0.02)
    band = regularizers(source, body.surface, body.feet, layout, 3, np.zeros(2))
    solved = solve(kinematics, layout, band, (contact, limits), iterations)
    return body, poses, solved, near.posed(solved)


SEAT = 0.15 * 0.003


def test_a_pose_that_meets_every_term_is_left_as_it_is():
    _, poses, solved, _ = standing(-SEAT)
    assert quat.distance(solved.rotations, poses.rotations).max() < 1e-5
    np.testing.assert_allclose(solved.translations, poses.translations, atol=1e-5)


@pytest.mark.parametrize("drop", [0.04, -0.04])
def test_feet_off_the_floor_come_to_it_as_the_knees_fold_or_open(drop):
    body, poses, solved, soles = standing(drop)
    np.testing.assert_allclose(soles[..., 1].min(axis=1), SEAT, atol=5e-5)
    leg, places = body.rig.legs[0], body.skeleton.model_matrices(solved)[..., :3, 3]
    rise = places[:, leg.hip, 1] - poses.translations[:, body.pelvis, 1]
    assert np.all((rise / drop > 0) & (rise / drop < 1))
    knee = quat.to_rotvec(solved.rotations[:, body.rig.legs[0].knee])
    # It turns about its hinge alone, by the law of cosines.
    bend = 2 * np.arccos(
        np.linalg.norm(places[:, leg.hip] - places[:, leg.foot], axis=1) / (2 * BONE)
    )
    np.testing.assert_allclose(knee, np.outer(bend, X), atol=0.01)


def test_planted_soles_move_with_the_ground():
    *_, soles = standing(0, step=(0.005, -0.02))
    steps = np.diff(soles[..., ::2], axis=0)
    np.testing.assert_allclose(steps, np.broadcast_to([0.005, -0.02], steps.shape), atol=5e-5)


def test_a_limit_on_angular_velocity_slows_the_fastest_joint():
    free, held = (standing(0, step=(0, -0.02), turn=turn)[2].rotations for turn in (np.inf, 0.02))
    assert quat.distance(free[:-1], free[1:]).max() > 0.024
    assert quat.distance(held[:-1], held[1:]).max() < 0.021


def test_a_knee_does_not_straighten_to_reach_the_floor():
    body, _, solved, soles = standing(-0.6)
    np.testing.assert_allclose(soles[..., 1].min(axis=1), SEAT, atol=1e-4)
    assert quat.to_rotvec(solved.rotations[:, body.rig.legs[0].knee])[:, 0].min() > 0.13
