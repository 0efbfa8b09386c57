"""Clip tables and libraries from a tree of unit definitions, and choosing from them."""

__all__: list[str] = []
