"""Citizens and their names, from a UUID and a catalogue."""

from npckit.wardrobe.generation.people import as_uuid, citizen, name_for

__all__ = ["as_uuid", "citizen", "name_for"]
