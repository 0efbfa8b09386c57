"""What lies round a crowd: the world, its registry of models, props and display state."""
