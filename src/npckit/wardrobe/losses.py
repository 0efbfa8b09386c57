"""What a pack's faults cost those who are dressed from it, for one who has not run lint."""

from collections import Counter
from collections.abc import Iterable

from npckit.core.character import Note
from npckit.wardrobe.model import Appearance
from npckit.wardrobe.pack import Pack
from npckit.wardrobe.showing import MEANT

_MOST_FILES = 8


def rejections(pack: Pack) -> list[Note]:
    """The files that were left out in opening `pack`."""
    errors = [finding for finding in pack.findings if finding.level == "error"]
    messages = [f"left out {e.file}: {e.message}; {e.remedy}" for e in errors[:_MOST_FILES]]
    if more := len(errors) - len(messages):
        messages.append(f"left out {more} more of the pack's files: see `npckit wardrobe lint`")
    return [Note("rejected", message) for message in messages]


def of_town(pack: Pack, town: Iterable[Appearance]) -> list[Note]:
    """The `rejections`, and then what citizens go without, each said once."""
    losses = Counter[tuple[str, str]]()
    for citizen in town:
        for slot in sorted(pack.definitions.settings.required_slots - citizen.parts.keys()):
            losses["no_candidate", f'no part suits them in the required slot "{slot}"'] += 1
        skips = pack.explain(citizen).skipped
        losses.update(("skipped", skip.message) for skip in skips if skip.reason not in MEANT)
    notes = [Note(kind, f"for {n} citizen(s), {message}") for (kind, message), n in losses.items()]
    return [*rejections(pack), *notes]
