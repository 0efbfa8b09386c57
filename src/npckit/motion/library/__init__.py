"""The library of artists' clips: its index, its files, and the user's own packs."""
