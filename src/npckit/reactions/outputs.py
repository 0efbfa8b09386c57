"""A verified model's files: its table, its clip library and its cues."""

from dataclasses import replace

from npckit.core.character import Character
from npckit.core.errors import located
from npckit.formats import gltf
from npckit.formats.ogre.clips import NOTE, assemble
from npckit.formats.ogre.posing import rebased
from npckit.formats.ogre.rigs import Animation
from npckit.reactions.keys import Cues
from npckit.reactions.sources import Listing, Sources, Take
from npckit.reactions.table import CUES, LIBRARY, TABLE, Difference, Entry, Table, encoded
from npckit.storage.files import sha256


def make_files(sources: Sources, model: str, prefixes: tuple[str, ...]) -> dict[str, bytes]:
    """Their content by name. `prefixes` are in upper case. Raises RefusalError."""
    listing = sources.listing()
    # Those that stay out of the library too: a failed import would shift the indices after it.
    with sources.refusing("other_skeleton"):
        animations = [
            take.animation
            if take.rig is listing.rig
            else rebased(take.animation, take.rig, listing.rig)
            for take in listing.takes
        ]
    entries = [_entry(index, take) for index, take in enumerate(listing.takes)]
    chosen = {i: a for i, a in enumerate(animations) if a.name.upper().startswith(prefixes)}
    with sources.refusing("bad_skeleton"), located(listing.rig.source):
        files = _library(listing, model, chosen, entries) if chosen else {}
    table = Table(
        model=model,
        mesh=listing.mesh.file or "",
        skeleton=listing.skeleton.file or "",
        skeleton_sha256=listing.skeleton.sha256 or "",
        manifest=listing.manifest.file or "",
        manifest_sha256=listing.manifest.sha256 or "",
        prefixes=prefixes,
        library=LIBRARY if files else None,
        library_sha256=sha256(files[LIBRARY]) if files else None,
        cues=CUES if files else None,
        notes=tuple(dict.fromkeys(listing.notes)),
        entries=tuple(entries),
    )
    return files | {TABLE: encoded(table)}


def _entry(index: int, take: Take) -> Entry:
    asked = take.asked
    return Entry(
        index=index,
        name=take.animation.name,
        source=take.source.file or "",
        source_sha256=take.source.sha256 or "",
        skeleton_duration=float(f"{take.animation.length:.7g}"),  # it is stored as float32
        manifest_duration=asked.length if asked else None,
        attributes=asked.attributes if asked else {},
        keys=asked.keys if asked else (),
    )


def _library(
    listing: Listing, model: str, chosen: dict[int, Animation], entries: list[Entry]
) -> dict[str, bytes]:
    """The files for the animations `chosen` by index. Adds to their `entries`, and to the notes."""
    made = assemble(listing.rig, chosen.values())
    cues, clips = Cues(listing.rig.names), []
    for index, clip, measured in zip(chosen, made.clips, made.differences, strict=True):
        entry = entries[index]
        events = cues.events(clip.name, entry.skeleton_duration, entry.keys)
        in_order = sorted(filter(None, events), key=lambda event: event.time)
        clips.append(replace(clip, events=tuple(in_order)))
        keys = (
            key.model_copy(update={"event": event.name if event else None})
            for key, event in zip(entry.keys, events, strict=True)
        )
        # Further digits are noise, and would differ between the machines of a cluster.
        joints, vertices = (round(each, 8) for each in (measured.joints, measured.vertices))
        difference = Difference(joints=joints, vertices=vertices, bound=round(made.bound, 8))
        entries[index] = entry.model_copy(
            update={"clip": clip.name, "difference": difference, "keys": tuple(keys)}
        )
        listing.notes.extend(note.message for note in listing.takes[index].rig.notes)
    listing.notes.extend([*(n.message for n in made.notes() if n.id != NOTE), *cues.notes])
    library = Character(model.rpartition("/")[2], made.skeleton, clips=tuple(clips))
    return {LIBRARY: gltf.encode(library), CUES: cues.encode()}
