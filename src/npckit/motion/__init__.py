"""Moving clips between rigs, and repairing them."""
