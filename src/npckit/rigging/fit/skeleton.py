"""From a static mesh to one with a skeleton inside it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from npckit.anatomy.plans import choose_plan
from npckit.core.arrays import Array
from npckit.core.character import Character, Note, Profile
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.names import listed
from npckit.core.nodes import detached_nodes, with_nodes
from npckit.core.skeleton import Skeleton
from npckit.core.topology import join, triangle_areas
from npckit.rigging.fit.body import place_joints
from npckit.rigging.fit.joints import marked, name_joints, skeleton_of
from npckit.rigging.fit.survey import require_creature, survey, surveyed_traits
from npckit.rigging.fit.voxels import voxelize
from npckit.rigging.positions import as_position
from npckit.rigging.weights.rebind import bound_at_rest

PROFILES: tuple[Profile, ...] = get_args(Profile)


def fit_skeleton(
    character: Character,
    *,
    profile: str | None = None,
    markers: Mapping[str, Sequence[float]] | None = None,
) -> Character:
    """Fit a new skeleton, with no weights, to a `character` that stands on y = 0 and faces +Z.

    Without a `profile` one is guessed. `markers` place joints by name, at (x, y, z) in model space
    divided by the model's height; one on the left or right also places its twin, unless that is
    given too. Any skeleton that it had goes, with the clips and the sockets on it.
    """
    with located(character.source):
        chosen = known_profile(profile)
        character = unrigged(character)
        positions, triangles = _surface(character)
        height = float(np.ptp(positions[:, 1]))
        places = {
            name: as_position(at, f"markers.{name}") * height
            for name, at in (markers or {}).items()
        }

        logging.getLogger("npckit").info("fitting a skeleton to %s", character.name)
        volume = voxelize(positions, triangles)
        found = survey(volume, two_legged=chosen is not None and "quadruped" not in chosen)
        if not (chosen and any(name.endswith("Foot") for name in places)):
            require_creature(found)
        notes = []
        if chosen is None:
            plan, evidence = choose_plan(surveyed_traits(found))
            chosen = known_profile(plan)
            assert chosen is not None
            notes.append(Note("profile", f"its profile is {plan}: {evidence.reason}", "guess"))
        body = place_joints(found, chosen)
        joints = marked(name_joints(body, volume), places, volume)

    if body.unseen:
        message = (
            f"its shape shows no {' or '.join(body.unseen)}, so their joints were placed by "
            "proportion; markers correct them"
        )
        notes.append(Note("unseen_limbs", message))
    for name, place in places.items():
        cell = volume.to_cells(place)
        gap = float(np.linalg.norm(volume.cells[volume.nearest(cell)] - cell))
        if gap > 1.5:
            message = f'the marker for "{name}" lies outside the body'
            notes.append(Note("marker", message, value=gap * volume.cell, where=name))
    skeleton, roles = skeleton_of(joints)
    fitted = replace(character, skeleton=skeleton, roles=roles, profile=chosen, front="+Z")
    return fitted.noting(*notes)


def known_profile(profile: str | None) -> Profile | None:
    """Check that `profile` names a profile, and return it."""
    known = next((each for each in PROFILES if each == profile), None)
    if profile is not None and known is None:
        raise NpckitError(f'there is no profile "{profile}"', hint=did_you_mean(profile, PROFILES))
    return known


def unrigged(character: Character) -> Character:
    """Strip the rig from `character`, as its rest pose shows it. A note says what went."""
    old = character.skeleton
    if not len(old):
        return character
    shown = bound_at_rest(character).meshes
    meshes = tuple(replace(mesh, joints=None, weights=None, rigid=False) for mesh in shown)
    sockets = tuple(socket for socket in character.sockets if socket.joint is None)
    lost = {
        "joints": old.names,
        "clips": [clip.name for clip in character.clips],
        "sockets": [socket.name for socket in character.sockets if socket.joint is not None],
        "rigid regions": [region.name for region in character.rigid],
    }
    said = "; ".join(f"{what}: {len(n)}, {listed(n, 4)}" for what, n in lost.items() if n)
    bare = replace(
        with_nodes(character, detached_nodes(character)), meshes=meshes, clips=(), sockets=sockets
    )
    bare = replace(bare, skeleton=Skeleton.create(), roles={}, rigid=())
    return bare.noting(Note("dropped", f"the rig that it had was dropped ({said})"))


def _surface(character: Character) -> tuple[Array, Array]:
    if not character.meshes:
        raise NpckitError("it has no mesh to fit a skeleton to", hint="give a model with a mesh")
    positions, triangles = join(character.meshes)
    if not np.isfinite(positions).all():
        raise NpckitError("some of its vertices are not finite", hint="export the mesh again")
    extent = np.ptp(positions[triangles], axis=(0, 1))
    if extent.min() <= 0.01 * extent.max() or not triangle_areas(positions, triangles).any():
        raise NpckitError("no skeleton fits it: it is flat", hint="give a model with a solid body")
    return positions, triangles
