"""MTL material libraries. Nothing in one stops a model from loading: a fault is a note."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from npckit.core import limits
from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.formats import sidecars
from npckit.formats.looks import Look, Map, Role, plain_material
from npckit.formats.plaintext import numbers, uncommented
from npckit.storage.files import read_bytes
from npckit.storage.text import decode_text

_ROLES: Mapping[str, Role] = {
    "map_kd": "color",
    "map_d": "opacity",
    "bump": "normal",
    "map_bump": "normal",
    "map_kn": "normal",
    "norm": "normal",
    "map_ke": "emission",
    "map_pr": "roughness",
    "map_pm": "metalness",
}
_NUMBER = r"[-+]?(?:\d++[.,]?\d*+|[.,]\d+)(?:e[-+]?\d+)?"
_OPTION = re.compile(
    rf"-(o|s|t|mm|bm|boost|texres)((?:\s+{_NUMBER}(?=\s)){{1,3}})\s+"
    r"|-(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+)\s+",
    re.IGNORECASE,
)


def read_looks(model: Path, libraries: Iterable[str], notes: list[Note]) -> dict[str, Look]:
    """The materials, by name, in the files that follow each `mtllib` in `model`."""
    stated: dict[str, dict[str, str]] = {}
    # One line may name several files, and a name may have spaces.
    lines = (re.split(r'(?i)(?<=\.mtl)"?\s+', library) for library in libraries)
    references = dict.fromkeys(name.strip('"') for names in lines for name in names)
    limits.at_most(len(references), limits.MAX_LINKS, "material libraries")
    for reference in references:
        try:
            path = sidecars.find(model, [reference])
            stated |= _statements(decode_text(read_bytes(path), path, legacy=True))
        except NpckitError as error:
            message = f'"{reference}" was not read ({error.cause}); put it beside the model'
            notes.append(Note("material", f"the material library {message}"))
    return {name: _look(name, statements, notes) for name, statements in stated.items()}


def _statements(text: str) -> dict[str, dict[str, str]]:
    """For each material, what follows each keyword."""
    materials: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for line in uncommented(text).split("\n"):
        keyword, rest = [*line.strip().split(None, 1), "", ""][:2]
        if keyword.lower() == "newmtl":
            current = materials.setdefault(rest, {})
        elif rest:
            current[keyword.lower()] = rest
    return materials


def _look(name: str, stated: Mapping[str, str], notes: list[Note]) -> Look:
    def triple(text: str | None, *default: float) -> list[float]:
        """The numbers in `text`, with `default` for those that it lacks."""
        try:
            values: list[float] = numbers([text or ""], [0])[0].tolist()[:3]
        except NpckitError as error:
            notes.append(Note("material", f'in the material "{name}", {error.cause}'))
            values = []
        return [*values, *default[len(values) :]]

    def color(keyword: str, default: float) -> list[float]:
        values = triple(stated.get(keyword), default)
        return values if len(values) == 3 else values[:1] * 3

    def value(keyword: str, default: float) -> float:
        return triple(stated.get(keyword), default)[0]

    maps: dict[Role, Map] = {}
    for keyword, rest in stated.items():
        if keyword in _ROLES:
            options = {}
            while option := _OPTION.match(rest):
                options[(option[1] or option[3]).lower()] = option[2] or option[4]
                rest = rest[option.end() :]
            x, y, *_ = triple(options.get("o"), 0, 0)
            wide, tall, *_ = triple(options.get("s"), 1, 1)
            is_clamped = options.get("clamp", "").lower() == "on"
            maps[_ROLES[keyword]] = Map(
                (re.sub(r"(?<=.)\\+", "/", rest.strip('"')),),
                wrap=("clamp", "clamp") if is_clamped else ("repeat", "repeat"),
                offset=(x, y),
                scale=(wide, tall),
                strength=triple(options.get("bm"), 1)[0],
            )
        elif keyword.startswith(("map_", "disp", "decal", "refl")) and rest != stated.get("map_kd"):
            notes.append(Note("dropped", f'dropped the {keyword} image of the material "{name}"'))
    plain = plain_material(
        name,
        color=color("kd", 1),
        opacity=value("d", 1 - value("tr", 0)),
        emission=color("ke", 0),
        # The inverse of what Blender writes, whose exponent runs from 0 to 1000.
        roughness=value("pr", 1 - math.sqrt(max(0, value("ns", 0)) / 1000)),
        metallic=value("pm", 0),
    )
    return Look(plain, tuple(maps.items()))
