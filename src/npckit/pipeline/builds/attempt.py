"""Filling the attempt folder: the GLB, the gates on it as written, and all that describes it."""

import os
import re
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from npckit import formats, raster
from npckit.anatomy.body import Body
from npckit.anatomy.infer import body_of
from npckit.anatomy.posture import standing_vertices
from npckit.anatomy.summary import anatomy_summary
from npckit.checks import check
from npckit.checks.results import CheckResult
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.core.material import TINT_MASK, Image
from npckit.core.names import unique
from npckit.core.tint import format_color, parse_color
from npckit.formats import gltf
from npckit.pipeline.builds import folders as names
from npckit.pipeline.builds.controlling import controller_for, played
from npckit.pipeline.builds.credits import credits_page
from npckit.pipeline.builds.folders import Folders
from npckit.pipeline.builds.in_godot import played_in_godot
from npckit.pipeline.builds.stages import Assembly
from npckit.pipeline.checking import with_facts
from npckit.pipeline.fixing import kinds_in_words, unmended
from npckit.pipeline.recipes.reading import Recipe
from npckit.report import character_page
from npckit.statemachine import CONTROLLER, encode_machine
from npckit.storage.atomic import write_bytes
from npckit.storage.files import Reads, relative, sha256
from npckit.storage.manifest import (
    ClipRecord,
    FileRecord,
    Manifest,
    MaskRecord,
    PlayEngine,
    Status,
    write_manifest,
)


class Attempt:
    """One try at a recipe. Its manifest lists only the files that this try has written."""

    def __init__(self, recipe: Recipe, folders: Folders, reads: Reads) -> None:
        self._recipe, self._folders, self._reads = recipe, folders, reads
        self._home = recipe.document.file.parent
        self._outputs: list[FileRecord] = []

    def begin(self) -> None:
        """Claim the folder, and clear what an earlier attempt left."""
        self._folders.begin(self._manifest("building"))

    def fail(self, cause: str) -> None:
        """Record that it stopped short."""
        with suppress(NpckitError):  # on a full disk it stays `building`, and the cause is not lost
            manifest = self._manifest("failed", error=self._portable(cause))
            write_manifest(self._folders.attempt, manifest)

    def complete(self, assembly: Assembly, play_check: PlayEngine | None) -> Manifest:
        """Write every output, the manifest last, whether or not the gates pass."""
        folder, model = self._folders.attempt, self._folders.model
        draft = measured(assembly.character, assembly, self._recipe)
        self._write(model, gltf.encode(with_facts(assembly.character, draft)))

        written = formats.load(folder / model)
        body = body_of(written)
        result = measured(written, assembly, self._recipe, body)
        machine = controller_for(written, self._recipe, assembly.machines)
        if machine:
            self._write(CONTROLLER, encode_machine(machine))
        result, status = played(written, machine, result, self._recipe, body)
        engine = None
        if play_check and result.passed:
            named = replace(written, name=self._recipe.name)
            result, engine = played_in_godot(named, machine, result)
            status = status if result.passed else "failed"
        # In the file, what was guessed has become a statement; the draft knows which was which.
        guessed = {facts.name: facts.guessed for facts in draft.clips}
        notes = (*assembly.character.notes, *_guesses(draft), *written.notes, *result.notes)
        result = replace(
            result,
            clips=tuple(
                replace(facts, guessed=guessed.get(facts.name, ())) for facts in result.clips
            ),
            notes=tuple(
                dict.fromkeys(replace(note, message=self._portable(note.message)) for note in notes)
            ),
        )
        written = replace(written, name=self._recipe.name, source=model, notes=())

        self._write(names.PORTRAIT, raster.encoded(raster.portrait(written), "PNG"))
        if assembly.gates:
            review = raster.turnaround(replace(written, clips=()), skeleton=True)
            self._write(names.SKELETON, raster.encoded(review, "PNG"))
        masks = self._write_masks(written)
        page = credits_page(written.name, assembly.credits, assembly.notices)
        self._write(names.CREDITS, page.encode())

        facts = {
            **self._describe(written, body, result, assembly),
            "tint_masks": masks,
            "play_check": engine,
        }
        shown = self._manifest(status, **facts).to_dict()
        page = character_page(written, result, manifest=shown, controller=machine)
        self._write(names.REPORT, page.encode())
        manifest = self._manifest(status, **facts)
        write_manifest(folder, manifest)
        return manifest

    def _write(self, name: str, data: bytes) -> None:
        write_bytes(self._folders.attempt / name, data)
        self._outputs.append(FileRecord(path=name, sha256=sha256(data)))

    def _write_masks(self, character: Character) -> list[MaskRecord]:
        masks: list[tuple[str, Image]] = [
            (mesh.material.name, mesh.material.textures[TINT_MASK].image)
            for mesh in character.meshes
            if TINT_MASK in mesh.material.textures
        ]
        images = list(dict.fromkeys(image for _, image in masks))
        stems = dict(zip(images, unique([names.TINT_MASK] * len(images)), strict=True))
        for image, stem in stems.items():
            self._write(f"{stem}.png", image.data)
        return [
            MaskRecord(material=material, path=f"{stems[image]}.png")
            for material, image in dict.fromkeys(masks)
        ]

    def _describe(
        self, character: Character, body: Body, result: CheckResult, assembly: Assembly
    ) -> dict[str, Any]:
        guessed = {facts.name: facts.guessed for facts in result.clips}
        clips = [
            ClipRecord(
                name=clip.name,
                file=relative(take.file, self._home) if take else None,
                take=take.name if take else None,
                origin=clip.origin,
                edits=clip.edits,
                duration=clip.duration,
                kind=clip.kind,
                loop=clip.loop,
                guessed=guessed.get(clip.name, ()),
                speed=clip.speed,
                direction=clip.direction,
                layer=clip.layer,
                events=tuple(asdict(event) for event in clip.events),
            )
            for clip in character.clips
            for take in [assembly.takes.get(clip.name)]
        ]
        corners = standing_vertices(character, surface=body.surface)
        color = self._recipe.keys.tint.color
        return {
            "height": result.height,
            "facing": self._recipe.keys.model.facing,
            "bounds": (corners.min(axis=0).tolist(), corners.max(axis=0).tolist()),
            "triangles": character.triangle_count,
            "joints": len(character.skeleton),
            "anatomy": anatomy_summary(body.rig),
            "clips": clips,
            "sockets": [asdict(socket) for socket in character.sockets],
            "tint": color and format_color(parse_color(color)),
            "notes": [asdict(note) for note in result.notes],
            "gates": [gate.to_dict() for gate in result.gates],
            "receipts": {
                relative(file, self._home): receipt for file, receipt in assembly.receipts.items()
            },
            "credits": [credit.record for credit in assembly.credits],
        }

    def _manifest(self, status: Status, **facts: Any) -> Manifest:
        reads = {relative(path, self._home): digest for path, digest in self._reads.items()}
        return Manifest(
            name=self._recipe.name,
            status=status,
            recipe=self._recipe.document.file.name,
            inputs=tuple(
                FileRecord(path=p, sha256=digest) for p, digest in reads.items() if digest
            ),
            absent=tuple(path for path, digest in reads.items() if not digest),
            outputs=tuple(self._outputs),
            **facts,
        )

    def _portable(self, message: str) -> str:
        """`message` with its paths relative to the recipe, wherever the build was started."""
        for folder in (self._folders.attempt, self._home.absolute(), self._home):
            message = re.sub(rf"(?<![^\s\"'`(]){re.escape(f'{folder}{os.sep}')}", "", message)
        return message


def measured(
    character: Character, assembly: Assembly, recipe: Recipe, body: Body | None = None
) -> CheckResult:
    """The recipe's gates on `character`, with those that the stages of `assembly` left."""
    keys = recipe.keys
    result = check(
        character,
        strict=keys.check.strict,
        limits=keys.check.limits,
        required=keys.check.required_clips,
        height=keys.model.height,
        ignore=assembly.props,
        body=body,
    )
    return replace(result, gates=(*assembly.gates, *result.gates, *unmended(assembly.character)))


def _guesses(result: CheckResult) -> list[Note]:
    """One note for the clips whose kind or looping was guessed; the manifest has each in full."""
    found = kinds_in_words(facts for facts in result.clips if facts.guessed)
    message = f"guessed {found}; a clip's `kind` and `loop` say otherwise"
    return [Note("clip_kinds", message, "guess")] if found else []
