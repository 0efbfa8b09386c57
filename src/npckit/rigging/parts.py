"""Taking meshes off a character, and putting parts, props and sockets on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine
from npckit.core.agreement import TOLERANCE
from npckit.core.arrays import Array
from npckit.core.bind import Binder, at_rest, total_loads
from npckit.core.character import Character, Note, Socket
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.names import matching, unique
from npckit.core.nodes import absorb, detached_nodes, with_nodes
from npckit.core.passthrough import Node
from npckit.core.sampling import narrowed
from npckit.core.skeleton import Skeleton
from npckit.rigging.weights.transfer import skin_garment

# Binds of one rig, exported twice, differ by up to this fraction of a mesh's reach.
_BIND_NOISE = 2e-4
# A bone that differs by this fraction of the rig's size is another body's.
_OTHER_BODY = 0.02


def drop(character: Character, patterns: Iterable[str]) -> Character:
    """Remove the meshes that `patterns` (names or wildcards) select."""
    gone = _selected(character, patterns)
    meshes = tuple(mesh for mesh in character.meshes if mesh.name not in gone)
    if gone and not meshes:
        raise NpckitError("that drops every mesh", file=character.source, hint="keep at least one")
    # An animated prop has a node of its own, which goes with it.
    skeleton = character.skeleton
    loads = total_loads(meshes, len(skeleton))
    held = {*(socket.joint for socket in character.sockets), *character.roles.values()}
    held |= {n.joint for n in character.passthrough.nodes if not (n.is_joint or n.mesh in gone)}
    kept = np.array(
        [
            name not in gone - held
            or not skeleton.helpers[j]
            or loads[j]
            or skeleton.children[j] != ()
            for j, name in enumerate(skeleton.names)
        ],
        dtype=bool,
    )
    skeleton, numbers = skeleton.only(kept)
    clips = []
    for clip in character.clips:
        channels = tuple(
            channel
            for channel in clip.channels
            if (
                channel.target not in gone
                if channel.path == "weights"
                else channel.target in skeleton.indices
            )
        )
        clips.append(narrowed(skeleton, clip, channels))
    meshes = tuple(mesh.renumbered(numbers) for mesh in meshes)
    return replace(character, skeleton=skeleton, meshes=meshes, clips=tuple(clips))


def combine(
    character: Character, donor: Character, *, meshes: Iterable[str] | None = None
) -> Character:
    """Add the `meshes` of `donor` (all by default) to `character`, matching joints by name.

    If none of them has weights, they are a garment, and take those of the skin beneath them.
    """
    wanted = {mesh.name for mesh in donor.meshes} if meshes is None else _selected(donor, meshes)
    if not wanted:
        raise NpckitError("it has no mesh to wear", file=donor.source, hint="give a model file")
    names = _free_names([mesh.name for mesh in donor.meshes if mesh.name in wanted], character)
    ours = {*character.skeleton.names, *(node.name for node in character.passthrough.nodes)}

    def place(node: Node) -> Node | None:
        """Keep what the character lacks. A file of the same rig repeats its empties."""
        if node.is_joint:
            return node if node.name in character.skeleton.indices else None
        fits = node.joint is None or node.joint in character.skeleton.indices
        return node if fits and (node.mesh or node.name not in ours) else None

    character, donor = absorb(character, donor, place=place, meshes=names)
    parts = [mesh for mesh in donor.meshes if mesh.name in wanted]
    if all(m.joints is None for m in parts) and any(m.joints is not None for m in character.meshes):
        donor = skin_garment(character, replace(donor, meshes=tuple(parts)))
        parts = list(donor.meshes)
        message = f"{donor.name} has no weights, so it takes those of the skin beneath it"
        character = character.noting(Note("garment", message, "info"))
    loads = total_loads(parts, len(donor.skeleton))
    joints, binds = _matched_joints(character, donor, loads > 0)
    binder = Binder(character.skeleton, bound=True, tolerance=_BIND_NOISE)
    worn = []
    for mesh in (replace(part, name=names[part.name]) for part in parts):
        if mesh.joints is None:
            worn.append(mesh)
        else:
            worn.append(binder.add(mesh, joints, binds, to_model=lambda: np.eye(4)))
    notes = _misfit(character, donor, joints, loads > 0)
    dressed = replace(character, skeleton=binder.finish(), meshes=(*character.meshes, *worn))
    return dressed.noting(*notes)


def attach(
    character: Character,
    prop: Character,
    *,
    joint: str,
    name: str | None = None,
    position: ArrayLike = (0, 0, 0),
    rotation: ArrayLike = (0, 0, 0, 1),
    scale: ArrayLike = 1.0,
) -> Character:
    """Attach `prop` as one rigid part, whose origin is placed in the space of `joint`."""
    require_meshes(prop)
    index = character.skeleton.index(joint)
    to_bind = affine.inverse(character.skeleton.inverse_binds[index])
    local = affine.compose(position, rotation, scale)
    (name,) = _free_names([name or prop.name], character).values()
    character, prop = absorb(
        character,
        with_nodes(prop, detached_nodes(prop)),
        place=lambda node: replace(node, joint=joint, matrix=local @ node.matrix),
        meshes={mesh.name: name for mesh in prop.meshes},
    )
    meshes = [
        replace(at_rest(mesh, prop.skeleton), name=name)
        .transformed(to_bind @ local)
        .carried_by(index)
        for mesh in prop.meshes
    ]
    return replace(character, meshes=(*character.meshes, *meshes))


def require_meshes(prop: Character) -> None:
    """Refuse a `prop` that has nothing to show."""
    if not prop.meshes:
        raise NpckitError("it has no mesh to attach", file=prop.source, hint="give a model file")


def add_socket(character: Character, socket: Socket) -> Character:
    """Add `socket` to `character`, in place of any of that name."""
    if socket.joint is not None:
        character.skeleton.index(socket.joint)
    others = (other for other in character.sockets if other.name != socket.name)
    return replace(character, sockets=(*others, socket))


def _selected(character: Character, patterns: Iterable[str]) -> set[str]:
    names = [mesh.name for mesh in character.meshes]
    selected = set()
    for pattern in patterns:
        if not (found := matching(pattern, names)):
            raise NpckitError(
                f'no mesh matches "{pattern}"',
                file=character.source,
                hint=did_you_mean(pattern, names),
            )
        selected.update(found)
    return selected


def _free_names(names: Sequence[str], character: Character) -> dict[str, str]:
    """Map meshes' `names` to ones that `character` does not use."""
    old = list(dict.fromkeys(names))
    return dict(zip(old, unique(old, taken=(mesh.name for mesh in character.meshes)), strict=True))


def _matched_joints(character: Character, donor: Character, weighted: Array) -> tuple[Array, Array]:
    """Map each of the donor's joints to the character's (or -1), and to its inverse bind."""
    ours, theirs = character.skeleton, donor.skeleton
    joints = np.array([ours.indices.get(name, -1) for name in theirs.names], dtype=np.int64)
    binds = theirs.inverse_binds.copy()
    for joint in np.flatnonzero(weighted & (joints < 0)).tolist():
        # A node that is no bone of its own only holds its mesh at an offset from one.
        holder = joint
        while holder >= 0 and joints[holder] < 0 and _only_holds(theirs, holder):
            holder = theirs.parents[holder]
        if holder < 0 or theirs.names[holder] not in ours.indices:
            name = theirs.names[joint]
            raise NpckitError(
                f'it is weighted to the joint "{name}", which {character.name} does not have',
                file=donor.source,
                hint=f"rename that joint or move its weights; {did_you_mean(name, ours.names)}",
            )
        offset = affine.inverse(theirs.rest_matrices[holder]) @ theirs.rest_matrices[joint]
        joints[joint], binds[joint] = joints[holder], offset @ binds[joint]
    return joints, binds


def _only_holds(skeleton: Skeleton, joint: int) -> bool:
    parent = skeleton.parents[joint]
    second_bind = parent >= 0 and skeleton.names[joint].startswith(f"{skeleton.names[parent]}_bind")
    return bool(skeleton.helpers[joint] or second_bind)


def _misfit(character: Character, donor: Character, joints: Array, weighted: Array) -> list[Note]:
    """Refuse a part made for other proportions; note one whose rig is only posed otherwise."""
    ours, theirs = character.skeleton, donor.skeleton
    named = np.array([name in ours.indices for name in theirs.names], dtype=bool)
    if not (used := np.flatnonzero(weighted & named)).size:
        return []
    here, there = ours.rest_positions[joints], theirs.rest_positions
    apart = np.linalg.norm(here - there, axis=1)
    most = _OTHER_BODY * max(float(np.ptp(ours.rest_positions, axis=0).max()), 0.1)
    for joint in used[apart[used] > most]:
        parent = next((j for j in theirs.lineage(joint)[-2::-1] if named[j]), joint)
        lengths = [np.linalg.norm(places[joint] - places[parent]) for places in (here, there)]
        if abs(lengths[0] - lengths[1]) > most:
            raise NpckitError(
                f'it was made for another body: the bone to "{theirs.names[joint]}" is '
                f"{lengths[1]:.3f} m long there, and {lengths[0]:.3f} m in {character.name}",
                file=donor.source,
                hint="take a part that was made for this rig",
            )
    worst = used[apart[used].argmax()]
    message = (
        f'at rest "{theirs.names[worst]}" is {apart[worst] * 1000:.1f} mm from where {donor.name} '
        "has it, and its parts move with it"
    )
    return (
        [Note("part_fit", message, value=float(apart[worst]))] if apart[worst] > TOLERANCE else []
    )
