"""`rig`: a skeleton and skin weights for a static mesh."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from npckit.anatomy.infer import body_of, rig_of
from npckit.anatomy.posture import standing_vertices
from npckit.checks.body import BodyChecker
from npckit.checks.limits import Limits
from npckit.checks.results import FAILED, Gate
from npckit.checks.shape import acceptance, bind, likeness
from npckit.core.character import Character, Note, RigOrigin
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.nodes import reattached
from npckit.formats.registry import as_written, glb_path
from npckit.mesh.simplify import simplify
from npckit.pipeline.files import Source, as_character, check_output, deliver, notes_of
from npckit.rigging.accept import accept
from npckit.rigging.fit import fit_skeleton, known_profile, unrigged
from npckit.rigging.naming import known_standard, with_standard_names
from npckit.rigging.stand import face, stand
from npckit.rigging.weights import (
    WeightOverride,
    WeightRegion,
    auto_weights,
    edit_weights,
    prepare_for_weighting,
    resting_as_bound,
    transfer_rig,
)


@dataclass(frozen=True)
class Rigging:
    """How to rig a mesh. The options of `rig`, and those that only a recipe has.

    Attributes:
        markers: places for fitted joints, by name, in model space divided by the height.
        edits: corrections to the weights, in the same space.
        names: the standard for joint names and axes. It comes last, after `rig_and_measure`.
        up_stated: so a mesh that seems to lie down is not stood up.
    """

    profile: str | None = None
    rigged: Character | None = None
    keep_skeleton: bool = False
    height: float | None = None
    triangles: int | None = None
    main_island: bool = False
    markers: Mapping[str, Sequence[float]] = field(default_factory=dict)
    edits: Sequence[WeightRegion | WeightOverride] = ()
    names: str | None = None
    up_stated: bool = False

    def __post_init__(self) -> None:
        known_profile(self.profile)
        if self.rigged and self.keep_skeleton:
            raise NpckitError(
                "a skeleton cannot be both kept and taken from another file",
                hint="give --from or --keep-skeleton, not both",
            )
        if self.markers and (self.rigged or self.keep_skeleton):
            raise NpckitError(
                "markers correct a fitted skeleton, and this one is given",
                hint="leave the markers out, or let npckit fit the skeleton",
            )
        if self.names is not None:
            known_standard(self.names)
            if self.rigged or self.keep_skeleton:
                raise NpckitError(
                    "`names` renames a fitted skeleton, and this one is given",
                    hint="leave `names` out, or let npckit fit the skeleton",
                )
        if self.main_island and self.rigged:
            raise NpckitError(
                "a mesh that takes its twin's rig keeps all its islands",
                hint="leave main_island out",
            )


def rig(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    profile: str | None = None,
    rigged: Source | None = None,
    keep_skeleton: bool = False,
    units: str | float | None = None,
    up: str | None = None,
    front: str | None = None,
    height: float | None = None,
    triangles: int | None = None,
    main_island: bool = False,
    names: str | None = None,
) -> Character:
    """`source` with a skeleton and skin weights. By default a new skeleton is fitted to its shape.

    A rig that it has already is replaced, and a note with the id `rerigged` says so. A
    skeleton that fails a gate is kept, to be looked at, with a note `failed_gates`.

    Args:
        output: where to save the result too.
        profile: the [kind of body](rigging.md#profiles), such as `humanoid`, `quadruped_heavy` or
            `serpent`. Without it, a fitted skeleton's is guessed.
        rigged: a rigged twin of the same shape, whose skeleton, weights and clips it takes. The
            mesh is not moved unless `height` is given.
        keep_skeleton: weight the skeleton that it has.
        units, up, front: describe the source, as for `load`.
        height: scale it to stand so many metres tall.
        triangles: the most that it may have.
        main_island: drop the pieces that float apart from the body, and a base under it.
        names: `mixamo`, `unreal` or `vrm`: the joint names and axes for a fitted biped.
    """
    if output is not None:
        check_output(glb_path(output), source, *(() if rigged is None else (rigged,)))
    character = as_character(source, units=units, up=up, front=front)
    twin = None if rigged is None else as_character(rigged)
    rigging = Rigging(profile, twin, keep_skeleton, height, triangles, main_island, names=names)
    rigging = replace(rigging, up_stated=up is not None)
    return deliver(apply_rigging(character, rigging), output)


def apply_rigging(character: Character, rigging: Rigging) -> Character:
    """As `rig_and_measure`, with its `names`. A missed gate is a note, or for `bind` an error."""
    result, _, gates = _rigged(character, rigging)
    for gate in gates:
        if gate.id == "bind" and gate.status != "pass":
            raise NpckitError(
                f"rigging moved its surface by {gate.figure(gate.value)}, and `bind` allows "
                f"{gate.figure(gate.limit)}",
                file=character.source,
                hint="look for a joint that is scaled to nothing, or let npckit fit a new skeleton",
            )
        if gate.id == "likeness" and gate.status != "pass":
            result = result.noting(Note(gate.id, gate.message, value=gate.value))
    result = with_standard_names(result, rigging.names) if rigging.names else result
    for gate in BodyChecker(result, body_of(result), Limits({})).model_gates(strict=False):
        if gate.status in ("warn", "fail"):
            id, verb = (FAILED, "fails") if gate.status == "fail" else (gate.id, "misses")
            message = f"it {verb} the gate `{gate.id}`: {gate.finding}"
            result = result.noting(Note(id, message, value=gate.value, where=gate.where))
    return result


def rig_and_measure(
    character: Character, rigging: Rigging, limits: Mapping[str, float] | None = None
) -> tuple[Character, tuple[Gate, ...]]:
    """`character` accepted, given a skeleton, weighted and edited, and the gates on its shape."""
    result, static, (*gates, bound) = _rigged(character, rigging, limits)
    stated = character.front is not None or rigging.keep_skeleton or rigging.rigged is not None
    return result, (*gates, *acceptance(static, front_stated=stated), bound)


def _rigged(
    character: Character, rigging: Rigging, limits: Mapping[str, float] | None = None
) -> tuple[Character, Character, tuple[Gate, ...]]:
    """Rig `character`. Returns it, the mesh as it was accepted, and `likeness` and `bind`."""
    gates: tuple[Gate, ...] = ()
    if rigging.rigged:
        accepted = result = _like_twin(_static(character), rigging.rigged, rigging)
    elif rigging.keep_skeleton:
        if skinned := any(mesh.joints is not None for mesh in character.meshes):
            message = "it had weights already: they are replaced, and its skeleton and clips stay"
            character = character.noting(Note("rerigged", message))
        character = prepare_for_weighting(character)
        # Joints that were placed with care tell the front more surely than the shape does.
        if skinned and rig_of(character).is_known("front"):
            character = face(character)
        accepted, gates = _accepted(character, rigging)
        result = auto_weights(accepted)
    else:
        accepted, gates = _accepted(_static(character), rigging)
        result = auto_weights(
            fit_skeleton(accepted, profile=rigging.profile, markers=rigging.markers)
        )
    if not rigging.keep_skeleton:
        result = reattached(result, character)
    result = replace(result, profile=known_profile(rigging.profile) or result.profile)
    result = replace(edit_weights(result, rigging.edits), rig_origin=_origin(character, rigging))
    rig_of(result)  # so that it is saved
    static = replace(accepted, meshes=tuple(map(_unskinned, accepted.meshes)))
    return result, static, (*gates, bind(static, as_written(result), limits=limits))


def _origin(character: Character, rigging: Rigging) -> RigOrigin:
    if rigging.rigged:
        return rigging.rigged.rig_origin
    return "weighted" if rigging.keep_skeleton and character.rig_origin != "fitted" else "fitted"


def _unskinned(mesh: Mesh) -> Mesh:
    return replace(mesh, joints=None, weights=None, rigid=False)


def _accepted(character: Character, rigging: Rigging) -> tuple[Character, tuple[Gate, ...]]:
    """The accepted mesh and, if it had to be reduced, how like the whole one it looks."""
    whole = accept(
        character,
        height=rigging.height,
        main_island=rigging.main_island,
        stand_up=not (rigging.keep_skeleton or rigging.up_stated),
    )
    if rigging.triangles is None or whole.triangle_count <= rigging.triangles:
        return whole, ()
    height = float(np.ptp(standing_vertices(whole)[:, 1]))
    reduced = stand(simplify(whole, rigging.triangles), height=height)
    return reduced, (likeness(whole, reduced),)


def _like_twin(character: Character, twin: Character, rigging: Rigging) -> Character:
    # The twins are compared before triangles go, so that a small budget cannot part them.
    result = transfer_rig(character, twin).noting(*notes_of([twin]))
    if rigging.triangles is not None:
        result = simplify(result, rigging.triangles)
    return result if rigging.height is None else stand(result, height=rigging.height)


def _static(character: Character) -> Character:
    """`character` without the rig that it may have, in the pose that it was modelled in."""
    if np.any(~character.skeleton.helpers):
        message = "it had a rig already, which is replaced; --keep-skeleton keeps its joints"
        character = character.noting(Note("rerigged", message))
    return unrigged(resting_as_bound(character) or character)
