"""Who of a workspace appears in the playground, and as what."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.anatomy.kinds import kind_by_name
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.facing import facing_ahead
from npckit.core.skeleton import Skeleton
from npckit.core.weight_fit import limit_influences
from npckit.engines import three
from npckit.formats.gltf import encode
from npckit.runtime.controllers import Source
from npckit.runtime.controllers.roles import guess_clips
from npckit.runtime.gaits import USUAL_PACE, measured_pace

if TYPE_CHECKING:
    from npckit.wardrobe import Pack

COUNT, GUARDS = 40, 8
# Metres. One outside these is scaled to the nearer, as the stairs are of one size.
_HEIGHTS, _WIDEST = (0.6, 2.6), 0.75


class Look:
    """One character, measured. Lengths are metres at its `scale`."""

    def __init__(self, character: Character) -> None:
        self.character, self._played = character, facing_ahead(character)  # as a crowd has it
        self._body = body_of(self._played)
        rest, (x, _, z) = self._body.surface.rest, self._body.rig.front
        height = self._body.height or 1.0
        self.facing = float(np.arctan2(x, z))
        # Arms are spread at rest, so the width counts for less than the length.
        along, across = (np.abs(rest @ axis).max() for axis in ((x, 0, z), (z, 0, -x)))
        radius = max(0.85 * along, min(0.85 * across, 0.3 * height), 0.15 * height)
        self.scale = float(min(np.clip(height, *_HEIGHTS) / height, _WIDEST * 1.5 / radius))
        self.height, self.radius = height * self.scale, float(min(radius * self.scale, _WIDEST))
        self.has_legs = bool(self._body.rig.legs)
        self._gaits = [c for role in ("walk", "run") for c in guess_clips(self._played, role)]
        self.paces = {clip.name: self._pace(clip) * self.scale for clip in self._gaits}
        self.walk = min(self.paces.values(), default=0.0)
        self.run = max([1.5 * self.walk, *self.paces.values()])

    def pace(self, name: str) -> float:
        """Metres a second at which the clip `name` covers ground; 0 if it is no gait."""
        if name not in self.paces:
            clip = next((clip for clip in self._played.clips if clip.name == name), None)
            walks = clip and (clip.kind or kind_by_name(name)) in ("walk", "run")
            self.paces[name] = self._pace(clip) * self.scale if clip and walks else 0.0
        return self.paces[name]

    def _pace(self, clip: Clip) -> float:
        known = clip.speed or measured_pace(Contact(self._body, clip), "walk")
        return known or USUAL_PACE * self._body.height


def model_of(appearance: Character, joints: int) -> bytes:
    """A GLB whose skin indices are rows of a crowd's matrices; row `joints` is the placement."""
    meshes = []
    for index, mesh in enumerate(limit_influences(appearance, three.INFLUENCES).meshes):
        positions = mesh.positions + sum(m.weight * m.positions for m in mesh.morphs)
        mesh = mesh.carried_by(joints) if mesh.joints is None else mesh
        meshes.append(replace(mesh, name=str(index), positions=positions, morphs=(), rigid=False))
    names = [f"joint{index}" for index in range(joints + 1)]
    skeleton = Skeleton.create(names, [-1] + [0] * joints, np.zeros((joints + 1, 3)))
    return encode(Character("model", skeleton, tuple(meshes)))


@dataclass(frozen=True, eq=False)
class Kind:
    """What one crowd is made from: a member of the cast, or the citizens of a `pack`."""

    member: str
    name: str
    looks: tuple[Look, ...]
    controller: Source | None
    pack: "Pack | None" = None

    @cached_property
    def fitness(self) -> tuple[bool, bool, float]:
        """Orders kinds by how good a guard they make."""
        look = self.looks[0]
        return look.run > 0, bool(guess_clips(look.character, "attack")), look.run


def share_out(kinds: Sequence[Kind]) -> list[tuple[Kind, bool, range]]:
    """For each crowd: its kind, whether they are guards, and their numbers among the forty."""
    if not kinds:
        return []
    best = sorted(kinds, key=lambda kind: kind.fitness, reverse=True)
    guards = [kind for kind in best[:2] if kind.fitness[:2] == best[0].fitness[:2]]
    shares, start = [], 0
    for some, guard, total in ((guards, True, GUARDS), (kinds, False, COUNT - GUARDS)):
        weights = np.cumsum([min(len(kind.looks), 2) for kind in some])
        for kind, end in zip(some, start + total * weights // weights[-1], strict=True):
            shares.append((kind, guard, range(start, int(end))))
            start = int(end)
    return shares
