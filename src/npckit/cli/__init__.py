"""The command line: a thin shell over the functions of the same names."""

from npckit.cli.entry import main

__all__ = ["main"]
