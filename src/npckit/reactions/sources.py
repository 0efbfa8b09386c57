"""A model's animations in their original order, or the reason why that order is not proven."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from npckit.core.errors import NpckitError
from npckit.core.names import listed
from npckit.formats.ogre import skeleton_link
from npckit.formats.ogre.read import SKELETON_FOLDERS
from npckit.formats.ogre.rigs import Animation, Rig
from npckit.formats.ogre.skeletons import read_skeleton
from npckit.reactions.manifests import Import, parse_manifest
from npckit.reactions.media import Media, joined, spellings, stem
from npckit.reactions.store import Lookup
from npckit.storage.files import fold, recording

_BROKEN_XML = "this is not valid XML"


class RefusalError(Exception):
    """A model that gets no table. `reason` is the word by which the summary counts it."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Take:
    """An `animation` of the `rig` in `source`, and the manifest's entry that `asked` for it."""

    animation: Animation
    rig: Rig
    source: Lookup
    asked: Import | None = None


@dataclass(frozen=True)
class Listing:
    """A model's base `rig`, the files that say what it plays, and its `takes` by index."""

    mesh: Lookup
    manifest: Lookup
    skeleton: Lookup
    rig: Rig
    takes: list[Take] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Sources:
    """Reads one model. `lookups` gathers all that was looked for, even if the model is refused."""

    def __init__(self, media: Media, mesh: str) -> None:
        self.media, self.lookups = media, list[Lookup]()
        self._mesh, self._folder = mesh, posixpath.dirname(mesh)

    def listing(self) -> Listing:
        """The base skeleton's own animations, then the manifest's. Raises RefusalError."""
        mesh = self._find("missing_mesh", "", self._mesh)
        manifest = self._find("no_manifest", self._mesh, f"{stem(self._mesh, '.mesh')}.animation")
        with self._reading(manifest, "bad_manifest") as file:
            imports = parse_manifest(self.media.text(file), file)
        with self._reading(mesh, "bad_mesh") as path:
            link = skeleton_link(self.media.path(path))
        if not link:
            raise RefusalError("missing_skeleton", f"{self._mesh}: it names no skeleton")
        # OGRE finds a resource by its bare name, whatever folder the exporter wrote.
        bare = posixpath.basename(link.replace("\\", "/"))
        places = (posixpath.join(folder, bare) for folder in SKELETON_FOLDERS)
        skeleton = self._skeleton(self._mesh, link, *places)
        rig = self._rig(skeleton)
        listing = Listing(mesh, manifest, skeleton, rig)
        own = [each for each in rig.animations if not each.name.startswith("*")]
        if len(own) > 1:
            raise RefusalError(
                "several_animations",
                f"{skeleton.file}: the base skeleton has {_named(own)}, in an order not proven",
            )
        listing.takes.extend(Take(each, rig, skeleton) for each in own)
        self._import(listing, imports, file)
        return listing

    @contextmanager
    def refusing(self, reason: str) -> Iterator[None]:
        """Turn bad input inside the block into a refusal."""
        try:
            yield
        except NpckitError as error:
            why = "truncated_xml" if _BROKEN_XML in error.cause else reason
            raise RefusalError(why, self.media.message(error)) from error

    def _import(self, listing: Listing, imports: list[Import], manifest: str) -> None:
        lines: dict[str, int] = {}
        names = {take.animation.name: take.source.file for take in listing.takes}
        for asked in imports:
            place = f"{manifest}, line {asked.line}"
            source = self._skeleton(place, asked.file)
            if (first := lines.setdefault(_identity(source), asked.line)) != asked.line:
                message = f"{place}: {asked.file} was imported already, at line {first}"
                raise RefusalError("repeated_import", message)
            if _identity(source) == _identity(listing.skeleton):
                if asked.keys:
                    listing.notes.append(f"{place}: the keys of the base skeleton are not used")
                continue
            rig = self._rig(source)
            if len(rig.animations) != 1:
                message = f"{source.file}: it has {_named(list(rig.animations))}, not one"
                raise RefusalError("ambiguous_import", message)
            (animation,) = rig.animations
            if (other := names.setdefault(animation.name, source.file)) != source.file:
                message = f'{source.file}: its animation is "{animation.name}", as is {other}\'s'
                raise RefusalError("repeated_name", message)
            listing.takes.append(Take(animation, rig, source, asked))

    def _skeleton(self, asker: str, *references: str) -> Lookup:
        files = (joined(self._folder, reference) for reference in references)
        candidates = dict.fromkeys(each for file in files for each in spellings(file, ".skeleton"))
        return self._find("missing_skeleton", asker, *candidates)

    def _rig(self, source: Lookup) -> Rig:
        with self._reading(source, "bad_skeleton") as file:
            rig = read_skeleton(self.media.path(file))
        if rig.links:
            message = f"{file}: it borrows from {rig.links[0].file}, at indices that are not proven"
            raise RefusalError("linked_animations", message)
        return rig

    def _find(self, reason: str, asker: str, *candidates: str) -> Lookup:
        lookup = Lookup(candidates=candidates, file=self.media.find(*candidates))
        self.lookups.append(lookup)
        if lookup.file is None:
            raise RefusalError(reason, f"{asker}{': ' if asker else ''}there is no {candidates[0]}")
        return lookup

    @contextmanager
    def _reading(self, lookup: Lookup, reason: str) -> Iterator[str]:
        """Note the hash of the very bytes that the block reads: the file may change meanwhile."""
        assert lookup.file is not None
        with recording() as reads, self.refusing(reason):
            try:
                yield lookup.file
            finally:
                lookup.read, lookup.sha256 = True, reads.get(self.media.path(lookup.file))


def _identity(skeleton: Lookup) -> str:
    """Equal for the binary and the XML form of one skeleton."""
    return fold(stem(skeleton.file or "", ".skeleton"))


def _named(animations: list[Animation]) -> str:
    names = listed((each.name for each in animations), 6)
    return f"{len(animations)} animations ({names})" if animations else "no animation"
