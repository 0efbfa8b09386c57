"""Running one function over many items, so that a crash costs only its own item."""

from npckit.storage.batches.running import check_jobs, run_batch
from npckit.storage.batches.serving import Crash

__all__ = ["Crash", "check_jobs", "run_batch"]
