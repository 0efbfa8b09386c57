"""What a player has achieved, and what that unlocks."""

from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from uuid import UUID

from npckit.wardrobe.ids import word
from npckit.wardrobe.model import Unlock


@dataclass(frozen=True, eq=False)
class Player:
    """The host's account of a player. Letter case is ignored in all but `id`.

    Attributes:
        advancements: the ids of those completed.
        progression: for the id of each tree, the nodes reached, or the level reached at each.
    """

    id: str | UUID
    _: KW_ONLY
    level: int = 0
    advancements: Collection[str] = ()
    progression: Mapping[str, Collection[str] | Mapping[str, int]] = field(default_factory=dict)


def as_player(player: Player | str | UUID) -> Player:
    """A bare id is a player who has achieved nothing."""
    return player if isinstance(player, Player) else Player(player)


def lacking(unlock: Unlock, player: Player) -> str | None:
    """In words, what keeps `player` from `unlock`, grants aside; None if nothing does."""
    match unlock.type:
        case "always":
            return None
        case "level":
            return None if player.level >= unlock.level else f"needs level {unlock.level}"
        case "advancement":
            done = any(_same(unlock.id, each) for each in _names(player.advancements))
            return None if done else f"needs the advancement {unlock.id}"
        case "progression":
            if _has_progressed(unlock, player):
                return None
            level = f" at level {unlock.level}" if unlock.level else ""
            return f"needs {unlock.node or 'progress'}{level} in {unlock.id or 'any tree'}"
        case "granted":
            return "needs a grant"
    return "is locked"


def _has_progressed(unlock: Unlock, player: Player) -> bool:
    for tree, nodes in player.progression.items():
        if unlock.id is None or _same(unlock.id, tree):
            levels = nodes if isinstance(nodes, Mapping) else dict.fromkeys(_names(nodes), 1)
            for node, level in levels.items():
                is_wanted = unlock.node is None or _same(unlock.node, node)
                if is_wanted and level >= max(unlock.level, 1):
                    return True
    return False


def _names(names: Collection[str]) -> Collection[str]:
    return [names] if isinstance(names, str) else names


def _same(wanted: str | None, held: str) -> bool:
    def plain(name: str) -> str:
        return word(name).removeprefix("minecraft:")

    return wanted is not None and plain(wanted) == plain(held)
