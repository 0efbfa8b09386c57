"""What the IK did in the last step, as lines that a game can draw."""

import itertools

import numpy as np

from npckit.core.arrays import Array
from npckit.runtime.ik.solver import IKSolver

# Of the height of the hips.
_NORMAL = 0.25
_ORIGIN = np.array([0.0, 0, 0, 1])


def debug_lines(solver: IKSolver, who: Array) -> dict[str, Array]:
    """Collect float32 [n, 2, 3] for each kind of line. One "ray" stands for all those of a foot."""
    state, cast = solver.state, solver.cast
    found: dict[str, list[Array]] = {kind: [] for kind in ("ray", "normal", "bone", "target")}

    def draw(kind: str, starts: Array, ends: Array) -> None:
        found[kind].append(np.stack([starts, ends], axis=1))

    def limb(some: Array, joints: list[int], tip: int, end: Array) -> Array:
        places: list[Array] = []
        for joint, point in (*((joint, _ORIGIN) for joint in joints), (tip, end)):
            binds = np.array([each.skeleton.inverse_binds[joint] for each in cast.appearances])
            bound = (np.linalg.pinv(binds) @ point)[state["appearance"][some]]
            places.append(np.einsum("nij,nj->ni", state["matrices"][some, joint], bound))
        for start, stop in itertools.pairwise(places):
            draw("bone", start, stop)
        return places[-1]

    if solver.caster:
        some, legs = who[state["ik_visit"]["weight"][who] > 0], solver.feet.legs
        points, normals, met = solver.feet.planes(some)
        sizes = legs.size * state["scale"][some, None]
        tops, halves = points.copy(), sizes * solver.settings.ray_length
        tops[..., 1] = np.maximum(state["position"][some, 1:2] + halves, points[..., 1])
        draw("normal", points[met], (points + _NORMAL * sizes[..., None] * normals)[met])
        points[..., 1] -= ~met * halves
        draw("ray", tops.reshape(-1, 3), points.reshape(-1, 3))
        for leg, marks in zip(legs.rig[0], legs.limbs[2].reshape(-1, 2, 4), strict=True):
            limb(some, [j for j in (leg["hip"], leg["knee"]) if j >= 0], leg["foot"], marks[0])
    for index, aimer in enumerate(solver.aimers):
        some = who[solver.aims["weight"][who, index] > 0]
        joints = [joint for joint in aimer.joints if joint != aimer.tip or aimer.end[:3].any()]
        draw("target", limb(some, joints, aimer.tip, aimer.end), solver.aims["target"][some, index])
    none = np.zeros((0, 2, 3))
    return {kind: np.concatenate([none, *all_]).astype(np.float32) for kind, all_ in found.items()}
