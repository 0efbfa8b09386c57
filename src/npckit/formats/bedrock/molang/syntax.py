"""Parsing Molang into a tree, by precedence climbing."""

import re
import zlib
from dataclasses import dataclass

from npckit.core.errors import NpckitError

_DEEPEST = 64
_TOKEN = re.compile(
    r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?f?|[a-z_][\w.]*|'[^']*'|&&|\|\||\?\?|->|[<>=!]=|\S"
)
_PREFIXES = {"q": "query", "v": "variable", "t": "temp", "c": "context"}
_ROWS = ("=", "??", "?", "||", "&&", "== !=", "< <= > >=", "+ -", "* /")
_STRENGTH = {sign: row for row, signs in enumerate(_ROWS) for sign in signs.split()}
_CONSTANTS = {"true": 1.0, "false": 0.0, "math.pi": 3.141592653589793}


@dataclass(frozen=True)
class Node:
    """One operation on `parts`.

    Attributes:
        kind: `number`, `name`, `call`, `block`, `chain`, `negate`, `return`, `break`, `continue`,
            `!`, `=`, `?` or `??`.
        name: of a variable or function, in lower case and with its prefix in full.
        signs: of a chain, the operators between its parts, to be applied from left to right.
    """

    kind: str
    parts: tuple["Node", ...] = ()
    name: str = ""
    value: float = 0.0
    signs: tuple[str, ...] = ()


def parse(text: str) -> Node:
    """The tree of an expression, or of statements with `;` between them."""
    parser = _Parser(text)
    block = parser.block("")
    is_plain = len(block.parts) == 1 and block.parts[0].kind != "return"
    return block.parts[0] if is_plain else block


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text.lower()))]
        self._depth = 0

    def block(self, end: str) -> Node:
        statements = []
        while self._tokens[-1] != end:
            if not self._takes(";"):
                statements.append(self._expression(0))
                if self._tokens[-1] != end:
                    self._expect(";")
        return Node("block", tuple(statements))

    def _expression(self, weakest: int) -> Node:
        depth = self._depth
        self._descend()
        left = self._operand()
        while (strength := _STRENGTH.get(self._tokens[-1], -1)) >= weakest:
            self._descend()
            if self._takes("="):
                if left.kind != "name":
                    raise NpckitError("only a variable can be assigned to")
                left = Node("=", (self._expression(0),), left.name)
            elif self._takes("??"):
                left = Node("??", (left, self._expression(strength)))
            elif self._takes("?"):
                then = self._expression(0)
                otherwise = self._expression(strength) if self._takes(":") else Node("number")
                left = Node("?", (left, then, otherwise))
            else:
                # A long sum stays flat, so that only real nesting counts as depth.
                parts, signs = [left], []
                while _STRENGTH.get(self._tokens[-1]) == strength:
                    signs.append(self._tokens.pop())
                    parts.append(self._expression(strength + 1))
                left = Node("chain", tuple(parts), signs=tuple(signs))
        self._depth = depth
        return left

    def _operand(self) -> Node:
        if not self._tokens[-1]:
            raise NpckitError("it ends too soon")
        token = self._tokens.pop()
        if token in ("-", "+", "!"):
            inner = self._expression(len(_ROWS))
            if token == "-" and inner.kind == "number":
                return Node("number", value=-inner.value)
            return inner if token == "+" else Node("negate" if token == "-" else "!", (inner,))
        if token in ("(", "{"):
            inner = self._expression(0) if token == "(" else self.block("}")
            self._expect(")" if token == "(" else "}")
            return inner
        if re.match(r"\.?\d", token):
            return Node("number", value=float(token.removesuffix("f")))
        if token[0] == "'" and len(token) > 1:
            # Strings can only be compared, so a number stands for each.
            return Node("number", value=1.0 + zlib.crc32(token.encode(errors="replace")))
        if token in _CONSTANTS:
            return Node("number", value=_CONSTANTS[token])
        if token in ("return", "break", "continue"):
            return Node(token, (self._expression(0),) if token == "return" else ())
        if not re.match("[a-z_]", token):
            raise NpckitError(f'"{token}" is out of place')
        return self._reference(token)

    def _reference(self, token: str) -> Node:
        prefix, dot, rest = token.partition(".")
        name = _PREFIXES.get(prefix, prefix) + dot + rest if dot else token
        if self._takes("->"):
            return Node("call", (self._expression(len(_ROWS)),), f"{name}->")
        for opening, closing in ("()", "[]"):
            if self._takes(opening):
                arguments: list[Node] = []
                while not self._takes(closing):
                    if arguments:
                        self._expect(",")
                    arguments.append(self._expression(0))
                return Node("call", tuple(arguments), name)
        return Node("name", name=name)

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise NpckitError(f"it is nested more than {_DEEPEST} deep")

    def _takes(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            found = self._tokens[-1]
            raise NpckitError(f'"{found}" is out of place' if found else "it ends too soon")
