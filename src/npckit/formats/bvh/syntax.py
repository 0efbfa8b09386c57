"""The text of a BVH file: its joints and its table of frames, with nothing interpreted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_JOINTS, at_most
from npckit.formats.plaintext import numbers, opening, uncommented

_AGAIN = "download or export it again"
_CHANNEL = re.compile(r"([xyz])(position|rotation|scale)", re.IGNORECASE)
# A name runs to the end of its line, unless the joint's block starts on that line.
_STATEMENT = re.compile(
    r"[{}]|\b(?:ROOT|JOINT|End)\b[^{}]*|\b(?:OFFSET|CHANNELS)\b"
    r"(?:[^\S\n]+(?!OFFSET|CHANNELS|JOINT|End)[^\s{}]+)*|[^\s{}]+",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Joint:
    """`columns` has, for `position`, `rotation` and `scale`, each (axis, column) as listed."""

    name: str
    parent: int
    is_end: bool
    offset: Array = field(default_factory=lambda: np.zeros(3))
    columns: dict[str, list[tuple[int, int]]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Take:
    """`joints` with parents first, and `frames` [F, channels] that are `step` seconds apart."""

    joints: list[Joint]
    frames: Array
    step: float
    stated_frames: int


def recognises(data: bytes) -> bool:
    """Whether `data` starts as a BVH file does."""
    start = uncommented(opening(data))
    return re.match(r"\s*(HIERARCHY\b|ROOT\s[^{]*\{)", start, re.IGNORECASE) is not None


def parse(text: str) -> Take:
    """The take in `text`, whose lines end in line feeds."""
    lines = uncommented(text).split("\n")
    motion = next((n for n, line in enumerate(lines) if line.strip().upper() == "MOTION"), None)
    joints, width = _hierarchy(lines[:motion])
    if motion is None:
        raise NpckitError("the file is cut short: it has no MOTION section", hint=_AGAIN)
    filled = (n for n in range(motion + 1, len(lines)) if lines[n].strip())
    stated = _setting("Frames", lines, next(filled, None))
    step = _setting("Frame Time", lines, last := next(filled, None))
    assert last is not None
    values, counts = numbers(lines[last + 1 :], range(last + 2, len(lines) + 1))
    frames = _frames(values, counts, width, first_line=last + 2)
    if width and len(frames) < stated:
        raise NpckitError(
            f"the file is cut short: it has {len(frames):,} of its {stated:,.0f} frames",
            hint=f'{_AGAIN}; if you removed frames on purpose, correct the "Frames:" line',
        )
    if len(frames) > 1 and not 1e-4 <= step <= 10:
        raise NpckitError(
            f"frames cannot be {step:g} seconds apart",
            place=f"line {last + 1}",
            hint="give Frame Time in seconds: 0.033333 for 30 frames a second",
        )
    return Take(joints, frames, step, int(stated))


def _statements(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Each statement's line number, its keyword in capitals, and the rest of it."""
    for place, line in enumerate(lines, 1):
        for statement in _STATEMENT.findall(line):
            keyword, *rest = statement.split(maxsplit=1)
            yield place, keyword.upper(), "".join(rest).strip()


def _hierarchy(lines: list[str]) -> tuple[list[Joint], int]:
    """The joints, and how many channels they have in all."""
    joints: list[Joint] = []
    inside: list[int] = []
    width, named = 0, False
    for place, keyword, rest in _statements(lines):
        fault = None
        if named != (keyword == "{"):
            fault = 'a "{" is missing' if named else 'this "{" belongs to no joint'
        elif keyword in ("ROOT", "JOINT", "END") and (inside or keyword == "ROOT"):
            parent = inside[-1] if inside else -1
            name = f"{joints[parent].name}_end" if keyword == "END" else rest.strip('"')
            joints.append(Joint(name or f"joint_{len(joints)}", parent, keyword == "END"))
            at_most(len(joints), MAX_JOINTS, "or more joints", hint="export one actor")
        elif keyword == "{":
            inside.append(len(joints) - 1)
        elif keyword == "}" and inside:
            inside.pop()
        elif keyword == "OFFSET" and inside:
            joints[inside[-1]].offset = numbers([rest], [place])[0]
            fault = None if len(joints[inside[-1]].offset) == 3 else "OFFSET needs three numbers"
        elif keyword == "CHANNELS" and inside and not joints[inside[-1]].columns:
            count, *names = rest.split() or [""]
            channels = [found for name in names if (found := _CHANNEL.fullmatch(name))]
            if count != str(len(names)) or len(channels) != len(names) or len(names) > 9:
                fault = "CHANNELS needs a count, then that many names such as Xrotation"
            for channel in channels:
                columns = joints[inside[-1]].columns.setdefault(channel[2].lower(), [])
                columns.append(("XYZ".index(channel[1].upper()), width))
                width += 1
        elif keyword != "HIERARCHY":
            fault = f'"{keyword[:40]}" does not belong here'
        if fault:
            raise NpckitError(fault, place=f"line {place}", hint=f"correct it, or {_AGAIN}")
        named = keyword in ("ROOT", "JOINT", "END")
    if inside or named or not joints:
        raise NpckitError("the file is cut short, or a joint lacks its closing brace", hint=_AGAIN)
    return joints, width


def _setting(name: str, lines: list[str], index: int | None) -> float:
    if index is None:
        raise NpckitError(f'the file is cut short before "{name}:"', hint=_AGAIN)
    pattern = name.replace(" ", r"\s*") + r"\s*+:?\s*+([^\s:]+)"
    found = re.fullmatch(pattern, lines[index].strip(), re.IGNORECASE)
    values = numbers([found[1] if found else ""], [index + 1])[0]
    if not len(values):
        raise NpckitError(
            f'"{name}:" and a number should come here', place=f"line {index + 1}", hint=_AGAIN
        )
    return float(values[0])


def _frames(values: Array, counts: Array, width: int, *, first_line: int) -> Array:
    """[F, width]. A frame may be wrapped over lines, but must end where a line does."""
    ends = np.cumsum(counts)
    size = width or 1
    astride = (counts > 0) & ((ends - counts) // size != (ends - 1) // size)
    if astride.any() or len(values) % size or (len(values) and not width):
        odd = np.flatnonzero((counts > 0) & (counts != width))[0]
        is_last = not counts[odd + 1 :].any() and counts[odd] < width
        raise NpckitError(
            f"{'the file is cut short: ' if is_last else ''}this frame has {counts[odd]} numbers, "
            f"but the joints have {width} channels",
            place=f"line {first_line + odd}",
            hint=_AGAIN,
        )
    return values.reshape(len(values) // size, width)
