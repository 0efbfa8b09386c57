"""Cameras, lights, custom properties and authorship of an FBX file, in glTF's terms."""

import math
from typing import Any

import numpy as np
import ufbx

from npckit.core.character import Note
from npckit.core.passthrough import LIGHTS, Length, Properties
from npckit.formats.fbx.binding import pin
from npckit.formats.isolation import expect

# Maya, 3ds Max and MotionBuilder flag their own bookkeeping as the user's.
_BOOKKEEPING = frozenset(
    {"currentUVSet", "lockInfluenceWeights", "filmboxTypeID", "DefaultAttributeIndex"}
    | {"MaxHandle", "mr displacement use global settings", "mr displacement view dependent"}
    | {"mr displacement method", "mr displacement smoothing on", "mr displacement edge length"}
    | {"mr displacement max displace", "mr displacement parametric subdivision level"}
)
_LIGHTS = {
    ufbx.LightType.POINT: "point",
    ufbx.LightType.DIRECTIONAL: "directional",
    ufbx.LightType.SPOT: "spot",
}
_SUMMARY = ("Title", "Subject", "Author", "Keywords", "Revision", "Comment")


def custom(*elements: Any) -> dict[str, Any]:
    """Return the user's own properties of `elements` as `extras`. The last wins a shared name."""
    found = {}
    for element in filter(None, elements):
        listed = pin(element.props).props
        expect(len(listed))
        for prop in map(pin, listed):
            if prop.flags & ufbx.PropFlags.USER_DEFINED and prop.name not in _BOOKKEEPING:
                found[prop.name] = _value(prop)
    return {"extras": found} if found else {}


def of_file(file: ufbx.Scene) -> dict[str, Properties]:
    """Return `Passthrough.items`: the document's title, author and the like."""
    stated = {prop.name: prop.value_str for prop in map(pin, pin(file.metadata.scene_props).props)}
    extras = {name.lower(): stated[name] for name in _SUMMARY if stated.get(name)}
    return {"asset": {"extras": extras}} if extras else {}


def of_node(node: ufbx.Node, metres: float, notes: list[Note]) -> Properties:
    """Return the properties of `node`. `metres` is the file's unit."""
    found = custom(node.bone, node.camera, node.light, node)
    if node.camera is not None:
        if camera := _camera(node.camera, metres):
            found["camera"] = camera
        else:
            notes.append(Note("dropped", f'dropped the lens of "{node.name}", which is unsound'))
    if node.light is not None:
        found["extensions"] = {LIGHTS: {"light": _light(node.light)}}
        if node.light.type not in _LIGHTS:
            message = f'"{node.name}" became a point light: glTF has no area or volume lights'
            notes.append(Note("light", message, where=node.name))
    return found


def is_viewport(node: ufbx.Node) -> bool:
    """Return whether `node` is one of the editor's own views, which old files hold as cameras."""
    is_switcher = node.attrib_type == ufbx.ElementType.CAMERA_SWITCHER
    return is_switcher or (node.camera is not None and node.name.startswith("Producer "))


def _value(prop: ufbx.Prop) -> Any:
    flags = ufbx.PropFlags
    if prop.type == ufbx.PropType.BOOLEAN:
        return bool(prop.value_int)
    if prop.type == ufbx.PropType.INTEGER:
        return prop.value_int
    numbers = [value if math.isfinite(value) else None for value in prop.value_vec4]
    for count, flag in ((4, flags.VALUE_VEC4), (3, flags.VALUE_VEC3), (2, flags.VALUE_VEC2)):
        if prop.flags & flag:
            return numbers[:count]
    is_number = prop.flags & flags.VALUE_REAL and prop.type != ufbx.PropType.STRING
    return numbers[0] if is_number else prop.value_str


def _camera(camera: ufbx.Camera, metres: float) -> dict[str, Any] | None:
    lengths = {"znear": camera.near_plane, "zfar": camera.far_plane}
    if camera.projection_mode == ufbx.ProjectionMode.ORTHOGRAPHIC:
        kind, others = "orthographic", {}
        lengths |= {"xmag": camera.orthographic_size.x / 2, "ymag": camera.orthographic_size.y / 2}
    else:
        kind = "perspective"
        others = {"yfov": math.radians(camera.field_of_view_deg.y)}
        others |= {"aspectRatio": camera.aspect_ratio} if camera.aspect_ratio else {}
    sound = all(0 < value < 1e30 for value in (*lengths.values(), *others.values()))
    if not sound or camera.far_plane <= camera.near_plane:
        return None
    lens = others | {name: Length(value * metres) for name, value in lengths.items()}
    return {"type": kind, kind: lens}


def _light(light: ufbx.Light) -> dict[str, Any]:
    """FBX gives its intensity no unit, so 100% becomes 1. Its cones are whole angles."""
    intensity, outer, inner = np.nan_to_num([light.intensity, light.outer_angle, light.inner_angle])
    found: dict[str, Any] = {
        "type": _LIGHTS.get(light.type, "point"),
        "color": np.clip(np.nan_to_num(light.color), 0, 1).tolist(),
        "intensity": max(0.0, float(intensity)) if light.cast_light else 0.0,
    }
    if found["type"] == "spot":
        outer = float(np.clip(np.radians(outer or 90) / 2, 1e-3, math.pi / 2))
        inner = float(np.clip(np.radians(inner) / 2, 0, 0.999 * outer))
        found["spot"] = {"innerConeAngle": inner, "outerConeAngle": outer}
    return found
