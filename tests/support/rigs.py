"""Rigs of many kinds, built from the places of their joints, and ways to disguise a rig."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.core import affine, quat
from npckit.core.character import Character
from npckit.core.skeleton import Skeleton
from npckit.core.transform import transform
from support.figures import box


def rig(joints, *, thickness=0.03, skinned=True):
    """A character from rows (name, parent, place, tip), with a box from each place to its tip.

    A row with no tip has no box. A name that ends in `.L` also makes its mirror image, `.R`.
    """
    rows = []
    for name, parent, place, tip in joints:
        rows.append((name, parent, np.array(place, float), tip and np.array(tip, float)))
        if name.endswith(".L"):
            twins = (each and each.replace(".L", ".R") for each in (name, parent))
            rows.append((*twins, *(p and np.multiply(p, (-1, 1, 1)) for p in (place, tip))))
    names = [row[0] for row in rows]
    parents = [names.index(row[1]) if row[1] else -1 for row in rows]
    places = np.array([row[2] for row in rows] + [np.zeros(3)])
    skeleton = Skeleton.create(names, parents, places[:-1] - places[parents])
    meshes = []
    for joint, (name, _, place, tip) in enumerate(rows):
        if tip is not None and skinned:
            low, high = np.minimum(place, tip) - thickness, np.maximum(place, tip) + thickness
            meshes.append(box(name, np.maximum(low, [-np.inf, 0, -np.inf]), high, joint))
    return Character("rig", skeleton, tuple(meshes))


def chain(parent, names, points):
    """Rows for `rig`: a line of bones through `points`, which has one more entry than `names`."""
    names = names.split()
    return list(zip(names, [parent, *names[:-1]], points[:-1], points[1:], strict=True))


def human(
    *,
    thigh=0.42,
    shin=0.42,
    sole=0.08,
    arm_drop=0.0,
    detached=False,
    spine=2,
    stance=0.0,
    **options,
):
    """A biped that faces +Z, with arms of 0.5 m that hang `arm_drop` degrees below a T-pose.

    Each ankle is `stance` metres further out than its hip.
    """
    knee, hip, x = sole + shin, sole + shin + thigh, 0.1 + stance
    back = [(0, hip + 0.1 + 0.38 * step / spine, 0) for step in range(spine + 1)]
    top = f"spine{spine - 1}"
    out = np.array([np.cos(np.radians(arm_drop)), -np.sin(np.radians(arm_drop)), 0])
    arm = [tuple((0.2, hip + 0.48, 0) + out * length) for length in (0, 0.26, 0.5, 0.6)]
    rows = [
        ("root", None, (0, 0, 0), None),
        ("hips", "root", (0, hip, 0), back[0]),
        *chain("hips", " ".join(f"spine{step}" for step in range(spine)), back),
        ("head", top, (0, hip + 0.55, 0), (0, hip + 0.8, 0.03)),
        *chain(top, "upperarm.L forearm.L hand.L", arm),
        *chain(
            "hips", "thigh.L shin.L", [(0.1, hip, 0), (0.1 + stance / 2, knee, 0), (x, sole, 0)]
        ),
        ("foot.L", "root" if detached else "shin.L", (x, sole, 0), (x, 0, 0.16)),
    ]
    return rig(rows, **options)


def beast(*, pairs=2, height=0.5, **options):
    """A long body that faces +Z, with a head, a tail and `pairs` pairs of legs."""
    back = [(0, height + 0.05, z) for z in np.linspace(-0.4, 0.4, max(pairs, 2) + 1)]
    bones = ["hips", *(f"spine{step}" for step in range(len(back) - 2))]
    head = [back[-1], (0, height + 0.2, 0.55), (0, height + 0.25, 0.8)]
    rows = [
        *chain(None, " ".join(bones), back),
        *chain(bones[-1], "neck head", head),
        *chain("hips", "tail0 tail1", [(0, height, z) for z in (-0.45, -0.65, -0.85)]),
    ]
    for pair, z in enumerate(np.linspace(0.35, -0.35, pairs)):
        bend = -0.06 if pair == 0 else 0.06
        points = [(0.12, height, z), (0.12, height / 2, z + bend), (0.12, 0.05, z)]
        names = f"upper{pair}.L lower{pair}.L paw{pair}.L"
        rows += chain(bones[-1 - pair], names, [*points, (0.12, 0, z + 0.08)])
    return rig(rows, **options)


def scrambled(character, seed=0):
    """The same rig with its joints called `bone_N` in another order, and their old names by new."""
    skeleton, random = character.skeleton, np.random.default_rng(seed)
    order, ready = [], np.flatnonzero(skeleton.parents < 0).tolist()
    while ready:
        order.append(ready.pop(random.integers(len(ready))))
        ready += skeleton.children[order[-1]]
    numbers = np.append(np.argsort(order), -1)
    names = tuple(f"bone_{number}" for number in random.permutation(len(order)))
    renamed = {skeleton.names[old]: name for old, name in zip(order, names, strict=True)}
    arrays = (skeleton.rest[order], skeleton.inverse_binds[order], skeleton.helpers[order])

    def moved(clip):
        channels = (replace(c, target=renamed.get(c.target, c.target)) for c in clip.channels)
        return replace(clip, channels=tuple(channels))

    disguised = Character(
        character.name,
        Skeleton(names, numbers[skeleton.parents[order]], *arrays),
        tuple(mesh.renumbered(numbers[:-1]) for mesh in character.meshes),
        tuple(map(moved, character.clips)),
    )
    return disguised, {new: old for old, new in renamed.items()}


def with_other_axes(character, seed=0):
    """The same body, less its clips, with each joint's own axes pointing some other way."""
    skeleton = character.skeleton
    spins = quat.from_rotvec(np.random.default_rng(seed).normal(size=(len(skeleton), 3)))
    spins = affine.compose(rotation=spins)
    matrices = np.concatenate([skeleton.rest_matrices @ spins, np.eye(4)[None]])
    local = affine.decompose(affine.inverse(matrices[skeleton.parents]) @ matrices[:-1])
    binds = affine.inverse(spins) @ skeleton.inverse_binds
    rest = type(skeleton.rest)(*local)
    return replace(character, skeleton=replace(skeleton, rest=rest, inverse_binds=binds), clips=())


def known_up(character):
    """Its up, or None if that is only assumed."""
    found = rig_of(character)
    return np.array(found.up) if found.is_known("up") else None


def turned(character, degrees):
    """`character` rotated by the vector `degrees`, with nothing stated about its facing."""
    return transform(replace(character, front=None), rotation=quat.from_rotvec(np.radians(degrees)))
