"""Finding numbers that are not finite."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.skeleton import Skeleton


class NotFiniteError(NpckitError):
    """A NaN or an infinity: `where` names the joint or mesh; `clip` and `time` place a key."""

    def __init__(self, what: str, where: str, clip: str | None = None, time: float | None = None):
        super().__init__(
            f'{what} of "{where}" holds a number that is not finite',
            place=None if clip is None else f'clip "{clip}"',
            hint="export it again; a joint scaled to 0 or a failed simulation is the usual cause",
        )
        self.where, self.clip, self.time = where, clip, time

    def __reduce__(self) -> tuple[type[NpckitError], tuple[str], dict[str, object]]:
        return NpckitError, (self.cause,), vars(self)


def require_finite(skeleton: Skeleton, meshes: Iterable[Mesh], clips: Iterable[Clip]) -> None:
    """Raise `NotFiniteError` for the first number that is NaN or infinite, as a float32."""
    rest = skeleton.rest
    binds = skeleton.inverse_binds.reshape(-1, 16)
    sound = _fits(np.hstack([rest.translations, rest.rotations, rest.scales, binds]))
    if not sound.all():
        raise NotFiniteError("the transform", skeleton.names[int(sound.all(axis=1).argmin())])
    for mesh in meshes:
        offsets = [a for m in mesh.morphs for a in (m.positions, m.normals, m.tangents, m.weight)]
        arrays = (mesh.positions, mesh.normals, mesh.tangents, mesh.weights, *mesh.uvs)
        if not all(_fits(a).all() for a in (*arrays, *mesh.colors, *offsets) if a is not None):
            raise NotFiniteError("a vertex", mesh.name)
    for clip in clips:
        keys = [a for c in clip.channels for a in (c.times, c.values, c.tangents) if a is not None]
        if not keys or _fits(np.concatenate(keys, axis=None)).all():
            continue
        for channel in clip.channels:
            good = _fits(channel.times) & _fits(channel.values).all(axis=1)
            if channel.tangents is not None:
                good &= _fits(channel.tangents).all(axis=(1, 2))
            if not good.all():
                time = float(channel.times[good.argmin()])
                known = time if np.isfinite(time) else None
                raise NotFiniteError(f"a {channel.path} key", channel.target, clip.name, known)


def _fits(values: ArrayLike) -> Array:
    result: Array = np.abs(values) <= np.finfo(np.float32).max
    return result
