"""The gates on the clips that `fix`, `merge`, `generate` or `animate` has just written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from npckit.checks.results import CheckResult
from npckit.core.character import Character
from npckit.motion.finish.placing import Root
from npckit.pipeline.checking import check
from npckit.pipeline.files import added, as_character, renamed_clips
from npckit.pipeline.fixing import LACKING, UNMENDED, fix


@dataclass(frozen=True)
class Rechecked:
    """A verb's result, with the gates on its file. `before` has those clips in that order."""

    character: Character
    after: CheckResult
    before: CheckResult | None = None

    @property
    def unmended(self) -> list[str]:
        """The names of the clips that were left as they were."""
        return [note.where or "" for note in self.character.notes if note.id == UNMENDED]

    @property
    def passed(self) -> bool:
        """Every clip was made and mended, and no gate failed."""
        lacks = any(note.id == LACKING for note in self.character.notes)
        return self.after.passed and not self.unmended and not lacks


def fix_and_compare(
    file: Path, output: Path, *, clips: Sequence[str] | None, root: Root | None
) -> Rechecked:
    """As `fix`, with the figures of each clip that was asked for, before and after."""
    source = as_character(file)
    fixed = fix(source, output, clips=clips, root=root)
    asked = renamed_clips(source, clips)[1]
    pairs = zip(source.clips, fixed.clips, strict=True)
    old_names = {new.name: old.name for old, new in pairs if new.name in asked}
    before = check(source, clips=old_names.values())
    return Rechecked(fixed, check(output, clips=old_names), before)


def added_clips(merged: Character, output: Path) -> Rechecked:
    """Of what `merge` or `animate` wrote to `output`. With no mesh there is nothing to measure."""
    return Rechecked(
        merged, check(output, clips=added(merged)) if merged.meshes else CheckResult(())
    )


def generated_clips(creature: Character, output: Path) -> Rechecked:
    """Of what `generate` wrote to `output`."""
    made = [clip.name for clip in creature.clips if clip.origin == "generated"]
    return Rechecked(creature, check(output, clips=made))
