"""A character as it is measured: its welded surface, its anatomy, and what it stands on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy.feet import Foot, feet_of, supports
from npckit.anatomy.parts import Anatomy
from npckit.anatomy.structure import anatomy_of
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.sampling import sample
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
        return [self.surface.subset(f.sole[:: len(f.sole) // 64 + 1]) for f in self.supports]

    @cached_property
    def trunk(self) -> list[int]:
        """The joints that each carry most of the body, from a root to where the limbs branch."""
        return trunk(self.surface)

    def track(self, clip: Clip | None, times: Array, joints: list[int]) -> tuple[Array, Array]:
        """Follow `joints` in model space: places [F, n, 3], and turns [F, n, 4] from upright."""
        skeleton = self.surface.skeleton
        poses = sample(skeleton, clip, times)
        places = np.zeros((len(times), len(joints), 3))
        turns = np.tile(quat.IDENTITY, (len(times), len(joints), 1))
        # Only these lineages are posed: most joints of a rig are fingers.
        matrices = {-1: np.eye(4)}
        for column, joint in enumerate(joints):
            for each in skeleton.lineage(joint):
                if each not in matrices:
                    local = (part[:, each] for part in vars(poses).values())
                    matrices[each] = matrices[skeleton.parents[each]] @ affine.compose(*local)
            places[:, column], turns[:, column], _ = affine.decompose(matrices[joint])
        return places, quat.multiply(turns, self._from_upright[joints])

    @cached_property
    def _from_upright(self) -> Array:
        """[J, 4]: undoes each joint's orientation in the rest pose, stood up if it lies down."""
        rest = affine.decompose(self.surface.skeleton.rest_matrices)[1]
        lying = quat.between(np.array([0.0, 1, 0]), np.array(self.anatomy.up))
        return quat.multiply(quat.inverse(rest), lying)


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
