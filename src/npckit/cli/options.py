"""The application, its exit statuses, and the flags that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

import npckit

DONE, GATE_FAILED, BAD_INPUT = 0, 1, 2

Output = Annotated[Path, Parameter(name=["--output", "-o"], help="The file to write.")]
Json = Annotated[bool, Parameter(help="Print only JSON on standard output.")]
Verbose = Annotated[bool, Parameter(help="Print every guess and note, and bone maps in full.")]
Height = Annotated[float | None, Parameter(help="Scale it to stand this many metres tall.")]
Triangles = Annotated[int | None, Parameter(help="Reduce it to at most this many triangles.")]
Units = Annotated[
    str | None, Parameter(help="The source's unit: m, dm, cm, mm, in, ft, or metres.")
]
Up = Annotated[
    str | None, Parameter(help="The source's up axis, such as +Z.", allow_leading_hyphen=True)
]
Front = Annotated[
    str | None,
    Parameter(help="The axis that the source faces, such as -Y.", allow_leading_hyphen=True),
]
Library = Annotated[
    list[Path] | None, Parameter(help="A folder of your own clips. May be repeated.")
]
Root = Annotated[
    Literal["in_place", "motion", "keep"] | None,
    Parameter(help="Take travel out, give it to a root joint, or keep it where it is."),
]

app = App(
    name="npckit",
    help="Turns meshes, rigs and clips into game characters that are proven to work.\n\n"
    "Exit status: 0 done, 1 a gate failed, 2 bad input or usage.",
    version=npckit.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
