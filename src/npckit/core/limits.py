"""The most that a file may hold, for every reader. docs/limits.md states each of these."""

from npckit.core.errors import NpckitError

MAX_FILE_BYTES = 1 << 31
MAX_NODES = 65_536  # of a scene: joints, and all that is not one
MAX_JOINTS = 4096
MAX_NODE_DEPTH = 1024
MAX_PARTS = 16_384  # meshes of one material, with each copy counted
MAX_MORPHS = 4096  # of one mesh
MAX_CLIPS = 16_384
MAX_CLIP_SECONDS = 3600  # measuring a clip takes time by its length, which one key can state
MAX_PIXELS = 1 << 27  # 16,384 by 8,192


def at_most(count: float, limit: float, what: str, *, hint: str = "split or simplify it") -> None:
    """Refuse a file that has more than `limit` of `what`, which is a plural such as `joints`."""
    if not count <= limit:
        raise NpckitError(
            f"it has {count:,.0f} {what}, and npckit reads at most {limit:,.0f}", hint=hint
        )
