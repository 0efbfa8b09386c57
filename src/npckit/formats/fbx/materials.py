"""FBX materials of any shader, as ufbx maps them onto physically based terms."""

from dataclasses import replace

import numpy as np
import ufbx

from npckit.core import quat
from npckit.core.character import Note
from npckit.core.material import UNLIT, Wrap
from npckit.formats.fbx.properties import custom
from npckit.formats.looks import Look, Map, Role, plain_material
from npckit.formats.scene import Part


class LookReader:
    """Reads the materials of `file`, and adds what they lose to `notes`."""

    def __init__(self, file: ufbx.Scene, notes: list[Note]) -> None:
        self._notes = notes
        # An image is embedded once, however many textures show it.
        self._contents = [image.content for image in file.texture_files]

    def look(self, material: ufbx.Material | None, mesh: ufbx.Mesh) -> Look:
        """`material` as it is on `mesh`, whose UV sets its textures name."""
        if material is None:
            return Look()
        pbr, old = material.pbr, material.fbx
        sources: dict[Role, tuple[ufbx.MaterialMap, ...]] = {
            "color": (pbr.base_color, old.diffuse_color),
            "opacity": (pbr.opacity, old.transparency_color, old.transparency_factor),
            "normal": (pbr.normal_map, old.normal_map, old.bump),
            "emission": (pbr.emission_color,),
            "occlusion": (pbr.ambient_occlusion,),
        }
        # On a Phong material these slots hold gloss and reflection, which mean something else.
        if material.features.pbr.enabled:
            sources |= {"roughness": (pbr.roughness,), "metalness": (pbr.metalness,)}
        uv_sets = [uv_set.name for uv_set in mesh.uv_sets if uv_set.vertex_uv.exists]
        maps, used = [], set()
        for role, slots in sources.items():
            texture = next((s.texture for s in slots if s.texture and s.texture_enabled), None)
            if texture and (layers := list(texture.file_textures)):
                maps.append((role, self._map(layers[0], uv_sets)))
                used.add(layers[0].file_index)
        for entry in material.textures:
            if any(layer.file_index not in used for layer in entry.texture.file_textures):
                message = f'dropped a {entry.material_prop} map of the material "{material.name}"'
                self._notes.append(Note("dropped", message))
        plain = plain_material(
            material.name,
            color=np.multiply(_color(pbr.base_color, 1), _value(pbr.base_factor, 1)),
            opacity=_value(pbr.opacity, material.props.find_real("Opacity", 1.0)),
            emission=np.multiply(_color(pbr.emission_color, 0), _value(pbr.emission_factor, 1)),
            roughness=_value(pbr.roughness, 1),
            metallic=_value(pbr.metalness, 0),
        )
        plain = replace(
            plain,
            double_sided=material.features.double_sided.enabled,
            extensions={UNLIT: {}} if material.features.unlit.enabled else {},
            passthrough=custom(material),
        )
        return Look(plain, tuple(maps))

    def tinted(self, part: Part, look: Look) -> Part:
        """`part`, with its vertex colours behind a white set if they must not tint a texture."""
        mesh = part.mesh
        if not mesh.colors or "color" not in dict(look.maps):
            return part
        message = (
            "vertex colours on textured meshes are often masks: they are kept, but do not tint"
        )
        self._notes.append(Note("colors", message, "info"))
        return replace(
            part, mesh=replace(mesh, colors=(np.ones_like(mesh.positions), *mesh.colors))
        )

    def _map(self, texture: ufbx.Texture, uv_sets: list[str]) -> Map:
        paths = (texture.relative_filename, texture.absolute_filename)
        moved = texture.uv_transform
        x, y, _ = np.nan_to_num(moved.translation).tolist()
        wide, tall, _ = np.nan_to_num(moved.scale).tolist()
        return Map(
            tuple(path for path in paths if path) or (texture.name,),
            self._contents[texture.file_index] if texture.has_file else texture.content,
            uv_set=uv_sets.index(texture.uv_set) if texture.uv_set in uv_sets else 0,
            wrap=(_wrap(texture.wrap_u), _wrap(texture.wrap_v)),
            offset=(x, y),
            rotation=float(quat.to_rotvec(np.nan_to_num(moved.rotation))[2]),
            scale=(wide, tall),
        )


def _wrap(mode: ufbx.WrapMode) -> Wrap:
    return "clamp" if mode == ufbx.WrapMode.CLAMP else "repeat"


def _value(slot: ufbx.MaterialMap, default: float) -> float:
    return slot.value_vec4.x if slot.has_value else default


def _color(slot: ufbx.MaterialMap, default: float) -> tuple[float, ...]:
    return tuple(slot.value_vec4[:3]) if slot.has_value else (default,) * 3
