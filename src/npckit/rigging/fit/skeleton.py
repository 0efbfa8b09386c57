"""From a static mesh to one with a skeleton inside it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast, get_args

import numpy as np

from npckit.anatomy.plans import PLANS
from npckit.anatomy.roles import LEG
from npckit.core.character import Character, Note, Profile
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.names import listed
from npckit.core.nodes import detached_nodes, with_nodes
from npckit.core.rig import Evidence
from npckit.core.skeleton import Skeleton
from npckit.core.topology import Topology, join, triangle_areas
from npckit.rigging.boxes import Boxes
from npckit.rigging.fit.body import Fitting
from npckit.rigging.fit.joints import in_model_space, marked
from npckit.rigging.fit.objects import require_creature
from npckit.rigging.fit.orientation import candidates
from npckit.rigging.fit.planning import guess_plan, reading_for
from npckit.rigging.fit.rigs import with_skeleton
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
        shape = _surface(character)
        height = float(np.ptp(shape.positions[:, 1]))
        places = {
            name: as_position(at, f"markers.{name}") * height
            for name, at in (markers or {}).items()
        }

        logging.getLogger("npckit").info("fitting a skeleton to %s", character.name)
        found = candidates(
            shape.positions, shape.triangles, Boxes.of(*join(character.meshes)), placed=True
        )
        insisted = chosen is not None and (
            not PLANS[chosen].pairs or any(name.endswith("Foot") for name in places)
        )
        if not insisted:
            require_creature(found[0], shape)
        readings, notes = [each.reading for each in found], []
        if chosen is None:
            reading, (plan, why) = readings[0], guess_plan(readings)
            if not plan.pairs and any(name.endswith(LEG) for name in places):
                plan, why = PLANS["biped_short"], Evidence("stated", "its legs are marked")
                reading = reading_for(plan, readings, insisted=True)
            notes.append(_guess(plan.name, why))
        else:
            plan, why = PLANS[chosen], Evidence("stated", "its profile")
            reading = reading_for(plan, readings, insisted=insisted)
        volume = reading.parts.volume
        fitting = Fitting(reading, plan, replace(shape, positions=volume.to_cells(shape.positions)))
        joints = marked(in_model_space(fitting.place(), volume), places, volume)

    if fitting.unseen:
        message = (
            f"its shape shows no {' or '.join(fitting.unseen)}, so those joints were placed by "
            "proportion; markers correct them"
        )
        notes.append(Note("unseen_limbs", message))
    if ("winged" in plan.name or plan.winged) and all(c.kind != "wing" for c in joints.chains):
        notes.append(Note("unseen_limbs", "its shape shows no wings, so it was given none"))
    for name, place in places.items():
        side = name.startswith("Left") - name.startswith("Right")
        if side * place[0] < -0.05 * height:
            message = f'the marker for "{name}" is on the other side: its own left is +X'
            notes.append(Note("marker", message, where=name))
        cell = volume.to_cells(place)
        gap = float(np.linalg.norm(volume.cells[volume.nearest(cell)] - cell))
        if gap > 1.5:
            message = f'the marker for "{name}" lies outside the body'
            notes.append(Note("marker", message, value=gap * volume.cell, where=name))
    return with_skeleton(character, joints, cast(Profile, plan.name), why).noting(*notes)


def _guess(plan: str, why: Evidence) -> Note:
    message = f"its profile is {plan}: {why.reason}"
    if why.runner_up:
        message += f"; {why.runner_up} is close, and `--profile {why.runner_up}` chooses that"
    return Note("profile", message, "guess")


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


def _surface(character: Character) -> Topology:
    if not character.meshes:
        raise NpckitError("it has no mesh to fit a skeleton to", hint="give a model with a mesh")
    positions, triangles = join(character.meshes)
    if not np.isfinite(positions).all():
        raise NpckitError("some of its vertices are not finite", hint="export the mesh again")
    extent = np.ptp(positions[triangles], axis=(0, 1))
    if extent.min() <= 0.01 * extent.max() or not triangle_areas(positions, triangles).any():
        raise NpckitError("no skeleton fits it: it is flat", hint="give a model with a solid body")
    return Topology.of(character.meshes)
