"""What recorder.gd and recorder.js saw of a body, tick by tick, and its skinned soles."""

import base64
from functools import cached_property

import numpy as np

from npckit.anatomy.infer import body_of

DT = 1 / 60
DOWN = 0.003  # metres: a sole that its clip has this low is planted
STEP = 0.02  # metres up and along, from which a foot's move is a step


class Floor:
    """The heights of `triangles` [T, 3, 3], found without npckit's own rays."""

    def __init__(self, triangles):
        edges = triangles[:, 1:] - triangles[:, :1]
        level = np.abs(np.linalg.det(edges[..., ::2])) > 1e-9
        self.corners, self.edges = triangles[level], edges[level]
        self.low, self.high = (f(self.corners[..., ::2], axis=1).T.copy() for f in (np.min, np.max))

    def under(self, points, above=0.25):
        """[N]: the highest ground that is at most `above` over each of `points` [N, 3]."""
        low, high = points[:, ::2].min(axis=0), points[:, ::2].max(axis=0)
        near = np.flatnonzero(
            ((self.high >= low[:, None]) & (self.low <= high[:, None])).all(axis=0)
        )
        first, edges = self.corners[near, 0], self.edges[near]
        apart = points[:, None, ::2] - first[:, ::2]
        shares = np.einsum("nti,tij->ntj", apart, np.linalg.inv(edges[..., ::2]))
        heights = first[:, 1] + (shares * edges[..., 1]).sum(axis=-1)
        inside = (shares.min(axis=-1) > -1e-7) & (shares.sum(axis=-1) < 1 + 1e-7)
        return np.where(inside & (heights < points[:, 1:2] + above), heights, -np.inf).max(
            axis=1, initial=-np.inf
        )


class Recording:
    """One row for each tick. Angles are degrees, and `signals` are [tick, name]."""

    def __init__(self, data, character, floor):
        self.character, self.floor, self._data = character, floor, data
        rows = np.array(data["rows"], float)
        self.places, self.headings = rows[:, :3], np.degrees(np.unwrap(rows[:, 3]))
        self.speed, self.direction, self.turn, self.airborne, self.ik, self.shown = rows[:, 4:].T
        self.states, self.signals = np.array(data["states"]), data["signals"]
        self.velocities = np.diff(self.places, axis=0, prepend=self.places[:1]) / DT
        self.paces = np.linalg.norm(self.velocities[:, ::2], axis=1)

    def ticks_of(self, signal):
        return [tick for tick, name in self.signals if name == signal]

    def matrices(self, key):
        """[tick, joint, 3, 4] in the world: as the clips have them (`plain`), or as `shown`."""
        values = np.frombuffer(base64.b64decode(self._data[key]), "<f4").astype(float)
        return values.reshape(-1, len(self.character.skeleton), 4, 3).transpose(0, 1, 3, 2)

    @cached_property
    def feet(self):
        """For each foot, its vertices [tick, V, 3] as the clips have them, and as shown."""
        body, binds = body_of(self.character), self.character.skeleton.inverse_binds
        palettes = [self.matrices(key) @ binds for key in ("plain", "shown")]

        def skin(surface, palette):
            points = np.column_stack([surface.positions, np.ones(len(surface))])
            pulls = np.zeros((len(surface), len(binds), 4))
            for joints, weights in zip(surface.joints.T, surface.weights.T, strict=True):
                pulls[np.arange(len(surface)), joints] += points * weights[:, None]
            return np.einsum("tjab,vjb->tva", palette, pulls, optimize=True)

        surfaces = [body.surface.subset(foot.vertices) for foot in body.feet]
        return [[skin(surface, palette) for palette in palettes] for surface in surfaces]

    def soles(self):
        """Measure planted feet: rows of (tick, gap to the ground), and of (tick, slide).

        A foot is planted while its clip has it down, unless it `_resettles`; `stepping` counts
        those ticks. A slide is that of a whole stance.
        """
        gaps, slides, self.stepping = [], [], 0
        for plain, shown in self.feet:
            heights = plain[..., 1] - self.shown[:, None]
            down = (heights.min(axis=1) < DOWN) & (self.ik > 0.999) & (self.airborne == 0)
            over = np.full(len(down), np.nan)
            for tick in np.flatnonzero(down):
                over[tick] = (shown[tick, :, 1] - self.floor.under(shown[tick])).min()
            steps = self._resettles(over, shown)
            self.stepping += int(steps.sum())
            down &= ~steps
            gaps += [(tick, over[tick]) for tick in np.flatnonzero(down)]
            # The vertex that bears it: the others of a rolling foot move.
            bearers = np.maximum(heights[1:], heights[:-1]).argmin(axis=1)
            slips = np.diff(shown, axis=0)[np.arange(len(bearers)), bearers, ::2]
            for start, end in _spells(down[1:] & down[:-1]):
                slides.append((end, np.linalg.norm(slips[start:end].sum(axis=0))))
        return np.reshape(gaps, (-1, 2)), np.reshape(slides, (-1, 2))

    def _resettles(self, over, foot):
        """Mark the foot lock's own steps: short, well off the ground, and onto a new place."""
        marks = np.zeros(len(over), bool)
        for start, end in _spells(over > DOWN):
            way = np.linalg.norm((foot[end - 1] - foot[start - 1])[:, ::2], axis=1).max()
            brief = (end - start) * DT < 0.35
            marks[start:end] = brief and over[start:end].max() > STEP and way > STEP
        return marks


def _spells(marks):
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
