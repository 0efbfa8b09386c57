"""Lines and columns on a terminal. Users' names are shown as text, never as markup or control."""

import sys
from collections.abc import Iterable, Sequence

# Text, or text and a status that colours it.
Cell = str | tuple[str, str]

_STYLES = {"pass": "green", "warn": "yellow", "fail": "bold red", "not_measured": "dim"}
_STYLES |= {"heading": "bold"}
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 10}


def line(*cells: Cell, error: bool = False) -> None:
    """Print `cells` end to end, on standard output or standard `error`."""
    stream = sys.stderr if error else sys.stdout
    pieces = [(cell, "") if isinstance(cell, str) else cell for cell in cells]
    pieces = [(text.translate(_CONTROLS), _STYLES.get(status, "")) for text, status in pieces]
    if stream.isatty():
        from rich.console import Console
        from rich.text import Text

        Console(file=stream).print(Text.assemble(*pieces), soft_wrap=True)
    else:
        print("".join(text for text, _ in pieces).rstrip(), file=stream)


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Print aligned columns after an empty line; nothing if there are no `rows`."""
    from rich.cells import cell_len

    body = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    if not body:
        return
    body.insert(0, [(heading, "heading") for heading in headings])
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*body, strict=True)]
    line()
    for row in body:
        cells = zip(row, widths, strict=True)
        line(
            *(
                (text + " " * (width + 2 - cell_len(text)), status)
                for (text, status), width in cells
            )
        )
