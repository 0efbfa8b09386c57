"""Skeletons, weights and the parts that hang on them."""
