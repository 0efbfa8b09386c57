"""`<id>_body.tscn` on the obstacle course, in real Godot."""

import json
import re
import shutil
from pathlib import Path

import pytest

from npckit.engines import godot
from npckit.engines.godot.running import run_godot
from npckit.storage.exports import write_export
from support import courses, needs

PROJECT = "config_version=5\n[debug]\ngdscript/warnings/untyped_declaration=2\n"


def played(folder, job):
    for name in ("course.gd", "recorder.gd"):
        shutil.copy(Path(__file__).with_name(name), folder)
    (folder / ".course").write_text(json.dumps(job))
    printed = run_godot(folder, "--script", "course.gd", "--fixed-fps", "60", "--quit-after", "900")
    assert not re.findall(r".*(?:ERROR|WARNING).*\n.*", printed)
    return json.loads((folder / ".seen").read_text())


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    needs.godot()
    folder = tmp_path_factory.mktemp("course")
    files = godot.files(courses.plan())
    write_export(folder / "npcs", {k: v for k, v in files.items() if v})
    (folder / "project.godot").write_text(PROJECT)
    run_godot(folder, "--import")
    return courses.recordings(played(folder, courses.job()))


class TestOnTheCourse(courses.OnTheCourse):
    pass
