"""From a file's node graph to the character model. Readers of scene formats end here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.bind import Binder
from npckit.core.character import Character, Note, Socket
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.finite import NotFiniteError, require_finite
from npckit.core.limits import MAX_JOINTS, at_most, clip_fits
from npckit.core.mesh import Mesh
from npckit.core.names import listed
from npckit.core.passthrough import Passthrough, Properties
from npckit.core.skeleton import Skeleton
from npckit.core.transform import bake_scales, offset_joints
from npckit.core.weight_fit import as_read
from npckit.core.weights import SUM_TOLERANCE, tidy, weight_error
from npckit.formats.empties import passthrough_nodes


@dataclass(frozen=True, eq=False)
class Skin:
    """`nodes` int [B], and `inverse_binds` [B, 4, 4] from a mesh's vertices to each one's space."""

    nodes: Array
    inverse_binds: Array


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh as a file holds it, on `node`.

    With a `skin`, its joints [V, any] index the skin and its weights may be unsound. Without, its
    vertices are in the node's space. `shown_by` is the node that the file gives it, if another.
    """

    mesh: Mesh
    node: int
    skin: Skin | None = None
    shown_by: int | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    """What a reader found.

    Attributes:
        nodes: every node, with `helpers` true for those that are not bones; binds are not read.
        clips: their channels name nodes, or meshes for morphs.
        sockets: the node of each socket, by name.
        disposable: nodes that are joints only if they move or a joint needs them, such as cameras.
        properties: those of each node that has any, or that an extension refers to.
        driven: nodes that something other than a clip moves, and that must therefore be joints.
        bystanders: nodes whose keys are handed on, but move no part of the body.
        ignored: nodes that are no empties of the author's, though they hold nothing.
        passthrough: that of the file as a whole.
    """

    nodes: Skeleton
    parts: Sequence[Part] = ()
    clips: Sequence[Clip] = ()
    sockets: Mapping[str, int] = field(default_factory=dict)
    disposable: frozenset[int] = frozenset()
    _: KW_ONLY
    properties: Mapping[int, Properties] = field(default_factory=dict)
    driven: frozenset[int] = frozenset()
    bystanders: frozenset[int] = frozenset()
    ignored: frozenset[int] = frozenset()
    passthrough: Passthrough = field(default_factory=Passthrough)


def parents_first(parents: Sequence[int]) -> list[int]:
    """Node indices in an order with parents before children, otherwise as they are."""
    order: dict[int, None] = {}
    for node in range(len(parents)):
        chain: dict[int, None] = {}
        while node >= 0 and node not in order:
            if node in chain:
                raise NpckitError(f"node {node} is its own ancestor", hint="export the file again")
            chain[node] = None
            node = parents[node]
        order.update(dict.fromkeys(reversed(chain)))
    return list(order)


def to_character(name: str, scene: Scene) -> Character:
    """The character that plays as `scene` does.

    Uniform scales are baked, still nodes above the skeleton are folded into it, all skins share one
    set of binds, and meshes that hang on joints become rigid parts.
    """
    parts, notes = _sound_weights(scene.parts)
    require_finite(scene.nodes, (part.mesh for part in parts), scene.clips)
    for clip in scene.clips:
        clip_fits(clip.name, clip.duration)
    nodes, clips, growth = bake_scales(scene.nodes, scene.clips)
    kept, added = _kept_nodes(replace(scene, nodes=nodes))
    at_most(int(kept.sum()), MAX_JOINTS, "joints")
    holders, offsets = _holders(nodes, kept)
    skeleton, joint_of = _joints(nodes, kept, added)
    folds = {
        int(joint_of[node]): affine.decompose(offsets[parent])[:2]
        for node, parent in enumerate(nodes.parents)
        if kept[node] and parent >= 0 and not kept[parent]
    }
    skeleton, clips = offset_joints(skeleton, clips, folds)

    grown = affine.compose(scale=growth[:, None])
    binder = Binder(skeleton, bound=False)
    meshes: dict[Part, Mesh] = {}
    for part in parts:
        if part.skin is not None:
            if not np.isfinite(part.skin.inverse_binds).all():
                raise NotFiniteError("a bind matrix", part.mesh.name)
            mesh = part.mesh
            # A mirrored node turns its triangles, though its skin ignores it.
            if np.linalg.det(nodes.rest_matrices[part.node]) < 0:
                mesh = replace(mesh, triangles=mesh.triangles[:, ::-1])
            meshes[part] = binder.add(
                mesh,
                joint_of[part.skin.nodes],
                grown[part.skin.nodes] @ part.skin.inverse_binds,
                to_model=partial(_to_model, scene.nodes, part, part.skin),
            )
    skeleton = binder.finish()
    for part in parts:
        if part.skin is None:
            joint, local = int(joint_of[holders[part.node]]), offsets[part.node] @ grown[part.node]
            if joint >= 0:
                to_bind = affine.inverse(skeleton.inverse_binds[joint]) @ local
                meshes[part] = part.mesh.transformed(to_bind).carried_by(joint)
            else:
                meshes[part] = part.mesh.transformed(local)

    sockets = []
    for socket, node in scene.sockets.items():
        position, rotation, _ = affine.decompose(offsets[node])
        holder = nodes.names[holders[node]] if holders[node] >= 0 else None
        sockets.append(Socket(socket, holder, tuple(position.tolist()), tuple(rotation.tolist())))
    held = passthrough_nodes(
        scene.nodes,
        holders,
        offsets[:-1] @ grown,
        properties=scene.properties,
        meshes={part.shown_by or part.node: part.mesh.name for part in reversed(parts)},
        skinned={part.shown_by or part.node for part in parts if part.skin},
        ignored=scene.ignored,
    )
    character = Character(
        name,
        skeleton,
        tuple(meshes[part] for part in parts),
        clips,
        tuple(sockets),
        passthrough=replace(scene.passthrough, nodes=held),
    )
    return as_read(character.noting(*notes, *_lead_ins(clips)))


def _sound_weights(parts: Iterable[Part]) -> tuple[list[Part], list[Note]]:
    sound, names = [], []
    count, worst = 0, 0.0
    for part in parts:
        mesh = part.mesh
        if part.skin is None or mesh.joints is None or mesh.weights is None:
            sound.append(replace(part, mesh=replace(mesh, joints=None, weights=None), skin=None))
            continue
        errors = weight_error(mesh.weights)
        if errors.max() > SUM_TOLERANCE:
            count, worst = count + int(np.sum(errors > SUM_TOLERANCE)), max(worst, errors.max())
            names.append(mesh.name)
        joints, weights = tidy(mesh.joints, mesh.weights)
        if joints.min() < 0 or joints.max() >= len(part.skin.nodes):
            raise NpckitError(
                f'mesh "{mesh.name}" is weighted to joint {joints.max()}, but its skin has only '
                f"{len(part.skin.nodes)} joints",
                hint="export it again, with every bone that has weights",
            )
        sound.append(replace(part, mesh=replace(mesh, joints=joints, weights=weights)))
    message = (
        f"the weights of {count:,} vertices of {', '.join(dict.fromkeys(names))} did not sum to 1 "
        f"(off by up to {worst:.2f}) and were normalised"
    )
    return sound, [Note("weights", message, value=float(worst), where=names[0])] if count else []


def _kept_nodes(scene: Scene) -> tuple[Array, Array]:
    """Choose bool [N] the nodes that become joints, and those that only passthrough data needs."""
    nodes = scene.nodes
    keyed = {c.target for clip in scene.clips for c in clip.channels if c.path != "weights"}
    moving: Array = ~nodes.helpers | np.array([name in keyed for name in nodes.names], dtype=bool)
    own = moving.copy()
    own[list(scene.bystanders)] = False
    moving[list(scene.driven)] = True
    carriers = {part.node for part in scene.parts}
    plain = np.ones(len(nodes), dtype=bool)
    plain[list(scene.disposable)] = False
    if nodes.helpers.all():
        # With no bones, any node may be one that another file's clips drive.
        jointed = any(carriers.intersection(nodes.lineage(node)[:-1]) for node in carriers)
        own |= plain & (own.any() or jointed or not carriers)
    plain[list(carriers)] = False
    own = _connected(nodes, own, plain)
    kept = _connected(nodes, own | moving, plain)
    return kept, kept & ~nodes.totals(own)


def _connected(nodes: Skeleton, chosen: Array, plain: Array) -> Array:
    """Add to `chosen` [N] the `plain` nodes below them, and those that cannot be folded away."""
    kept = chosen.copy()
    leads_to_joint = np.zeros(len(nodes) + 1, dtype=bool)
    for node in reversed(range(len(nodes))):
        leads_to_joint[nodes.parents[node]] |= leads_to_joint[node] | kept[node]
    for node, parent in enumerate(nodes.parents):
        if parent >= 0 and kept[parent]:
            kept[node] |= plain[node] or leads_to_joint[node]
        else:
            # Only a rigid transform can be folded into the joints below it.
            kept[node] |= leads_to_joint[node] and bool(np.any(nodes.rest.scales[node] != 1))
    return kept


def _joints(nodes: Skeleton, kept: Array, added: Array) -> tuple[Skeleton, Array]:
    """Select the `kept` nodes as `only` does, with those `added` last: they renumber no other."""
    skeleton, joint_of = nodes.only(kept)
    order = np.argsort(added[kept], kind="stable")
    places = np.append(np.argsort(order), -1)
    ordered = Skeleton(
        tuple(skeleton.names[joint] for joint in order),
        places[skeleton.parents[order]],
        skeleton.rest[order],
        skeleton.inverse_binds[order],
        skeleton.helpers[order],
    )
    return ordered, places[joint_of]


def _holders(nodes: Skeleton, kept: Array) -> tuple[Array, Array]:
    """For each node, the kept one at or above it (or -1), and its matrix [4, 4] in that one."""
    holders = np.full(len(nodes) + 1, -1)
    offsets = np.tile(np.eye(4), (len(nodes) + 1, 1, 1))
    local = nodes.rest_locals
    for node, parent in enumerate(nodes.parents):
        if kept[node]:
            holders[node] = node
        else:
            holders[node], offsets[node] = holders[parent], offsets[parent] @ local[node]
    return holders, offsets


def _to_model(nodes: Skeleton, part: Part, skin: Skin) -> Array:
    """The matrix that stands a skinned mesh's vertices in model space.

    Files do not say. Exporters leave them in model space, the mesh's or the armature's, or pack
    them into a cube; so take the first of these that lies about as near the rest pose as any.
    """
    mesh = part.mesh
    assert mesh.joints is not None and mesh.weights is not None
    skinning = nodes.rest_matrices[skin.nodes] @ skin.inverse_binds
    some = slice(None, None, len(mesh.positions) // 256 + 1)
    blended = np.einsum("vk,vkij->vij", mesh.weights[some], skinning[mesh.joints[some]])
    at_rest = affine.points(blended, mesh.positions[some])
    top = int(skin.nodes.argmin())
    above = [node for node in nodes.lineage(skin.nodes[top])[-2::-1] if nodes.helpers[node]]
    candidates = [np.eye(4), *nodes.rest_matrices[[part.node, *above]], skinning[top]]
    misses = [np.abs(affine.points(m, mesh.positions[some]) - at_rest).mean() for m in candidates]
    enough = 2 * min(misses) + 1e-5 * np.abs(at_rest).max()
    chosen: Array = candidates[int(np.argmax(np.array(misses) <= enough))]
    return chosen


def _lead_ins(clips: Iterable[Clip]) -> list[Note]:
    late = {clip.name: clip.lead_in for clip in clips if clip.lead_in > 1e-4}
    if not late:
        return []
    longest = max(late.values())
    message = (
        f"lead-in: the first key of {listed(late, 4)} comes up to {longest:.4f} s after time 0, "
        "so a loop pauses there; `npckit fix` removes the pause"
    )
    return [Note("lead_in", message, "info", longest)]
