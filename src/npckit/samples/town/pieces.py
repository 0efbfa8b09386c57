"""A part as it is drawn here, and the files that it becomes.

Lengths are the files' own sixteenths of a metre: +x is the wearer's left, and -z is forward.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.pixels import encode_png
from npckit.samples.town import inks

NAMESPACE = "town"
Span = tuple[float, float]
Vector = tuple[float, float, float]
Json = dict[str, Any]
# For each bone, its parent and its pivot.
Bones = Mapping[str, tuple[str | None, Vector]]

RIG: Bones = {
    "body": (None, (0, 0, 0)),
    "head": ("body", (0, 24, 0)),
    "torso": ("body", (0, 24, 0)),
    "left_arm": ("body", (5, 22, 0)),
    "right_arm": ("body", (-5, 22, 0)),
    "left_leg": ("body", (1.9, 12, 0)),
    "right_leg": ("body", (-1.9, 12, 0)),
    "left_shoe": ("left_leg", (1.9, 12, 0)),
    "right_shoe": ("right_leg", (-1.9, 12, 0)),
    "off_item": ("left_arm", (5.625, 14.2, -0.3)),
    "main_item": ("right_arm", (-5.625, 14.2, -0.3)),
    "left_eye": ("head", (2, 27, -3.025)),
    "right_eye": ("head", (-2, 27, -3.025)),
    "l_eye": ("left_eye", (2, 25, -4.025)),
    "r_eye": ("right_eye", (-2, 25, -4.025)),
    "l_eyebrow": ("left_eye", (2, 27.5, -4.025)),
    "r_eyebrow": ("right_eye", (-2, 27.5, -4.025)),
    "hat": ("head", (0, 34, 0)),
    "cape": ("torso", (0, 24, 0)),
    # Beyond the usual rig: a clip that lies down sweeps any tail aside with it.
    "tail_root": ("torso", (0, 12.5, 2)),
}
# Every foot, bare or shod, ends at this toe and heel, so that one walk plants them all.
TOE, HEEL = -3.0, 2.4
_SHEET_WIDTH = 32


@dataclass(frozen=True)
class Box:
    """A cube on a `bone`, with a drawing (see `inks`) for each side.

    Attributes:
        side: from front to back. It and `back` default to the front's first column.
        top, bottom: from back to front. They default to the ends of that column.
        turn: degrees about `pivot`.
        fine: texels to a unit.
    """

    bone: str
    x: Span
    y: Span
    z: Span
    front: str
    side: str = ""
    back: str = ""
    top: str = ""
    bottom: str = ""
    grow: float = 0
    turn: Vector = (0, 0, 0)
    pivot: Vector = (0, 0, 0)
    fine: int = 1
    mirrored: bool = False


def pair(*boxes: Box) -> list[Box]:
    """Boxes of the left side, and their twins on the right."""
    twins = [
        replace(
            box,
            bone=re.sub("^l_", "r_", box.bone.replace("left", "right")),
            x=(-box.x[1], -box.x[0]),
            # The legs overlap, and faces in one plane would flicker.
            z=(box.z[0] + 0.01, box.z[1] - 0.01) if box.z[0] < 0 < box.z[1] else box.z,
            turn=(box.turn[0], -box.turn[1], -box.turn[2]),
            pivot=(-box.pivot[0], *box.pivot[1:]),
            mirrored=True,
        )
        for box in boxes
    ]
    return [*boxes, *twins]


@dataclass(frozen=True)
class Piece:
    """A part: `path` is `slot/name`.

    Attributes:
        entry: its catalogue entry, less `tags` and `styles`.
        styles: for each, pairs of letters: an ink, and the ink that takes its place.
        bones, clips: its own.
    """

    path: str
    boxes: Sequence[Box]
    tags: str = ""
    entry: Json = field(default_factory=dict)
    styles: Mapping[str, str] = field(default_factory=lambda: {"default": ""})
    bones: Bones = field(default_factory=dict)
    clips: Json = field(default_factory=dict)


def document(content: Json) -> bytes:
    """JSON for a person to read, with each list of plain values on one line."""
    return f"{_text(content, '')}\n".encode()


def _text(value: object, indent: str) -> str:
    flat, inner = json.dumps(value), indent + "  "
    if isinstance(value, dict) and len(indent + flat) > 90:
        lines = (f'{inner}"{key}": {_text(item, inner)}' for key, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and len(indent + flat) > 90 and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _text(item, inner) for item in value) + f"\n{indent}]"
    return flat


def rounded(values: Iterable[float]) -> list[float]:
    """To three places and with no -0, so that every platform writes the same digits."""
    return [round(float(value), 3) + 0.0 for value in values]


class _Sheet:
    """Drawings packed in rows on one picture."""

    def __init__(self) -> None:
        self._letters = np.full((256, _SHEET_WIDTH), ord("."), np.uint8)
        self._places: dict[tuple[int, bytes], tuple[int, int]] = {}
        self._u = self._v = self._bottom = 0

    @property
    def letters(self) -> Array:
        return self._letters[: max(16, 1 << (self._bottom - 1).bit_length())]

    def face(self, letters: Array, *, flipped: bool) -> Json:
        height, width = letters.shape
        key = (width, letters.tobytes())
        if key not in self._places:
            if self._u + width > _SHEET_WIDTH:
                self._u, self._v = 0, self._bottom
            self._places[key] = self._u, self._v
            self._letters[self._v : self._v + height, self._u : self._u + width] = letters
            self._u, self._bottom = self._u + width, max(self._bottom, self._v + height)
        u, v = self._places[key]
        return {"uv": [u + width * flipped, v], "uv_size": [-width if flipped else width, height]}

    def faces(self, box: Box) -> Json:
        spans = (box.x, box.y, box.z)
        wide, tall, deep = (max(1, round((high - low) * box.fine)) for low, high in spans)
        front = inks.grid(box.front, wide, tall)
        edge = front[:, 0].tobytes().decode()
        side = inks.grid(box.side or " ".join(edge), deep, tall)
        sides = {
            "north": (front, box.mirrored),
            "south": (inks.grid(box.back or " ".join(edge), wide, tall), box.mirrored),
            "east": (side, True),
            "west": (side, False),
            "up": (inks.grid(box.top or edge[0], wide, deep), box.mirrored),
            "down": (inks.grid(box.bottom or edge[-1], wide, deep)[::-1], box.mirrored),
        }
        return {
            name: self.face(letters, flipped=flipped)
            for name, (letters, flipped) in sides.items()
            if letters.tobytes().strip(b".") and (name == "north" or box.z[0] != box.z[1])
        }


def _slimmed(box: Box) -> Box:
    """`box` on a woman, whose arms are narrower."""
    if not box.bone.endswith("_arm"):
        return box
    shoulder = 4 if box.bone == "left_arm" else -4
    low, high = (shoulder + (x - shoulder) * 0.8 for x in box.x)
    return replace(box, x=(low, high))


def geometry(
    name: str, bones: Bones, boxes: Iterable[tuple[Box, Json]] = (), size: Sequence[int] = (16, 16)
) -> bytes:
    """A .geo.json of the rig and further `bones`, with each box and its faces."""
    written: dict[str, Json] = {}
    for bone, (parent, pivot) in {**RIG, **bones}.items():
        written[bone] = {"name": bone, **({"parent": parent} if parent else {}), "pivot": pivot}
        if bone.endswith("_item"):
            written[bone]["rotation"] = [90, 0, 0]
    for box, faces in boxes:
        spans = (box.x, box.y, box.z)
        cube: Json = {
            "origin": rounded(low for low, _ in spans),
            "size": rounded(high - low for low, high in spans),
        }
        if box.grow:
            cube["inflate"] = box.grow
        if any(box.turn):
            cube |= {"pivot": rounded(box.pivot), "rotation": rounded(box.turn)}
        written[box.bone].setdefault("cubes", []).append(cube | {"uv": faces})
    description = {
        "identifier": f"geometry.{NAMESPACE}.{name}",
        "texture_width": size[1],
        "texture_height": size[0],
    }
    model = {"description": description, "bones": list(written.values())}
    return document({"format_version": "1.12.0", "minecraft:geometry": [model]})


def animations(clips: Json) -> bytes:
    """An .animation.json of `clips`, by name."""
    return document({"format_version": "1.8.0", "animations": clips})


def files(piece: Piece) -> dict[str, bytes]:
    """Its catalogue entry, meshes, pictures and clips, by their paths in the pack."""
    sheet = _Sheet()
    faces = [sheet.faces(box) for box in piece.boxes]
    assets = f"assets/{NAMESPACE}/{{}}/entity/humanoid/{piece.path}"
    entry = {"tags": piece.tags.split(), "styles": list(piece.styles), **piece.entry}
    made = {f"data/{NAMESPACE}/humanoid_parts/{piece.path}.json": document(entry)}

    slim = [_slimmed(box) for box in piece.boxes]
    cuts = {"": slim if piece.entry.get("gender") == "female" else list(piece.boxes)}
    if cuts[""] != slim and "gender" not in piece.entry:
        cuts[".female"] = slim
    name, letters = piece.path.replace("/", "."), sheet.letters
    for suffix, boxes in cuts.items():
        mesh = geometry(name + suffix, piece.bones, zip(boxes, faces, strict=True), letters.shape)
        made[f"{assets.format('geo')}{suffix}.geo.json"] = mesh

    slot = piece.path.split("/")[0]
    skin = slot in ("body", "trait_ear")
    grain = 0 if slot in ("eyes", "eyebrows") else 1 if skin else 4
    for style, swaps in piece.styles.items():
        table = bytes.maketrans(swaps[::3].encode(), swaps[1::3].encode())
        inked = np.frombuffer(letters.tobytes().translate(table), np.uint8).reshape(letters.shape)
        layers = inks.pictures(inked, skin=skin, grain=grain, seed=piece.path)
        for suffix, pixels in zip(("", "_mask", "_glowmask"), layers, strict=True):
            if pixels.any():
                made[f"{assets.format('textures')}/{style}{suffix}.png"] = encode_png(pixels).data
    if piece.clips:
        made[f"{assets.format('animations')}.animation.json"] = animations(piece.clips)
    return made
