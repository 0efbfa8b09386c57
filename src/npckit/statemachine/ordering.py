"""The order in which the transitions of one table are tried."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from npckit.core import limits
from npckit.statemachine.model import Parameter, Transition

# Each of these is compared with every other.
_MOST_RIVALS = 5000


def tried_order(ways: Sequence[Transition], parameters: Mapping[str, Parameter]) -> list[int]:
    """Return the indices of `ways`: higher priority first, and then as written.

    A special case goes just before the first transition of its priority that holds whenever it
    does, which would otherwise hide it. JSON tools sort keys, so this must not rest on their order.
    """
    rivals = defaultdict(list)
    for index, way in enumerate(ways):
        rivals[way.priority, way.event].append(index)
    order = sorted(range(len(ways)), key=lambda index: -ways[index].priority)
    for indices in rivals.values():
        limits.at_most(len(indices), _MOST_RIVALS, "transitions of one priority")
        needs = dict(zip(indices, _ruled_out([ways[i] for i in indices], parameters), strict=True))
        placed: list[int] = []
        for index, own in needs.items():
            wider = (
                at for at, other in enumerate(placed) if own != needs[other] == own & needs[other]
            )
            at = next(wider, len(placed))
            if at < len(placed):
                order.remove(index)
                order.insert(order.index(placed[at]), index)
            placed.insert(at, index)
    return order


def _ruled_out(ways: Sequence[Transition], parameters: Mapping[str, Parameter]) -> list[int]:
    """Return for each transition, as a bit set, the facts under which it is not taken.

    A parameter's facts are a value from each range into which the comparisons cut it.
    """
    cuts: dict[str, set[float]] = defaultdict(set)
    for test in (test for way in ways for test in way.conditions):
        cuts[test.parameter].update(_around(test.value, parameters[test.parameter]))
    for trigger in filter(None, (way.trigger for way in ways)):
        cuts[trigger] = {0}
    # Bit 0 is a clip that has not ended. Then each parameter has a span of bits, lowest first.
    probes = [(name, value) for name, values in cuts.items() for value in sorted(values)]
    bits = {probe: 2 << index for index, probe in enumerate(probes)}
    spans = {name: sum(bits[name, value] for value in values) for name, values in cuts.items()}
    found = []
    for way in ways:
        facts = way.at_end | (spans[way.trigger] if way.trigger else 0)
        for test in way.conditions:
            span, equal = spans[test.parameter], bits[test.parameter, test.value]
            below = span & (equal - 1)
            above = span - below - equal
            fails = {"==": below | above, "!=": equal, "<": equal | above, "<=": above}
            facts |= (fails | {">": below | equal, ">=": below})[test.operator]
        found.append(facts)
    return found


def _around(value: float, parameter: Parameter) -> tuple[float, ...]:
    if parameter.type == "bool":
        return 0, 1
    if parameter.type == "int":
        return value - 1, value, value + 1
    return math.nextafter(value, -math.inf), value, math.nextafter(value, math.inf)
