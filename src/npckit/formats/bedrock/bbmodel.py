"""Reading a Blockbench project, which holds its geometry, textures and clips together."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from npckit.core import pixels
from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_JOINTS, at_most
from npckit.core.material import Material
from npckit.core.names import listed, unique
from npckit.formats import sidecars
from npckit.formats.bedrock import textures, values
from npckit.formats.bedrock.animations import easing_of, event, ignored_settings
from npckit.formats.bedrock.model import (
    PATHS,
    SIDES,
    SIGNS,
    Animation,
    Bone,
    Cube,
    Face,
    Geometry,
    Key,
    Locator,
    Track,
)
from npckit.formats.bedrock.values import Json, extent, items, number, table, tables, text, vector
from npckit.storage.files import read_bytes

Size = tuple[float, float]


@dataclass(frozen=True)
class _Node:
    """A group of the outliner, with the elements that it holds directly."""

    entry: Json
    parent: int
    elements: list[Json]


def parse(root: Json, path: Path) -> tuple[Geometry, list[Material], list[Animation]]:
    """The project `root`, which was read from `path`."""
    stated = text(table(root.get("meta"), "meta").get("format_version"), "format_version", "4")
    version = tuple(int(part) for part in re.findall(r"\d{1,6}", stated))
    resolution = table(root.get("resolution"), "resolution")
    size = _size(resolution, "", (16, 16))
    notes: list[Note] = []
    pictures = tables(root.get("textures"), "textures")
    sizes = [_size(picture, "uv_", size) for picture in pictures]
    materials = [_material(*pair, path, notes) for pair in zip(pictures, sizes, strict=True)]
    slots: dict[str, tuple[int | None, Size]] = {"": (0, sizes[0]) if sizes else (None, size)}
    for index, picture in enumerate(pictures):
        slots[str(index)] = slots[text(picture.get("uuid"), "uuid", "0")] = index, sizes[index]
    slots |= {"0": slots[""], "False": (None, size)}

    nodes = _outline(root)
    names = unique(text(node.entry.get("name"), "a group's name", "bone") for node in nodes)
    bones = []
    left_out: dict[str, list[str]] = {}
    for name, node in zip(names, nodes, strict=True):
        with values.within(f'group "{name}"'):
            angles = vector(node.entry.get("rotation"), "rotation")
            angles[2] *= -1 if version < (3, 2) else 1
            bones.append(
                Bone(name, node.parent, vector(node.entry.get("origin"), "origin"), angles)
            )
            for element in node.elements:
                if kind := _add(element, bones[-1], slots):
                    left_out.setdefault(kind, []).append(name)
    for kind, owners in left_out.items():
        message = f"dropped the {kind} elements of {listed(owners)}"
        notes.append(Note("dropped", message, "info" if kind == "hidden" else "warning"))
    by_id = {_id(node.entry): name for name, node in zip(names, nodes, strict=True)}
    clips = [_animation(a, by_id, version) for a in tables(root.get("animations"), "animations")]
    return Geometry(tuple(bones), size, tuple(notes)), materials, clips


def _id(entry: Json) -> str:
    return text(entry.get("uuid"), "uuid")


def _size(entry: Json, prefix: str, default: Size) -> Size:
    width = extent(entry.get(f"{prefix}width"), "a texture's width", default[0])
    return width, extent(entry.get(f"{prefix}height"), "a texture's height", default[1])


def _material(entry: Json, size: Size, path: Path, notes: list[Note]) -> Material:
    file = text(entry.get("name"), "a texture's name", "texture")
    name, source = file.removesuffix(".png"), text(entry.get("source"), "a texture's source")
    try:
        if source.startswith("data:"):
            data = base64.b64decode(source.partition(",")[2])
        else:
            references = [text(entry.get("relative_path"), "relative_path", file), file]
            data = read_bytes(sidecars.find(path, references, is_image=True))
        picture = textures.top_frame(pixels.decode(pixels.image_from_bytes(data, name)), size)
    except (NpckitError, ValueError) as error:
        cause = error.cause if isinstance(error, NpckitError) else "its data is damaged"
        notes.append(Note("texture", f'the texture "{file}" was left out ({cause})'))
        return textures.PLAIN
    glows = entry.get("render_mode") == "emissive"
    return textures.material(name, picture, np.ones(picture.shape[:2], np.float32) * glows)


def _outline(root: Json) -> list[_Node]:
    """The groups, parents first. Elements that are in none get a group of their own."""
    elements = tables(root.get("elements"), "elements")
    unplaced = {_id(element) or f"#{n}": element for n, element in enumerate(elements)}
    groups = {_id(group): group for group in tables(root.get("groups"), "groups")}
    nodes: list[_Node] = []
    pending = [(child, -1) for child in reversed(items(root.get("outliner"), "outliner"))]
    while pending:
        child, parent = pending.pop()
        if isinstance(child, dict):
            nodes.append(_Node(groups.get(_id(child), {}) | child, parent, []))
            below = items(child.get("children"), "children")
            pending += [(one, len(nodes) - 1) for one in reversed(below)]
        elif parent >= 0 and (element := unplaced.pop(text(child, "a child"), None)):
            nodes[parent].elements.append(element)
        at_most(len(nodes), MAX_JOINTS, "or more groups")
    return [*nodes, _Node({"name": "bb_main"}, -1, list(unplaced.values()))] if unplaced else nodes


def _add(element: Json, bone: Bone, slots: dict[str, tuple[int | None, Size]]) -> str | None:
    """Put `element` on `bone`, or else give the kind of element that is left out."""
    kind = text(element.get("type"), "an element's type", "cube")
    angles = vector(element.get("rotation"), "rotation")
    if kind in ("locator", "null_object"):
        position = vector(element.get("position", element.get("from")), "position")
        bone.locators.append(Locator(text(element.get("name"), "a name", kind), position, angles))
        return None
    if element.get("visibility") is False or element.get("export") is False:
        return "hidden"
    if kind != "cube":
        return kind
    faces = {}
    for side in SIDES:
        face = table(table(element.get("faces"), "faces").get(side), "a face")
        if face and face.get("texture", "") is not None:
            texture = text(face.get("texture"), "a face's texture")
            if texture not in slots and slots[""][0] is not None:
                raise NpckitError(
                    f"a face uses texture {texture}, which it lacks", hint=values.AGAIN
                )
            material, size = slots.get(texture, slots[""])
            area = vector(face.get("uv"), "a face's uv", 4).reshape(2, 2) / size
            area = area[::-1] if side in ("up", "down") else area
            turns = round(number(face.get("rotation"), "a face's rotation") / 90)
            faces[side] = Face(tuple(area.ravel().tolist()), turns, material)
    low, high, pivot = (vector(element.get(key), f'"{key}"') for key in ("from", "to", "origin"))
    inflate = number(element.get("inflate"), "inflate")
    bone.cubes.append(Cube(low - inflate, high + inflate, pivot, angles, faces))
    return None


def _animation(entry: Json, bones: dict[str, str], version: tuple[int, ...]) -> Animation:
    name = text(entry.get("name"), "a clip's name", "animation")
    notes: list[Note] = []
    tracks, events = [], []
    turns_globally = False
    with values.within(f'clip "{name}"'):
        for uuid, stated in table(entry.get("animators"), "animators").items():
            animator = table(stated, "an animator")
            turns_globally |= bool(animator.get("rotation_global"))
            bone = bones.get(uuid) or text(animator.get("name"), "a name", "a deleted group")
            frames = sorted(tables(animator.get("keyframes"), "keyframes"), key=_time)
            for channel, path in PATHS.items():
                if keys := tuple(_key(f, notes) for f in frames if f.get("channel") == channel):
                    signs = SIGNS[path] if version < (5,) else np.ones(3)
                    tracks.append(Track(bone, path, keys, signs))
            for frame in frames:
                if (kind := frame.get("channel")) in ("sound", "particle", "timeline"):
                    events += [event(str(kind), _time(frame), point) for point in _points(frame)]
        length = number(entry.get("length"), "length")
    notes += ignored_settings(name, entry, turns_globally)
    loop = entry.get("loop") in ("loop", True)
    return Animation(name, loop, length, tuple(tracks), tuple(events), tuple(notes))


def _time(frame: Json) -> float:
    return number(frame.get("time"), "a key's time")


def _points(frame: Json) -> list[Json]:
    # Old projects keep a key's one value in the key itself.
    return tables(frame.get("data_points"), "data_points") or [frame]


def _key(frame: Json, notes: list[Note]) -> Key:
    points = [
        values.triple([point.get(axis) for axis in "xyz"], frame["channel"], notes)
        for point in _points(frame)
    ]
    mode = text(frame.get("interpolation"), "interpolation", "linear")
    handles = np.reshape(list(_handles(frame)), (2, 2, 3))
    return Key(_time(frame), points[0], points[-1], mode, *easing_of(frame), handles)


def _handles(frame: Json) -> Iterator[Any]:
    for side, time in (("left", -0.1), ("right", 0.1)):
        yield vector(frame.get(f"bezier_{side}_time", [time] * 3), "a handle")
        yield vector(frame.get(f"bezier_{side}_value"), "a handle")
