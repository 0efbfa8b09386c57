"""Editing clips offline: loops, root motion, the recipe's edits, and the repair that uses them."""
