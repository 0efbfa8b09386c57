"""The damped Gauss-Newton loop, in which contact grows stiffer at every step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.skeleton import Pose
from npckit.motion.plant.freedoms import Freedoms, Posed
from npckit.motion.plant.kernels import add_rows
from npckit.motion.plant.likeness import Hinge
from npckit.motion.plant.system import Layout, Stencil, newton_step
from npckit.motion.plant.terms import ContactTerms, Rows

_FIRST_WEIGHT, _LAST_WEIGHT = 4.0, 1500.0
# The share of the iterations in which the weight climbs from one to the other.
_CLIMB = 0.65
_LONGEST_STEP = 0.3
# A knee may not straighten past this, in radians, unless the source does.
_LEAST_BEND = 0.15
_KNEE_WEIGHT = 10.0
_HASTE_WEIGHT = 60.0
_SWAY_WEIGHT = 20.0


@dataclass(frozen=True, eq=False)
class Problem:
    """`fixed` terms stay the same throughout.

    No joint may turn over `fastest` radians a frame, nor the body shift over `sway` metres.
    """

    source: Pose
    freedoms: Freedoms
    layout: Layout
    fixed: Sequence[Stencil]
    hinges: Sequence[Hinge]
    contact: ContactTerms
    fastest: float
    sway: float


@dataclass(frozen=True, eq=False)
class _State:
    unknowns: Array
    by_frame: Array
    posed: Posed
    vertices: Array
    limits: Sequence[Stencil]


def solve(problem: Problem, iterations: int) -> Pose:
    """The corrected poses [F, J, ...]."""
    layout = problem.layout
    constant = layout.empty_band()
    for stencil in problem.fixed:
        stencil.add_curvature(constant, layout)
    state = _state(problem, np.zeros(len(constant)))
    damping = 0.02
    for iteration in range(iterations):
        climbed = min(1.0, iteration / (_CLIMB * iterations))
        weight = _FIRST_WEIGHT * (_LAST_WEIGHT / _FIRST_WEIGHT) ** climbed
        problem.contact.regrip(state.vertices)
        cost, rows = _cost(problem, state, weight)
        step = newton_step(*_equations(problem, state, rows, constant.copy()), damping)
        step *= min(1.0, _LONGEST_STEP / max(float(np.abs(step).max()), 1e-12))
        for share in (1.0, 0.4, 0.15, 0.04):
            trial = _state(problem, state.unknowns + share * step)
            if _cost(problem, trial, weight)[0] < cost:
                state = trial
                break
        damping = max(damping / 2, 0.02) if share == 1 else damping * 4
    return state.posed.poses


def _state(problem: Problem, unknowns: Array) -> _State:
    by_frame = problem.layout.by_frame(unknowns)
    posed = problem.freedoms.apply(problem.source, by_frame.reshape(len(by_frame), -1, 3))
    limits = [
        _straight_knees(problem, by_frame),
        _hasty_joints(problem, by_frame, posed),
        _swaying_body(problem, by_frame, posed),
    ]
    return _State(unknowns, by_frame, posed, problem.contact.vertices(posed), limits)


def _cost(problem: Problem, state: _State, weight: float) -> tuple[float, list[Rows]]:
    rows = list(problem.contact.rows(state.posed, state.vertices, weight))
    quadratic = sum(stencil.cost(state.by_frame) for stencil in (*problem.fixed, *state.limits))
    return quadratic + sum(float(each.residuals @ each.residuals) for each in rows), rows


def _equations(
    problem: Problem, state: _State, rows: list[Rows], band: Array
) -> tuple[Array, Array]:
    layout, freedoms, posed = problem.layout, problem.freedoms, state.posed
    gradient = np.zeros(len(band))
    for stencil in (*problem.fixed, *state.limits):
        stencil.add_gradient(gradient, layout, state.by_frame)
    for stencil in state.limits:
        stencil.add_curvature(band, layout)
    skinning = posed.matrices.copy()
    skinning[:, :-1] = skinning[:, :-1] @ freedoms.skeleton.inverse_binds
    arrays = (skinning, posed.pivots, posed.axes, freedoms.moves, freedoms.carries)
    for each in rows:
        frames, *points = each.ends
        ends = (np.ascontiguousarray(frames, np.int64), *map(np.ascontiguousarray, points))
        add_rows(band, gradient, layout.starts, arrays, ends, each.directions, each.residuals)  # type: ignore[arg-type]
    return band, gradient


def _straight_knees(problem: Problem, by_frame: Array) -> Stencil:
    """A penalty on each knee, in each frame, that is straighter than it may be."""
    excess = np.zeros((len(by_frame), len(problem.freedoms), 3))
    for hinge in problem.hinges:
        turns = by_frame.reshape(excess.shape)[:, hinge.group] @ hinge.axis
        short = np.minimum(hinge.bends + turns - np.minimum(hinge.bends, _LEAST_BEND), 0)
        excess[:, hinge.group] = np.outer(short, hinge.axis)
    frames = np.arange(len(by_frame))[:, None]
    return _penalty(frames, (1.0,), by_frame, excess, _KNEE_WEIGHT)


def _hasty_joints(problem: Problem, by_frame: Array, posed: Posed) -> Stencil:
    """A penalty on each joint, in each step, that turns faster than it may."""
    freedoms = problem.freedoms
    rotations = posed.poses.rotations[:, freedoms.joints]
    turns = quat.to_rotvec(quat.multiply(quat.inverse(rotations[:-1]), rotations[1:]))
    speeds = np.maximum(np.linalg.norm(turns, axis=-1, keepdims=True), 1e-12)
    excess = turns * np.maximum(1 - problem.fastest / speeds, 0) * ~freedoms.moves[:, None]
    frames = np.arange(len(turns))[:, None] + [0, 1]
    return _penalty(frames, (-1.0, 1.0), np.diff(by_frame, axis=0), excess, _HASTE_WEIGHT)


def _swaying_body(problem: Problem, by_frame: Array, posed: Posed) -> Stencil:
    """A penalty on each frame in which the body is shifted too far over the ground."""
    freedoms = problem.freedoms
    excess = np.zeros((len(by_frame), len(freedoms), 3))
    for group in np.flatnonzero(freedoms.moves & (freedoms.joints == freedoms.body)):
        axes = posed.axes[:, group]
        shifts = np.einsum("fk,fki->fi", by_frame.reshape(excess.shape)[:, group], axes) * [1, 0, 1]
        lengths = np.maximum(np.linalg.norm(shifts, axis=1, keepdims=True), 1e-12)
        beyond = shifts * np.maximum(1 - problem.sway / lengths, 0)
        excess[:, group] = np.einsum("fki,fi->fk", axes, beyond) / freedoms.length**2
    return _penalty(np.arange(len(by_frame))[:, None], (1.0,), by_frame, excess, _SWAY_WEIGHT)


def _penalty(
    frames: Array, factors: tuple[float, ...], values: Array, excess: Array, weight: float
) -> Stencil:
    """The term that takes `excess` [B, G, 3] off the stencil's `values` [B, D], along itself."""
    places, groups = np.nonzero(excess.any(axis=-1))
    active, slots = np.unique(places, return_inverse=True)
    along = excess[places, groups] / np.linalg.norm(excess[places, groups], axis=-1, keepdims=True)
    count = excess.shape[1]
    blocks = np.zeros((len(active), count, 3, count, 3))
    blocks[slots, groups, :, groups] = weight**2 * along[:, :, None] * along[:, None]
    offsets = (excess.reshape(values.shape) - values)[active]
    return Stencil(
        frames[active], factors, blocks.reshape(len(active), 3 * count, 3 * count), offsets
    )
