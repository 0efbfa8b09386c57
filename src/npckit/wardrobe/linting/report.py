"""Running every rule over a pack."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from npckit.wardrobe.linting import catalogue, citizens, clips, meshes, pictures, presets
from npckit.wardrobe.model import Finding
from npckit.wardrobe.pack import Pack, opened


@dataclass(frozen=True)
class Lint:
    """A pack's faults: errors first, then by file. Iterating gives the `findings`."""

    findings: tuple[Finding, ...]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    @property
    def passed(self) -> bool:
        """Whether there is no error. There may be warnings."""
        return all(finding.level != "error" for finding in self.findings)


def lint(pack: Pack | str | os.PathLike[str]) -> Lint:
    """Open every file of `pack`, and give each fault with its file and remedy."""
    pack = opened(pack)
    definitions, art = pack.definitions, pack.art
    found = [
        *presets.judged(definitions),
        *art.findings,
        *catalogue.faults(definitions, art, pack.roots),
        *meshes.faults(art),
        *pictures.faults(art),
        *clips.faults(art),
        *presets.faults(definitions, art),
        *citizens.faults(definitions, pack.roots[-1]),
    ]
    ordered = sorted(dict.fromkeys(found), key=lambda f: (f.level != "error", f.file.as_posix()))
    return Lint(tuple(ordered))
