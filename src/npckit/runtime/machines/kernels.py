"""One step of many state machines. docs/state-machines.md states the rules that this follows."""

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

# The columns of a row of `transitions`, which is one transition. -1 is no event, or no trigger.
TO, EVENT, TRIGGER, AT_END, FIRST_TEST, LAST_TEST, STAYS, FROM_ANY = range(8)
# The columns of `spans`: a state's rows of `transitions` with an event, then those with none.
EVENTFUL, EVENTLESS, END, LATCHES = range(4)
# A comparison is the set of the outcomes that it accepts.
LESS, EQUAL, GREATER = 1, 2, 4

# A character's flags. The first two only spare it the tests whose answers cannot have changed.
UNTRIED = 1  # its state or a parameter changed since its triggers were last tried
UNPOLLED = 2  # the same, since its conditions were last polled
ENDED = 4
MOVED = 8  # by an event, in this step
CHANGED = UNTRIED | UNPOLLED

START = -1  # in the queue: the character is new, and enters its initial state


@inline
def _holds(
    transition: int, who: int, ended: bool, transitions: Array, tests: Array, values: Array
) -> bool:
    if transitions[transition, AT_END] and not ended:
        return False
    if transitions[transition, TRIGGER] >= 0 and values[transitions[transition, TRIGGER], who] == 0:
        return False
    for test in range(transitions[transition, FIRST_TEST], transitions[transition, LAST_TEST]):
        value, limit = values[int(tests[test, 0]), who], tests[test, 2]
        outcome = LESS if value < limit else GREATER if value > limit else EQUAL
        if not outcome & int(tests[test, 1]):
            return False
    return True


@inline
def _record(taken: Array, row: int, who: int, transition: int, old: int, new: int) -> int:
    taken[row, 0], taken[row, 1], taken[row, 2], taken[row, 3] = who, transition, old, new
    return row + 1


@kernel
def deliver(
    queue: Array,
    ended: Array,
    spans: Array,
    transitions: Array,
    tests: Array,
    unit: Array,
    state: Array,
    births: Array,
    flags: Array,
    values: Array,
    taken: Array,
) -> int:
    """Hand out `queue` [Q, (who, event, birth)] in order, and return how many rows were `taken`.

    `taken` has room for Q rows of (who, transition, old state, new state).
    """
    count = 0
    for entry in range(len(queue)):
        who, event = queue[entry, 0], queue[entry, 1]
        old = state[who]
        if old < 0 or births[who] != queue[entry, 2]:  # it was removed since
            continue
        if event == START:
            count = _record(taken, count, who, -1, -1, old)
            continue
        over = flags[who] & MOVED == 0 and (flags[who] & ENDED != 0 or ended[who])
        for transition in range(spans[unit[who], old, EVENTFUL], spans[unit[who], old, EVENTLESS]):
            if transitions[transition, EVENT] == event and _holds(
                transition, who, over, transitions, tests, values
            ):
                state[who], flags[who] = transitions[transition, TO], CHANGED | MOVED
                count = _record(taken, count, who, transition, old, transitions[transition, TO])
                break
    return count


@kernel
def poll(
    dt: float,
    ended: Array,
    spans: Array,
    transitions: Array,
    tests: Array,
    intervals: Array,
    unit: Array,
    state: Array,
    flags: Array,
    waits: Array,
    finishes: Array,
    values: Array,
    taken: Array,
    count: int,
) -> int:
    """Give each character at most one transition with no event, after `count` rows of `taken`."""
    for who in range(len(state)):
        old, flag = state[who], flags[who]
        wait = waits[who] - dt
        waits[who] = wait
        if old < 0 or flag & MOVED:  # a poll that was due stays due
            flags[who] = flag & ~MOVED
            continue
        due = wait <= 0
        if due:
            interval = intervals[unit[who]]
            waits[who] = interval - -wait % interval if interval > 0 else 0.0
        if not (ended[who] or flag & (CHANGED if due else UNTRIED)):
            continue

        kind, over = unit[who], ended[who] or flag & ENDED != 0
        if ended[who] and spans[kind, old, LATCHES] and not flag & ENDED:
            flag |= ENDED
            finishes[who] += 1
        flag &= ~(CHANGED if due else UNTRIED)
        settled = False
        for transition in range(spans[kind, old, EVENTLESS], spans[kind, old, END]):
            polled = transitions[transition, TRIGGER] < 0 and not transitions[transition, AT_END]
            if polled and (not due or (settled and transitions[transition, FROM_ANY])):
                continue
            if not _holds(transition, who, over, transitions, tests, values):
                continue
            if transitions[transition, STAYS]:
                settled = True
                continue
            if transitions[transition, TRIGGER] >= 0:
                values[transitions[transition, TRIGGER], who] = 0
            state[who], flag = transitions[transition, TO], CHANGED
            count = _record(taken, count, who, transition, old, transitions[transition, TO])
            break
        flags[who] = flag
    return count
