"""Compiled loops. Importing one imports Numba, so callers import them where they are used."""
