"""An FBX mesh with its skin and blend shapes, as one part for each material."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import ufbx

from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.finite import NotFiniteError
from npckit.core.limits import MAX_MORPHS, at_most
from npckit.core.mesh import Morph
from npckit.core.names import unique
from npckit.core.weights import ranked
from npckit.formats.fbx.binding import integers, matrix, reals, table
from npckit.formats.isolation import expect
from npckit.formats.polygons import Corners, groups, to_mesh, triangulate
from npckit.formats.scene import Part, Skin


def read_parts(
    name: str,
    node: ufbx.Node,
    source: ufbx.Mesh,
    place: Mapping[int, int],
    metres: float,
    notes: list[Note],
) -> Iterator[tuple[int, Part]]:
    """Each material's slot on `node`, with its part. `place` has scene indices by ufbx's."""
    if source.num_point_faces or source.num_line_faces or not source.num_triangles:
        notes.append(Note("dropped", f'dropped the points or lines of "{name}"'))
    if not source.num_triangles:
        return
    positions, corners = table(source.vertices), _corners(source)
    if not np.isfinite(positions).all():
        raise NotFiniteError("a vertex", name)
    if not all(np.isfinite(a).all() for a in (*corners.uvs, *corners.colors)):
        notes.append(
            Note("finite", f'UVs or colours of "{name}" were not finite, and were replaced')
        )
    faces = table(source.faces).astype(np.int64)
    triangles, owners = triangulate(positions[corners.vertices], faces[:, 0], faces[:, 1])
    if len(source.face_hole):
        solid = integers(source.face_hole)[owners] == 0
        triangles, owners = triangles[solid], owners[solid]
    slots = integers(source.face_material)[owners] if len(source.face_material) else 0 * owners
    morphs = _morphs(source, len(positions))

    skin, joints, weights = None, np.zeros(0), np.zeros(0)
    holder, move = place[node.typed_id], matrix(node.geometry_to_node)
    if clusters := _clusters(name, source, notes):
        joints, weights = _influences(clusters, len(positions))
        bones = [place[cluster.bone_node.typed_id] for cluster in clusters if cluster.bone_node]
        binds = [matrix(cluster.geometry_to_bone) for cluster in clusters]
        loose = np.intersect1d(np.flatnonzero(weights[:, 0] == 0), corners.vertices[triangles])
        if len(loose):
            joints[loose, 0] = len(bones)
            bones, binds = [*bones, holder], [*binds, move]
            message = f'{len(loose):,} vertices of "{name}" have no weights: no bone moves them'
            notes.append(Note("unweighted", message, value=len(loose), where=name))
        weights[weights[:, 0] == 0, 0] = 1
        # The vertices go to where they were bound, in metres, and so hang on the root.
        holder = 0
        move = affine.compose(scale=metres) @ matrix(clusters[0].bind_to_world) @ binds[0]
        move = move if abs(np.linalg.det(move)) > 1e-30 else np.eye(4)
        skin = Skin(np.array(bones), np.array(binds) @ affine.inverse(move))

    for slot, chosen in groups(slots):
        mesh, vertices = to_mesh(name, positions, corners, triangles[chosen])
        shapes = tuple(replace(morph, positions=morph.positions[vertices]) for morph in morphs)
        mesh = replace(mesh, morphs=shapes).transformed(move)
        if skin:
            mesh = replace(mesh, joints=joints[vertices], weights=weights[vertices])
        yield slot, Part(mesh, holder, skin)


def blend_channels(source: ufbx.Mesh) -> list[ufbx.BlendChannel]:
    """The sliders of a mesh. Each has one shape or, with in-betweens, several."""
    return [c for deformer in source.blend_deformers for c in deformer.channels if len(c.keyframes)]


def shape_weights(channel: ufbx.BlendChannel, amounts: Array) -> Array:
    """[K, shapes]: the weights of a slider's shapes at `amounts` [K], where 1 is full."""
    stops = np.array([0.0, *(key.target_weight for key in channel.keyframes)])
    if len(stops) == 2:
        return amounts[:, None] / (stops[1] or 1)
    order = np.argsort(stops, kind="stable")
    stops, peaks = stops[order], np.eye(len(stops))[order, 1:]
    # Beyond either end, the outermost stretch goes on.
    below = np.clip(np.searchsorted(stops, amounts, side="right") - 1, 0, len(stops) - 2)
    span = stops[below + 1] - stops[below]
    share = ((amounts - stops[below]) / np.where(span > 0, span, np.inf))[:, None]
    weights: Array = peaks[below] * (1 - share) + peaks[below + 1] * share
    return weights


def _corners(source: ufbx.Mesh) -> Corners:
    def each(attribute: Any, missing: float) -> Array:
        values = table(attribute.values)
        values = np.vstack([values, np.full(values.shape[1], missing)])
        result: Array = values[np.minimum(integers(attribute.indices), len(values) - 1)]
        return result

    colors = [each(s.vertex_color, 1) for s in source.color_sets if s.vertex_color.exists]
    return Corners(
        integers(source.vertex_indices),
        each(source.vertex_normal, 0) if source.vertex_normal.exists else None,
        [each(s.vertex_uv, 0) for s in source.uv_sets if s.vertex_uv.exists],
        [values for values in colors if np.any(values != 1)],
    )


def _clusters(name: str, source: ufbx.Mesh, notes: list[Note]) -> list[ufbx.SkinCluster]:
    """The bones of a mesh's skin, the one with most weight first; none if it has no weights."""
    if not len(source.skin_deformers):
        return []
    skin, *others = source.skin_deformers
    clusters = [cluster for cluster in skin.clusters if cluster.bone_node is not None]
    loads = [np.sum(reals(cluster.weights) > 0) for cluster in clusters]
    if not any(loads):
        message = f'the skin of "{name}" has no weights; `npckit rig --keep-skeleton` makes them'
        notes.append(Note("unweighted", message, where=name))
        return []
    if others:
        notes.append(Note("dropped", f'dropped all but the first skin of "{name}"'))
    if skin.skinning_method == ufbx.SkinningMethod.DUAL_QUATERNION or (
        skin.skinning_method == ufbx.SkinningMethod.BLENDED_DQ_LINEAR
        and reals(skin.dq_weights).any()
    ):
        message = (
            f'"{name}" is skinned with dual quaternions, which glTF lacks: it is blended linearly, '
            "so twisted joints get thinner than in the source"
        )
        notes.append(Note("dual_quaternion", message, where=name))
    return [clusters[index] for index in np.argsort(np.negative(loads), kind="stable")]


def _influences(clusters: list[ufbx.SkinCluster], count: int) -> tuple[Array, Array]:
    """Cluster indices and weights [V, K], heaviest first. FBX's weights are only proportions."""
    vertices = np.concatenate([integers(cluster.vertices) for cluster in clusters])
    shares = np.concatenate([reals(cluster.weights) for cluster in clusters])
    slots = np.repeat(np.arange(len(clusters)), [len(cluster.weights) for cluster in clusters])
    known = (shares > 0) & (vertices < count)
    joints, weights = ranked(vertices[known], slots[known], shares[known], count)
    totals = weights.sum(axis=1, keepdims=True)
    return joints, weights / np.where(totals == 0, 1, totals)


def _morphs(source: ufbx.Mesh, count: int) -> list[Morph]:
    morphs: list[Morph] = []
    for channel in blend_channels(source):
        weights = shape_weights(channel, np.array([channel.weight]))[0]
        for key, weight in zip(channel.keyframes, weights.tolist(), strict=True):
            at_most(len(morphs) + 1, MAX_MORPHS, "or more blend shapes on one mesh")
            expect(count / 10)
            vertices, offsets = integers(key.shape.offset_vertices), np.zeros((count, 3))
            if len(vertices):
                known = vertices < count
                moves, shares = table(key.shape.position_offsets), reals(key.shape.offset_weights)
                # Blender writes a shape's vertex group as these.
                moves[: len(shares)] *= shares[: len(moves), None]
                offsets[vertices[known]] = moves[known]
            # Maya puts the deformer's name before the slider's.
            label = key.shape.name if len(weights) > 1 else channel.name
            owners = (f"{deformer.name}." for deformer in source.blend_deformers)
            label = min((label.removeprefix(owner) for owner in owners), key=len)
            morphs.append(Morph(label or "morph", offsets, weight=weight))
    names = unique(morph.name for morph in morphs)
    return [replace(morph, name=name) for morph, name in zip(morphs, names, strict=True)]
