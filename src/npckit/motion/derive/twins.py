"""Pairing what is on the left with what is on the right: joints, morph targets and words."""

import re
from collections.abc import Sequence

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.mesh import Mesh
from npckit.core.rig import Arm, Chain, Leg, Limb

FLIP = np.array([-1.0, 1.0, 1.0])
# Of the body's size: how far a joint may be from its twin's mirror image.
_BLUR = 0.03
# How unlike a morph may be from its twin's mirror image, from 0 to about 1.
_UNLIKE_MORPHS = 0.15
_SIDE = re.compile(
    r"(?<![A-Za-z])(?:left|right|LEFT|RIGHT|[lrLR](?![a-z]))(?![A-Z]{2})(?![a-z])"
    r"|(?:Left|Right)(?![a-z])|(?<=[a-z])[LR](?![A-Za-z])"
)
_OTHER = {"left": "right", "right": "left", "l": "r", "r": "l"}

MorphId = tuple[str, int]


def other_side(text: str) -> str:
    """Swap the words for left and right in a name: `Strafe_Left`, `hand.r`, `eyeBlinkLeft`."""

    def swapped(match: re.Match[str]) -> str:
        word, other = match[0], _OTHER[match[0].lower()]
        return other.upper() if word.isupper() else other.title() if word.istitle() else other

    return _SIDE.sub(swapped, text)


def twin_joints(body: Body) -> Array:
    """Find each joint's twin [J]: itself on the centre line, and -1 if it has none."""
    rig, names = body.rig, body.skeleton.names
    twins = np.full(len(names), -1)
    for chain in rig.chains:
        if twin := chain if chain.side is None else rig.twin_of(chain):
            for joint, other in _matched(chain, twin):
                twins[joint] = other
    for joint in rig.lineage(body.pelvis) if len(names) else ():
        twins[joint] = joint
    # What is in no chain goes by its place, beside the nearest joint above it that has a twin.
    for joint in sorted(range(len(names)), key=lambda j: len(rig.lineage(j))):
        if twins[joint] >= 0:
            continue
        above = _paired_above(body, twins, joint)
        kin = -1 if above < 0 else twins[above]
        free = [
            j for j in np.flatnonzero(twins < 0).tolist() if _paired_above(body, twins, j) == kin
        ]
        origins = np.vstack([body.places, body.places[body.pelvis] * [1, 0, 0]])[[above, kin]]
        gaps = np.zeros(len(free))
        for points in (body.places, body.ends):
            image = (points[joint] - origins[0]) * FLIP + origins[1]
            gaps += np.linalg.norm(points[free] - image, axis=1) / (2 * _BLUR * body.extent)
        named = other_side(names[joint])
        is_named = np.array([names[j] == named for j in free], bool)
        gaps[is_named] *= 0.5 if named == names[joint] else 0
        depths = np.array([len(rig.lineage(j)) - len(rig.lineage(joint)) for j in free])
        if len(free) and gaps[best := np.argmin(gaps - 1e-3 * is_named + np.abs(depths))] < 1:
            twins[joint], twins[free[best]] = free[best], joint
    return twins


def _paired_above(body: Body, twins: Array, joint: int) -> int:
    parents = body.rig.parents
    joint = parents[joint]
    while joint >= 0 and twins[joint] < 0:
        joint = parents[joint]
    return int(joint)


def _matched(chain: Chain, twin: Chain) -> list[tuple[int, int]]:
    """Pair the joints of two chains: one by one or, if their counts differ, by what they are."""
    pairs: list[tuple[int | None, int | None]] = [(chain.joints[0], twin.joints[0])]
    if len(chain.joints) == len(twin.joints) or not isinstance(chain, Limb):
        pairs += zip(chain.joints, twin.joints, strict=False)
    elif isinstance(chain, Leg) and isinstance(twin, Leg):
        pairs += [(chain.knee, twin.knee), (chain.hock, twin.hock), (chain.foot, twin.foot)]
        pairs += zip(chain.toes, twin.toes, strict=False)
    elif isinstance(chain, Arm) and isinstance(twin, Arm):
        pairs += [(chain.elbow, twin.elbow), (chain.hand, twin.hand)]
    if isinstance(chain, Limb) and isinstance(twin, Limb):
        pairs.append((chain.collar, twin.collar))
    return [(a, b) for a, b in pairs if a is not None and b is not None]


def twin_morphs(body: Body, meshes: Sequence[Mesh]) -> dict[MorphId, MorphId]:
    """Pair morph targets, each a mesh's name and an index: by name, or else by what they move."""
    names = {(m.name, i): morph.name for m in meshes for i, morph in enumerate(m.morphs)}
    ids, by_name = list(names), {(id[0], name): id for id, name in names.items()}
    moments = np.array([_moments(body, meshes, id) for id in ids]).reshape(-1, 7)
    images = moments * [*FLIP, *FLIP, 1]
    unlike = np.linalg.norm(moments[:, None] - images, axis=-1) - 1e-3 * np.eye(len(ids))
    twins = {}
    for row, id in enumerate(ids):
        mesh, name, nearest = id[0], other_side(names[id]), int(unlike[row].argmin())
        named = by_name.get((other_side(mesh), name)) or by_name.get((mesh, name), id)
        alike = unlike[row, nearest] < _UNLIKE_MORPHS and unlike[nearest].argmin() == row
        twins[id] = ids[nearest] if named == id and alike else named
    return twins


def _moments(body: Body, meshes: Sequence[Mesh], id: MorphId) -> Array:
    """Describe a morph [7]: where it acts, which way, and the logarithm of how much."""
    own = [mesh for mesh in meshes if mesh.name == id[0]]
    to_body = affine.inverse(body.to_bind[body.pelvis])
    points = affine.points(to_body, np.concatenate([mesh.positions for mesh in own]))
    moves = affine.directions(to_body, np.concatenate([m.morphs[id[1]].positions for m in own]))
    sizes = np.linalg.norm(moves, axis=1)
    total = sizes.sum() + 1e-12
    place = (sizes @ points / total - body.places[body.pelvis]) / (_BLUR * body.extent)
    return np.concatenate([place * _UNLIKE_MORPHS, moves.sum(axis=0) / total, [np.log(total) / 4]])
