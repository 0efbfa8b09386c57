"""From characters to the plan of their export."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.classify import read_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of, rig_of
from npckit.anatomy.masks import Waist, mask_weights, part_masks
from npckit.anatomy.posture import facing_of
from npckit.core import pixels
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.material import BASE_COLOR, TINT_MASK, Image
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.sampling import sample
from npckit.engines.ids import safe_ids
from npckit.engines.limbs import limbs_of
from npckit.engines.plan import (
    Actor,
    Band,
    ClipPlan,
    Gait,
    Knot,
    Mask,
    Member,
    Model,
    Plan,
    Playing,
    SkinInfluence,
)
from npckit.formats import gltf
from npckit.formats.gltf.container import unpack
from npckit.mesh.tint.retint import retinted, tinted_in
from npckit.runtime import bands, gaits
from npckit.runtime.cast import Cast
from npckit.runtime.clip_registry import ClipRegistry
from npckit.runtime.root_motion import RootPath
from npckit.runtime.soles import Soles
from npckit.statemachine import Machine, State
from npckit.storage.files import sha256

Blend = tuple[str, ...]

_FLOOR_RATE = 30  # samples a second


@dataclass(frozen=True, eq=False)
class Entry:
    """A character to export, read from a GLB that npckit wrote. Its fields are as in `Actor`.

    `limits` are those that its recipe stated, by gate.
    """

    character: Character
    controller: Machine | None
    portrait: bytes = field(repr=False)
    tint: str | None = None
    credits: bytes | None = field(default=None, repr=False)
    limits: Mapping[str, float] = field(default_factory=dict)


def make_plan(entries: Sequence[Entry]) -> Plan:
    """The plan for `entries`, in their order."""
    made: dict[tuple[str, tuple[Blend, ...]], tuple[Model, dict[Blend, Playing]]] = {}
    actors: list[Actor] = []
    notes: list[Note] = []
    for id_, entry in zip(safe_ids(e.character.name for e in entries), entries, strict=True):
        character, machine = entry.character, entry.controller
        blends = {n: s.blend for n, s in machine.states.items() if s.blend} if machine else {}
        likeness = _untinted(character) if entry.tint else character
        key = sha256(gltf.encode(likeness)), tuple(sorted(set(blends.values())))
        if key not in made:
            found, said = _bands(character, key[1])
            made[key] = _model(id_, character, found)
            notes += said
        model, by_blend = made[key]
        if id_ != character.name:
            notes.append(Note("id", f'"{character.name}" has the id {id_}', "info"))
        states = machine.states.items() if machine else ()
        own = {name: by_blend.get(state.blend) or _playing(model, state) for name, state in states}
        actors.append(
            Actor(
                id_, character.name, model, entry.tint, entry.portrait, machine, own, entry.credits
            )
        )
    return Plan(tuple(actors), tuple(model for model, _ in made.values()), tuple(notes))


def _untinted(character: Character) -> Character:
    """`character` less all that depends on the colour of its tint. It is only for comparing."""
    blanked: dict[tuple[Image, Image], Image] = {}
    meshes: list[Mesh] = []
    for mesh in character.meshes:
        if tinted_in(mesh) != "texture":
            meshes += retinted([mesh], np.zeros(3), whole=False)
            continue
        slots = dict(mesh.material.textures)
        pair = slots[BASE_COLOR].image, slots[TINT_MASK].image
        if pair not in blanked:
            texels, mask = (pixels.decode(image).copy() for image in pair)
            if texels.shape == mask.shape:
                texels[mask[..., 0] > 0, :3] = 0
            blanked[pair] = Image(sha256(texels.tobytes()).encode(), "image/png")
        slots[BASE_COLOR] = replace(slots[BASE_COLOR], image=blanked[pair])
        meshes.append(replace(mesh, material=replace(mesh.material, textures=slots)))
    return replace(character, meshes=tuple(meshes))


def _playing(model: Model, state: State) -> Playing:
    clip = next(clip for clip in model.clips if clip.name == state.clip)
    if state.over is None:
        return Playing(clip.in_place if state.hands_over_travel and clip.in_place else clip.name)
    rig = rig_of(model.character)
    mask = (
        mask_weights(rig, dict.fromkeys(state.mask, 1.0))
        if state.mask
        else np.ones(len(rig.skeleton))
    )
    return Playing(clip.name, mask=tuple(mask.tolist()))


def _bands(
    character: Character, blends: Sequence[Blend]
) -> tuple[dict[Blend, list[bands.Band]], list[Note]]:
    """Lay out each blend as a crowd does."""
    if not blends:
        return {}, []
    registry = ClipRegistry(Cast(character, ()))
    names = [clip.name for clip in character.clips]
    found = {
        blend: registry.bands(
            [(0, names.index(name), None if rank else 0.0) for rank, name in enumerate(blend)]
        )
        for blend in blends
    }
    return found, registry.notes


class _Clips:
    """The clips of a model and their plans, with the copies that the engines play."""

    def __init__(self, body: Body, clips: Sequence[Clip], soles: Soles) -> None:
        self._body, self._soles = body, soles
        self.clips = list(clips)
        self.contacts = [Contact(body, clip) for clip in clips]
        self.plans = {each.clip.name: _clip(each, soles) for each in self.contacts}

    def copy(self, name: str, clip: Clip, suffix: str) -> str:
        """Add `clip` as a copy of the clip `name`, and return what it is called."""
        (own,) = unique([name + suffix], taken=self.plans)
        self.clips.append(replace(clip, name=own))
        floors = _floors(self._body, clip, self._soles)
        self.plans[own] = replace(self.plans[name], name=own, copy_of=name, floors=floors)
        return own

    def member(self, stride: gaits.Stride) -> Member:
        name = stride.contact.clip.name
        if stride.clip is not stride.contact.clip:
            short = f"_stride_{round(100 * stride.scale)}"
            name = self.copy(name, stride.clip, "_in_place" if stride.scale == 1 else short)
        return Member(name, float(stride.pace), stride.offset, stride.fraction)

    def playing(self, blend: Sequence[bands.Band]) -> Playing:
        made = [
            Band(
                tuple(map(self.member, band.strides)),
                tuple(Knot(*map(float, knot)) for knot in band.knots),
                band.low,
                band.high,
                band.middle,
                band.reach,
                band.direction,
                band.turn,
                band.steers,
            )
            for band in blend
        ]
        alone = len(made) == 1 and not made[0].high
        return Playing(made[0].members[0].clip) if alone else Playing(gait=Gait(tuple(made)))

    def add_root_paths(self) -> None:
        for contact in self.contacts:
            if not contact.clip.layer and (path := RootPath.of(contact)):
                name = contact.clip.name
                own = self.copy(name, path.clip, "_rooted")
                points = tuple(map(tuple, path.points.round(6).tolist()))
                self.plans[own] = replace(self.plans[own], path=points)
                self.plans[name] = replace(self.plans[name], in_place=own)


def _model(
    id_: str, character: Character, blends: Mapping[Blend, Sequence[bands.Band]]
) -> tuple[Model, dict[Blend, Playing]]:
    body = body_of(character)
    soles = Soles.of(body, character.clips)
    played = _Clips(body, character.clips, soles)
    by_blend = {blend: played.playing(own) for blend, own in blends.items()}
    played.add_root_paths()
    clips, plans = played.clips, played.plans
    stated = (replace(c, kind=plans[c.name].kind, loop=plans[c.name].loop) for c in clips)
    character = replace(character, clips=tuple(stated))
    glb = gltf.encode(character)
    model = Model(
        id_,
        glb,
        character,
        facing_of(character)[0],
        float(body.height),
        tuple(plans.values()),
        character.sockets,
        _masks(character, glb),
        _influences(soles),
        Waist.of(body),
        {name: np.flatnonzero(marks).tolist() for name, marks in part_masks(body.rig).items()},
        limbs_of(body),
    )
    return model, by_blend


def _clip(contact: Contact, soles: Soles) -> ClipPlan:
    clip = contact.clip
    reading, _ = read_clip(contact)
    kind, loop = reading.kind, reading.loop
    speed = gaits.measured_pace(contact, kind) if clip.speed is None else clip.speed
    floors = _floors(contact.body, clip, soles)
    facts = clip.name, clip.duration, loop, kind, speed or 0.0, clip.direction, clip.events
    return ClipPlan(*facts, floors, layer=clip.layer)


def _floors(body: Body, clip: Clip, soles: Soles) -> tuple[float, ...]:
    times = np.linspace(0, clip.duration, math.ceil(clip.duration * _FLOOR_RATE) + 1)
    lowest = soles.lowest(sample(body.skeleton, clip, times))
    return tuple((np.minimum(lowest, 0).round(4) + 0.0).tolist())


def _masks(character: Character, glb: bytes) -> tuple[Mask, ...]:
    root, _ = unpack(glb, character.name)
    # The writer gives the meshes of one name one glTF mesh, with a primitive for each.
    names = list(dict.fromkeys(mesh.name for mesh in character.meshes))
    meshes = sorted(character.meshes, key=lambda mesh: names.index(mesh.name))
    primitives = [p for mesh in root.get("meshes", [])[: len(names)] for p in mesh["primitives"]]
    users: dict[int, list[Mesh]] = {}
    for mesh, primitive in zip(meshes, primitives, strict=True):
        if TINT_MASK in mesh.material.textures:
            users.setdefault(primitive["material"], []).append(mesh)
    masks = {
        index: Mask(index, replaces, mesh.material.textures[TINT_MASK].uv_set, tuple(own))
        for index, own in users.items()
        for mesh in own
        if (replaces := tinted_in(mesh))
    }
    return tuple(masks.values())


def _influences(soles: Soles) -> tuple[tuple[SkinInfluence, ...], ...]:
    links, points, _ = soles.table
    vertices: list[list[SkinInfluence]] = [[]]
    for (joint, last), row in zip(links.tolist(), points.reshape(-1, 4).tolist(), strict=True):
        x, y, z = (round(value / row[3], 6) for value in row[:3])
        vertices[-1].append(SkinInfluence(joint, (x, y, z), round(row[3], 6)))
        if last:
            vertices.append([])
    return tuple(map(tuple, vertices[:-1]))
