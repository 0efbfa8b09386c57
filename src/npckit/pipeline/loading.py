"""`load`: a file as a character with its rig."""

import os
from contextlib import suppress

from npckit import formats
from npckit.anatomy.infer import rig_of
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.formats.bedrock import Dialect


def load(
    path: str | os.PathLike[str],
    *,
    units: str | float | None = None,
    up: str | None = None,
    front: str | None = None,
    dialect: Dialect = "blockbench",
) -> Character:
    """Read a model or motion file, whatever its suffix. `notes` say what was lost or guessed.

    The result is in metres with +Y up, and has its `rig`. The options describe the source, in its
    own axes, and override what it states or what would be guessed.

    Args:
        units: `m`, `dm`, `cm`, `mm`, `in` or `ft`, or the metres in one of its units.
        up: the axis that points up, such as `+Z`, `z` or `-y`.
        front: the axis that the character faces. With it, the result is turned to face +Z.
        dialect: whose reading of a Bedrock model to follow where the two programs differ:
            `blockbench` or `geckolib`. Other formats have only one.
    """
    character = formats.load(path, units=units, up=up, front=front, dialect=dialect)
    # A file whose roles make no body must still open, so that they can be corrected.
    with suppress(NpckitError):
        rig_of(character)
    return character
