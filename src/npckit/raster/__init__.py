"""Pictures, drawn on the CPU."""
