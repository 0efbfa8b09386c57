"""Text documents, atomic writes, hashes and the formats that npckit stores."""
