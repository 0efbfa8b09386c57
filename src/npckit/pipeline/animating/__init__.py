"""`animate`: a whole move set, from artists' clips where they suit and generated elsewhere."""
