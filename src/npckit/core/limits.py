"""The most that a file may hold, for every reader. docs/limits.md states each of these."""

from dataclasses import dataclass

from npckit.core.errors import NpckitError

MAX_FILE_BYTES = 1 << 31
MAX_NODES = 65_536  # of a scene: joints, and all that is not one
MAX_JOINTS = 4096
MAX_NODE_DEPTH = 1024
MAX_PARTS = 16_384  # meshes of one material, with each copy counted
MAX_MORPHS = 4096  # of one mesh
MAX_LINKS = 1024  # material libraries of an OBJ, or skeletons that an OGRE one borrows from
MAX_OGRE_BONES = 1024  # tables of bone by bone are kept; OGRE itself stops at 256
MAX_OGRE_ANIMATIONS = 2048  # each takes a millisecond to pose, however short
MAX_CLIPS = 16_384
MAX_RESTING_CHANNELS = 1 << 22  # that a written GLB gains, so that no clip leaks into the next
MAX_CLIP_SECONDS = 3600  # measuring a clip takes time by its length, which one key can state
MAX_PIXELS = 1 << 27  # 16,384 by 8,192
MAX_CLIMB = 2  # folders above a model's own, from which it may take any image

# The numbers that a glTF file may unpack to, through copies, sparse accessors and compression.
UNPACKED_NUMBERS, UNPACKED_NUMBERS_A_BYTE = 1 << 25, 32

# What ufbx and Draco may use: the least, then more memory for each byte given and for each corner
# or key found, and a second of processor time more for every so much of that memory.
DECODER_SECONDS, DECODER_BYTES = 2.0, 768 << 20
DECODER_BYTES_A_BYTE, DECODER_BYTES_AN_ITEM = 100, 1000
DECODER_BYTES_A_SECOND = 100_000_000


@dataclass
class Budget:
    """The work that one file may still ask for: a few bytes can state a great deal."""

    left: float
    cause: str
    hint: str | None = "shorten its clips, or split them among files"

    def spend(self, amount: float) -> None:
        """Raise once there is nothing left."""
        self.left -= amount
        if self.left < 0:
            raise NpckitError(self.cause, hint=self.hint)


def at_most(count: float, limit: float, what: str, *, hint: str = "split or simplify it") -> None:
    """Refuse a file that has more than `limit` of `what`, which is a plural such as `joints`."""
    if not count <= limit:
        raise NpckitError(
            f"it has {count:,.0f} {what}, and npckit reads at most {limit:,.0f}", hint=hint
        )


def clip_fits(name: str, seconds: float) -> None:
    """Refuse a clip that is too long to be meant."""
    if not seconds <= MAX_CLIP_SECONDS:
        raise NpckitError(
            f'the clip "{name}" lasts {seconds:,.6g} s, which is over an hour',
            hint="are its key times in seconds? Export it again, or cut it",
        )
