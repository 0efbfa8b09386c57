"""The art that a pack holds. Each file is decoded when it is first needed, and only once."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from npckit import formats
from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, located
from npckit.formats import bedrock
from npckit.formats.bedrock import values
from npckit.formats.bedrock.model import Animation, Geometry
from npckit.formats.bedrock.textures import PLAIN, top_frame
from npckit.storage.files import read_bytes, resolve
from npckit.wardrobe.model import Finding, Gender

_T = TypeVar("_T")


def is_gltf(file: Path) -> bool:
    """Whether `file` is glTF, and so brings its own materials and clips."""
    return file.suffix.lower() in (".glb", ".gltf")


def own_clip_names(names: Iterable[str]) -> dict[str, str]:
    """Which of `names` are a part's `idle` and `run`: the exact name, else the first to end so."""
    names = list(names)
    found = {}
    for role in ("idle", "run"):
        endings = (f".{role}", f"_{role}")
        fitting = [role] if role in names else [n for n in names if n.lower().endswith(endings)]
        if fitting:
            found[role] = fitting[0]
    return found


def _first_frame(picture: Array, file: Path) -> Array:
    """A .mcmeta marks a strip of frames, which are square unless it says. Masks share it."""
    style = re.sub(r"(?i)_(glow)?mask$", "", file.stem)
    meta = resolve(file.parent, f"{style}.png.mcmeta")
    if not os.path.isfile(meta):  # noqa: PTH113
        return picture
    with located(meta):
        stated = values.document(read_bytes(meta), meta)
        if "animation" not in stated:
            return picture
        frame = values.table(stated["animation"], "animation")
        width = values.extent(frame.get("width"), "width", picture.shape[1])
        return top_frame(picture, (width, values.extent(frame.get("height"), "height", width)))


@dataclass(eq=False)
class PartArt:
    """The files of one part.

    Attributes:
        meshes: by gender; None is the base.
        textures, tint_masks, glow_masks: by style.
    """

    meshes: dict[Gender | None, Path] = field(default_factory=dict)
    textures: dict[str, Path] = field(default_factory=dict)
    tint_masks: dict[str, Path] = field(default_factory=dict)
    glow_masks: dict[str, Path] = field(default_factory=dict)
    animation: Path | None = None

    @property
    def files(self) -> list[Path]:
        """All of them, meshes first."""
        tables = (self.meshes, self.textures, self.tint_masks, self.glow_masks)
        found = [file for table in tables for file in table.values()]
        return [*found, self.animation] if self.animation else found

    def mesh_for(self, gender: Gender) -> Path | None:
        """The wearer's own mesh, or else the base, the male or the female one."""
        order: tuple[Gender | None, ...] = (gender, None, "male", "female")
        return next((self.meshes[key] for key in order if key in self.meshes), None)

    def has_style(self, style: str, mesh: Path) -> bool:
        """Whether `mesh` can be drawn in `style`. A glTF's own materials are its `default`."""
        return style in self.textures or (style == "default" and is_gltf(mesh))


@dataclass(frozen=True, eq=False)
class Art:
    """An index of a pack's art. What decodes a file raises NpckitError if it is broken.

    Attributes:
        home: the `assets/<namespace>` folder in which missing files are asked for.
        parts: by `slot/name`, whatever their namespace.
        rig_file, rig_texture: the shared rig, and the picture of its own model.
        base_animations: the file of base clips; a glTF rig with none beside it is its own.
        npc_animations: each NPC's own file, by `namespace:entity`.
        findings: the faults that show without opening a file.
    """

    home: Path
    parts: Mapping[str, PartArt] = field(default_factory=dict)
    rig_file: Path | None = None
    rig_texture: Path | None = None
    base_animations: Path | None = None
    npc_animations: Mapping[str, Path] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    _kept: dict[Hashable, object] = field(default_factory=dict, repr=False)

    def cached(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """What `make` gave, or raised, when `key` was first asked for. A reload forgets it."""
        if key not in self._kept:
            try:
                self._kept[key] = make()
            except NpckitError as error:
                self._kept[key] = error
        kept = self._kept[key]
        if isinstance(kept, NpckitError):
            # Those who catch an error add their own place to it.
            raise copy(kept)
        return cast("_T", kept)

    @property
    def rig(self) -> Character:
        """The shared rig with its own model, as `model` gives it."""
        return self.model(self._required_rig())

    def geometry(self, file: Path) -> Geometry:
        """The bones and cubes of a .geo.json."""
        return self.cached(("geometry", file), lambda: bedrock.read_geometry(file))

    def model(self, file: Path) -> Character:
        """A mesh file. A Bedrock one has no texture or clips; a glTF has its own."""
        if is_gltf(file):
            return self.cached(("model", file), lambda: formats.load(file))
        return self.cached(("model", file), lambda: self._assembled(file, None))

    def picture(self, file: Path) -> Array:
        """Read-only uint8 [height, width, 4]: of an animated picture, the first frame."""

        def decode() -> Array:
            with located(file):
                picture = pixels.decode(pixels.image_from_bytes(read_bytes(file), file.name))
                picture = _first_frame(picture, file)
            picture.flags.writeable = False
            return picture

        return self.cached(("picture", file), decode)

    def animations(self, file: Path) -> tuple[Animation, ...]:
        """The clips of an .animation.json, as stated."""
        return self.cached(("animations", file), lambda: bedrock.read_animations(file))

    def animated(self, file: Path, mesh: Path | None = None) -> Character:
        """`mesh`, or else the rig, with every clip of `file` and notes on what was lost.

        A glTF `file` is given as it is, on its own skeleton.
        """
        if is_gltf(file):
            return self.model(file)
        target = mesh or self._required_rig()
        if is_gltf(target):
            raise NpckitError(
                f"Bedrock clips cannot move the glTF model {target.name}",
                file=file,
                hint="export the clips as glTF, and remove this file",
            )
        return self.cached(("animated", file, target), lambda: self._assembled(target, file))

    def own_clips(self, file: Path, mesh: Path) -> Mapping[str, Clip]:
        """The `idle` and `run` in `file` for a part's `mesh`, under those names, if it has them."""

        def find() -> dict[str, Clip]:
            clips = {clip.name: clip for clip in self.animated(file, mesh).clips}
            return {r: replace(clips[name], name=r) for r, name in own_clip_names(clips).items()}

        return self.cached(("own clips", file, mesh), find)

    def _assembled(self, mesh: Path, clips: Path | None) -> Character:
        shape, animations = self.geometry(mesh), self.animations(clips) if clips else ()
        with located(clips or mesh), np.errstate(all="ignore"):
            character = bedrock.assemble(mesh.name.partition(".")[0], shape, [PLAIN], animations)
        return replace(character, source=str(mesh))

    def _required_rig(self) -> Path:
        if self.rig_file is None:
            raise NpckitError(
                "the pack has no shared rig",
                file=self.home / "geo/entity/humanoid/humanoid.geo.json",
                hint="save the rig there, or beside it as humanoid.glb",
            )
        return self.rig_file
