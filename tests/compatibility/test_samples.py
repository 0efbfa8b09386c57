"""What users stored with any release still opens, and means what it meant."""

import json
import shutil
from pathlib import Path

import pytest

import npckit
from compatibility.opening import opened
from npckit.runtime import Behavior

RELEASES = sorted(Path(__file__).with_name("samples").iterdir())
STORED = [(folder, kind) for folder in RELEASES for kind in opened]


def require_same(found, expected, place):
    """Numbers may differ as between processors, and a table may have gained keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            require_same(found[key], value, f"{place}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, value in enumerate(expected):
            require_same(found[index], value, f"{place}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, abs=1e-4), place
    else:
        assert found == expected, place


@pytest.mark.parametrize(("release", "kind"), STORED, ids=[f"{f.name}-{k}" for f, k in STORED])
def test_a_stored_file_opens_whole(release, kind, tmp_path):
    expected = json.loads((release / "expected.json").read_bytes())
    found = opened[kind](shutil.copytree(release, tmp_path / "copy"))
    require_same(json.loads(json.dumps(found)), expected[kind], kind)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_an_old_build_is_still_known_as_npckits_own(release, tmp_path):
    folder = shutil.copytree(release, tmp_path / "copy")
    assert npckit.export(folder / "built", folder / "export", engine="three").ids == ("hero",)
    (outcome,) = npckit.build(folder / "recipes/hero.toml", folder / "built").outcomes
    assert outcome.status == "built"


def test_state_from_a_newer_release_is_refused_by_name():
    behavior = Behavior("guard", 2)
    with pytest.raises(npckit.NpckitError, match="newer npckit"):
        behavior.restore(behavior.save() | {"format_version": 2})
