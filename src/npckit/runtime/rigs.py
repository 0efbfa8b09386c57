"""Carrying poses and meshes onto the crowd's skeleton, from another file's copy of that rig."""

from dataclasses import replace

import numpy as np

from npckit.core import affine, quat
from npckit.core.agreement import anchor, disagreement
from npckit.core.arrays import Array
from npckit.core.bind import joint_loads
from npckit.core.character import Character, Socket
from npckit.core.errors import NpckitError
from npckit.core.skeleton import Pose, Skeleton


def require_same_rig(character: Character, skeleton: Skeleton) -> None:
    """Raise unless the keys of `character` mean the same on `skeleton`."""
    if reason := disagreement(character.skeleton, skeleton):
        raise NpckitError(
            f"the rig of {character.name} is not the crowd's: {reason}",
            file=character.source,
            hint="give it a crowd of its own, or retarget its clips with `npckit merge`",
        )


def carried(poses: Pose, source: Skeleton, target: Skeleton) -> Pose:
    """`poses` [F, J, ...] of `source` on `target`, whose other joints stay at rest."""
    if source is target:
        return poses
    count, rest = len(poses.rotations), target.rest
    given = poses.translations, poses.rotations, poses.scales
    out = [np.tile(a, (count, 1, 1)) for a in (rest.translations, rest.rotations, rest.scales)]
    shared = source.indices.keys() & target.indices.keys()
    for name in shared:
        theirs, ours = source.indices[name], target.indices[name]
        values: tuple[Array, ...] = tuple(array[:, theirs] for array in given)
        # Either file may have nodes of its own between two joints that they share.
        extra = []
        for ancestor in source.lineage(theirs)[-2::-1]:
            if source.names[ancestor] in shared:
                break
            extra.append(ancestor)
        above = anchor(target, ours, shared)[1]
        if extra or not np.array_equal(above, np.eye(4)):
            matrix = affine.compose(*values)
            for ancestor in extra:
                matrix = affine.compose(*(array[:, ancestor] for array in given)) @ matrix
            values = affine.decompose(affine.inverse(above) @ matrix)
        for array, value in zip(out, values, strict=True):
            array[:, ours] = value
    return Pose(*out)


def conformed(character: Character, skeleton: Skeleton) -> Character:
    """Put the meshes and sockets of `character` on the joints of `skeleton`, with its binds."""
    own = character.skeleton
    numbers = np.array([skeleton.indices.get(name, -1) for name in own.names])
    for mesh in character.meshes:
        lacking = np.flatnonzero((joint_loads(mesh, len(own)) > 0) & (numbers < 0))
        if len(lacking):
            raise NpckitError(
                f'mesh "{mesh.name}" needs the joint "{own.names[lacking[0]]}", which the '
                "crowd's skeleton lacks",
                file=character.source,
                hint="make the crowd from the character that has the most joints",
            )
    binds = skeleton.inverse_binds.copy()
    binds[numbers[numbers >= 0]] = own.inverse_binds[numbers >= 0]
    return replace(
        character,
        skeleton=replace(skeleton, inverse_binds=binds),
        meshes=tuple(mesh.renumbered(np.maximum(numbers, 0)) for mesh in character.meshes),
        sockets=tuple(_rehung(socket, own, skeleton) for socket in character.sockets),
        roles={role: name for role, name in character.roles.items() if name in skeleton.indices},
        clips=(),
        rigid=(),
    )


def _rehung(socket: Socket, own: Skeleton, skeleton: Skeleton) -> Socket:
    """`socket` on the nearest joint that `skeleton` has too."""
    if socket.joint is None or socket.joint in skeleton.indices:
        return socket
    joint = own.index(socket.joint)
    parent, above = anchor(own, joint, skeleton.indices)
    rest = own.rest[joint]
    matrix = above @ affine.compose(rest.translations, rest.rotations, rest.scales)
    rotation = quat.multiply(affine.decompose(matrix)[1], np.array(socket.rotation))
    position = affine.points(matrix, np.array(socket.position))
    return Socket(socket.name, parent, tuple(position.tolist()), tuple(rotation.tolist()))
