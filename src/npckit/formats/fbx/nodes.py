"""An FBX file's node graph, with the meshes and takes that hang on it."""

from dataclasses import replace

import numpy as np
import ufbx

from npckit.core.arrays import Array
from npckit.core.character import AXES, Axis, Note
from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_CLIPS, MAX_NODES, MAX_PARTS, at_most
from npckit.core.names import unique
from npckit.core.passthrough import Passthrough
from npckit.core.skeleton import Pose, Skeleton
from npckit.formats.fbx import binding, properties
from npckit.formats.fbx.materials import LookReader
from npckit.formats.fbx.meshes import read_parts
from npckit.formats.fbx.read import AGAIN, Found
from npckit.formats.fbx.takes import read_clips
from npckit.formats.isolation import expect
from npckit.formats.scene import Scene, parents_first

_NOT_READ = {
    "nurbs_surfaces": "NURBS surfaces",
    "nurbs_curves": "NURBS curves",
    "line_curves": "lines",
    "audio_clips": "sounds",
    "cache_deformers": "vertex caches",
    "constraints": "constraints; what they drive moves only if it was baked",
}
_SCENERY = (
    ufbx.ElementType.CAMERA,
    ufbx.ElementType.CAMERA_SWITCHER,
    ufbx.ElementType.STEREO_CAMERA,
    ufbx.ElementType.LIGHT,
)
_DAMAGE = {
    ufbx.WarningType.TRUNCATED_ARRAY: "part of the file is missing",
    ufbx.WarningType.MISSING_GEOMETRY_DATA: "part of the file is missing",
    ufbx.WarningType.MISSING_POLYGON_MAPPING: "part of the file is missing",
    ufbx.WarningType.BAD_BASE64_CONTENT: "an embedded file is damaged",
    ufbx.WarningType.DUPLICATE_OBJECT_ID: "two objects share an id, so parts may be mixed up",
    ufbx.WarningType.UNSUPPORTED_VERSION: "its version of FBX is unknown, and may be misread",
}


@np.errstate(all="ignore")
def read_scene(data: bytes, units: float | None) -> Found:
    """All that the file holds. `units`, in metres, overrides the file's own."""
    file = binding.load(data)
    notes = _losses(file)
    at_most(len(file.nodes), MAX_NODES, "nodes")
    at_most(len(file.anim_stacks), MAX_CLIPS, "takes")
    expect(10 * len(file.nodes))
    listed = list(file.nodes)
    notes += [
        Note(
            "pivot",
            f'"{node.name}" is scaled about its origin, not its scaling pivot, since its children '
            "do not inherit that scale; freeze its scale and export it again",
        )
        for node in listed
        if node.scale_helper
        and (pivot := node.props.find_prop("ScalingPivot")) is not None
        and any(binding.pin(pivot).value_vec4[:3])
    ]
    order = parents_first([-1 if n.parent is None else n.parent.typed_id for n in listed])
    nodes = [listed[index] for index in order]
    place = {node.typed_id: index for index, node in enumerate(nodes)}
    metres = units or _units(file, notes)
    skeleton = _skeleton(file, nodes, place, metres)

    coarse = np.zeros(len(nodes), dtype=bool)
    for holder in (node for group in file.lod_groups for node in group.instances):
        for level in list(holder.children)[1:]:
            coarse |= skeleton.subtree(place[level.typed_id])
            notes.append(Note("dropped", "dropped all but the finest level of detail"))
    carriers = [(n, n.mesh) for n in nodes if n.mesh is not None and not coarse[place[n.typed_id]]]
    at_most(len(carriers), MAX_PARTS, "meshes")
    hidden = {n.typed_id for layer in file.display_layers if not layer.visible for n in layer.nodes}
    reader = LookReader(file, notes)
    parts, looks, morphing = [], [], {}
    for name, (node, mesh) in zip(unique(_name(n) for n, _ in carriers), carriers, strict=True):
        expect(100 + mesh.num_indices)
        if not node.visible or node.typed_id in hidden:
            message = f'"{name}" is hidden in the file, and is shown here'
            notes.append(Note("hidden", message, where=name))
        materials, own = list(node.materials), properties.custom(mesh)
        for slot, part in read_parts(name, node, mesh, place, metres, notes):
            looks.append(reader.look(materials[slot] if slot < len(materials) else None, mesh))
            shape = replace(part.mesh, passthrough={"mesh": own} if own else {})
            part = replace(part, mesh=shape, shown_by=place[node.typed_id])
            parts.append(reader.tinted(part, looks[-1]))
            morphing[name] = mesh

    bones = ~skeleton.helpers
    for part in parts:
        bones[part.skin.nodes if part.skin else []] = True
    scenery = np.array([n.is_root or n.attrib_type in _SCENERY for n in nodes])
    if not parts and not bones.any():
        bones = ~scenery
    if not parts and not bones.any():
        raise NpckitError("it holds no mesh and no skeleton", hint=AGAIN)
    skeleton = replace(skeleton, helpers=~bones)
    needed = _needed(skeleton, [part.node for part in parts], scenery)
    # A mesh's node is no empty, and a skinned one's keys move nothing.
    ignored = coarse | [
        n.is_root or n.is_scale_helper or n.mesh is not None or properties.is_viewport(n)
        for n in nodes
    ]
    wanted = needed | skeleton.totals(~ignored)
    moving = {node.typed_id: index for index, node in enumerate(nodes) if wanted[index]}
    body = {skeleton.names[index] for index in np.flatnonzero(needed)}
    clips = read_clips(file, skeleton, moving, body, morphing, notes)
    stated = {
        index: found
        for index, node in enumerate(nodes)
        if not (coarse[index] or properties.is_viewport(node))
        and (found := properties.of_node(node, metres, notes))
    }
    disposable = frozenset(np.flatnonzero(scenery | ~needed).tolist())
    scene = Scene(
        skeleton,
        parts,
        clips,
        disposable=disposable,
        properties=stated,
        bystanders=frozenset(np.flatnonzero(~needed).tolist()),
        ignored=frozenset(np.flatnonzero(ignored).tolist()),
        passthrough=Passthrough(items=properties.of_file(file)),
    )
    return Found(scene, looks, notes, *_axes(file, notes), metres)


def _losses(file: ufbx.Scene) -> list[Note]:
    notes = [Note("dropped", f"dropped {w}") for k, w in _NOT_READ.items() if len(getattr(file, k))]
    notes += [
        Note("damaged", f"{_DAMAGE[warning.type]}: {warning.description}")
        for warning in file.metadata.warnings
        if warning.type in _DAMAGE
    ]
    # ufbx puts this character for each byte that is not UTF-8.
    if any("\ufffd" in each.name for each in (*file.nodes, *file.anim_stacks)):
        message = "names of nodes or takes are not Unicode, and lost letters; export it again"
        notes.append(Note("names", message))
    return notes


def _name(node: ufbx.Node) -> str:
    """A node's name. ufbx moves the bone or mesh of some nodes onto a nameless child."""
    owner = node.parent if node.is_scale_helper and node.parent is not None else node
    return owner.name or f"node_{owner.typed_id}"


def _skeleton(
    file: ufbx.Scene, nodes: list[ufbx.Node], place: dict[int, int], metres: float
) -> Skeleton:
    """Every node, below a root that scales them to metres."""
    bones = {c.bone_node.typed_id for c in file.skin_clusters if c.bone_node is not None}
    bones |= {node.typed_id for node in nodes if node.bone is not None}
    bones |= {n.typed_id for n in nodes if n.scale_helper and n.scale_helper.typed_id in bones}
    # Bones are named first, since clips from other files find them by name.
    by_right = sorted(nodes, key=lambda node: (node.typed_id not in bones, node.mesh is not None))
    wanted = (_name(node) + "_scale" * node.is_scale_helper for node in by_right)
    names = dict(zip((node.typed_id for node in by_right), unique(wanted), strict=True))
    parents = np.array([-1 if n.parent is None else place[n.parent.typed_id] for n in nodes])
    translations, rotations, scales = (
        np.array(values) for values in zip(*(node.local_transform for node in nodes), strict=True)
    )
    scales[parents < 0] *= metres
    return Skeleton(
        tuple(names[node.typed_id] for node in nodes),
        parents,
        Pose(translations, rotations, scales),
        np.tile(np.eye(4), (len(nodes), 1, 1)),
        np.array([node.typed_id not in bones for node in nodes]),
    )


def _needed(skeleton: Skeleton, carriers: list[int], scenery: Array) -> Array:
    """bool [N]: the nodes whose motion moves the body."""
    needed = np.append(~skeleton.helpers, False)
    for node, parent in enumerate(skeleton.parents):
        needed[node] |= needed[parent] and not scenery[node]
    needed[carriers] = True
    return skeleton.totals(needed[:-1])


def _units(file: ufbx.Scene, notes: list[Note]) -> float:
    if 1e-9 <= file.settings.unit_meters <= 1e9:
        return float(file.settings.unit_meters)
    message = "the file's units make no sense: took cm"
    notes.append(Note("units", message, "guess", 0.01, option="units"))
    return 0.01


def _axes(file: ufbx.Scene, notes: list[Note]) -> tuple[Axis, Axis]:
    """The file's up and front."""
    axes = file.settings.axes
    if binding.handedness(axes):
        # ufbx numbers its axes in the order of AXES.
        return list(AXES)[axes.up], list(AXES)[axes.front]
    notes.append(Note("up", "the file's axes make no sense: took +Y", "guess", option="up"))
    return "+Y", "+Z"
