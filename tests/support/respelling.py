"""Other spellings of a rig: the skeleton changes, and the skin moves exactly as before.

Each takes a character and a seed. Vertices keep their order, so skins can be compared row by row.
Clips are baked at `key_times`, and agree with the original's there.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from npckit.anatomy.infer import body_of, rig_of
from npckit.core import affine, quat
from npckit.core.sampling import bake, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface
from npckit.core.transform import transform
from support.rigs import scrambled

RATE = 30


class Row(NamedTuple):
    """A joint of the new skeleton, which stays at `offset` [4, 4] in the old joint `follows`."""

    name: str
    parent: str | None
    follows: int
    offset: np.ndarray = np.eye(4)
    helper: bool = False


def key_times(clip):
    return np.linspace(0, clip.duration, max(round(clip.duration * RATE), 1) + 1)


def skin(character, clip):
    """[F, V, 3] at the `key_times` of `clip`, in heights of the body."""
    return Surface.of(character).vertices(clip, key_times(clip)) / body_of(character).height


def _rows(skeleton):
    names = (*skeleton.names, None)
    return [
        Row(names[joint], names[parent], joint, helper=skeleton.helpers[joint])
        for joint, parent in enumerate(skeleton.parents)
    ]


def _rebuilt(character, rows, *, default=None, meshes=None):
    """`character` on the joints `rows`, at rest in its pose `default`.

    `meshes` are weighted to `rows` in the order given, which starts with the old joints.
    """
    old = character.skeleton
    ordered = [row for row in rows if row.parent is None]
    for above in ordered:
        ordered += [row for row in rows if row.parent == above.name]
    names, above, follows, offsets, helpers = zip(*ordered, strict=True)
    parents = np.array([names.index(name) if name else -1 for name in above])
    follows, offsets = list(follows), np.array(offsets)

    def local(pose):
        world = old.model_matrices(pose)[..., follows, :, :] @ offsets
        outer = np.where((parents < 0)[:, None, None], np.eye(4), world[..., parents, :, :])
        return Pose(*affine.decompose(affine.inverse(outer) @ world))

    binds = affine.inverse(offsets) @ old.inverse_binds[follows]
    skeleton = Skeleton(names, parents, local(default or old.rest), binds, np.array(helpers))

    def baked(clip):
        times = key_times(clip)
        morphs = (channel for channel in clip.channels if channel.path == "weights")
        channels = bake(skeleton, times, local(sample(old, clip, times)))
        return replace(clip, channels=(*channels, *morphs))

    numbers = np.array([names.index(row.name) for row in rows])
    return replace(
        character,
        skeleton=skeleton,
        meshes=tuple(mesh.renumbered(numbers) for mesh in meshes or character.meshes),
        clips=tuple(map(baked, character.clips)),
        sockets=(),
        rig=None,
    )


def plain(character, seed=0):
    """The same spelling, with its clips baked as the others' are."""
    return _rebuilt(character, _rows(character.skeleton))


def rolled_axes(character, seed=0):
    """Each joint's own axes point some other way."""
    rows = _rows(character.skeleton)
    spins = quat.from_rotvec(np.random.default_rng(seed).normal(size=(len(rows), 3)))
    spun = zip(rows, affine.compose(rotation=spins), strict=True)
    return _rebuilt(character, [row._replace(offset=spin) for row, spin in spun])


def shuffled_names(character, seed=0):
    """The joints are called `bone_N`, and come in another order."""
    return scrambled(plain(character), seed)[0]


def reparented_limbs(character, seed=0):
    """Thighs, collars and upper arms hang from the top joint, and are keyed to stay in place."""
    skeleton, rig = character.skeleton, rig_of(character)
    rows = _rows(skeleton)
    for limb in (*rig.legs, *rig.free_limbs):
        for joint in {limb.top, limb.joints[0]}:
            rows[joint] = rows[joint]._replace(parent=skeleton.names[skeleton.lineage(joint)[0]])
    return _rebuilt(character, rows)


def split_bones(character, seed=0, *, parts=3):
    """Each long bone of a limb is `parts` bones in a line, which divide its weights among them."""
    skeleton, body = character.skeleton, body_of(character)
    rows, meshes = _rows(skeleton), list(character.meshes)
    lines = [leg.joints[: leg.joints.index(leg.foot) + 1] for leg in body.rig.legs]
    lines += [arm.joints[:3] for arm in body.rig.free_limbs]
    for line in lines:
        for joint, end in pairwise(line):
            bone = affine.points(affine.inverse(body.matrices[joint]), body.places[end])
            pieces = [joint, *range(len(rows), len(rows) + parts - 1)]
            for part in range(1, parts):
                name, offset = f"{rows[joint].name}.{part:03}", affine.compose(bone * part / parts)
                rows.append(Row(name, rows[pieces[part - 1]].name, joint, offset))
            if skeleton.parents[end] == joint:
                rows[end] = rows[end]._replace(parent=rows[-1].name)
            meshes = [_divided(m, skeleton.inverse_binds[joint], bone, pieces) for m in meshes]
    return _rebuilt(character, rows, meshes=meshes)


def _divided(mesh, inverse_bind, bone, pieces):
    if mesh.joints is None or mesh.rigid:
        return mesh
    along = affine.points(inverse_bind, mesh.positions) @ bone / (bone @ bone)
    piece = np.array(pieces)[np.clip(along * len(pieces), 0, len(pieces) - 1).astype(int)]
    return replace(mesh, joints=np.where(mesh.joints == pieces[0], piece[:, None], mesh.joints))


def added_helpers(character, seed=0):
    """It gains end markers, props, and IK goals and pole targets that are keyed along."""
    skeleton, body = character.skeleton, body_of(character)
    rows, names, random = _rows(skeleton), skeleton.names, np.random.default_rng(seed)

    def add(name, parent, follows, place):
        offset = affine.compose(affine.points(affine.inverse(body.matrices[follows]), place))
        rows.append(Row(name, names[parent], follows, offset))

    for joint in body.rig.below(body.pelvis):
        if not skeleton.children[joint]:
            own = body.joint_vertices([joint])
            furthest = np.linalg.norm(own - body.places[joint], axis=1).argsort()[-len(own) // 8 :]
            add(f"{names[joint]}_end", joint, joint, own[furthest].mean(axis=0))
    top = skeleton.lineage(body.pelvis)[0]
    for number, limb in enumerate((*body.rig.legs, *body.rig.free_limbs)):
        last, middle = limb.joints[-1], limb.joints[len(limb.joints) // 2]
        aside = random.normal(size=(2, 3)) * 0.05 * body.extent
        add(f"ik_goal_{number}", top, last, body.places[last])
        add(f"pole_target_{number}", top, middle, body.places[middle] + aside[0])
        add(f"prop_{number}", last, last, body.places[last] + aside[1])
    return _rebuilt(character, rows)


def other_default_pose(character, seed=0):
    """It was saved with each bone below the pelvis bent by some 25 degrees. Its bind is kept."""
    rest, rig = character.skeleton.rest, rig_of(character)
    bends = np.random.default_rng(seed).normal(size=(len(rest.rotations), 3)) * 0.25
    bends[~np.isin(np.arange(len(bends)), rig.below(rig.pelvis)[1:])] = 0
    default = replace(rest, rotations=quat.multiply(rest.rotations, quat.from_rotvec(bends)))
    return _rebuilt(character, _rows(character.skeleton), default=default)


def other_units(character, seed=0):
    """Its lengths are in centimetres or inches."""
    return replace(transform(plain(character), scale=(100, 1 / 0.0254)[seed % 2]), rig=None)


RESPELLINGS = (
    rolled_axes,
    shuffled_names,
    reparented_limbs,
    split_bones,
    added_helpers,
    other_default_pose,
    other_units,
)
