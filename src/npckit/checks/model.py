"""The gates on the model itself."""

from collections.abc import Iterable, Iterator

import numpy as np

from npckit.checks.limits import Limits
from npckit.checks.registry import judge, verdict
from npckit.checks.results import Gate
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.finite import NotFiniteError
from npckit.core.pixels import image_size
from npckit.core.surface import Scan
from npckit.core.weights import MAX_INFLUENCES, SUM_TOLERANCE, influences, weight_error

# Metres. Outside these, the file's unit is more likely wrong than the creature that size.
_SMALLEST, _LARGEST = 0.02, 30.0
_HEIGHT_TOLERANCE = 0.001
# Metres. Much further out, products of coordinates overflow a float32.
_FURTHEST = 1e9


def not_finite(error: NotFiniteError) -> Gate:
    """Make the failed `finite` gate for `error`."""
    message = f"{error.cause}: {error.hint}"
    return judge("finite", error.clip, 1, message, time=error.time, where=error.where)


def require_bounded(name: str, clip: str | None, scan: Scan) -> None:
    """Raise `NotFiniteError` if transforms that are each finite together throw a vertex away."""
    if not np.abs([scan.low, scan.high]).max() < _FURTHEST:
        raise NotFiniteError("the skinned surface", name, clip)


def no_surface() -> Gate:
    """Make the one gate of a file that has no mesh."""
    return judge("surface", None, 0)


def finite(character: Character) -> Gate:
    """Judge `finite` of a character that could be read: it fails for what had to be replaced."""
    faults = [note.message for note in character.notes if note.id == "finite"]
    message = f"{faults[0]}: `npckit convert` writes a sound file" if faults else ""
    return judge("finite", None, len(faults), message)


def weights(character: Character, limits: Limits) -> Iterator[Gate]:
    """Judge `weights` (they sum to 1) and `influences` (joints to a vertex), as the file had them.

    With no budget stated, any count of joints passes.
    """
    skinned = [(mesh, mesh.weights) for mesh in character.meshes if mesh.weights is not None]
    if not skinned:
        return
    # A reader mends weights, and notes what it found.
    found = {note.id: note for note in character.notes if note.value is not None}

    value, where = max((float(weight_error(w).max()), mesh.name) for mesh, w in skinned)
    message = f'the weights of "{where}" are unsound'
    if note := found.get("weights"):
        value, where, message = note.value or value, note.where or where, note.message
    message += ": `npckit convert` writes a sound file"
    at_fault = where if value > SUM_TOLERANCE else None
    yield judge("weights", None, value, message, limit=SUM_TOLERANCE, where=at_fault)

    value, where = max((float(influences(mesh)), mesh.name) for mesh, _ in skinned)
    if note := found.get("influences"):
        value, where = note.value or value, note.where or where
    if (budget := limits.of("influences")) is None:
        yield judge("influences", None, value, limit=max(value, MAX_INFLUENCES))
    else:
        message = (
            f'a vertex of "{where}" has {value:g} joints: '
            f"a recipe with this budget fits the best {budget:g}"
        )
        yield limits.judge("influences", None, value, message, where=where)


def placement(standing: Array, height: float | None, band: float) -> Iterator[Gate]:
    """Judge `size` and `origin` of the `standing` vertices [V, 3], against any `height`."""
    low, high = standing.min(axis=0), standing.max(axis=0)
    tall = float(high[1] - low[1])
    if height is not None:
        sized, limit = abs(tall - height) <= _HEIGHT_TOLERANCE, height
        message = f"it stands {tall:.3f} m tall, not {height:g} m"
    else:
        sized, limit = _SMALLEST <= tall <= _LARGEST, _SMALLEST if tall < _SMALLEST else _LARGEST
        message = f"it stands {tall:.3g} m tall: are its units metres? Give it a height"
    yield verdict("size", None, sized, message, strict=height is not None, value=tall, limit=limit)

    # Soles that are a little off are for `sink` and `float` to find, clip by clip.
    most = band if height is not None else max(band, 0.05 * tall)
    outside = np.maximum(np.maximum(low, -high), 0)
    off = float(max(abs(low[1]), outside[0], outside[2]))
    yield judge("origin", None, off, limit=most, strict=height is not None)


def budgets(character: Character, limits: Limits) -> Iterator[Gate]:
    """Judge `triangles` and `texture` (the longest side of any image), where a budget is stated."""
    if limits.of("triangles") is not None:
        largest = max(character.meshes, key=lambda mesh: len(mesh.triangles)).name
        yield limits.judge("triangles", None, character.triangle_count, where=largest)
    if limits.of("texture") is not None:
        side, name = max(
            ((max(image_size(i)), i.name) for i in character.images), default=(0, None)
        )
        message = f'the image "{name}" is too large: scale it down'
        yield limits.judge("texture", None, side, message, where=name)


def required_clips(character: Character, names: Iterable[str]) -> Iterator[Gate]:
    """Judge `clips`: how many of the clips that must be there are missing."""
    if not (wanted := list(names)):
        return
    missing = []
    for name in wanted:
        try:
            character.clip(name)
        except NpckitError:
            missing.append(name)
    where = ", ".join(missing) or None
    yield judge("clips", None, len(missing), f"it has no {where}: add the clip", where=where)
