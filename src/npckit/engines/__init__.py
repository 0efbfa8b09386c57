"""Characters in game engines. Each engine's module is imported by name, when it is wanted."""
