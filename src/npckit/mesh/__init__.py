"""Operations on surfaces and their textures: simplifying, baking and tinting."""
