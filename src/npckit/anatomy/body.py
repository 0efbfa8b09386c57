"""A character as it is measured: its welded surface, its anatomy, and what it stands on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy.feet import Foot, feet_of, supports
from npckit.anatomy.parts import Anatomy
from npckit.anatomy.structure import anatomy_of
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.surface import Surface

# A vertex this near the ground, in metres, touches it.
BAND = 0.003
# Limits hold up to this height in metres, and grow in proportion above it.
FULL_HEIGHT = 2.0


@dataclass(frozen=True, eq=False)
class Body:
    """A character's surface, with what all its clips share."""

    surface: Surface
    anatomy: Anatomy

    @classmethod
    def of(cls, character: Character) -> "Body":
        """The welded surface of `character`."""
        return cls(Surface.welded(character), anatomy_of(character))

    @cached_property
    def height(self) -> float:
        """In metres, at rest."""
        return float(np.ptp(self.surface.rest[:, 1])) if len(self.surface) else 0.0

    @cached_property
    def size(self) -> float:
        """The height or, for a body as flat as a snake's, a quarter of its length."""
        extents = np.ptp(self.surface.rest, axis=0) if len(self.surface) else np.zeros(3)
        return max(self.height, float(extents.max()) / 4)

    @cached_property
    def floor(self) -> float:
        """How far along its own up the lowest vertex is, at rest."""
        return float((self.surface.rest @ self.anatomy.up).min())

    @property
    def growth(self) -> float:
        """The factor on every limit of length."""
        return max(1.0, self.height / FULL_HEIGHT)

    @property
    def band(self) -> float:
        """How near the ground a vertex must be to touch it."""
        return BAND * self.growth

    @cached_property
    def supports(self) -> list[Foot]:
        """The feet of its legs or, if it has no two, whatever stands on the ground at rest."""
        feet = feet_of(self.surface, self.anatomy.legs)
        return feet if len(feet) >= 2 else supports(self.surface)

    @property
    def pelvis(self) -> int:
        """The anatomy's pelvis or, if it has none, the joint at which the limbs branch."""
        return self.trunk[-1] if self.anatomy.pelvis is None else self.anatomy.pelvis

    @property
    def has_legs(self) -> bool:
        """Whether there are feet to plant, rather than a belly or a base."""
        return len(self.supports) >= 2

    @cached_property
    def foot_surfaces(self) -> list[Surface]:
        """The vertices of each of the `supports`."""
        return [self.surface.subset(foot.vertices) for foot in self.supports]

    @cached_property
    def soles(self) -> list[Surface]:
        """Some vertices from all over the sole of each of the `supports`."""
        return [self.surface.subset(f.sole[:: len(f.sole) // 32 + 1]) for f in self.supports]

    @cached_property
    def trunk(self) -> list[int]:
        """The joints that each carry most of the body, from a root to where the limbs branch."""
        return trunk(self.surface)

    def track(self, clip: Clip | None, times: Array, joints: list[int]) -> tuple[Array, Array]:
        """Follow `joints` in model space: places [F, n, 3], and turns [F, n, 4] from upright."""
        key = tuple(joints)
        if key not in self._axes:
            self._axes[key] = self._axes_of(joints)
        # Skinned with the surface, so that the clip is posed once for both.
        points = self._axes[key].vertices(clip, times).astype(np.float64)
        places, *ends = np.moveaxis(points.reshape(len(times), len(joints), 4, 3), 2, 0)
        axes = np.stack([unit(end - places) for end in ends], axis=-1)
        return places, quat.from_matrix(axes)

    @cached_property
    def _axes(self) -> dict[tuple[int, ...], Surface]:
        return {}

    def _axes_of(self, joints: list[int]) -> Surface:
        """Give each of `joints` a point at its origin, and one on each axis of an upright body."""
        skeleton = self.surface.skeleton
        lying = quat.between(np.array([0.0, 1, 0]), np.array(self.anatomy.up))
        arms = quat.rotate(lying, np.eye(4)[:, 1:]) * (self.size or 1)
        to_bind = affine.inverse(skeleton.rest_matrices[joints] @ skeleton.inverse_binds[joints])
        points = affine.points(to_bind[:, None], skeleton.rest_positions[joints, None] + arms)
        return self.surface.riders(np.repeat(joints, 4), points.reshape(-1, 3))


def trunk(surface: Surface) -> list[int]:
    """List the joints that each carry most of the body, from a root to where the limbs branch."""
    skeleton = surface.skeleton
    own = np.bincount(surface.owners, minlength=len(skeleton) + 1)[:-1].astype(float)
    if not own.any():
        own[:] = 1
    carried = skeleton.totals(own)
    chain: list[int] = []
    options = np.flatnonzero(skeleton.parents < 0).tolist()
    while options:
        chain.append(max(options, key=lambda joint: carried[joint]))
        options = list(skeleton.children[chain[-1]])
        # Detached feet hang beside the body, so an empty root's branch is not yet the hips.
        most = 0.5 if len(chain) == 1 and not own[chain[-1]] else 0.9
        options = [joint for joint in options if carried[joint] >= most * carried[chain[-1]]]
    return chain
