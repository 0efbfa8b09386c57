"""The gates on the model itself."""

from collections.abc import Iterable, Iterator

import numpy as np

from npckit.checks.limits import Limits
from npckit.checks.results import Gate, Status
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
    """The failed `finite` gate for `error`."""
    message = f"{error.cause}: {error.hint}"
    return Gate(
        "finite", error.clip, "fail", 1, 0, "count", error.time, error.where, message=message
    )


def require_bounded(name: str, clip: str | None, scan: Scan) -> None:
    """Raise `NotFiniteError` if transforms that are each finite together throw a vertex away."""
    if not np.abs([scan.low, scan.high]).max() < _FURTHEST:
        raise NotFiniteError("the skinned surface", name, clip)


def no_surface() -> Gate:
    """The one gate of a file that has no mesh."""
    message = "there is no surface to measure: `npckit merge` puts these clips on a character"
    return Gate("surface", None, "fail", 0, 1, "count", message=message)


def finite(character: Character) -> Gate:
    """The `finite` gate of a character that could be read: it fails for what had to be replaced."""
    faults = [note.message for note in character.notes if note.id == "finite"]
    message = f"{faults[0]}: `npckit convert` writes a sound file" if faults else ""
    return Gate(
        "finite", None, "fail" if faults else "pass", len(faults), 0, "count", message=message
    )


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
    if value <= SUM_TOLERANCE:
        yield Gate("weights", None, "pass", value, SUM_TOLERANCE, "share")
    else:
        message += ": `npckit convert` writes a sound file"
        yield Gate(
            "weights", None, "fail", value, SUM_TOLERANCE, "share", where=where, message=message
        )

    value, where = max((float(influences(mesh)), mesh.name) for mesh, _ in skinned)
    if note := found.get("influences"):
        value, where = note.value or value, note.where or where
    if (budget := limits.of("influences")) is None:
        yield Gate("influences", None, "pass", value, max(value, MAX_INFLUENCES), "count")
    else:
        message = (
            f'a vertex of "{where}" has {value:g} joints: '
            f"a recipe with this budget fits the best {budget:g}"
        )
        yield limits.judge("influences", None, value, miss="fail", message=message, where=where)


def placement(standing: Array, height: float | None, band: float) -> Iterator[Gate]:
    """`size` and `origin` of the `standing` vertices [V, 3], which should be `height` if given."""
    low, high = standing.min(axis=0), standing.max(axis=0)
    tall = float(high[1] - low[1])
    miss: Status = "warn" if height is None else "fail"
    if height is not None:
        sized, limit = abs(tall - height) <= _HEIGHT_TOLERANCE, height
        message = f"it stands {tall:.3f} m tall, not {height:g} m"
    else:
        sized, limit = _SMALLEST <= tall <= _LARGEST, _SMALLEST if tall < _SMALLEST else _LARGEST
        message = f"it stands {tall:.3g} m tall: are its units metres? Give it a height"
    yield Gate(
        "size", None, "pass" if sized else miss, tall, limit, message="" if sized else message
    )

    # Soles that are a little off are for `sink` and `float` to find, clip by clip.
    most = band if height is not None else max(band, 0.05 * tall)
    outside = np.maximum(np.maximum(low, -high), 0)
    off = float(max(abs(low[1]), outside[0], outside[2]))
    message = (
        "" if off <= most else "the origin is not under its feet: giving it a height moves it there"
    )
    yield Gate("origin", None, miss if message else "pass", off, most, message=message)


def budgets(character: Character, limits: Limits) -> Iterator[Gate]:
    """`triangles` and `texture` (the longest side of any image), where a budget is stated."""
    if limits.of("triangles") is not None:
        largest = max(character.meshes, key=lambda mesh: len(mesh.triangles)).name
        message = "it has too many triangles: drop or simplify a mesh"
        count = character.triangle_count
        yield limits.judge("triangles", None, count, miss="fail", message=message, where=largest)
    if limits.of("texture") is not None:
        side, name = max(
            ((max(image_size(i)), i.name) for i in character.images), default=(0, None)
        )
        message = f'the image "{name}" is too large: scale it down'
        yield limits.judge("texture", None, side, miss="fail", message=message, where=name)


def required_clips(character: Character, names: Iterable[str]) -> Iterator[Gate]:
    """`clips`: how many of the clips that must be there are missing."""
    if not (wanted := list(names)):
        return
    missing = []
    for name in wanted:
        try:
            character.clip(name)
        except NpckitError:
            missing.append(name)
    where = ", ".join(missing) or None
    message = f"it has no {where}: add the clip" if missing else ""
    status: Status = "fail" if missing else "pass"
    yield Gate("clips", None, status, len(missing), 0, "count", where=where, message=message)
