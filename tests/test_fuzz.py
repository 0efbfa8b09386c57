"""The targets of `fuzz/`, without atheris: a short run that is the same every time."""

import random

import pytest

from fuzz.damage import damaged
from fuzz.targets import TARGETS, Case

RUNS = {"pack": 8, "machine": 15, "registry": 16, "world_snapshot": 16}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", TARGETS)
def test_a_damaged_file_is_read_or_refused(name, tmp_path):
    case, rng = Case(name, tmp_path), random.Random(name)
    assert all(map(case.accepts, case.seeds))
    for run in range(RUNS.get(name, 30)):
        seed = case.seeds[run % len(case.seeds)]
        case.accepts(seed[:1] + damaged(seed[1:], rng))
    for seed in case.seeds[:2]:
        for content in (b"", seed[1 : len(seed) // 2], b"\x89PNG\r\n\x1a\n\0\0"):
            case.accepts(seed[:1] + content)
