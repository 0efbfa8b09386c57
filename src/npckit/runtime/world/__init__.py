"""What lies round a crowd: the world, its registry and cache of models, and spawn points."""
