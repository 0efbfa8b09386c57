"""From recipes to checked characters in an output folder."""
