"""Running a Molang tree at many times at once. Branches and loops are masks over those times."""

from collections.abc import Callable
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.limits import Budget
from npckit.formats.bedrock.molang.syntax import Node

# Molang's own limit.
_MOST_PASSES = 1024

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: np.where(b == 0, 0, a / b),
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "&&": np.logical_and,
    "||": np.logical_or,
}
# By name and number of arguments. Angles are degrees.
_FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("math.abs", 1): np.abs,
    ("math.acos", 1): lambda x: np.degrees(np.arccos(x)),
    ("math.asin", 1): lambda x: np.degrees(np.arcsin(x)),
    ("math.atan", 1): lambda x: np.degrees(np.arctan(x)),
    ("math.atan2", 2): lambda y, x: np.degrees(np.arctan2(y, x)),
    ("math.ceil", 1): np.ceil,
    ("math.clamp", 3): np.clip,
    ("math.cos", 1): lambda x: np.cos(np.radians(x)),
    ("math.exp", 1): np.exp,
    ("math.floor", 1): np.floor,
    ("math.hermite_blend", 1): lambda t: 3 * t**2 - 2 * t**3,
    ("math.lerp", 3): lambda a, b, t: a + (b - a) * t,
    ("math.lerprotate", 3): lambda a, b, t: a + ((b - a + 180) % 360 - 180) * t,
    ("math.ln", 1): np.log,
    ("math.max", 2): np.maximum,
    ("math.min", 2): np.minimum,
    ("math.min_angle", 1): lambda x: (x + 180) % 360 - 180,
    ("math.mod", 2): np.fmod,
    ("math.pow", 2): np.power,
    ("math.round", 1): lambda x: np.floor(x + 0.5),
    ("math.sign", 1): np.sign,
    ("math.sin", 1): lambda x: np.sin(np.radians(x)),
    ("math.sqrt", 1): np.sqrt,
    ("math.trunc", 1): np.trunc,
}
# A baked clip cannot be random, so these give their mean.
_RANDOM: dict[tuple[str, int], Callable[..., Any]] = {
    ("math.random", 2): lambda a, b: (a + b) / 2,
    ("math.random_integer", 2): lambda a, b: np.floor((a + b) / 2),
    ("math.die_roll", 3): lambda n, a, b: n * (a + b) / 2,
    ("math.die_roll_integer", 3): lambda n, a, b: np.floor(n * (a + b) / 2),
}


class Machine:
    """Evaluates expressions at `times` [T], in seconds. Variables last from one to the next.

    Attributes:
        unknown: the names that only a game could answer, and which counted as 0.
        random: the random functions that were called.
    """

    def __init__(self, times: Array, budget: Budget) -> None:
        self.times = times
        self.unknown: set[str] = set()
        self.random: set[str] = set()
        self._budget = budget
        self._zero = np.zeros(len(times))
        self._names = {"query.anim_time": times, "query.life_time": times, "this": self._zero}
        self._temporary: dict[str, Array] = {}
        self._result = self._zero
        self._left: dict[str, Array] = {}

    def run(self, node: Node) -> Array:
        """[T]: the value of `node`. Statements give what they return, or else 0."""
        self._temporary, self._result = {}, self._zero
        self._left = dict.fromkeys(("return", "break", "continue"), self._zero != 0)
        with np.errstate(all="ignore"):
            value = self._value(node, self._zero == 0)
        return np.where(self._left["return"], self._result, value)

    def _value(self, node: Node, live: Array) -> Array:
        """[T]. Assignments and jumps take effect only where `live` [T] is true."""
        self._budget.spend(1 + len(live) / 400)
        parts = node.parts
        match node.kind:
            case "number":
                return self._zero + node.value
            case "name":
                if node.name not in self._scope(node):
                    self.unknown.add(node.name)
                return self._scope(node).get(node.name, self._zero)
            case "call":
                return self._call(node, live)
            case "chain":
                return self._chain(node, live)
            case "negate":
                return -self._value(parts[0], live)
            case "!":
                return np.where(self._value(parts[0], live) == 0, 1.0, 0.0)
            case "??":
                is_unset = parts[0].kind == "name" and parts[0].name not in self._scope(parts[0])
                return self._value(parts[is_unset], live)
            case "?":
                holds = self._value(parts[0], live) != 0
                then = self._value(parts[1], live & holds)
                return np.where(holds, then, self._value(parts[2], live & ~holds))
            case "=":
                value, scope = self._value(parts[0], live), self._scope(node)
                scope[node.name] = np.where(live, value, scope.get(node.name, 0))
                return value
            case "block":
                for part in parts:
                    self._value(part, live & ~np.any(list(self._left.values()), axis=0))
            case jump:
                if parts:
                    self._result = np.where(live, self._value(parts[0], live), self._result)
                self._left[jump] = self._left[jump] | live
        return self._zero

    def _scope(self, node: Node) -> dict[str, Array]:
        return self._temporary if node.name.startswith("temp.") else self._names

    def _chain(self, node: Node, live: Array) -> Array:
        value = self._value(node.parts[0], live)
        for sign, part in zip(node.signs, node.parts[1:], strict=True):
            reached = live & ((value != 0) == (sign == "&&")) if sign in ("&&", "||") else live
            value = self._zero + _OPERATORS[sign](value, self._value(part, reached))
        return value

    def _call(self, node: Node, live: Array) -> Array:
        key = node.name, len(node.parts)
        if key == ("loop", 2):
            self._loop(self._value(node.parts[0], live), node.parts[1], live)
        elif function := _FUNCTIONS.get(key) or _RANDOM.get(key):
            if key in _RANDOM:
                self.random.add(node.name)
            return np.asarray(function(*(self._value(part, live) for part in node.parts)))
        elif not node.parts and node.name in self._names:
            return self._names[node.name]
        else:
            self.unknown.add(node.name)
        return self._zero

    def _loop(self, count: Array, body: Node, live: Array) -> None:
        outer = {jump: self._left[jump] for jump in ("break", "continue")}
        for done in range(_MOST_PASSES):
            live = live & (done + 1 <= count) & ~self._left["break"] & ~self._left["return"]
            if not live.any():
                break
            self._budget.spend(3)
            self._value(body, live)
            self._left["continue"] = outer["continue"]
        self._left |= outer
