"""`check` on several files and on folders, and its JUnit report."""

import json
import os
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import npckit
from npckit.checks.results import CheckedFile, CheckResult, Gate
from npckit.cli import main
from npckit.core.clip import Clip
from npckit.pipeline import checking_files
from npckit.report.junit import junit_report
from support.figures import biped, move

GOOD, SUNK, BAD = "cast/good.glb", "cast/deep [v2]/沉 sunk.GLB", "cast/bad.glb"


@pytest.fixture(autouse=True)
def cast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    npckit.save(biped(), GOOD)
    sunk = Clip("Idle", (move("root", [0, 1], [(0, -0.01, 0)] * 2),))
    npckit.save(replace(biped(), clips=(sunk,)), SUNK)
    for name in (BAD, "cast/notes.txt", "cast/walk.bvh", "cast/._good.glb"):
        Path(name).write_text("junk")
    Path("empty").mkdir()


@pytest.fixture
def check(capsys):
    def run(*arguments):
        status = main(["check", *arguments, "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def test_each_file_gets_from_the_workers_what_it_gets_alone(check):
    status, found = check("cast", "--strict", "--jobs", "2")
    assert (status, found["passed"]) == (2, False)
    assert [each.pop("file") for each in found["files"]] == [BAD, SUNK, GOOD]
    alone = [check(file, "--strict") for file in (BAD, SUNK, GOOD)]
    assert alone == list(zip((2, 1, 0), found["files"], strict=True))
    assert alone[2][1] == npckit.check(GOOD, strict=True).to_dict()


@pytest.mark.parametrize(
    ("arguments", "status", "files"),
    [
        ([GOOD, SUNK], 0, [GOOD, SUNK]),
        ([GOOD, SUNK, "--strict"], 1, [GOOD, SUNK]),
        ([GOOD, "cast/../cast/good.glb"], 0, [GOOD]),
        (["gone.glb", GOOD], 2, ["gone.glb", GOOD]),
        (["empty"], 2, ["empty"]),
        (["cast/*.fbx"], 2, ["cast/*.fbx"]),
        (["cast/g*"], 0, [GOOD]),
        (["cast/deep [v2]/*"], 0, [SUNK]),
        (["cast", "--exclude", "BAD.*", "--exclude", "cast\\deep [v2]\\"], 0, [GOOD]),
        (["cast", "--exclude", "*.glb"], 2, ["cast"]),
    ],
)
def test_what_is_checked_and_the_exit_status(check, arguments, status, files):
    code, found = check(*arguments, "--jobs", "1")
    assert (code, found["passed"]) == (status, status == 0)
    assert [each["file"] for each in found["files"]] == files


def test_a_crash_costs_only_its_own_file(check, monkeypatch):
    real = checking_files.check
    monkeypatch.setattr(checking_files, "check", lambda f, **o: real({Path(GOOD): f}[f], **o))
    status, found = check(SUNK, GOOD, "--jobs", "1")
    assert (status, [each["passed"] for each in found["files"]]) == (2, [False, True])
    assert "crashed" in found["files"][0]["error"]


def test_a_mistyped_limit_is_one_error(check):
    assert 'did you mean "sink"' in check("cast", "--limit", "sinc=1")[1]["error"]


def test_the_table_and_the_report_name_each_failure(capsys):
    assert main(["check", "cast", "--strict", "--jobs", "1", "--junit", "ci/gates.xml"]) == 2
    out, err = capsys.readouterr()
    assert "of 3 file(s), 1 not checked, 1 failed, 1 passed" in out
    assert "fail Idle, sink: 10.0 mm" in out
    assert f"error: {Path(BAD)}: " in err
    root = ElementTree.parse("ci/gates.xml").getroot()
    counts = [(s.get("name"), s.get("errors"), s.get("failures")) for s in root]
    assert counts == [(BAD, "1", "0"), (SUNK, "0", "1"), (GOOD, "0", "0")]
    assert int(root.get("tests")) == len(root.findall("*/testcase")) > 10
    assert "limit 3.0 mm" in root.find("*/testcase[@name='Idle: sink']/failure").get("message")


def test_one_file_that_cannot_be_read_is_reported_too(check):
    assert check(BAD, "--junit", "gates.xml")[0] == 2
    assert "bad.glb" in ElementTree.parse("gates.xml").find("*/*/error").text


@pytest.mark.parametrize("name", [SUNK, "ogre.mesh.xml", "link.xml"])
def test_the_report_never_replaces_a_model(check, name):
    os.link(GOOD, "link.xml")
    Path("ogre.mesh.xml").write_text("<mesh/>")
    before = Path(name).read_bytes()
    assert check("--junit", name, GOOD)[0] == 2
    assert Path(name).read_bytes() == before


def test_names_stay_text_and_cases_stay_apart():
    name = '<b>&"]]>\x00\x1b[0m\r\n\udcff\uffff走'
    shown = '<b>&"]]>\\x00\\x1b[0m\\r\\n\\udcff\\uffff走'
    gates = [
        Gate("sink", name, status, message=name) for status in ("fail", "warn", "not_measured")
    ]
    result = CheckResult(tuple(gates), notes=(npckit.Note("lost", name),))
    files = [
        CheckedFile(Path(name), result),
        CheckedFile(Path("a"), error=npckit.NpckitError(name)),
    ]
    suite, unread = ElementTree.fromstring(junit_report(files))
    failed, warned, skipped, notes = suite
    assert [case.get("name") for case in (failed, warned, skipped)] == [
        f"{shown}: sink{number}" for number in ("", " (2)", " (3)")
    ]
    assert suite.get("name") == failed.find("failure").text == unread.find("*/error").text == shown
    assert [child.text for child in warned] == [f"warning: {shown}"]
    assert skipped.find("skipped").get("message") == shown
    assert notes.text.endswith(shown)
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
