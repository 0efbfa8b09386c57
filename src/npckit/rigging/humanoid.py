"""Making any rigged humanoid what a VRM must be: named bones, in one hierarchy, in a T-pose."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.anatomy.joint_names import FINGERS
from npckit.anatomy.roles import KNUCKLES
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character, Note
from npckit.core.clip import Channel, Clip
from npckit.core.names import listed, unique
from npckit.core.rig import SIDES, Chain, Rig
from npckit.core.sampling import properties, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.formats.gltf.avatar import CHAINS, refusal, require_humanoid, with_terms
from npckit.formats.scene import parents_first
from npckit.rigging.stand import face
from npckit.rigging.weights.rebind import resting_as_bound, with_rest

# A limb that is further than this from where a T-pose has it is turned there. Arms must be level,
# as every VRM clip is relative to that; legs may stand apart.
_ARM_SLACK, _LEG_SLACK = np.radians(2), np.radians(15)


def as_humanoid(character: Character) -> Character:
    """Prepare `character` to be saved as a VRM, or refuse it. Its clips play as before.

    An avatar is left in the pose that its author gave it.
    """
    if not len(character.skeleton):
        raise refusal(character, "has no skeleton, which `npckit rig` gives it")
    needed = {role for chain in CHAINS for role in chain}
    if character.passthrough.vrm and needed <= character.roles.keys():
        return character
    found = rig_of(character)
    if len(found.legs) != 2 or len(found.free_limbs) < 2:
        raise refusal(character, f"has {len(found.legs)} legs and {len(found.arms)} arms")
    if not all(leg.knee is not None and leg.has_ankle for leg in found.legs):
        raise refusal(character, "has legs without a knee and an ankle")
    names = character.skeleton.names
    stated = set(character.roles.values())
    roles = {r: names[j] for r, j in humanoid_roles(found).items() if names[j] not in stated}
    character = replace(character, roles=roles | dict(character.roles))
    for side in SIDES:
        character = _with_hand(character, side)
    require_humanoid(character)
    return with_terms(_in_t_pose(_connected(face(character))))


def humanoid_roles(found: Rig) -> dict[str, int]:
    """Name the parts of a biped as VRM does. A joint takes only its first role."""
    trunk = [*found.spine] or [*found.neck]
    roles = {"hips": found.pelvis, "head": found.head}
    if trunk:
        roles["spine"] = trunk[0]
    if len(found.spine) > 1:
        roles["chest"] = found.spine[max(1, len(found.spine) - 2)]
        roles["upperChest"] = found.spine[-1]
    if found.neck:
        roles["neck"] = found.neck[0]
    for leg in found.legs:
        bones = {"Foot": leg.foot, "UpperLeg": leg.hip, "LowerLeg": leg.knee}
        bones["Toes"] = leg.toes[0] if leg.toes else None
        roles |= {leg.side + bone: joint for bone, joint in bones.items()}
    for arm in found.free_limbs[:2]:
        bones = {"UpperArm": arm.shoulder, "LowerArm": arm.elbow, "Hand": arm.hand}
        bones |= {"Shoulder": arm.collar, **_fingers(found.fingers(arm))}
        roles |= {arm.side + bone: joint for bone, joint in bones.items()}
    firsts = {joint: role for role, joint in reversed(roles.items()) if joint is not None}
    return {role: joint for joint, role in reversed(firsts.items())}


def _fingers(fingers: Sequence[Chain]) -> dict[str, int]:
    found: dict[str, int] = {}
    for name, joints in ((FINGERS[f.order], f.joints) for f in fingers if f.order < len(FINGERS)):
        knuckles = ("Proximal", "Intermediate", "Distal")
        if name == FINGERS[0]:
            knuckles = ("Metacarpal", "Proximal", "Distal")
        found |= {name.title() + k: j for k, j in zip(knuckles, joints[-3:], strict=False)}
    return found


def _with_hand(character: Character, side: str) -> Character:
    """Add a wrist that moves nothing to an arm whose fingers, or end, hang from its forearm."""
    skeleton, roles = character.skeleton, character.roles
    if f"{side}Hand" in roles or f"{side}LowerArm" not in roles:
        return character
    elbow = skeleton.index(roles[f"{side}LowerArm"])
    if not (below := list(skeleton.children[elbow])):
        return character
    local = affine.compose(skeleton.rest.translations[below].mean(axis=0))
    (name,) = unique([f"{side}Hand"], taken=skeleton.names)
    bind = affine.inverse(local) @ skeleton.inverse_binds[elbow]
    return replace(
        character,
        skeleton=skeleton.with_joint(name, elbow, local, bind),
        roles={**roles, f"{side}Hand": name},
    )


def _connected(character: Character) -> Character:
    """Hang each bone below the one before it, as a foot that is an IK target is not."""
    skeleton, roles = character.skeleton, character.roles
    parents, moved = skeleton.parents.copy(), []
    pairs = [pair for chain in CHAINS for pair in pairwise(chain)]
    for side, finger in product(SIDES, FINGERS):
        own = [role for knuckle in KNUCKLES if (role := side + finger.title() + knuckle) in roles]
        pairs += [(f"{side}Hand", role) for role in own[:1]]
    for upper, lower in pairs:
        above, joint = skeleton.index(roles[upper]), skeleton.index(roles[lower])
        if above not in skeleton.lineage(joint)[:-1]:
            if joint in skeleton.lineage(above):
                raise refusal(character, f"has its {upper} below its {lower}")
            # A foot goes on the last bone of its leg, which may lie beyond the knee.
            grows_from = int(rig_of(character).parents[joint])
            parents[joint] = grows_from if above in skeleton.lineage(grows_from) else above
            moved.append(joint)
    if not moved:
        return character

    def reseated(pose: Pose) -> list[Array]:
        """Find translations, rotations and scales [..., moved, n] in the new parents."""
        world = skeleton.model_matrices(pose)
        local = affine.inverse(world[..., parents[moved], :, :]) @ world[..., moved, :, :]
        return list(affine.decompose(local))

    def rekeyed(clip: Clip) -> Clip:
        times = np.unique(
            np.concatenate([clip.even_times(), *(c.times for c in clip.channels)]).astype("f4")
        )
        places, turns, scales = reseated(sample(skeleton, clip, times))
        names = [skeleton.names[joint] for joint in moved]
        channels = [c for c in clip.channels if c.path == "weights" or c.target not in names]
        for index, name in enumerate(names):
            channels.append(Channel(name, "translation", times, places[:, index]))
            channels.append(Channel(name, "rotation", times, quat.continuous(turns[:, index])))
            if not np.allclose(scales[:, index], rests[2][moved[index]], atol=1e-4):
                channels.append(Channel(name, "scale", times, scales[:, index]))
        return replace(clip, channels=tuple(channels))

    rests = [values.copy() for values in properties(skeleton.rest).values()]
    for values, new in zip(rests, reseated(skeleton.rest), strict=True):
        values[moved] = new
    order = np.array(parents_first(parents.tolist()))
    numbers = np.append(np.argsort(order), -1)
    result = Skeleton(
        tuple(skeleton.names[joint] for joint in order),
        numbers[parents[order]],
        Pose(*rests)[order],
        skeleton.inverse_binds[order],
        skeleton.helpers[order],
    )
    message = (
        f"hung {listed(skeleton.names[joint] for joint in moved)} where a VRM has them, and keyed "
        "them anew so that they move as before"
    )
    return replace(
        character,
        skeleton=result,
        meshes=tuple(mesh.renumbered(numbers) for mesh in character.meshes),
        clips=tuple(map(rekeyed, character.clips)),
    ).noting(Note("vrm_hierarchy", message, "info"))


def _in_t_pose(character: Character) -> Character:
    """Give `character`, which faces +Z, a T-pose for its rest pose."""
    character = resting_as_bound(character) or character
    skeleton, roles = character.skeleton, character.roles
    joints = {role: skeleton.index(name) for role, name in roles.items()}
    world = skeleton.rest_matrices.copy()
    feet = [joints["leftFoot"], joints["rightFoot"]]
    for side, outward in (("left", 1.0), ("right", -1.0)):
        arm = [joints[side + bone] for bone in ("UpperArm", "LowerArm", "Hand")]
        _straighten(skeleton, world, arm, np.array([outward, 0, 0]), _ARM_SLACK)
        leg = [joints[side + bone] for bone in ("UpperLeg", "LowerLeg", "Foot")]
        _straighten(skeleton, world, leg, np.array([0, -1.0, 0]), _LEG_SLACK)
        sole = skeleton.rest_matrices[leg[-1], :3, :3] @ np.linalg.inv(world[leg[-1], :3, :3])
        _turn(skeleton, world, leg[-1], sole)
    if np.allclose(world, skeleton.rest_matrices, atol=1e-9):
        return character
    lift = skeleton.rest_positions[feet, 1].min() - world[feet, 1, 3].min()
    world[skeleton.subtree(joints["hips"]), 1, 3] += lift
    above = np.concatenate([world, np.eye(4)[None]])[skeleton.parents]
    places, turns, _ = affine.decompose(affine.inverse(above) @ world)
    posed = with_rest(character, Pose(places, turns, skeleton.rest.scales))
    posed = replace(posed, notes=tuple(note for note in posed.notes if note.id != "t_pose"))
    return posed.noting(Note("t_pose", "its rest pose is now a T-pose, as VRM asks", "info"))


def _straighten(
    skeleton: Skeleton, world: Array, limb: list[int], along: Array, slack: float
) -> None:
    """Turn each bone of `limb` in `world` [J, 4, 4] to point `along` [3], unless it nearly does."""
    for joint, following in pairwise(limb):
        turn = quat.between(unit(world[following, :3, 3] - world[joint, :3, 3]), along)
        if quat.angle(turn) > slack:
            _turn(skeleton, world, joint, quat.to_matrix(turn))


def _turn(skeleton: Skeleton, world: Array, joint: int, turn: Array) -> None:
    """Turn `joint` and all below it about its own place, by `turn` [3, 3] in model space."""
    move = np.eye(4)
    move[:3, :3], move[:3, 3] = turn, world[joint, :3, 3] - turn @ world[joint, :3, 3]
    below = skeleton.subtree(joint)
    world[below] = move @ world[below]
