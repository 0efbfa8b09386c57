"""The text of units, manifests and layouts: `[TAG]`, `[/TAG]` and `<TYPE>NAME:value` lines."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from npckit.core.errors import NpckitError
from npckit.reactions.table import Value

_DEEPEST = 100
_WHOLE, _REAL = ("INTEGER", "UNSIGNED INT", "INTEGER64"), ("FLOAT", "DOUBLE")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(slots=True)
class Block:
    """A `[TAG]`, with its `fields` as (NAME, TYPE, text). Tags and names are in upper case."""

    tag: str
    line: int
    fields: list[tuple[str, str, str]] = field(default_factory=list)
    blocks: list["Block"] = field(default_factory=list)

    def texts(self, name: str) -> list[str]:
        """What the fields called `name` state, in order, less the empty ones."""
        return [text for each, _, text in self.fields if each == name and text]

    def children(self, tag: str) -> list["Block"]:
        """The blocks directly inside that have this `tag`."""
        return [block for block in self.blocks if block.tag == tag]

    def walk(self) -> Iterator["Block"]:
        """This block and all below it."""
        yield self
        for block in self.blocks:
            yield from block.walk()

    def attributes(self, *, without: str = "") -> dict[str, Value]:
        """Every value: `BLOCK.NAME` for those of inner blocks, and `NAME#2` for a repeat."""
        found: dict[str, Value] = {}
        seen: dict[str, int] = {}

        def numbered(name: str) -> str:
            seen[name] = seen.get(name, 0) + 1
            return name if seen[name] == 1 else f"{name}#{seen[name]}"

        for name, kind, text in self.fields:
            found[numbered(name)] = _value(kind, text)
        for block in self.blocks:
            if block.tag != without:
                above = numbered(f"{block.tag}.").replace(".#", "#").removesuffix(".")
                found |= {f"{above}.{name}": value for name, value in block.attributes().items()}
        return found


def parse_blocks(text: str, file: str) -> Block:
    """A block without a tag that holds all of `text`. `file` names it in messages."""
    stack = [Block("", 0)]
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if not line or line.startswith(("//", "#", ";")):
            continue
        if line[0] == "<":
            kind, _, rest = line[1:].partition(">")
            name, colon, value = rest.partition(":")
            if not colon:
                raise _fault("this field is not `<TYPE>NAME:value`", file, number)
            stack[-1].fields.append((name.strip().upper(), kind.upper(), value.strip()))
        elif line[0] != "[" or line[-1] != "]":
            raise _fault("this is neither `[TAG]` nor `<TYPE>NAME:value`", file, number)
        elif line[1] != "/":
            block = Block(line[1:-1].strip().upper(), number)
            stack[-1].blocks.append(block)
            stack.append(block)
            if len(stack) > _DEEPEST:
                raise _fault("this is nested too deeply", file, number)
        elif len(stack) > 1 and stack[-1].tag == line[2:-1].strip().upper():
            stack.pop()
        else:
            raise _fault(f"{line} does not close the block that is open", file, number)
    if len(stack) > 1:
        raise _fault(f"[{stack[-1].tag}] is never closed; is it cut short?", file, stack[-1].line)
    return stack[0]


def _value(kind: str, text: str) -> Value:
    """What is not of its stated type stays text, so nothing is lost."""
    try:
        if kind in _WHOLE:
            return int(text)
        if kind in _REAL and math.isfinite(float(text)):
            return float(text)
    except ValueError:
        return text
    return _TRUTHS.get(text.lower(), text) if kind == "BOOL" else text


def _fault(cause: str, file: str, line: int) -> NpckitError:
    return NpckitError(cause, file=file, place=f"line {line}", hint="mend it, or unpack it again")
