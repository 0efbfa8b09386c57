"""Where npckit keeps what it can make or fetch again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Return npckit's folder in the user's cache, or `NPCKIT_CACHE`. It may not exist yet."""
    base = os.environ.get("NPCKIT_CACHE") or platformdirs.user_cache_dir("npckit", False)
    return Path(base).absolute()
