import signal
import subprocess
import sys

import pytest

from npckit.pipeline.builds.batch import build
from support.workers import until
from support.workshop import STATUE, contents

SCRIPT = """import signal, npckit
signal.signal(signal.SIGINT, signal.default_int_handler)
print("begun")
print(*(outcome.status for outcome in npckit.build("recipes", "out", jobs=2).outcomes))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_a_script_with_no_main_guard_builds_and_resumes_after_ctrl_c(shop, monkeypatch):
    for name in "abcde":
        shop.write(STATUE, f"{name}.toml")
    (shop.root / "script.py").write_text(SCRIPT)
    monkeypatch.chdir(shop.root)
    command = [sys.executable, "script.py"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first:
        until(lambda: any((shop.out / name).exists() for name in "abcde"))
        first.send_signal(signal.SIGINT)
    assert not (shop.out / "index.html").exists()
    words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert words[0] == "begun" and "unchanged" in words
    assert len(words) == 6
    assert "built" in words

    def refuse(*_, **__):
        pytest.fail("an unchanged cast needs no process")

    build("recipes", "serial", jobs=1)
    assert contents(shop.out) == contents(shop.root / "serial")
    monkeypatch.setattr(subprocess, "Popen", refuse)
    assert {outcome.status for outcome in build("recipes", "out").outcomes} == {"unchanged"}
