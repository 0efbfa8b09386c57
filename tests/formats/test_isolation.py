"""The child process of ufbx and Draco, with stand-ins for what they do on a damaged file."""

import pytest

from npckit.core import limits
from npckit.core.errors import NpckitError
from npckit.formats.isolation import isolated

WORK = """
import time
from npckit.formats.isolation import expect
expect({})
end = time.process_time() + 0.4
while time.process_time() < end: pass
"""


def run(program):
    return isolated("builtins:exec", program, size=0, library="Some", hint="try again")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("import os; os._exit(139)", r"the Some library crashed on it \(exit code 139\)"),
        ("import os; os._exit(0)", "crashed on it"),
        (WORK.format(0) + "while True: pass", "had not read it after"),
        ("kept = b'x' * (1 << 30); import time; time.sleep(60)", "claims more data"),
    ],
)
def test_a_crash_a_hang_or_greed_is_an_error(program, message, monkeypatch):
    if "while" in program:
        monkeypatch.setattr(limits, "DECODER_SECONDS", 0.1)
    with pytest.raises(NpckitError, match=message):
        run(program)


def test_neither_waiting_for_a_core_nor_work_that_was_announced_is_a_hang(monkeypatch):
    monkeypatch.setattr(limits, "DECODER_SECONDS", 0.2)
    assert run("import time; time.sleep(0.5)") is None
    assert run(WORK.format(100_000)) is None


def test_the_parent_bounds_memory_where_the_system_does_not(monkeypatch):
    monkeypatch.setattr(limits, "DECODER_BYTES", 60 << 20)  # only here, and not in the child
    with pytest.raises(NpckitError, match="claims more data"):
        run("kept = b'x' * (80 << 20); import time; time.sleep(60)")
