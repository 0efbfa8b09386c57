"""The index of the packs that ships with npckit, and which of them suit a body."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from npckit.anatomy.body import Body
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.rig import Rig
from npckit.motion.generate.proportions import is_fluked
from npckit.motion.library.likeness import Proportions
from npckit.storage.tables import Table, package_tables

_PARTS = ("arms", "legs", "wings", "tail")
# As a frog is from a fox. Beyond it, a generated clip suits the body better than a borrowed one.
_TOO_UNLIKE = 0.7


@dataclass(frozen=True)
class Take:
    """One clip of the library.

    Attributes:
        pack: the name of the pack that holds it.
        name: as it is called there.
        role: its name in a move set, such as `Walk`; None if it comes only when it is asked for.
        tags: words for what it is, such as `attack` or `social`.
    """

    pack: str
    name: str
    role: str | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class ClipPack:
    """One file of clips, made for one body.

    Attributes:
        plan: the body plan of that body.
        suits: the plans that may take its clips.
        size: of its file, in bytes.
        file: where it lies, if it is the user's own.
    """

    name: str
    title: str
    plan: str
    suits: tuple[str, ...]
    takes: tuple[Take, ...] = field(repr=False)
    _proportions: Proportions = field(repr=False)
    _needs: tuple[str, ...] = field(default=(), repr=False)
    author: str = ""
    license: str = ""
    url: str = ""
    size: int = 0
    sha256: str = ""
    file: Path | None = None
    _address: str = field(default="", repr=False)

    @property
    def credit(self) -> str:
        """Internal: whose work it is, in one line."""
        return f"{self.title}, by {self.author}. {self.license}. {self.url}"


def _pack(name: str, table: Table) -> ClipPack:
    repository, commit, path = table["repository"], table["commit"], table["path"]
    return ClipPack(
        name,
        table["title"],
        table["plan"],
        tuple(table["suits"]),
        tuple(
            Take(name, take, facts.get("role"), tuple(facts["tags"]))
            for take, facts in table["takes"].items()
        ),
        Proportions(**table["proportions"]),
        tuple(table.get("needs", ())),
        author=table["author"],
        license=table["license"],
        url=f"https://github.com/{repository}/blob/{commit}/{path}",
        size=table["size"],
        sha256=table["sha256"],
        _address=f"{repository}/{commit}/{path}",
    )


PACKS = {name: _pack(name, t) for name, t in package_tables(__package__, "index.toml").items()}


def pack_named(name: str) -> ClipPack:
    """Find a pack of the index."""
    if name not in PACKS:
        raise NpckitError(f'there is no pack "{name}"', hint=did_you_mean(name, PACKS))
    return PACKS[name]


def by_likeness(packs: Iterable[ClipPack], rig: Rig, own: Proportions) -> list[ClipPack]:
    """Sort `packs` for a body: those that suit it, the user's own first, and the most like it."""
    return sorted(
        packs,
        key=lambda pack: (
            not suits(pack, rig),
            pack.file is None,
            # Wings outweigh any proportion: a pack for a body without them leaves them still.
            "wings" not in pack._needs,
            own.distance(pack._proportions),
        ),
    )


def is_like(pack: ClipPack, own: Proportions) -> bool:
    """Tell whether `pack` was made for a body like enough for its clips to be taken unasked."""
    return own.distance(pack._proportions) < _TOO_UNLIKE


def suits(pack: ClipPack, rig: Rig) -> bool:
    """Tell whether a body with that `rig` is of a kind that can take the clips of `pack`."""
    return rig.plan in pack.suits and _has(rig, pack._needs)


def can_do(take: Take, body: Body) -> bool:
    """Tell whether `body` has the parts that `take` is about. A whale's flukes are no tail fin."""
    parts = [tag for tag in take.tags if tag in _PARTS]
    return _has(body.rig, parts) and not ("tailfin" in take.tags and is_fluked(body))


def _has(rig: Rig, parts: Sequence[str]) -> bool:
    return all(getattr(rig, part) for part in parts)
