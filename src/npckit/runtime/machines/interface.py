"""What a game says to, and asks of, running state machines."""

from collections.abc import Callable, Sequence

from npckit.core.arrays import Array
from npckit.runtime.controllers import Source
from npckit.runtime.machines.interpreter import Interpreter
from npckit.runtime.machines.journal import Counters, LogEntry
from npckit.runtime.state import Who


class Controller:
    """What a game says to, and asks of, the state machine of a crowd."""

    def __init__(
        self,
        interpreter: Interpreter,
        select: Callable[..., Array],
        replace: Callable[[Source], None] | None = None,
    ) -> None:
        self._interpreter, self._select, self._replace = interpreter, select, replace

    def replace(self, source: Source) -> None:
        """Go on with another machine, keeping states and parameters by name.

        If it is refused, nothing has changed. Whoever's state is gone enters the initial one.
        """
        assert self._replace  # a behaviour replaces its own
        self._replace(source)

    def _suit(self, driven: Interpreter) -> Callable[[], None]:
        """Raise unless this can drive those machines. Returns what to call once they are in use."""
        return lambda: None

    def set(self, name: str, value: float | Sequence[float] | Array, *, who: Who = None) -> None:
        """Give a parameter one value, or one for each of `who`."""
        self._interpreter.set(name, value, self._select(who))

    def get(self, name: str, *, who: Who = None) -> Array:
        """Return a parameter's value [n] for each of `who`."""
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
        """Return the name of one character's state."""
        return self._interpreter.state_of(character)

    def in_state(self, state: str) -> Array:
        """Return who is in `state`, as int64 [n]."""
        return self._interpreter.in_state(state)

    def on_enter(self, state: str, callback: Callable[[Array], object]) -> None:
        """Call `callback` with those who enter `state`, in each step in which any do."""
        self._interpreter.on_enter(state, callback)

    def on_exit(self, state: str, callback: Callable[[Array], object]) -> None:
        """Call `callback` with those who leave `state`, in each step in which any do."""
        self._interpreter.on_exit(state, callback)

    def log(self) -> list[LogEntry]:
        """List the latest transitions, oldest first."""
        return self._interpreter.log()
