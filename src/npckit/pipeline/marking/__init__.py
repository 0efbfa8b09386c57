"""Correcting a fitted skeleton: the markers, their place in a recipe, and a trial of them."""
