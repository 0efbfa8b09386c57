"""The report of one character."""

import base64
import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import PIL.Image

from npckit import raster
from npckit.anatomy.infer import rig_of
from npckit.anatomy.summary import rig_rows, rig_summary
from npckit.checks.results import CheckResult, ClipFacts, Gate
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.report.cost import cost_of
from npckit.report.plot import Plot, sole_plot
from npckit.report.templating import fill
from npckit.statemachine import Machine, machine_data

# What keeps a page of many clips quick to make and to open. All clips share `_FRAMES`, though
# none drops below the least rate for it; a long take gets `_FRAMES_A_CLIP` at whatever rate.
_FRAMES = 1000
_FRAMES_A_CLIP = 200
_RATES = (12.0, 25.0)
_WORST_FRAMES = 48
# The height of a clip's picture in pixels, with few clips and with many.
_FILM_SIZES = (260, 200)
_MANY_CLIPS = 16
_QUALITY = 80


@dataclass(frozen=True)
class _Picture:
    uri: str
    width: int
    height: int


@dataclass(frozen=True)
class _Section:
    """What the page shows of one clip. `facts` is None if the gates could not read it."""

    clip: Clip
    facts: ClipFacts | None
    gates: Sequence[Gate]
    film: _Picture
    plot: Plot | None


def character_page(
    character: Character,
    result: CheckResult,
    *,
    manifest: Mapping[str, Any] | None = None,
    controller: Machine | None = None,
) -> str:
    """The text of report.html: one page that holds its own pictures and runs no script.

    It shows the clips that `result` covers, or all of them if the gates could read none.
    `manifest` is the JSON data of manifest.json.
    """
    faults = [*result.failures, *(gate for gate in result.gates if gate.status == "warn")]
    placed = [gate for gate in faults if gate.position and all(map(math.isfinite, gate.position))]
    sections = _sections(character, result)
    return fill(
        "character.html",
        character=character,
        result=result,
        manifest=manifest or {},
        controller=controller and machine_data(controller),
        play_gates=[gate for gate in result.gates if gate.id.startswith("play_")],
        rig_rows=list(rig_rows(rig_summary(rig_of(character)))),
        cost=cost_of(character),
        counts=Counter(gate.status for gate in result.gates),
        portrait=_still(raster.portrait(character)),
        turnaround=_still(raster.turnaround(character)),
        sections=sections,
        anchors={section.clip.name: f"clip-{n}" for n, section in enumerate(sections, 1)},
        worst_frames={gate: _worst_frame(character, gate) for gate in placed[:_WORST_FRAMES]},
        unpictured=len(placed[_WORST_FRAMES:]),
        notes=list({note.message: note for note in result.notes}.values()),
    )


def _sections(character: Character, result: CheckResult) -> list[_Section]:
    known = {facts.name: facts for facts in result.clips}
    covered = {*known, *(gate.clip for gate in result.gates)}
    clips = [clip for clip in character.clips if clip.name in covered] or list(character.clips)
    size = _FILM_SIZES[len(clips) > _MANY_CLIPS]
    seconds = sum(clip.duration for clip in clips if math.isfinite(clip.duration))
    rate = min(max(_FRAMES / (seconds or 1), _RATES[0]), _RATES[1])
    sections = []
    for number, clip in enumerate(clips):
        if len(clips) > _MANY_CLIPS and number % _MANY_CLIPS == 0:
            logging.getLogger("npckit").info("drawing clip %d of %d", number + 1, len(clips))
        facts = known.get(clip.name)
        film = raster.film(
            character,
            clip,
            loop=facts.loop if facts else bool(clip.loop),
            size=size,
            width=size,
            rate=min(rate, _FRAMES_A_CLIP / (clip.duration or 1)),
            ground=facts.ground if facts else (0.0, 0.0),
        )
        gates = [gate for gate in result.gates if gate.clip == clip.name]
        picture = _picture(film.webp(quality=_QUALITY), size, size)
        plot = sole_plot(facts, gates) if facts else None
        sections.append(_Section(clip, facts, gates, picture, plot))
    return sections


def _worst_frame(character: Character, gate: Gate) -> _Picture:
    assert gate.position is not None
    clip = next((clip for clip in character.clips if clip.name == gate.clip), None)
    return _still(raster.spotlight(character, clip, gate.time or 0.0, gate.position))


def _still(picture: PIL.Image.Image) -> _Picture:
    return _picture(raster.encoded(picture, "WEBP"), *picture.size)


def _picture(webp: bytes, width: int, height: int) -> _Picture:
    return _Picture(f"data:image/webp;base64,{base64.b64encode(webp).decode()}", width, height)
