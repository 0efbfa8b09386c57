"""The HTML report of a character, and the index of a cast."""

from npckit.report.cast import CastEntry, cast_page
from npckit.report.page import character_page

__all__ = ["CastEntry", "cast_page", "character_page"]
