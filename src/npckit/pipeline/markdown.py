"""Putting users' text into Markdown, where it stays text."""

import re


def plain(text: str) -> str:
    """Make one line that Markdown shows as it is. An underscore inside a word needs no escape."""
    return re.sub(r"[\\`*\[\]<>]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def verbatim(text: str) -> str:
    """Fence `text`, whatever fences it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n" + text.strip("\n") + f"\n{fence}"
