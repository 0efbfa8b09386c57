"""Turning named joints into a character's skeleton, roles and rig."""

from dataclasses import replace
from typing import get_args

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.hinges import with_hinges
from npckit.anatomy.roles import ROLES
from npckit.core.character import Character, Profile
from npckit.core.rig import SIDES, Arm, Chain, ChainKind, Evidence, Helper, Leg, Rig
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.rigging.fit.joints import ROOT, NamedChain, NamedJoints

_FITTED = Evidence("shape", "it was fitted to the mesh")


def with_skeleton(
    character: Character, joints: NamedJoints, plan: Profile, why: Evidence
) -> Character:
    """Give `character` the `joints`, bound at rest with the model's axes at each, and their rig."""
    names = [ROOT, *joints.places]
    places = np.array([np.zeros(3), *joints.places.values()])
    parents = np.array([-1, *(names.index(joints.parents[name]) for name in names[1:])])
    skeleton = Skeleton.create(names, parents, places - places[np.maximum(parents, 0)])
    skeleton = replace(skeleton, helpers=np.array([name.endswith("End") for name in names]))
    roles = {_role(name): name for name in names if _role(name) in ROLES}
    character = replace(character, skeleton=skeleton, roles=roles, profile=plan, front="+Z")

    kinds, sides = get_args(ChainKind), (None, *SIDES)
    chains = sorted(
        joints.chains, key=lambda c: (kinds.index(c.kind), c.order, sides.index(c.side))
    )
    ends = np.flatnonzero(skeleton.helpers).tolist()
    rig = Rig(
        skeleton,
        skeleton.rest,
        tuple(_chain(chain, skeleton) for chain in chains),
        tuple(Helper(joint, "end", int(parents[joint])) for joint in ends),
        plan,
        root=0,
        pelvis=skeleton.index("Hips"),
        evidence={"up": _FITTED, "front": _FITTED, "plan": why},
        roles=roles,
        weighted=frozenset(range(1, len(names))) - frozenset(ends),
    )
    body = Body(Surface.of(replace(character, meshes=())), rig, rig.neutral)
    rig = replace(rig, chains=tuple(with_hinges(body, chain, ()) for chain in rig.chains))
    return replace(character, rig=rig)


def _role(name: str) -> str:
    """Spell the role that a joint of this `name` would have: a wing's or a tail's is its first."""
    return name[0].lower() + name[1:].removesuffix("1")


def _chain(named: NamedChain, skeleton: Skeleton) -> Chain:
    joints = tuple(map(skeleton.index, named.names))
    kind, side, order = named.kind, named.side, named.order
    if side and kind == "leg":
        return Leg(
            kind, joints, order=order, evidence=_FITTED, side=side, foot=joints[-2], knee=joints[1]
        )
    if side and kind in ("arm", "wing", "fin"):
        collar = skeleton.index(named.collar) if named.collar else None
        return Arm(
            kind,
            joints,
            order=order,
            evidence=_FITTED,
            side=side,
            collar=collar,
            elbow=joints[1],
            hand=joints[2],
        )
    return Chain(kind, joints, side, order, _FITTED)
