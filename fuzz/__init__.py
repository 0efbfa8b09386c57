"""Damaged input for every reader that npckit has of its own: see docs/limits.md."""
