"""The gates: measurements of the skinned surface against hard limits."""
