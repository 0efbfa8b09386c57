"""Finding and reading input files, and keeping track of which were read."""

import glob
import hashlib
import logging
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PureWindowsPath

from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.limits import MAX_FILE_BYTES

# A pattern of the folded names that Windows keeps for devices, with any suffix or none.
DEVICES = r"(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[\d¹²³])"

Reads = dict[Path, str | None]
"""The SHA-256 of each file read, by absolute path; None for one looked for and not found."""

OnError = Callable[[NpckitError], object]
"""Takes the error of a folder that cannot be listed."""

_recordings: ContextVar[tuple[Reads, ...]] = ContextVar("recordings", default=())
# For each recording: by the path that was asked for, what `resolve` found in another spelling.
_spellings: ContextVar[tuple[dict[Path, Path], ...]] = ContextVar("spellings", default=())


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file. Every reader comes through here, so that `recording` misses none."""
    path = Path(path)
    try:
        if path.is_dir():
            raise NpckitError("this is a folder, not a file", file=path, hint="name a file in it")
        if not path.is_file():
            _record(path, None)
            raise NpckitError("there is no such file", file=path, hint=_neighbour(path))
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            cause = f"it has {size:,} bytes, and npckit reads at most {MAX_FILE_BYTES >> 30} GiB"
            raise NpckitError(cause, file=path, hint="split or simplify it")
        data = path.read_bytes()
    except OSError as error:
        _record(path, None)
        raise NpckitError(
            f"cannot be read: {error.strerror or error}",
            file=path,
            hint="check its name and permissions, and that no other program has locked it",
        ) from error
    _record(path, data)
    return data


def resolve(base: Path, reference: str) -> Path:
    """The path that `reference` means in a file that lies in the folder `base`.

    Files travel between systems, so backslashes, another letter case and another Unicode
    normal form are all accepted. If nothing exists, the result is the plain join.
    """
    if is_remote(reference, base):
        raise NpckitError(
            f"it refers to {reference}, and npckit reads nothing from the network",
            hint="copy that file here, or give its share a drive letter, and refer to it so",
        )
    plain = base / reference.replace("\\", "/")
    if _exists(plain):
        return plain
    found = _respelt(plain)
    if _exists(found):
        for spellings in _spellings.get():
            spellings[plain.absolute()] = found.absolute()
    else:
        _record(plain, None)
    return found


def looked_for(reads: Reads) -> Reads:
    """Add to `reads`, as absent, what `resolve` would now find in place of an absent file."""
    return {_respelt(path): None for path, digest in reads.items() if digest is None} | reads


def changed(reads: Reads) -> list[Path]:
    """List the files that a reader would now find different from `reads`."""
    return [path for path, digest in looked_for(reads).items() if hash_file(path) != digest]


def _respelt(plain: Path) -> Path:
    found = Path(plain.anchor)
    for part in plain.parts[1:] if plain.anchor else plain.parts:
        if not _exists(found / part):
            alike = [name for name in _names(found) if fold(name) == fold(part)]
            if not alike:
                return plain
            part = alike[0]
        found /= part
    return found


def is_remote(reference: str, base: Path) -> bool:
    """Whether Windows would look for `reference` on a share other than the one that holds `base`.

    Only the text is judged: to ask whether such a file exists is already to log in to its host.
    """
    text = reference.replace("\\", "/")
    if not re.match(r"//|/\?\?/", text) or re.match(r"//\?/[A-Za-z]:/(?!.*\.\.)", text):
        return False
    share = PureWindowsPath(base.absolute()).drive
    return not share or ".." in text or fold(PureWindowsPath(text).drive) != fold(share)


def stays_inside(name: str) -> bool:
    """Whether the path `name` leads below the folder that it is joined to, on every system."""
    parts = re.split(r"[/\\]", name)
    # Windows drops dots and spaces from the end of a name, and starts afresh at a drive.
    return all(part.strip(". ") and part[1:2] != ":" and "\0" not in part for part in parts)


def relative(path: Path, folder: Path) -> str:
    """How a file in `folder` refers to `path`, with forward slashes: the inverse of `resolve`."""
    path, folder = path.absolute(), folder.absolute()
    real = os.path.realpath
    try:
        short = os.path.relpath(path, folder)
        # Below a symbolic link, `..` does not lead back to where the link is.
        if real(folder / short) != real(path):
            short = os.path.relpath(Path(real(path.parent), path.name), real(folder))
    except ValueError:  # on another Windows drive
        return path.as_posix()
    return Path(short).as_posix()


def files_in(
    folder: Path, suffixes: Collection[str], *, deep: bool = False, on_error: OnError | None = None
) -> list[Path]:
    """The files in `folder`, or with `deep` below it, that end in `suffixes`; no hidden ones.

    A folder that is there but cannot be listed goes to `on_error`, such as `refuse` or `warn`.
    Leave that out only where nobody relies on having all of the files.
    """
    found = []
    for entry in _entries(folder, on_error):
        path = folder / entry.name
        if entry.name.startswith("."):
            continue
        if _is_folder(entry):
            if deep and not entry.is_symlink():
                found += files_in(path, suffixes, deep=True, on_error=on_error)
        elif entry.name.lower().endswith(tuple(suffixes)):
            found.append(path)
    return found


def subfolders(folder: Path, on_error: OnError) -> list[Path]:
    """List the folders just below `folder`, by name."""
    return [folder / entry.name for entry in _entries(folder, on_error) if _is_folder(entry)]


def refuse(error: NpckitError) -> None:
    """An `OnError` that ends the search."""
    raise error


def warn(error: NpckitError) -> None:
    """An `OnError` that says so, and goes on."""
    logging.getLogger("npckit").warning("passed over %s", error.headline)


@contextmanager
def recording(into: Reads | None = None) -> Iterator[Reads]:
    """Collect the files that are read, or looked for in vain, inside the block. Blocks nest."""
    reads: Reads = {} if into is None else into
    spellings: dict[Path, Path] = {}
    token = _recordings.set((*_recordings.get(), reads))
    spelling_token = _spellings.set((*_spellings.get(), spellings))
    try:
        yield reads
    finally:
        _recordings.reset(token)
        _spellings.reset(spelling_token)
        # Were the plain spelling to appear, it would be read instead. A file that was only
        # located is no input, and `looked_for` would take it for a newcomer.
        for plain, found in spellings.items():
            if found in reads:
                reads.setdefault(plain, None)


def record_names(folder: Path) -> None:
    """Count the names in and below `folder` as an input, for a reader that searches it."""
    if _recordings.get():
        _record(folder, _listing(folder) if folder.is_dir() else None)


def record_absent(path: Path) -> None:
    """Count it as an input that there is no file at `path`."""
    _record(path, None)


def is_wildcard(path: Path) -> bool:
    """Whether `path` is a pattern. The shells of Windows leave those to the program."""
    return any(mark in str(path).removeprefix("\\\\?\\") for mark in "*?") and not _exists(path)


def wildcard_matches(pattern: Path, *, on_error: OnError) -> list[Path]:
    """What fits `pattern`, in order. Brackets are plain: they are common in downloads' names."""

    def fitting(path: Path) -> list[Path]:
        found = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207
        return [Path(each) for each in sorted(found)]

    # `glob` passes over a folder that it cannot list, so try each that it has to look into.
    steps = [step for step in (pattern, *pattern.parents) if is_wildcard(step)]
    inner = {step if step.name == "**" else step.parent for step in steps}
    for folder in sorted({folder for step in inner for folder in fitting(step)}):
        _entries(folder, on_error)
    return fitting(pattern)


def expanded(paths: Iterable[Path]) -> list[Path]:
    """`paths`, with each wildcard replaced by its matches."""
    found = []
    for path in paths:
        matches = wildcard_matches(path, on_error=refuse) if is_wildcard(path) else [path]
        if not matches:
            raise NpckitError("nothing matches", file=path, hint="check the folder and the pattern")
        found += matches
    return found


def search(folder: Path, suffix: str) -> list[Path]:
    """The files in `folder` that end in `suffix`. Their names are an input, called `*suffix`."""
    _record(folder / f"*{suffix}", _matches(folder / f"*{suffix}"))
    return files_in(folder, (suffix,))


def is_search(path: Path) -> bool:
    """Whether `path` is no file, but the record of a `search`."""
    return path.name.startswith("*.") and not _exists(path)


def sha256(data: bytes) -> str:
    """In hexadecimal."""
    return hashlib.sha256(data).hexdigest()


def hash_file(path: Path) -> str | None:
    """The SHA-256 of a file as it is now, or None if it cannot be read.

    That of a folder is of the names in and below it, and that of a search of the names found.
    """
    try:
        if is_search(path):
            return sha256(names) if (names := _matches(path)) else None
        if path.is_dir():
            return sha256(_listing(path))
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def fold(name: str) -> str:
    """A key that is equal for file names which Windows or macOS would take for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _record(path: Path, data: bytes | None) -> None:
    if recordings := _recordings.get():
        digest = None if data is None else sha256(data)
        for reads in recordings:
            # The first sight is kept: a file that changes during a build must look changed after.
            reads.setdefault(path.absolute(), digest)


def _listing(folder: Path) -> bytes:
    names = (file.relative_to(folder).as_posix() for file in files_in(folder, ("",), deep=True))
    return os.fsencode("\n".join(names))


def _matches(pattern: Path) -> bytes | None:
    names = (file.name for file in files_in(pattern.parent, (pattern.name[1:],)))
    return os.fsencode("\n".join(names)) or None


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on a name that is too long)


def _entries(folder: Path, on_error: OnError | None = None) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        pass
    except OSError as error:
        if on_error:
            cause = f"this folder cannot be read: {error.strerror or error}"
            on_error(NpckitError(cause, file=folder, hint="check its name and permissions"))
    return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that may not be followed
        return False


def _names(folder: Path) -> list[str]:
    return [entry.name for entry in _entries(folder)]


def _neighbour(path: Path) -> str:
    if not _exists(path.parent):
        return f"there is no folder {path.parent} either; check the path"
    alike = [name for name in _names(path.parent) if fold(name).endswith(fold(path.suffix))]
    return did_you_mean(path.name, alike) if alike else "check the path"
