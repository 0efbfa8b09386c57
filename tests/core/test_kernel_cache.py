"""The folder of compiled kernels."""

import errno
import os
import time

import pytest
from numba.core.caching import IndexDataCacheFile

from npckit.core.kernels.caching import cache_folder
from npckit.core.kernels.jit import kernel


@pytest.fixture(autouse=True)
def base(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    cache_folder.cache_clear()
    yield tmp_path / "cache"
    cache_folder.cache_clear()


def double(number):
    return 2 * number


def test_only_kernel_folders_that_were_not_used_for_a_month_are_removed(base):
    own = cache_folder().name
    ages = {own: 99, f"kernels-{'a' * 12}": 31, f"kernels-{'b' * 12}": 29, "kernels-mine": 99}
    for name, days in ages.items():
        (base / name / "code").mkdir(parents=True)
        os.utime(base / name, (time.time() - days * 86400,) * 2)
    cache_folder.cache_clear()
    cache_folder()
    kept = {path.parent.name for path in base.glob("*/code")}
    assert kept == ages.keys() - {f"kernels-{'a' * 12}"}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again_and_then_serves(base, suffix):
    kernel(double)(1)
    (file,) = base.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert kernel(double)(2) == 4
    again = kernel(double)
    assert (again(3), again.stats.cache_hits.total()) == (6, 1)


def test_a_full_disk_does_not_stop_a_kernel(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert kernel(double)(2) == 4


def test_with_no_folder_to_write_nothing_is_cached(base):
    base.write_text("in the way")
    compiled = kernel(double)
    assert (compiled(2), cache_folder(), compiled.stats.cache_path) == (4, None, None)
