"""Game characters that are proven to work."""
