"""Modular characters: part packs, presets, outfits and generated citizens."""

__all__: list[str] = []
