"""The one error that bad input raises, and the log that tells of the rest."""

import difflib
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from npckit.core.names import listed


def _encodable(record: logging.LogRecord) -> bool:
    """Spell out the bytes of a path that is not Unicode, which no log file could hold."""
    text = record.getMessage()
    if (spelt := text.encode("utf-8", "backslashreplace").decode()) != text:
        record.msg, record.args = spelt, ()
    return True


logging.getLogger("npckit").addFilter(_encodable)


class NpckitError(Exception):
    """Bad input or usage. Reads as `file, place: cause`, with the next step on a second line."""

    def __init__(
        self,
        cause: str,
        *,
        file: str | os.PathLike[str] | None = None,
        place: str | None = None,
        hint: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = None if file is None else os.fspath(file)
        self.place = place
        self.hint = hint

    @property
    def headline(self) -> str:
        """The message without its hint."""
        where = ", ".join(part for part in (self.file, self.place) if part)
        return f"{where}: {self.cause}" if where else self.cause

    def __str__(self) -> str:
        return f"{self.headline}\n  {self.hint}" if self.hint else self.headline


@contextmanager
def located(file: str | os.PathLike[str] | None, place: str | None = None) -> Iterator[None]:
    """Say where errors raised inside come from. One that names another file keeps that name."""
    name = None if file is None else os.fspath(file)
    try:
        yield
    except NpckitError as error:
        if name is None or error.file in (None, name):
            error.file = error.file or name
            error.place = error.place or place
            raise
        raise NpckitError(error.headline, file=name, place=place, hint=error.hint) from error


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A hint that names the choice nearest to `word`, or else lists the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    near = near or [folded for folded in by_folded if word.casefold() in folded]
    if near:
        return f'did you mean "{by_folded[near[0]]}"?'
    names = list(by_folded.values())
    if not names:
        return "there are none to choose from"
    return f"choose from {listed(names, 12)}"
