"""Where the playground's characters go, and how they keep out of one another's way."""

import numpy as np

from npckit.core.arrays import Array
from npckit.studio.playground.terrain import BOUNDS

_TURN = 2.6  # radians a second
_ROOM = 1.1  # metres between bodies at which they start to give way
_PART = 8.0  # the share of an overlap that is undone in a second
_TARGET_RADIUS = 0.3
_REACH, _LEEWAY = 0.7, 0.4  # metres from a body to the target: to reach it; more, to lose it


class Steering:
    """Arrays with a row for each character. Places are (x, z) in metres; headings as a crowd's."""

    def __init__(self, count: int) -> None:
        self._random = np.random.default_rng(7)
        cells = np.stack(np.meshgrid(np.linspace(-1, 1, 8), np.linspace(-1, 1, 6)), -1)
        cells = self._random.permutation(cells.reshape(-1, 2))[:count] * (BOUNDS - 1)
        self.places: Array = cells + self._random.uniform(-0.5, 0.5, cells.shape)
        self.headings: Array = self._random.uniform(-np.pi, np.pi, count)
        self.radii: Array = np.full(count, 0.4)
        self.guards: Array = np.zeros(count, bool)
        self.arrived: Array = np.zeros(count, bool)  # guards who have reached the target
        self.present: Array = np.zeros(count, bool)
        self._goals, self._rests = self.places.copy(), self._random.uniform(0, 1, count)
        self._patience = np.zeros(count)
        self._wanted = self.headings.copy()

    def plan(self, dt: float, target: Array | None) -> Array:
        """Choose headings. Returns [n] the share of its pace that each wants; 0 for a rest."""
        self._wander(dt)
        goals = self._goals.copy()
        if target is not None:
            goals[self.guards] = target
        ways = _unit(goals - self.places)
        towards, gaps = self._neighbours()
        ahead = np.maximum(np.einsum("ijk,ik->ij", towards, ways), 0)
        close = np.clip(1 - gaps / _ROOM, 0, 1) ** 2
        # Each passes on the side that it is already on, and head on they all keep to the same.
        aside = ways[:, ::-1] * (1, -1)
        sides = np.where(np.einsum("ijk,ik->ij", towards, aside) > 0.15, -1, 1)
        swerve = aside * (2.5 * close * ahead * sides).sum(axis=1, keepdims=True)
        steered = ways + swerve - 0.7 * np.einsum("ij,ijk->ik", close**2, towards)
        away, leeway = np.linalg.norm(goals - self.places, axis=1), _LEEWAY * self.arrived
        # One who is stopped by those at the target has come as near as it can.
        before = self.arrived & (gaps < 0.05 + leeway[:, None]) & (away < away[:, None] - 0.2)
        there = (away < self.radii + _REACH + leeway) | before.any(axis=1)
        self.arrived = self.guards & there & (target is not None)
        steered[self.arrived] = ways[self.arrived]
        self._wanted = np.arctan2(steered[:, 0], steered[:, 1])
        # Not below the third of its pace at which a gait stops planting its feet.
        shares: Array = np.clip(np.cos(self._wanted - self.headings), 0.45, 1)
        return shares * (self.guards | (self._rests <= 0))

    def move(self, dt: float, speeds: Array, turning: Array, target: Array | None) -> None:
        """Go ahead at `speeds` [n] metres a second. Those who are `turning` [n] steer."""
        off = (self._wanted - self.headings + np.pi) % (2 * np.pi) - np.pi
        self.headings += np.clip(6 * off, -_TURN, _TURN) * dt * turning
        ahead = np.column_stack([np.sin(self.headings), np.cos(self.headings)])
        self.places += ahead * speeds[:, None] * dt
        # Whoever moves gives way, so that the feet of one who stands do not slide.
        towards, gaps = self._neighbours()
        give = speeds + 1e-3
        overlaps = np.maximum(-gaps, 0) * 2 * give[:, None] / (give[:, None] + give)
        self.places -= np.einsum("ij,ijk->ik", overlaps, towards) * min(0.5, 2 * _PART * dt)
        if target is not None:
            away = self.places - target
            inside = self.radii + _TARGET_RADIUS - np.linalg.norm(away, axis=1)
            self.places += _unit(away) * np.maximum(inside, 0)[:, None] * min(1, _PART * dt)
        np.clip(self.places, -BOUNDS, BOUNDS, out=self.places)

    def _wander(self, dt: float) -> None:
        self._rests -= dt
        self._patience -= dt
        arrived = np.linalg.norm(self._goals - self.places, axis=1) < 0.6
        if count := np.count_nonzero(done := arrived | (self._patience < 0)):
            random = self._random
            self._goals[done] = random.uniform(-1, 1, (count, 2)) * (BOUNDS - 0.5)
            self._rests[done] = random.uniform(-2, 4, count)
            self._patience[done] = random.uniform(15, 40, count)

    def _neighbours(self) -> tuple[Array, Array]:
        """From each to each: unit directions [n, n, 2], and metres between the bodies [n, n]."""
        offsets = self.places - self.places[:, None]
        distances = np.hypot(offsets[..., 0], offsets[..., 1])
        gaps = distances - self.radii - self.radii[:, None]
        gaps[:, ~self.present] = np.inf
        np.fill_diagonal(gaps, np.inf)
        return offsets / np.maximum(distances, 1e-9)[..., None], gaps


def _unit(vectors: Array) -> Array:
    units: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return units
