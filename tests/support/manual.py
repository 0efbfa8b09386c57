"""The manual's pages, parsed: their blocks, code spans, links and anchors."""

import re
import runpy
import shlex
from collections import Counter
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(text(page))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page, language=None):
    """(language, first line's number, code) for each block. An indented one has no language."""
    found = [t for t in _tokens(page) if t.type in ("fence", "code_block")]
    return [(t.info, t.map[0] + 2, t.content) for t in found if language in (None, t.info)]


def spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    found = (token.attrs.get("href") or token.attrs.get("src") for token in _inline(page))
    return [each for each in found if each]


def anchors(page):
    """Those that GitHub gives the headings."""
    tokens, seen = _tokens(page), Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[index + 1].children)
            slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def commands(code):
    """The words of each command in a shell block."""
    for line in code.replace("\\\n", " ").splitlines():
        for command in line.split(" && "):
            if words := shlex.split(command, comments=True):
                yield words


@cache
def library():
    """The names in the script that writes the library reference."""
    return runpy.run_path(str(ROOT / "docs" / "make_library.py"))
