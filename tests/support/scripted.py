"""One script of parameters and triggers, and what npckit makes of it, for every engine to match."""

from dataclasses import replace

import npckit
from npckit.core.clip import Event
from npckit.formats import as_written
from support.fighters import fighter

DT = 1 / 60
STEPS = 480
# Before the step of that number: set a parameter, or with no value a trigger.
SCRIPT = [
    (10, "Motion", 1),
    (100, "Attack", None),  # once, and back to the walk
    (160, "Motion", 0),
    (180, "Attack", None),
    (190, "Attack", None),  # waits its turn
    (191, "Attack", None),  # is the same one
    (280, "speed", 0.8),
    (370, "Attack", None),  # back to the blend
    (425, "speed", 0),
    (440, "Die", None),
    (460, "Attack", None),  # death is final
]


def performer():
    """The fighter, with footsteps. Exported as it is, it is guessed to be a `creature`."""
    walk = fighter().clip("Walk")
    steps = (Event("step", 0.21 * walk.duration), Event("step", 0.71 * walk.duration))
    return replace(fighter(Walk=replace(walk, events=steps)), name="performer")


def expected():
    """The state after each step, and (step, name) of each event, from a crowd on the GLB."""
    crowd = npckit.Crowd(as_written(performer()), count=1, controller="creature")
    states, events = [], []
    for step in range(STEPS):
        for _, name, value in (line for line in SCRIPT if line[0] == step):
            if value is None:
                crowd.controller.trigger(name)
            else:
                crowd.controller.set(name, value)
        events += [(step, event.name) for event in crowd.step(DT)]
        states.append(crowd.controller.state_of(0))
    return states, events
