"""From OGRE's fixed-function materials to ours. Nothing here stops a model from loading."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, EMISSIVE, UNLIT, Material, Wrap
from npckit.core.pixels import to_linear
from npckit.formats import sidecars
from npckit.formats.looks import Dresser, Look, Map, Role
from npckit.formats.ogre.library import Library
from npckit.formats.ogre.scripts import Block
from npckit.formats.plaintext import numbers
from npckit.storage.files import read_bytes

_BUILT_IN = ("", "BaseWhite", "BaseWhiteNoLighting")
_WRAPS: Mapping[str, Wrap] = {"clamp": "clamp", "border": "clamp", "mirror": "mirror"}
_SOLID: tuple[list[str], ...] = ([], ["replace"], ["one", "zero"])
_BLENDED = (["alpha_blend"], ["src_alpha", "one_minus_src_alpha"])
_MOVING = ("scroll_anim", "rotate_anim", "wave_xform", "anim_texture", "rotate", "transform")


class Materials:
    """The materials of the mesh `model`, called `name`. Faults go to `notes`."""

    def __init__(self, model: Path, name: str, notes: list[Note]) -> None:
        self._notes = notes
        self._library = Library(model, name, notes)
        self._dresser = Dresser(model)
        self._made: dict[tuple[str, str], tuple[Material, bool]] = {}

    def get(self, name: str, aliases: Mapping[str, str]) -> tuple[Material, bool]:
        """The material, and whether vertex colours tint it."""
        key = name, str(aliases)
        if key not in self._made:
            block = None if name in _BUILT_IN else self._library.material(name)
            self._made[key] = self._make(name, block, aliases) if block else (Material(name), True)
            self._notes += self._dresser.notes
        return self._made[key]

    def _make(self, name: str, block: Block, aliases: Mapping[str, str]) -> tuple[Material, bool]:
        first = _first_pass(name, block, self._notes)
        stated = [line for line in block.lines if line[0] == "set_texture_alias" and line[2:]]
        maps = self._maps(name, first, {line[1]: line[2] for line in stated} | dict(aliases))
        is_lit = first.get("lighting") not in (["off"], ["false"])
        diffuse, glow = (
            self._numbers(name, first, "diffuse"),
            self._numbers(name, first, "emissive"),
        )
        glow = glow or self._numbers(name, first, "self_illumination")
        diffuse = diffuse if is_lit and len(diffuse) > 2 else [1, 1, 1]
        red, green, blue = _linear(diffuse)
        plain = Material(name, roughness=_roughness(self._numbers(name, first, "specular")))
        material = self._dresser.material(Look(plain, tuple(maps.items())))

        blend, alpha = first.get("scene_blend"), 1.0
        test = first.get("alpha_rejection")
        if blend not in _SOLID:
            material = replace(material, alpha_mode="BLEND")
            alpha = min(max([*diffuse, 1][3], 0), 1)
            if blend not in _BLENDED:
                self._drop(name, f'"scene_blend {" ".join(blend)}", which became alpha blending,')
        # Blending that writes depth and rejects clear pixels is a cut-out with soft edges.
        is_cut = test[:1] in (["greater"], ["greater_equal"]) and alpha == 1
        if is_cut and (blend in _SOLID or first.get("depth_write") != ["off"]):
            cutoff = [*self._numbers(name, first, "alpha_rejection", skip=1), 0][0]
            material = replace(material, alpha_mode="MASK", alpha_cutoff=max(cutoff, 1) / 255)
        material = replace(
            material,
            base_color=(red, green, blue, alpha),
            double_sided=first.get("cull_hardware") in (["none"], ["anticlockwise"]),
            extensions={} if is_lit else {UNLIT: {}},
        )
        if is_lit and len(glow) > 2 and any(glow[:3]) and "emission" not in maps:
            # OGRE multiplies the texture into the glow as well.
            textures = dict(material.textures)
            if BASE_COLOR in textures:
                textures[EMISSIVE] = textures[BASE_COLOR]
            material = replace(material, emissive=_linear(glow), textures=textures)
        return material, not is_lit or first.get("diffuse") == ["vertexcolour"]

    def _maps(self, name: str, first: Block, aliases: Mapping[str, str]) -> dict[Role, Map]:
        maps: dict[Role, Map] = {}
        units = first.all("texture_unit")
        for unit in units:
            alias = " ".join(unit.get("texture_alias")) or unit.name
            if not (file := aliases.get(alias) or _file(unit)):
                continue
            role = _role(unit, alias, file if len(units) > 1 else "")
            if role is None or role in maps:
                self._drop(name, f'the texture "{file}"')
                continue
            maps[role] = self._map(name, unit, file)
            if any(unit.get(keyword) for keyword in _MOVING):
                self._drop(name, f'the motion or turn of "{file}"')
        for system in first.all("rtshader_system"):
            if (stage := system.get("lighting_stage"))[:1] == ["normal_map"] and stage[1:]:
                maps.setdefault("normal", self._map(name, Block(), stage[1]))
        if any(child.kind.endswith("_program_ref") for child in first.children):
            self._drop(name, "the shaders")
        return maps

    def _map(self, name: str, unit: Block, file: str) -> Map:
        path = self._library.texture(file)
        try:
            content = read_bytes(path) if path else b""
        except NpckitError:
            content = b""  # the dresser then reports it
        modes = [_WRAPS.get(mode, "repeat") for mode in unit.get("tex_address_mode")] or ["repeat"]
        # OGRE scales the picture about its middle, so the UVs shrink.
        wide, tall, *_ = (
            1 / size if abs(size) > 1e-9 else 1.0
            for size in (*self._numbers(name, unit, "scale"), 1, 1)
        )
        x, y, *_ = *self._numbers(name, unit, "scroll"), 0.0, 0.0
        return Map(
            (path.name if path else sidecars.file_name(file),),
            content,
            uv_set=max(int([*self._numbers(name, unit, "tex_coord_set"), 0][0]), 0),
            wrap=(modes[0], modes[:2][-1]),
            offset=(x + (1 - wide) / 2, (1 - tall) / 2 - y),
            scale=(wide, tall),
        )

    def _numbers(self, name: str, block: Block, keyword: str, *, skip: int = 0) -> list[float]:
        words = [word for word in block.get(keyword)[skip:] if word != "vertexcolour"]
        try:
            values: list[float] = numbers([" ".join(words)], [0])[0].tolist()
        except NpckitError as error:
            self._notes.append(Note("material", f'in the material "{name}", {error.cause}'))
            return []
        return values

    def _drop(self, name: str, what: str) -> None:
        self._notes.append(Note("dropped", f'dropped {what} of the material "{name}"'))


def _first_pass(name: str, material: Block, notes: list[Note]) -> Block:
    """The first pass with a texture, in the first technique that needs no shader, if any."""

    def rank(technique: Block) -> tuple[bool, bool, bool]:
        parts = [child for each in technique.all("pass") for child in each.children]
        return (
            technique.get("lod_index") not in ([], ["0"]),
            not any(part.kind == "texture_unit" for part in parts),
            any(part.kind == "fragment_program_ref" for part in parts),
        )

    passes = min(material.all("technique"), key=rank, default=Block()).all("pass")
    if len(passes) > 1:
        notes.append(Note("dropped", f'dropped all but one pass of the material "{name}"'))
    chosen = min(passes, key=lambda each: not each.all("texture_unit"), default=Block())
    if passes and chosen is not passes[0]:
        # A later pass blends with the earlier ones, and only the first with the scene.
        return replace(
            chosen, lines=[*chosen.lines, ["scene_blend", *passes[0].get("scene_blend")]]
        )
    return chosen


def _file(unit: Block) -> str:
    if frames := unit.get("anim_texture"):
        is_short = len(frames) == 3 and frames[1].isdigit()
        return re.sub(r"(\.\w+)$", r"_0\1", frames[0]) if is_short else frames[0]
    words = unit.get("texture")
    # Exporters leave names with spaces unquoted; options follow the word with the suffix.
    last = next((n for n, word in enumerate(words) if re.search(r"\.[A-Za-z]\w+$", word)), 0)
    return " ".join(words[: last + 1])


def _role(unit: Block, alias: str, file: str) -> Role | None:
    """What a texture is for. Only a shader knows, so this goes by its names."""
    label = f"{unit.name} {alias}".lower()
    ending = re.split(r"[_\-. ]", file.lower())[-2:][0] if "_" in file else ""
    if unit.get("env_map") not in ([], ["off"]) or unit.get("content_type")[:1] == ["shadow"]:
        return None
    if re.search("normal|bump", label) or ending in ("n", "nm", "nrm", "norm", "normal"):
        return "normal"
    if re.search("spec|gloss|reflect", label) or ending in ("s", "spec", "specular"):
        return None
    is_added = file and "add" in (*unit.get("colour_op"), *unit.get("colour_op_ex"))
    return "emission" if is_added or (file and re.search("glow|emissi", label)) else "color"


def _linear(color: list[float]) -> tuple[float, float, float]:
    """OGRE lights in display values, so its colours are sRGB."""
    red, green, blue = to_linear([min(max(value, 0.0), 1.0) for value in color[:3]]).tolist()
    return red, green, blue


def _roughness(specular: list[float]) -> float:
    """From a colour and a Blinn-Phong exponent: the same width of highlight, less if it is dim."""
    if len(specular) < 4 or specular[-1] <= 0:
        return 1.0
    strength = min(max(*specular[:3], 0.0), 1.0)
    return 1 - strength * (1 - math.pow(2 / (specular[-1] + 2), 0.25))
