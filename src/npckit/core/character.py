"""The one character model: every reader ends in it, every operation returns a new one."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

from npckit.core.arrays import Array, frozen
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.intent import Region
from npckit.core.material import Image
from npckit.core.mesh import Mesh
from npckit.core.passthrough import Passthrough
from npckit.core.rig import Evidence, Rig
from npckit.core.rig_update import moved_onto
from npckit.core.skeleton import Skeleton

RigOrigin = Literal["authored", "weighted", "fitted"]
Axis = Literal["+X", "-X", "+Y", "-Y", "+Z", "-Z"]
AXES: Mapping[Axis, Array] = {
    "+X": frozen([1, 0, 0], float),
    "-X": frozen([-1, 0, 0], float),
    "+Y": frozen([0, 1, 0], float),
    "-Y": frozen([0, -1, 0], float),
    "+Z": frozen([0, 0, 1], float),
    "-Z": frozen([0, 0, -1], float),
}
STATED_FRONT = Evidence("stated", "its `front`")
Profile = Literal[
    "humanoid", "biped_short", "avian_grounded", "quadruped_turtle", "quadruped_heavy",
    "biped_winged", "quadruped_winged", "hexapod", "octopod", "serpent", "swimmer", "flyer",
    "floater", "blob",
]  # fmt: skip


@dataclass(frozen=True)
class Note:
    """Something that the user should know about a character. Notes are not written into a GLB.

    Attributes:
        id: a stable word for programs, such as `dropped`, `lead_in` or `units`.
        level: `guess` for what npckit had to guess, `warning` for a loss or a fault, else `info`.
        value: the figure in the message, where there is one; lengths are metres.
        where: the mesh, joint or clip that it is about, where there is one.
        option: the option that overrides a guess, such as `units`, where there is one.
    """

    id: str
    message: str
    level: Literal["info", "guess", "warning"] = "warning"
    value: float | None = None
    where: str | None = None
    option: str | None = None

    def advised(self, how: str = "`npckit convert --{}`") -> "Note":
        """Internal: with its `option` said in the message instead, at the braces in `how`."""
        if self.option is None:
            return self
        message = f"{self.message}; {how.format(self.option)} overrides this"
        return replace(self, message=message, option=None)


@dataclass(frozen=True)
class Socket:
    """A named place for a game to hang things: in `joint`'s space, or with none in model space."""

    name: str
    joint: str | None = None
    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    rotation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Character:
    """A skeleton with meshes and clips. Any of the three may be empty. Metres, +Y up.

    Attributes:
        front: the way it faces, where that is known rather than left to be guessed.
        roles: joint names by VRM's humanoid role (`hips`, `leftFoot`), where they were stated.
        profile: the kind of creature that it was rigged as, where it was.
        rig: what its skeleton is. It is None until first needed, and again after an edit of the
            bones, `roles` or `front` that it no longer fits.
        rig_origin: whose work its skeleton and skin are: its author's, `weighted` by npckit on the
            author's skeleton, or both `fitted` by npckit. Gates fail only on npckit's.
        controller: the shipped controller that its clips were made for, which an export gives it.
        rigid: the regions that no clip may bend.
        source: the file that it was read from, for messages.
        passthrough: what its file held and npckit only hands on: empties, cameras, lights,
            `extras` and extensions. Its form may change; `replace` keeps it.
    """

    name: str
    skeleton: Skeleton = field(default_factory=Skeleton.create)
    meshes: tuple[Mesh, ...] = ()
    clips: tuple[Clip, ...] = ()
    sockets: tuple[Socket, ...] = ()
    _: KW_ONLY
    front: Axis | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    rigid: tuple[Region, ...] = ()
    copyright: str = ""
    notes: tuple[Note, ...] = ()
    source: str | None = None
    profile: Profile | None = None
    passthrough: Passthrough = field(default_factory=Passthrough)
    rig: Rig | None = None
    rig_origin: RigOrigin = "authored"
    controller: Literal["npc"] | None = None

    def __post_init__(self) -> None:
        # Kernels check no bounds, so no index that is out of range may get past here.
        for mesh in self.meshes:
            if mesh.joints is not None and np.any(
                (mesh.joints < 0) | (mesh.joints >= len(self.skeleton))
            ):
                raise NpckitError(
                    f'mesh "{mesh.name}" is weighted to a joint that its skeleton lacks',
                    file=self.source,
                )
        if self.rig is not None:
            object.__setattr__(self, "rig", self._fitted(self.rig))

    def _fitted(self, rig: Rig) -> Rig | None:
        """Bring `rig` up to date with this character, or return None if it must be made anew."""
        moved = rig if rig.skeleton is self.skeleton else moved_onto(rig, self.skeleton)
        if moved is None or moved.roles != self.roles:
            return None
        # A prop on a new joint changes no anatomy, but a new part of the skin does.
        skins = (mesh for mesh in self.meshes if not (mesh.rigid and moved.weighted))
        if not all(mesh.weighted_joints <= moved.weighted for mesh in skins):
            return None
        stated = {}
        if self.front and not moved.is_known("front"):
            stated["front"] = STATED_FRONT
        if self.front and np.dot(moved.front, AXES[self.front]) < 0.999:
            return None
        if self.profile and self.profile != moved.plan:
            stated["plan"] = Evidence("stated", "its profile")
        if not stated:
            return moved
        return replace(
            moved, plan=self.profile or moved.plan, evidence={**moved.evidence, **stated}
        )

    def __repr__(self) -> str:
        counts = f"{len(self.skeleton)} joints, {len(self.meshes)} meshes, {len(self.clips)} clips"
        return f"Character({self.name!r}, {counts})"

    @property
    def triangle_count(self) -> int:
        """Over all meshes."""
        return sum(len(mesh.triangles) for mesh in self.meshes)

    @property
    def images(self) -> tuple[Image, ...]:
        """Internal: the distinct images of its materials, in order."""
        textures = (texture for mesh in self.meshes for texture in mesh.material.textures.values())
        return tuple(dict.fromkeys(texture.image for texture in textures))

    def clip(self, name: str) -> Clip:
        """The clip called `name`. Failing that, `Walk` also finds `Armature|Walk` or `walk`."""
        folded = name.casefold()
        for found in (
            [clip for clip in self.clips if clip.name == name],
            [clip for clip in self.clips if name in clip.name.split("|")[1:]],
            [clip for clip in self.clips if clip.name.casefold() == folded],
            [clip for clip in self.clips if folded in clip.name.casefold().split("|")[1:]],
        ):
            if len(found) == 1:
                return found[0]
            if found:
                names = ", ".join(f'"{clip.name}"' for clip in found)
                raise NpckitError(
                    f'"{name}" could mean any of {names}', file=self.source, hint="give it in full"
                )
        hint = did_you_mean(name, [clip.name for clip in self.clips])
        if self.source and self.clips:
            hint += f" (`npckit inspect {self.source}` lists all {len(self.clips)})"
        raise NpckitError(f'there is no clip "{name}"', file=self.source, hint=hint)

    def noting(self, *notes: Note) -> "Character":
        """Internal: this character with more notes. One that it has already is not repeated."""
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))
