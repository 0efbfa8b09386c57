"""The text of an OBJ file: its vertices and faces, checked but not interpreted."""

import re
from dataclasses import dataclass, field

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.formats.plaintext import numbers, opening, uncommented

_AGAIN = "download or export it again"
_LISTS = {"v": "vertex", "vt": "UV", "vn": "normal"}
_NOT_READ = {"l": "lines", "p": "points", "curv": "curves", "surf": "free-form surfaces"}
# As C's printf writes the normal or the UV of a face with no area: nan, -nan(ind), -1.#IND00.
_UNDEFINED = re.compile(r"nan|inf|1[.,]#", re.IGNORECASE)


@dataclass(frozen=True)
class Run:
    """What holds for the faces from number `start` on. Smoothing group "" is none."""

    start: int = 0
    name: str = ""
    material: str = ""
    smoothing: str = ""


@dataclass(frozen=True, eq=False)
class Geometry:
    """An OBJ file's content.

    Attributes:
        colors: sRGB [V, 3], if any vertex has one.
        sizes: int [F], each face's count of corners.
        corners: int [C, 3], indices from 0 of each corner's position, UV and normal; -1 for none.
        libraries: the text after each `mtllib`.
        dropped: the kinds of geometry that were passed over.
    """

    positions: Array
    colors: Array | None
    uvs: Array
    normals: Array
    sizes: Array
    corners: Array
    runs: list[Run]
    libraries: list[str]
    dropped: list[str]


@dataclass(eq=False)
class _Lines:
    """The statements of one kind, less their keyword, and their line numbers."""

    texts: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)

    def require(self, sound: Array, fault: str) -> None:
        if not sound.all():
            raise NpckitError(fault, place=f"line {self.places[sound.argmin()]}", hint=_AGAIN)


def recognises(data: bytes) -> bool:
    """Whether `data` starts as an OBJ file does."""
    pattern = r"^[ \t]*(mtllib[ \t]|v[tn]?([ \t]+[-+.\d]\S*){2})"
    return re.search(pattern, opening(data), re.MULTILINE | re.IGNORECASE) is not None


def parse(text: str) -> Geometry:
    """The geometry in `text`, whose lines end in line feeds."""
    found = {keyword: _Lines() for keyword in (*_LISTS, "f")}
    runs, libraries = [Run()], []
    dropped: dict[str, None] = {}
    owner = carried = ""
    for place, line in enumerate(text.split("\n"), 1):
        if line.endswith("\\") and "#" not in line:
            carried += f"{line[:-1]} "
            continue
        words, carried = (carried + line).split(None, 1), ""
        if not words:
            continue
        keyword, rest = words[0].lower(), words[1] if len(words) > 1 else ""
        if keyword in found:
            found[keyword].texts.append(rest)
            found[keyword].places.append(place)
            continue
        rest, last, start = uncommented(f"- {rest}")[2:].strip(), runs[-1], len(found["f"].texts)
        if keyword in ("o", "g"):
            owner = rest if keyword == "o" else owner
            name = owner if rest in ("", "default", "off", "(null)") else rest
            runs.append(Run(start, name, last.material, last.smoothing))
        elif keyword == "usemtl":
            runs.append(Run(start, last.name, rest, last.smoothing))
        elif keyword == "s":
            runs.append(Run(start, last.name, last.material, "" if rest in ("0", "off") else rest))
        elif keyword == "mtllib" and rest:
            libraries.append(rest)
        elif keyword in _NOT_READ:
            dropped[_NOT_READ[keyword]] = None
    if not found["f"].texts:
        raise NpckitError("it has no faces, or is cut short before them", hint=_AGAIN)
    for lines in (found["vt"], found["vn"]):
        if _UNDEFINED.search("\n".join(lines.texts)):
            # A normal of no length gives way to the surface's own.
            lines.texts = ["0 0 0" if _UNDEFINED.search(uncommented(t)) else t for t in lines.texts]
    vertices = _table(found["v"], least=3, most=6, fault="a vertex needs three numbers")
    uvs = _table(found["vt"], least=1, most=2, fault="a UV needs a number")
    normals = _table(found["vn"], least=3, most=3, fault="a normal needs three numbers")
    sizes, corners = _faces(found)
    if sizes.min() < 3:
        dropped["faces with under three corners"] = None
    return Geometry(
        vertices[:, :3],
        _colors(vertices[:, 3:]),
        np.nan_to_num(uvs),
        normals,
        sizes,
        corners,
        runs,
        libraries,
        list(dropped),
    )


def _table(lines: _Lines, *, least: int, most: int, fault: str) -> Array:
    """[L, most]: the first numbers of each line, and NaN where it has fewer."""
    values, counts = numbers(lines.texts, lines.places)
    lines.require(counts >= least, fault)
    places = (np.cumsum(counts) - counts)[:, None] + np.arange(most)
    return np.where(np.arange(most) < counts[:, None], values.take(places, mode="clip"), np.nan)


def _colors(stated: Array) -> Array | None:
    given = ~np.isnan(stated[:, 2:])
    if not given.any():
        return None
    colors = np.where(given, stated, 0)
    return np.where(given, colors / (255 if colors.max() > 2 else 1), 1)


def _faces(found: dict[str, _Lines]) -> tuple[Array, Array]:
    faces = found["f"]
    texts = [text.partition("#")[0] for text in faces.texts]
    sizes = np.array([len(text.split()) for text in texts])
    # An index that is left out becomes 0, which no real one is.
    spaced = [f"{t} ".replace("//", "/0/").replace("/ ", "/0 ").replace("/", " ") for t in texts]
    values, counts = numbers(spaced, faces.places)
    fields = counts // np.maximum(sizes, 1)
    faces.require((fields * sizes == counts) & (fields <= 3), "this face's corners differ in form")
    if sizes[-1] < 3:
        faces.require(np.arange(len(sizes)) < len(sizes) - 1, "the file is cut short in this face")
    owners = np.repeat(np.arange(len(sizes)), sizes)
    widths = fields[owners]
    firsts = np.cumsum(widths) - widths
    corners = np.empty((len(owners), 3), np.int64)
    for column, (keyword, what) in enumerate(_LISTS.items()):
        places = found[keyword].places
        stated = np.where(column < widths, values.take(firsts + column, mode="clip"), 0)
        # A negative index counts back from the face's own line.
        before = np.searchsorted(places, faces.places)[owners]
        indices = np.where(stated < 0, before + stated, stated - 1)
        wrong = (indices < 0) | (indices >= len(places)) | (indices % 1 != 0)
        if column:
            # Some exporters write the indices of UVs or normals that they leave out.
            absent = (stated == 0) | (not places)
            wrong, indices = wrong & ~absent, np.where(absent, -1, indices)
        if wrong.any():
            raise NpckitError(
                f"a face uses {what} {stated[wrong.argmax()]:.12g}, but there are {len(places):,}",
                place=f"line {faces.places[owners[wrong.argmax()]]}",
                hint=_AGAIN,
            )
        corners[:, column] = indices
    return sizes, corners
