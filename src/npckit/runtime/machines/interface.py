"""What a game says to, and asks of, running state machines."""

from collections.abc import Callable, Sequence

from npckit.core.arrays import Array
from npckit.runtime.machines.interpreter import Interpreter
from npckit.runtime.machines.journal import Counters, LogEntry
from npckit.runtime.state import Who


class Controller:
    """What a game says to, and asks of, the state machine of a crowd."""

    def __init__(self, interpreter: Interpreter, select: Callable[..., Array]) -> None:
        self._interpreter, self._select = interpreter, select

    def set(self, name: str, value: float | Sequence[float] | Array, *, who: Who = None) -> None:
        """Give a parameter one value, or one for each of `who`."""
        self._interpreter.set(name, value, self._select(who))

    def get(self, name: str, *, who: Who = None) -> Array:
        """[n]: a parameter's value for each of `who`."""
        return self._interpreter.get(name, self._select(who, repeats=True))

    def trigger(self, name: str, *, who: Who = None) -> None:
        """Set a trigger. It stays set until a transition takes it."""
        self._interpreter.trigger(name, self._select(who, repeats=True))

    def send(self, event: str, *, who: Who = None) -> None:
        """Send an event, for the next step. A state that does not wait for it ignores it."""
        self._interpreter.send(event, self._select(who, repeats=True))

    @property
    def states(self) -> tuple[str, ...]:
        """The names of the states."""
        return self._interpreter.states

    @property
    def state(self) -> Array:
        """int32 [character]: indices into `states`, or -1 for an empty slot."""
        return self._interpreter.state

    @property
    def counters(self) -> Counters:
        """Steps, events and transitions so far, and the time that they took."""
        return self._interpreter.counters

    def state_of(self, character: int) -> str:
        """The name of one character's state."""
        return self._interpreter.state_of(character)

    def in_state(self, state: str) -> Array:
        """int64 [n]: who is in `state`."""
        return self._interpreter.in_state(state)

    def on_enter(self, state: str, callback: Callable[[Array], object]) -> None:
        """In each step in which any enter `state`, call `callback` with them."""
        self._interpreter.on_enter(state, callback)

    def on_exit(self, state: str, callback: Callable[[Array], object]) -> None:
        """The same for those who leave it."""
        self._interpreter.on_exit(state, callback)

    def log(self) -> list[LogEntry]:
        """The latest transitions, oldest first."""
        return self._interpreter.log()
