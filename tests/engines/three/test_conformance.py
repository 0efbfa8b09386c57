"""The Python runtime's traces, replayed in real Chromium."""

import json

import pytest

from npckit.engines import three
from npckit.engines.planning import make_plan
from npckit.storage.exports import write_export
from support import traces


@pytest.fixture(scope="module")
def players(server):
    write_export(server.root / "players", three.files(make_plan(list(traces.entries().values()))))
    return "players"


@pytest.mark.parametrize("name", traces.CASES)
def test_a_trace_is_replayed_without_a_difference(run, players, name):
    case = traces.CASES[name]
    trace = run(
        players,
        """const trace = replay(cast.create(id), JSON.parse(script), dt, every);
        cast.dispose(); // so that each is the first of its cast, as it is of its crowd
        return trace;""",
        id=case.actor,
        script=json.dumps(case.script),
        dt=case.dt,
        every=traces.EVERY,
    )
    assert traces.differences(name, json.loads(trace)) == []
