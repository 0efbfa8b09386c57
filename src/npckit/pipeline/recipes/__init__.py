"""Recipes: their keys, reading them, and writing starters."""
