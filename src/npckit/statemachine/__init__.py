"""The one state-machine format, for animation and behaviour: docs/state-machines.md."""

from npckit.statemachine.model import (
    DIRECTION,
    SPEED,
    TURN,
    Family,
    Machine,
    Parameter,
    State,
    Transition,
)
from npckit.statemachine.reading import parse_family, read_family
from npckit.statemachine.writing import CONTROLLER, encode_machine, machine_data

__all__ = [
    "CONTROLLER",
    "DIRECTION",
    "SPEED",
    "TURN",
    "Family",
    "Machine",
    "Parameter",
    "State",
    "Transition",
    "encode_machine",
    "machine_data",
    "parse_family",
    "read_family",
]
