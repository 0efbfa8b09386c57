"""The brace syntax of OGRE's scripts, and inheritance between their blocks."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from npckit.core.errors import NpckitError
from npckit.core.limits import Budget

_TOKEN = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"|[{}\n]|(?:(?!//)[^\s{}])+', re.DOTALL)
_DEEPEST = 16
# Blocks visited for one material. A few lines that inherit from each other could make millions.
_MOST_STEPS = 2000
# Blocks compared, and lines and words copied, for one material: `*` and variables multiply them.
_MOST_COPIES = 200_000


@dataclass
class Block:
    """`kind name : parent { ... }`. `lines` are its settings, each as words."""

    kind: str = ""
    name: str = ""
    parent: str = ""
    lines: list[list[str]] = field(default_factory=list)
    children: list["Block"] = field(default_factory=list)

    def all(self, kind: str) -> list["Block"]:
        """Its children of one kind."""
        return [child for child in self.children if child.kind == kind]

    def get(self, keyword: str) -> list[str]:
        """The words after `keyword`, where it last occurs."""
        return next((line[1:] for line in reversed(self.lines) if line[0].lower() == keyword), [])


def parse(text: str) -> Block:
    """A block that holds all those in `text`."""
    opened, words = [Block()], list[str]()
    for match in _TOKEN.finditer(text + "\n"):
        token, block = match[0], opened[-1]
        if token.startswith(("//", "/*")):
            continue
        if token not in ("{", "}", "\n"):
            words.append(token.strip('"'))
            continue
        if words:
            block.lines.append(words)
            words = []
        if token == "{":
            block.children.append(_headed(block.lines.pop() if block.lines else [""]))
            opened.append(block.children[-1])
        elif token == "}":
            opened.pop()
        if not 0 < len(opened) <= _DEEPEST:
            line = text.count("\n", 0, match.start()) + 1
            raise NpckitError(f"its braces do not match on line {line}")
    if len(opened) > 1:
        raise NpckitError(f'it ends inside "{opened[1].name}"')
    return opened[0]


def _headed(words: list[str]) -> Block:
    kind, *rest = words[1:] if words[0] == "abstract" and words[1:] else words
    # A colon inside a name, as in `pack:skin`, is part of it.
    name, *parent = re.split(r"(?:^|\s):\s*|:\s+", " ".join(rest), maxsplit=1)
    return Block(kind.lower(), name.strip(), "".join(parent).strip())


def resolved(block: Block, find: Callable[[str, str], Block | None]) -> Block:
    """`block` with all that it inherits, and its `$variables` filled in.

    `find(kind, name)` gives a base, or None for one to do without.
    """
    steps = 0
    budget = Budget(_MOST_COPIES, "its bases and variables make it too large", None)

    def inheriting(own: Block, trail: tuple[tuple[str, str], ...]) -> Block:
        nonlocal steps
        steps += 1
        if (own.kind, own.parent) in trail:
            raise NpckitError(f'"{own.parent}" inherits from itself')
        if steps > _MOST_STEPS or len(trail) > _DEEPEST:
            raise NpckitError("it inherits through too many blocks")
        children = [inheriting(child, trail) for child in own.children]
        whole = Block(own.kind, own.name, "", own.lines, children)
        if own.parent and (base := find(own.kind, own.parent)):
            base = inheriting(base, (*trail, (own.kind, own.parent)))
            return _overlaid(replace(base, name=own.name), whole, budget)
        return whole

    return _filled(inheriting(block, ()), {}, budget)


def _overlaid(base: Block, own: Block, budget: Budget) -> Block:
    """Children pair up by name; one without a name, or with a number for one, by its place."""
    children, seen = list(base.children), Counter[str]()
    budget.spend((1 + len(children)) * (1 + len(own.children)) + len(base.lines) + len(own.lines))
    for child in own.children:
        alike = [n for n, other in enumerate(base.children) if other.kind == child.kind]
        chosen = [n for n in alike if child.name in (base.children[n].name or "*", "*")]
        if not chosen and re.fullmatch(r"[0-9]{0,3}", child.name):
            chosen = alike[int(child.name or seen[child.kind]) :][:1]
        seen[child.kind] += 1
        for n in chosen:
            children[n] = _overlaid(children[n], child, budget)
        if not chosen:
            children.append(child)
    return Block(own.kind, base.name or own.name, "", base.lines + own.lines, children)


def _filled(block: Block, outer: dict[str, list[str]], budget: Budget) -> Block:
    sets = [line for line in block.lines if line[0] == "set" and len(line) > 2]
    values = outer | {line[1]: " ".join(line[2:]).split() for line in sets}
    budget.spend(len(values))
    for line in block.lines:
        budget.spend(sum(1 + len(values.get(word, ())) for word in line))
    lines = [
        [part for word in line for part in (values.get(word) or [word])] for line in block.lines
    ]
    children = [_filled(child, values, budget) for child in block.children]
    return Block(block.kind, block.name, "", lines, children)
