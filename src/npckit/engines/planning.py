"""From characters to the plan of their export."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from npckit.anatomy.classify import read_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.anatomy.posture import facing_of
from npckit.core import pixels
from npckit.core.character import Character, Note
from npckit.core.clip import Channel, Clip
from npckit.core.material import BASE_COLOR, TINT_MASK, Image
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.sampling import properties, sample
from npckit.core.skeleton import Skeleton
from npckit.engines.ids import safe_ids
from npckit.engines.plan import (
    Actor,
    ClipPlan,
    Gait,
    Knot,
    Mask,
    Member,
    Model,
    Plan,
    SkinInfluence,
)
from npckit.formats import gltf
from npckit.formats.gltf.container import unpack
from npckit.mesh.tint.retint import retinted, tinted_in
from npckit.runtime import gaits
from npckit.runtime.cast import Cast
from npckit.runtime.clip_registry import ClipRegistry
from npckit.runtime.soles import Soles
from npckit.statemachine import Machine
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
    made: dict[tuple[str, tuple[Blend, ...]], tuple[Model, dict[Blend, Gait]]] = {}
    actors: list[Actor] = []
    notes: list[Note] = []
    for id_, entry in zip(safe_ids(e.character.name for e in entries), entries, strict=True):
        character, machine = entry.character, entry.controller
        blends = {n: s.blend for n, s in machine.states.items() if s.blend} if machine else {}
        likeness = _untinted(character) if entry.tint else character
        key = sha256(gltf.encode(likeness)), tuple(sorted(set(blends.values())))
        if key not in made:
            found, said = _gaits(character, key[1])
            made[key] = _model(id_, character, found)
            notes += said
        model, by_blend = made[key]
        if id_ != character.name:
            notes.append(Note("id", f'"{character.name}" has the id {id_}', "info"))
        own = {state: by_blend[blend] for state, blend in blends.items()}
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


def _gaits(
    character: Character, blends: Sequence[Blend]
) -> tuple[dict[Blend, list[gaits.Stride]], list[Note]]:
    """The strides of each blend as a crowd reads them, slowest first."""
    if not blends:
        return {}, []
    registry = ClipRegistry(Cast(character, ()))
    names = [clip.name for clip in character.clips]
    found = {}
    for blend in blends:
        by_pace: dict[float, gaits.Stride] = {}
        for rank, name in enumerate(blend):
            stride = registry.stride(0, names.index(name), None if rank else 0.0, rank)
            by_pace.setdefault(stride.pace, stride)
        found[blend] = [by_pace[pace] for pace in sorted(by_pace)]
    return found, registry.notes


def _model(
    id_: str, character: Character, blends: Mapping[Blend, Sequence[gaits.Stride]]
) -> tuple[Model, dict[Blend, Gait]]:
    body = body_of(character)
    soles = Soles.of(body, character.clips)
    clips = list(character.clips)
    plans = {clip.name: _clip(Contact(body, clip), soles) for clip in clips}
    copies: dict[str, str] = {}
    by_blend = {}
    for blend, strides in blends.items():
        members = []
        for stride in strides:
            clip = stride.contact.clip
            moves = stride.turn or (stride.travel is not None and stride.travel.any())
            if moves and clip.name not in copies:
                (name,) = unique([f"{clip.name}_in_place"], taken=plans)
                clips.append(replace(_in_place(character.skeleton, stride), name=name))
                plans[name] = replace(plans[clip.name], name=name, copy_of=clip.name)
                copies[clip.name] = name
            played = copies.get(clip.name, clip.name)
            members.append(Member(played, float(stride.pace), stride.offset, stride.fraction))
        knots = gaits.knots(strides) if strides[-1].pace else []
        by_blend[blend] = Gait(tuple(members), tuple(Knot(*map(float, knot)) for knot in knots))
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
    )
    return model, by_blend


def _clip(contact: Contact, soles: Soles) -> ClipPlan:
    clip = contact.clip
    reading, _ = read_clip(contact)
    kind, loop = reading.kind, reading.loop
    speed = gaits.measured_pace(contact, kind) if clip.speed is None else clip.speed
    times = np.linspace(0, clip.duration, math.ceil(clip.duration * _FLOOR_RATE) + 1)
    lowest = soles.lowest(sample(contact.body.surface.skeleton, clip, times))
    floors = tuple((np.minimum(lowest, 0).round(4) + 0.0).tolist())
    return ClipPlan(
        clip.name, clip.duration, loop, kind, speed or 0.0, clip.direction, clip.events, floors
    )


def _in_place(skeleton: Skeleton, stride: gaits.Stride) -> Clip:
    """The clip of `stride` with its root motion taken out evenly, as a crowd's gait plays it."""
    clip, paths = stride.contact.clip, ("translation", "rotation")[: 1 + bool(stride.turn)]
    roots = {skeleton.names[joint]: joint for joint in np.flatnonzero(skeleton.parents < 0)}
    moved = [c for c in clip.channels if c.path in paths and c.target in roots]
    times = np.unique(np.concatenate([clip.even_times(), *(c.times for c in moved)]).astype("f4"))
    poses = stride.in_place(sample(skeleton, clip, times), times / clip.duration, skeleton)
    added = [
        Channel(name, path, times, values[:, joint])
        for path, values in properties(poses).items()
        for name, joint in roots.items()
        if path in paths
    ]
    return replace(clip, channels=(*(c for c in clip.channels if c not in moved), *added))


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
