"""From a generator's `command` to the arguments of a process. No shell ever sees them."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.files import resolve
from npckit.storage.receipts import Stage

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_NAMES = ("prompt", "seed", "device", "input", "image", "output", "request", "here")


def check_command(command: Sequence[str], *, stage: Stage, has_image: bool) -> None:
    """Raise if `command` has a placeholder that a job of `stage` could not fill."""
    if not command[0] or any("\0" in argument for argument in command):
        raise NpckitError("it has no program, or holds a null character", hint="correct it")
    if set(_PLACEHOLDER.findall(command[0])) - {"here"}:
        raise NpckitError("only {here} can be part of the program's name", hint="name the program")
    for name in (name for argument in command for name in _PLACEHOLDER.findall(argument)):
        if name not in _NAMES:
            raise NpckitError(f"{{{name}}} is no placeholder", hint=did_you_mean(name, _NAMES))
        if name == "input" and stage == "mesh":
            raise NpckitError("a job for a mesh has no {input}", hint="a picture is its {image}")
        if name == "image" and not has_image:
            raise NpckitError("it takes an {image}, and the job has none", hint="state `image`")


def find_program(name: str, here: Path) -> str:
    """The path of the program `name`: on the PATH or, if it has a folder, from `here`."""
    stated = name.replace("{here}", str(here))
    found = shutil.which(str(resolve(here, stated)) if re.search(r"[/\\]", stated) else stated)
    if Path(found or stated).suffix.lower() in (".bat", ".cmd"):
        raise NpckitError(
            f"{name} is a batch file, whose arguments Windows would read as commands",
            hint="name the program that it starts, such as the python.exe of its environment",
        )
    if found is None:
        raise NpckitError(
            f'there is no program "{name}" that can be run',
            hint="give its path, and each argument as an item of its own; a script goes after "
            'its interpreter, as in ["python", "{here}/make.py"]',
        )
    return str(Path(found).absolute())


def filled(arguments: Sequence[str], values: Mapping[str, object]) -> list[str]:
    """`arguments` with their placeholders replaced, once: braces in a prompt stay as they are."""
    return [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), each) for each in arguments]
