"""Reading .geo.json, both current and from before format 1.12."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.errors import NpckitError, located
from npckit.core.limits import MAX_JOINTS, at_most
from npckit.core.names import listed, unique
from npckit.formats.bedrock import values
from npckit.formats.bedrock.model import (
    SIDES,
    SIGNS,
    Bone,
    Cube,
    Dialect,
    Face,
    Geometry,
    Locator,
)
from npckit.formats.bedrock.values import Json, number, table, tables, text, vector
from npckit.formats.scene import parents_first
from npckit.formats.sidecars import stem
from npckit.storage.files import read_bytes

_OPPOSITE = {"east": "west", "west": "east", "up": "down", "down": "up"}


def read_geometry(path: Path, *, dialect: Dialect = "blockbench") -> Geometry:
    """The model in a .geo.json file."""
    with located(path):
        return parse(values.document(read_bytes(path), path), stem(path), dialect)


def parse(root: Json, name: str, dialect: Dialect) -> Geometry:
    """The model called `name` among those in `root`, or else the first."""
    models = _models(root)
    if not models:
        raise NpckitError("it holds no geometry", hint="give the model's .geo.json file")
    wanted = f"geometry.{name}".casefold()
    chosen = next((key for key in models if key.casefold() == wanted), next(iter(models)))
    notes = []
    if len(models) > 1:
        message = f"the file holds {len(models)} models: took {chosen}"
        notes.append(Note("geometry", message, "guess"))
    stated = _inherited(models, chosen, notes)
    width, height = (
        values.extent(stated.get(f"texture_{side}", stated.get(f"texture{side}")), side, 64)
        for side in ("width", "height")
    )
    if not stated.keys() & {"texture_width", "texturewidth"}:
        notes.append(Note("texture", "the file states no texture size: took 64 by 64", "guess"))
    entries = stated["bones"]
    at_most(len(entries), MAX_JOINTS, "bones")
    names = unique(text(entry.get("name"), "a bone's name", "bone") for entry in entries)
    parents = _parents(entries, names, notes)
    place = {-1: -1} | {old: new for new, old in enumerate(parents_first(parents))}
    bones = []
    for old in list(place)[1:]:
        with values.within(f'bone "{names[old]}"'):
            bone = _bone(entries[old], names[old], np.array([width, height]), dialect)
        bones.append(replace(bone, parent=place[parents[old]]))
    for kind in ("poly_mesh", "texture_meshes", "binding"):
        if owners := [n for n, entry in zip(names, entries, strict=True) if entry.get(kind)]:
            notes.append(Note("dropped", f"dropped the {kind} of {listed(owners)}"))
    return Geometry(tuple(bones), (width, height), tuple(notes))


def _models(root: Json) -> dict[str, Json]:
    models: dict[str, Json] = {}
    for index, model in enumerate(tables(root.get("minecraft:geometry"), "minecraft:geometry")):
        about = table(model.get("description"), "description")
        name = text(about.get("identifier"), "identifier", f"number {index + 1}")
        models.setdefault(name, {**about, "bones": model.get("bones"), "base": ""})
    for key, model in root.items():
        if key.startswith("geometry."):
            name, _, base = text(key, "a name").partition(":")
            models.setdefault(name, {**table(model, name), "base": base})
    return models


def _inherited(models: dict[str, Json], name: str, notes: list[Note]) -> Json:
    """The model `name`, with the bones of those that it extends and does not replace."""
    stated: Json = {}
    bones: list[Json] = []
    taken: set[str] = set()
    unseen = dict(models)
    while model := unseen.pop(name, None):
        own = tables(model.get("bones"), "bones")
        names = [text(bone.get("name"), "a bone's name") for bone in own]
        bones += [bone for bone, called in zip(own, names, strict=True) if called not in taken]
        taken.update(names)
        stated |= {key: value for key, value in model.items() if key not in stated}
        name = model["base"]
    if name in models:
        raise NpckitError(f"{name} extends itself", hint=values.AGAIN)
    if name:
        notes.append(Note("dropped", f"it extends {name}, whose bones are not in this file"))
    return stated | {"bones": bones}


def _parents(entries: list[Json], names: tuple[str, ...], notes: list[Note]) -> list[int]:
    indices = {name.casefold(): index for index, name in enumerate(names)}
    indices |= {name: index for index, name in enumerate(names)}
    parents, orphans = [], []
    for index, entry in enumerate(entries):
        wanted = text(entry.get("parent"), "a bone's parent")
        parent = indices.get(wanted, indices.get(wanted.casefold(), -1))
        parents.append(-1 if parent == index else parent)
        if wanted and parents[-1] < 0:
            orphans.append(names[index])
    if orphans:
        notes.append(Note("parent", f"found no parent for {listed(orphans)}, so each is a root"))
    return parents


def _bone(entry: Json, name: str, texture_size: Array, dialect: Dialect) -> Bone:
    bone = Bone(name, -1, _point(entry.get("pivot"), "pivot"), _angles(entry.get("rotation")))
    shared = {"inflate": entry.get("inflate")}
    if dialect == "blockbench":
        shared["mirror"] = entry.get("mirror")
    if "bind_pose_rotation" in entry:
        shared |= {"rotation": entry["bind_pose_rotation"], "pivot": entry.get("pivot")}
    if not entry.get("neverRender"):
        cubes = tables(entry.get("cubes"), "cubes")
        bone.cubes.extend(_cube(shared | cube, texture_size, dialect) for cube in cubes)
    for key, stated in table(entry.get("locators"), "locators").items():
        locator = stated if isinstance(stated, dict) else {"offset": stated}
        position = _point(locator.get("offset"), "a locator")
        called = text(key, "a name", "locator")
        bone.locators.append(Locator(called, position, _angles(locator.get("rotation"))))
    return bone


def _cube(entry: Json, texture_size: Array, dialect: Dialect) -> Cube:
    size = vector(entry.get("size"), "a cube's size")
    low = _point(entry.get("origin"), "a cube's origin") - [size[0], 0, 0]
    uv = entry.get("uv")
    is_box = not isinstance(uv, dict)
    areas = _per_face(uv) if isinstance(uv, dict) else _box(vector(uv, "a cube's uv", 2), size)
    is_mirrored = entry.get("mirror") in (True, "true") and (is_box or dialect == "geckolib")
    faces = {}
    for side, (u, v, width, height, degrees) in areas.items():
        if is_mirrored:
            u, width = u + width, -width
            side = side if is_box and side in ("up", "down") else _OPPOSITE.get(side, side)
        area = np.array([[u, v], [u + width, v + height]]) / texture_size
        faces[side] = Face(tuple(area.ravel().tolist()), round(degrees / 90))
    inflate = number(entry.get("inflate"), "inflate")
    pivot, angles = _point(entry.get("pivot"), "a cube's pivot"), _angles(entry.get("rotation"))
    return Cube(low - inflate, low + size + inflate, pivot, angles, faces)


def _box(corner: Array, size: Array) -> dict[str, tuple[float, ...]]:
    """Each side's u, v, width, height and rotation, in the layout of an unfolded box."""
    (u, v), (wide, tall, deep) = corner, np.floor(size + 1e-7)
    return {
        "north": (u + deep, v + deep, wide, tall, 0),
        "south": (u + 2 * deep + wide, v + deep, wide, tall, 0),
        "east": (u, v + deep, deep, tall, 0),
        "west": (u + deep + wide, v + deep, deep, tall, 0),
        "up": (u + deep, v, wide, deep, 0),
        "down": (u + deep + wide, v + deep, wide, -deep, 0),
    }


def _per_face(uv: Json) -> dict[str, tuple[float, ...]]:
    return {
        side: (
            *vector(face.get("uv"), "a face's uv", 2),
            *vector(face.get("uv_size"), "uv_size", 2),
            number(face.get("uv_rotation"), "uv_rotation"),
        )
        for side in SIDES
        if (face := table(uv.get(side), f"the {side} face"))
    }


def _point(value: Any, what: str) -> Array:
    result: Array = vector(value, what) * SIGNS["translation"]
    return result


def _angles(value: Any) -> Array:
    result: Array = vector(value, "a rotation") * SIGNS["rotation"]
    return result
