"""The damped Gauss-Newton loop: a penalty method, in which contact stiffens at every step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded
from scipy.linalg.blas import dsbmv

from npckit.core.arrays import Array
from npckit.core.skeleton import Pose
from npckit.motion.plant.contact_terms import ContactTerms
from npckit.motion.plant.dofs import Kinematics, Posed
from npckit.motion.plant.limits import JointLimits
from npckit.motion.plant.system import BandLayout, Residuals

_FIRST_WEIGHT, _LAST_WEIGHT = 4.0, 1500.0
# The fraction of the iterations in which the weight climbs from one to the other.
_CLIMB = 0.65
_LONGEST_STEP, _LEAST_DAMPING = 0.3, 0.02
_LINE_SEARCH = (1.0, 0.4, 0.15, 0.04)


@dataclass(frozen=True, eq=False)
class _State:
    """The `unknowns`, what they pose, and half the `gradient` of the regularizers there.

    `found` has every residual but slip, which depends on the grip.
    """

    unknowns: Array
    gradient: Array
    posed: Posed
    vertices: Array
    found: Sequence[Residuals]


def solve(
    kinematics: Kinematics,
    layout: BandLayout,
    regularizers: Array,
    terms: tuple[ContactTerms, JointLimits],
    iterations: int,
) -> Pose:
    """Minimise the `terms` and the banded quadratic form `regularizers`. Returns [F, J, ...]."""
    contact, limits = terms

    def state_at(unknowns: Array) -> _State:
        posed = kinematics.apply(layout.by_frame(unknowns))
        gradient = dsbmv(regularizers.shape[1] - 1, 1.0, regularizers.T, unknowns, lower=1)
        vertices = contact.near.posed(posed.poses)
        found = [*contact.residuals(posed, vertices), *limits.residuals(posed)]
        return _State(unknowns, gradient, posed, vertices, found)

    def evaluate(state: _State, weight: float) -> tuple[float, Sequence[Residuals]]:
        found = [*state.found, contact.slip(state.posed, state.vertices)]
        squares = sum(r.values @ r.values * r.factor(weight) ** 2 for r in found)
        return state.unknowns @ state.gradient + squares, found

    band = np.empty_like(regularizers)
    state, damping = state_at(np.zeros(len(regularizers))), _LEAST_DAMPING
    for iteration in range(iterations):
        climbed = min(1.0, iteration / (_CLIMB * iterations))
        weight = _FIRST_WEIGHT * (_LAST_WEIGHT / _FIRST_WEIGHT) ** climbed
        contact.regrip(state.vertices)
        cost, found = evaluate(state, weight)
        band[:], gradient = regularizers, state.gradient.copy()
        for residuals in found:
            layout.add_residuals(band, gradient, residuals, weight)
        band[:, 0] += damping + 1e-12 * band[:, 0]
        step = solveh_banded(band.T, -gradient, overwrite_ab=True, lower=True, check_finite=False)
        step *= _LONGEST_STEP / max(float(np.abs(step).max()), _LONGEST_STEP)
        for fraction in _LINE_SEARCH:
            trial = state_at(state.unknowns + fraction * step)
            if evaluate(trial, weight)[0] < cost:
                state = trial
                break
        damping = max(damping / 2, _LEAST_DAMPING) if fraction == 1 else damping * 4
    return state.posed.poses
