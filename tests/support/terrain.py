"""Grounds whose shape is known exactly, and how far a crowd's skinned soles are from them."""

import numpy as np

from npckit import Crowd
from npckit.anatomy.infer import body_of
from npckit.runtime import GroundMesh, HeightField
from npckit.runtime.gaits import measured_pace

DT = 1 / 60


class Profile:
    """Ground that rises along +Z as the line through `corners` [n, 2] of (z, y) does."""

    def __init__(self, corners):
        self.corners = np.array(corners, float)

    def height(self, x, z):
        return np.interp(z, *self.corners.T)

    def mesh(self, width=60):
        vertices = [(x, y, z) for z, y in self.corners for x in (-width, width)]
        firsts = 2 * np.arange(len(self.corners) - 1)[:, None]
        return GroundMesh(
            vertices, np.vstack([firsts + np.array(t) for t in ((0, 2, 1), (1, 2, 3))])
        )

    def distance(self, points):
        """From `points` [..., 3] to the nearest place on the ground; negative below it."""
        flat = points[..., [2, 1]]
        # Only the stretches of the line that are near in z can be the nearest.
        near = np.searchsorted(self.corners[:, 0], flat[..., :1]) + np.arange(-4, 4)
        near = near.clip(0, len(self.corners) - 2)
        edges, offsets = (
            np.diff(self.corners, axis=0)[near],
            flat[..., None, :] - self.corners[near],
        )
        along = ((offsets * edges).sum(-1) / (edges * edges).sum(-1)).clip(0, 1)
        gaps = np.linalg.norm(offsets - along[..., None] * edges, axis=-1).min(axis=-1)
        return np.copysign(gaps, points[..., 1] - self.height(0, points[..., 2]))


def slope(degrees=25):
    return Profile([(z, z * np.tan(np.radians(degrees))) for z in (-60, 60)])


def stairs(rise=0.15, tread=0.3):
    return Profile([((i + end) * tread, i * rise) for i in range(-100, 100) for end in (0, 1)])


def rough(seed=0):
    """Bumps of up to 5 cm either way, every 25 cm."""
    heights = np.random.default_rng(seed).uniform(-0.05, 0.05, (81, 81))
    return HeightField(heights, spacing=0.25, origin=(-10, -10))


def skinned(crowd, surface):
    """[character, V, 3]: the vertices of `surface`, from the crowd's matrices."""
    points = np.column_stack([surface.positions, np.ones(len(surface))])
    matrices = crowd.matrices.astype(float)[:, surface.joints]
    return np.einsum("cvkij,vj,vk->cvi", matrices, points, surface.weights, optimize=True)


def feet(character):
    body = body_of(character)
    return [body.surface.subset(foot.vertices) for foot in body.supports]


def marched(character, clip, profile, *, count=12, steps=90, scales=(0.8, 1, 1.25), settings=None):
    """Yields a crowd with IK on `profile` and one without, as they go at the clip's own pace."""
    random = np.random.default_rng(1)
    crowds = Crowd(character), Crowd(character)
    contact = crowds[0]._stage.cast.contact(0, character.clip(clip))
    pace = measured_pace(contact, "idle" if "Idle" in clip else "walk")
    headings, sizes = np.linspace(0, 2 * np.pi, count, endpoint=False), np.resize(scales, count)
    places, phases = random.uniform(-2, 2, (count, 3)), random.random(count)
    ways = np.column_stack([np.sin(headings), 0 * headings, np.cos(headings)]) * sizes[:, None]
    crowds[0].ik.set_ground(profile.mesh())
    crowds[0].ik.configure(settings or {})
    for crowd in crowds:
        crowd.spawn(count, heading=headings, scale=sizes, clip=clip, phase=phases)
    for _ in range(steps):
        places += ways * pace * DT
        places[:, 1] = profile.height(places[:, 0], places[:, 2])
        for crowd, factors in zip(crowds, (1, (1, 0, 1)), strict=True):
            crowd.place(places * factors)
            crowd.step(DT)
        yield crowds


def clearances(character, clip, profile, **options):
    """[step, character, foot] each: the height of a foot over `profile`, and over flat ground."""
    surfaces, found = feet(character), []
    for posed, plain in marched(character, clip, profile, **options):
        over = [profile.distance(skinned(posed, each)).min(axis=1) for each in surfaces]
        found.append([over, [skinned(plain, each)[..., 1].min(axis=1) for each in surfaces]])
    return np.transpose(found, (1, 0, 3, 2))


def manoeuvres(walk, run):
    """Scripts for a body of these paces: seconds -> (pace, direction, turn), in radians."""

    def ramp(time, start, seconds=0.25):
        return np.clip((time - start) / seconds, 0, 1)

    return {
        "start": lambda t: (walk * ramp(t, 0.5), 0, 0),
        "stop": lambda t: (walk * (1 - ramp(t, 1)), 0, 0),
        "speed up": lambda t: (walk + (run - walk) * ramp(t, 0.8, 0.6), 0, 0),
        "curve": lambda t: (walk, 0, np.radians(45)),
        "spin": lambda t: (0, 0, np.radians(90) * (0.5 < t < 1.5)),
    }


def driven(crowd, script, profile, *, seconds=2.4, stagger=0.5):
    """Move a crowd with a blend by `script`, each a little later than the last. Yields each step.

    One that turns on the spot is not told so, and has no turn clip to play.
    """
    count = len(crowd.positions)
    places, headings = np.zeros((count, 3)), np.linspace(0, 2 * np.pi, count, endpoint=False)
    for time in np.arange(0, seconds + stagger, DT):
        times = time - stagger * np.arange(count) / count
        pace, direction, turn = np.array([script(each) for each in times], float).T
        headings = headings + turn * DT
        places[:, 0] += np.sin(headings + direction) * pace * DT
        places[:, 2] += np.cos(headings + direction) * pace * DT
        places[:, 1] = profile.height(places[:, 0], places[:, 2])
        crowd.place(places, heading=headings)
        crowd.set_pace(pace, direction=direction, turn=turn * (pace > 0))
        crowd.step(DT)
        if time > stagger:
            yield crowd


def slips(steps, character, profile):
    """[character]: the furthest that a vertex of a foot goes while it touches the ground."""
    surfaces, band = feet(character), body_of(character).band
    worst, landed, was = 0, 0, False
    for crowd in steps:
        now = np.hstack([skinned(crowd, each) for each in surfaces])
        down = profile.distance(now) < band
        landed, was = np.where((down & was)[..., None], landed, now), down
        worst = np.maximum(worst, np.linalg.norm((now - landed)[..., ::2], axis=-1).max(axis=1))
    return worst
