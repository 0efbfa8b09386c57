"""Draw items: what a renderer has to draw for a crowd."""

from dataclasses import dataclass, field, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.runtime.cast import Cast
from npckit.runtime.crowd import Crowd


@dataclass(frozen=True)
class DrawItem:
    """An appearance's own meshes or, with a `socket`, those of a prop that it carries there."""

    appearance: int
    model: Character
    socket: str | None
    _cast: Cast = field(repr=False)

    def meshes(self) -> tuple[Mesh, ...]:
        """Return its meshes on the crowd's joints: a prop is a rigid part of its carrier."""
        if self.socket is None:
            return self.model.meshes
        joint, matrix = self._cast.socket(self.socket, self.appearance)
        placed = (mesh.transformed(matrix) for mesh in self.model.meshes)
        return tuple(
            mesh.carried_by(joint) if joint >= 0 else replace(mesh, joints=None, weights=None)
            for mesh in placed
        )


def draw_items(crowd: Crowd) -> dict[DrawItem, Array]:
    """Map each draw item, bodies first, to who has it: int64 [n], visible or not."""
    cast = crowd._stage.cast
    found: dict[DrawItem, Array] = {}
    bodies = (None, None, crowd._stage.state.living)
    for socket, prop, who in (bodies, *((a.socket, a.prop, a.who) for a in crowd.attachments)):
        looks = crowd.appearance[who]
        for look in np.flatnonzero(np.bincount(looks)).tolist():
            part = DrawItem(look, prop or cast.appearances[look], socket, cast)
            # One prop may have been attached under two spellings of its name.
            found[part] = np.concatenate([found.get(part, who[:0]), who[looks == look]])
    return found
