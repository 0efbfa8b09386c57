"""The HTML report of a character, and the index of a cast."""
