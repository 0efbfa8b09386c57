"""The command line: a thin shell over the functions of the same names.

Nothing heavy is imported until a command runs.
"""

from npckit.cli.entry import main

__all__ = ["main"]
