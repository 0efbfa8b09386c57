"""The character model, array mathematics and compiled kernels."""
