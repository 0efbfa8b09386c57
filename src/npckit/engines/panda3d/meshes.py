"""A mesh and its material, as the crowd's shaders take them."""

import logging
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np
from panda3d import core as p3d

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, EMISSIVE, GL_NEAREST, TINT_MASK, Image, Texture
from npckit.core.mesh import Mesh, vertex_normals
from npckit.core.weights import MAX_INFLUENCES, tidy, widened
from npckit.mesh.tint.retint import tinted_in

_WRAPS = {
    "repeat": p3d.SamplerState.WM_repeat,
    "clamp": p3d.SamplerState.WM_clamp,
    "mirror": p3d.SamplerState.WM_mirror,
}
_MAPS = {"base_map": BASE_COLOR, "emissive_map": EMISSIVE, "tint_mask": TINT_MASK}
_TINTING = {None: 0, "texture": 1, "vertices": 2, "all": 3}
_WHITE = pixels.encode_png(np.full((1, 1, 3), 255, np.uint8))


@dataclass(eq=False)
class Upload:
    """A texture on the GPU. Panda3D frees it when the last node that has it is gone."""

    texture: p3d.Texture


# Equal images are uploaded once, for as long as any mesh holds its `Upload`.
_UPLOADS: WeakValueDictionary[tuple[Image, bool], Upload] = WeakValueDictionary()


def mesh_node(mesh: Mesh, joints: int, *, tint_all: bool) -> tuple[p3d.NodePath, list[Upload]]:
    """A node for `mesh` on a skeleton of so many `joints`, and the uploads to keep with it."""
    node = p3d.GeomNode(mesh.name)
    node.add_geom(_geom(mesh, joints))
    # Only the shader knows where the instances are.
    node.set_bounds(p3d.OmniBoundingVolume())
    node.set_final(True)
    path, material, uploads = p3d.NodePath(node), mesh.material, {}
    for name, slot in _MAPS.items():
        texture = material.textures.get(slot, Texture(_WHITE))
        uploads[slot] = _upload(texture.image, srgb=slot != TINT_MASK)
        path.set_shader_input(name, uploads[slot].texture, _sampler(texture, slot))
    cutoff = material.alpha_cutoff if material.alpha_mode == "MASK" else 0
    blends = material.alpha_mode == "BLEND"
    path.set_shader_input("finish", p3d.LVector3(cutoff, blends, material.unlit))
    path.set_shader_input("emissive", p3d.LVector3(*material.emission))
    path.set_shader_input("tinting", _TINTING["all" if tint_all else tinted_in(mesh)])
    path.set_two_sided(material.double_sided)
    if blends:
        path.set_transparency(p3d.TransparencyAttrib.M_alpha)
    return path, list(uploads.values())


def _geom(mesh: Mesh, joints: int) -> p3d.Geom:
    columns = _columns(mesh, joints)
    layout = p3d.GeomVertexArrayFormat()
    for name, values in columns.items():
        kind = p3d.Geom.C_point if name == "vertex" else p3d.Geom.C_other
        layout.add_column(name, values.shape[1], p3d.Geom.NT_float32, kind)
    static = p3d.Geom.UH_static
    data = p3d.GeomVertexData(mesh.name, p3d.GeomVertexFormat.register_format(layout), static)
    data.modify_array_handle(0).copy_data_from(np.hstack([*columns.values()], dtype=np.float32))
    triangles = p3d.GeomTriangles(static)
    triangles.set_index_type(p3d.Geom.NT_uint32)
    triangles.modify_vertices().modify_handle().copy_data_from(mesh.triangles.astype(np.uint32))
    geom = p3d.Geom(data)
    geom.add_primitive(triangles)
    return geom


def _columns(mesh: Mesh, joints: int) -> dict[str, Array]:
    """[V, n] for each input of the vertex shader."""
    count, material = len(mesh.positions), mesh.material
    positions = mesh.positions + sum(morph.positions * morph.weight for morph in mesh.morphs)
    # Normals of the welded surface, so that an outline does not tear at a hard edge.
    places, welded = np.unique(positions, axis=0, return_inverse=True)
    swell = vertex_normals(places, welded.ravel()[mesh.triangles])[welded.ravel()]
    paint = np.tile(np.array(material.base_color, np.float32), (count, 1))
    if mesh.colors:
        paint[:, : mesh.colors[0].shape[1]] *= mesh.colors[0]
    # The placement follows the joints, and carries a mesh that they do not.
    indices, weights = np.full((count, 4), joints), np.tile([1.0, 0, 0, 0], (count, 1))
    if mesh.joints is not None and mesh.weights is not None:
        indices, weights = tidy(mesh.joints, mesh.weights)
    indices, weights = (
        widened(array[:, :MAX_INFLUENCES], MAX_INFLUENCES) for array in (indices, weights)
    )

    def uvs(slot: str) -> Array:
        texture = material.textures.get(slot)
        if texture is None or not 0 <= texture.uv_set < len(mesh.uvs):
            return np.zeros((count, 2))
        return pixels.texture_uvs(texture, mesh.uvs[texture.uv_set])

    return {
        "vertex": positions,
        "facing": np.zeros((count, 3)) if mesh.normals is None else mesh.normals,
        "swell": swell,
        "paint": paint,
        "joints": indices[:, :4],
        "weights": weights[:, :4],
        "more_joints": indices[:, 4:],
        "more_weights": weights[:, 4:],
        "uvs": np.hstack([uvs(BASE_COLOR), uvs(EMISSIVE)]),
        "mask_uv": uvs(TINT_MASK),
    }


def _upload(image: Image, *, srgb: bool) -> Upload:
    if upload := _UPLOADS.get((image, srgb)):
        return upload
    try:
        texels = pixels.decode(image)
    except NpckitError as error:
        logging.getLogger("npckit").warning("%s; Panda3D shows the base colour", error.cause)
        texels = pixels.decode(_WHITE)
    texture = p3d.Texture(image.name)
    form = p3d.Texture.F_srgb_alpha if srgb else p3d.Texture.F_rgba8
    texture.setup_2d_texture(texels.shape[1], texels.shape[0], p3d.Texture.T_unsigned_byte, form)
    # The top row goes first, where glTF's UVs start.
    texture.set_ram_image(texels[..., [2, 1, 0, 3]].tobytes())
    texture.set_minfilter(p3d.SamplerState.FT_linear_mipmap_linear)
    upload = _UPLOADS[image, srgb] = Upload(texture)
    return upload


def _sampler(texture: Texture, slot: str) -> p3d.SamplerState:
    sampler, kinds = p3d.SamplerState(), p3d.SamplerState
    sampler.wrap_u, sampler.wrap_v = (_WRAPS[mode] for mode in texture.wrap)
    sampler.magfilter = kinds.FT_nearest if texture.mag_filter == GL_NEAREST else kinds.FT_linear
    # A mask in a UV set of its own is a table, whose rows must not run together.
    is_table = slot == TINT_MASK and pixels.image_size(texture.image)[1] <= 2
    sampler.minfilter = kinds.FT_linear if is_table else kinds.FT_linear_mipmap_linear
    return sampler
