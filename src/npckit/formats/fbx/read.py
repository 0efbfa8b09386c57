"""From an FBX file to a character. ufbx runs in a child process, where it may crash or hang."""

import importlib.util
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from npckit.core.character import Axis, Character, Note
from npckit.core.errors import NpckitError
from npckit.formats.fbx.envelope import whole
from npckit.formats.frame import Frame
from npckit.formats.looks import Dresser, Look
from npckit.formats.scene import Scene, to_character

AGAIN = "download or export it again; or open it in Blender and export it as glTF"
# What comes before this on the child's output was printed by something else as Python started.
ANSWER = b"\0npckit\0"

# Not multiprocessing: that runs the user's script again, and its workers may have no children.
_WORKER = ("-P", "-m", "npckit.formats.fbx.worker")
# Time for a slow machine to start Python, and then about twenty times what reading takes.
_SECONDS, _SECONDS_A_MEGABYTE = 20, 5


@dataclass(frozen=True, eq=False)
class Found:
    """The child's answer: a scene in metres but in the file's axes, and a look for each part.

    `ahead` is the axis that the file calls its front, which need not be where the character faces.
    """

    scene: Scene
    looks: Sequence[Look]
    notes: Sequence[Note]
    up: Axis
    ahead: Axis


def decode(data: bytes, path: Path, frame: Frame) -> Character:
    """The character in `data`, which was read from `path`. `frame` is what the user stated."""
    found = _ask_child(whole(data, path), frame.units)
    dresser = Dresser(path)
    parts = [
        replace(part, mesh=replace(part.mesh, material=dresser.material(look)))
        for part, look in zip(found.scene.parts, found.looks, strict=True)
    ]
    character = to_character(path.stem, replace(found.scene, parts=parts))
    character = replace(character, source=str(path)).noting(*found.notes, *dresser.notes)
    up = frame.up or found.up
    turned = Frame(up=up, front=frame.front or (found.ahead if up == found.up else None))
    return replace(turned.convert(character), front="+Z" if frame.front else None)


def _ask_child(data: bytes, units: float | None) -> Found:
    if importlib.util.find_spec("ufbx") is None:
        raise NpckitError(
            "reading FBX needs the ufbx package, which is not installed",
            hint="run `pip install ufbx==0.0.5`; if that finds no wheel, use Python 3.13",
        )
    seconds = _SECONDS + _SECONDS_A_MEGABYTE * len(data) / 1e6
    search = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    try:
        done = subprocess.run(
            [sys.executable, *_WORKER],
            input=pickle.dumps((data, units, seconds)),
            capture_output=True,
            timeout=seconds,
            env={**os.environ, "PYTHONPATH": search, "OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        raise NpckitError(
            f"the FBX library had not read it after {seconds:.0f} s", hint=AGAIN
        ) from None
    except OSError as error:
        raise NpckitError(
            f"cannot start Python to read it: {error}", hint=f"check that {sys.executable} runs"
        ) from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        logging.getLogger("npckit").debug("the FBX worker said: %s", said)
        reason = said.splitlines()[-1] if said else f"exit code {done.returncode}"
        raise NpckitError(f"the FBX library crashed on it ({reason})", hint=AGAIN)
    answer: Found | NpckitError = pickle.loads(done.stdout.partition(ANSWER)[2])
    if isinstance(answer, NpckitError):
        raise answer
    return answer
