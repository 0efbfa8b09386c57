"""Finding a pack's faults before a game does."""

from npckit.wardrobe.linting.report import Lint, lint

__all__ = ["Lint", "lint"]
