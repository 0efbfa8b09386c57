"""Renaming joints and adding one within a bone, while the rig and the surface stay as they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core import affine, quat
from npckit.core.character import Character
from npckit.core.names import unique
from npckit.core.nodes import with_renamed_nodes
from npckit.core.rig_update import renumbered
from npckit.core.skeleton import Pose, Skeleton


def with_joint_names(character: Character, names: Sequence[str]) -> Character:
    """Give the joints of `character`, which has no clips, new `names` [J] wherever it names them.

    A node outside the skeleton that has one of those names gives it up.
    """
    new = dict(zip(character.skeleton.names, names, strict=True))
    nodes = character.passthrough.nodes
    clashing = [node.name for node in nodes if node.name in names and not node.is_joint]
    spare = unique(clashing, taken=[*names, *(node.name for node in nodes)])
    moved = {node.name: new[node.name] for node in nodes if node.is_joint}
    character = with_renamed_nodes(character, moved | dict(zip(clashing, spare, strict=True)))
    held = character.passthrough
    skeleton = replace(character.skeleton, names=tuple(names))
    roles = {role: new[joint] for role, joint in character.roles.items()}
    return replace(
        character,
        skeleton=skeleton,
        roles=roles,
        rig=character.rig and replace(character.rig, skeleton=skeleton, roles=roles),
        rigid=tuple(replace(region, joint=new[region.joint]) for region in character.rigid),
        sockets=tuple(replace(s, joint=new.get(s.joint or "")) for s in character.sockets),
        passthrough=replace(
            held, nodes=tuple(replace(n, joint=new.get(n.joint or "")) for n in held.nodes)
        ),
    )


def with_split_bone(character: Character, joint: int, name: str) -> Character:
    """Add a joint `name` with no weights half way between `joint` and its parent.

    `character` has no clips. The new joint takes the index `joint`, and a place in its chain.
    """
    old, rig = character.skeleton, character.rig
    parent = old.parents[joint]
    numbers = np.append(np.arange(len(old)) + (np.arange(len(old)) >= joint), -1)

    def split(pose: Pose) -> Pose:
        translations = np.insert(pose.translations, joint, pose.translations[joint], axis=0)
        translations[joint : joint + 2] /= 2
        rotations = np.insert(pose.rotations, joint, quat.IDENTITY, axis=0)
        return Pose(translations, rotations, np.insert(pose.scales, joint, 1, axis=0))

    parents = np.insert(numbers[old.parents], joint, parent)
    parents[joint + 1] = joint
    bind = affine.compose(-old.rest.translations[joint] / 2) @ old.inverse_binds[parent]
    skeleton = Skeleton(
        (*old.names[:joint], name, *old.names[joint:]),
        parents,
        split(old.rest),
        np.insert(old.inverse_binds, joint, bind, axis=0),
        np.insert(old.helpers, joint, False),
    )
    if rig is not None:
        neutral = skeleton.rest if rig.neutral is old.rest else split(rig.neutral)
        rig = renumbered(rig, skeleton, neutral, numbers)
        chains = (
            replace(c, joints=tuple(sorted((*c.joints, joint)))) if joint + 1 in c.joints else c
            for c in rig.chains
        )
        rig = replace(rig, chains=tuple(chains))
    meshes = tuple(mesh.renumbered(numbers) for mesh in character.meshes)
    return replace(character, skeleton=skeleton, meshes=meshes, rig=rig)
