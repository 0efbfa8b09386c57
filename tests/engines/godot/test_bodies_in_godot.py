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
    return json.loads((folder / ".seen").read_text()), re.findall(r"(?:ERROR|WARNING).*", printed)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    needs.godot()
    folder = tmp_path_factory.mktemp("course")
    files = godot.files(courses.plan())
    write_export(folder / "npcs", {k: v for k, v in files.items() if v})
    (folder / "project.godot").write_text(PROJECT)
    run_godot(folder, "--import")
    return folder


@pytest.fixture(scope="module")
def seen(project):
    found, errors = played(project, courses.job())
    assert errors == []
    return courses.recordings(found)


def test_a_wrong_argument_is_refused(project):
    orders = [courses.go(0, 2, within=-1), [0, "face", "north"], [0, "set", "medium", "lava"]]
    job = courses.job({"maze": courses.run("hero", 20, *orders)})
    found, errors = played(project, job)
    said = ["within -1", "a finite Vector3 or null", '["ground", "air", "water"]']
    assert all(words in error for words, error in zip(said, errors, strict=True))
    assert found["maze"]["states"] == ["idle"] * 20


class TestOnTheCourse(courses.OnTheCourse):
    pass
