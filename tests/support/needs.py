"""Outside things that some tests need. Without one a test skips; in CI it fails."""

import contextlib
import ctypes.util
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

from npckit.core.errors import NpckitError
from npckit.engines.godot.running import find_godot

NODE_FOLDER = Path(__file__).parent / "node"

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or symbolic links")


def missing(reason):
    # NPCKIT_REQUIRE_TOOLS is set by .ci/run.
    if os.environ.get("NPCKIT_REQUIRE_TOOLS"):
        pytest.fail(reason)
    pytest.skip(reason)


def corpus_folder():
    """The corpus, or None. For use while tests are collected."""
    folder = os.environ.get("NPCKIT_CORPUS")
    return Path(folder).resolve() if folder and Path(folder).is_dir() else None


def corpus():
    return corpus_folder() or missing("needs third-party models: set NPCKIT_CORPUS to their folder")


def node():
    if not shutil.which("node") or not (NODE_FOLDER / "node_modules").is_dir():
        missing("needs Node, and `npm install` in tests/support/node")
    return shutil.which("node")


def chromium():
    return shutil.which("chromium") or missing("needs `chromium` on PATH")


def godot():
    with contextlib.suppress(NpckitError):
        return find_godot()
    # .ci/run sets this when it could not install Godot, and has said so.
    lacking = pytest.skip if os.environ.get("NPCKIT_NO_GODOT") else missing
    return lacking("needs Godot 4: set NPCKIT_GODOT to its program")


def xvfb():
    if not importlib.util.find_spec("panda3d"):
        missing("needs Panda3D: install npckit[panda3d]")
    if not shutil.which("Xvfb") or not ctypes.util.find_library("GL"):
        missing("needs Xvfb and OpenGL: on Debian, xvfb, libgl1, libglx-mesa0 and libgl1-mesa-dri")
    return shutil.which("Xvfb")


def mcs():
    if not shutil.which("mcs") or not shutil.which("mono"):
        missing("needs Mono's C# compiler: on Debian, mono-mcs")
    return shutil.which("mcs")
