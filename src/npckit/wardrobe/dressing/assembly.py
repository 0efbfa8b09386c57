"""The steps of dressing, in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.attribution import notices, with_notices
from npckit.core.character import Character, Note, Socket
from npckit.core.clip import Channel, Clip, constant
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.skeleton import Skeleton
from npckit.wardrobe.animation.items import HANDS
from npckit.wardrobe.art import Art
from npckit.wardrobe.definitions.fields import WHITE
from npckit.wardrobe.dressing import atlas, footing, limbs, own_clips, proportions
from npckit.wardrobe.dressing.layering import partings
from npckit.wardrobe.dressing.painting import Colors, Style, own_material
from npckit.wardrobe.dressing.pieces import Piece, joined, piece_for, piece_of
from npckit.wardrobe.dressing.shapes import deformed
from npckit.wardrobe.dressing.tiles import Tile, tiles_of
from npckit.wardrobe.model import Appearance, Settings
from npckit.wardrobe.showing import MEANT, Look, Shown

# By part and then by the body's clip: how fast the part's own clip plays.
_Rates = dict[str, dict[str, float]]


@dataclass(frozen=True, eq=False)
class _Worn:
    """`title` names it in notes; `clips` are its own `idle` and `run`."""

    title: str
    piece: Piece
    style: Style
    colors: Colors
    clips: Mapping[str, Clip]


def dressed(
    settings: Settings,
    art: Art,
    look: Look,
    appearance: Appearance,
    clips: Sequence[Clip] = (),
) -> Character:
    """What `look` shows as one mesh, in the colours and build of `appearance`.

    `clips` are on the shared rig. All that depends only on the pack's files is kept on `art`.
    """
    rig, name = art.rig, appearance.name or "npc"
    if not len(rig.skeleton):
        hint = "give it a skeleton with `npckit rig`"
        raise NpckitError("the shared rig has no joints", file=art.rig_file, hint=hint)
    palette = {**settings.palette, **appearance.palette}
    worn = [_worn(art, shown, palette) for shown in look.shown]
    assert art.rig_file is not None
    if look.uses_rig_model:
        own = piece_of(art, art.rig_file, "rig")
        worn.insert(0, _Worn("the shared rig", own, Style(art.rig_texture), (), {}))
    pieces = [each.piece for each in worn]
    if not any(piece.meshes for piece in pieces):
        reasons = "; ".join(skip.message for skip in look.skipped) or "no part is selected"
        hint = "give it a body, or run `npckit wardrobe lint` on the pack"
        raise NpckitError(f"{name} has nothing to show: {reasons}", file=art.rig_file, hint=hint)
    notes = [
        Note(
            "skipped", skip.message, "info" if skip.reason in MEANT else "warning", None, skip.slot
        )
        for skip in look.skipped
    ]
    notes += [*look.notes, *(note for piece in pieces for note in piece.notes)]
    skeleton, numbers = joined(rig.skeleton, pieces)
    meshes = _meshes(art, name, worn, numbers, notes)
    sockets = _sockets(rig, pieces, skeleton, numbers)
    bodies = list(clips) or _stand_ins(worn)
    shaping = None
    if values := proportions.changed(appearance.build, appearance.face):
        frame = art.cached("frame", lambda: proportions.frame_of(rig))
        shaping = proportions.shaped(skeleton, frame, values)
        notes += proportions.unused(frame, values)
        meshes = [deformed(mesh, shaping.matrices) for mesh in meshes]
        sockets = [_shaped_socket(socket, skeleton, shaping) for socket in sockets]
    hurried: _Rates = {}
    extras = [tuple(_extras(art, body, worn, skeleton, numbers, hurried)) for body in bodies]
    notes += [_hurry_note(title, rates) for title, rates in hurried.items()]
    played = [replace(b, channels=b.channels + e) for b, e in zip(bodies, extras, strict=True)]
    if shaping:
        played = footing.fitted(art, bodies, extras, pieces, skeleton, shaping)
        skeleton = shaping.skeleton
    character = Character(
        name, skeleton, tuple(meshes), tuple(played), tuple(sockets), front=rig.front
    )
    roles = limbs.roles_of(art, skeleton)
    known = replace(
        character, roles=roles, copyright=rig.copyright, profile=rig.profile, controller="npc"
    )
    texts = (*notices(rig), *(text for piece in pieces for text in piece.notices))
    return with_notices(known, texts).noting(*notes)


def _worn(art: Art, shown: Shown, palette: Mapping[str, int]) -> _Worn:
    part = shown.part
    return _Worn(
        part.id,
        piece_for(art, shown),
        Style(shown.texture, shown.tint_mask, shown.glow_mask),
        tuple(None if name is None else palette.get(name, WHITE) for name in part.channels),
        art.own_clips(shown.animation, shown.mesh) if shown.animation else {},
    )


def _meshes(
    art: Art, name: str, worn: Sequence[_Worn], numbers: Sequence[Array], notes: list[Note]
) -> list[Mesh]:
    """The merged mesh, and then those that keep their own materials."""
    visible = [(each, new) for each, new in zip(worn, numbers, strict=True) if each.piece.meshes]
    rows: list[tuple[_Worn, Mesh, Mesh, Tile | str]] = []
    offsets = partings(art, [each.piece for each, _ in visible])
    for (each, new), moves in zip(visible, offsets, strict=True):
        start, tiles = 0, tiles_of(art, each.piece, each.style)
        for source, tile in zip(each.piece.meshes, tiles, strict=True):
            mesh, end = (
                source.renumbered(new) if each.piece.bones else source,
                start + len(source.positions),
            )
            if moves is not None:
                mesh = replace(mesh, positions=mesh.positions + moves[start:end])
            rows.append((each, source, mesh, tile))
            start = end
    refusals = iter(atlas.refusals([tile for *_, tile in rows if isinstance(tile, Tile)]))
    patches, apart = [], []
    for each, source, mesh, tile in rows:
        reason = next(refusals) if isinstance(tile, Tile) else tile
        if isinstance(tile, Tile) and reason is None:
            patches.append(atlas.Patch(mesh, tile, each.colors))
            continue
        material = own_material(art, source, each.piece, each.style, each.colors)
        apart.append(replace(mesh, name=f"{each.piece.label}_{mesh.name}", material=material))
        message = f'{each.title} keeps the material "{material.name}" out of the atlas: {reason}'
        notes.append(Note("own_material", message, "info", where=apart[-1].name))
    (name,) = unique([name], taken=[mesh.name for mesh in apart])
    return [atlas.merged(art, name, patches), *apart] if patches else apart


def _sockets(
    rig: Character, pieces: Sequence[Piece], skeleton: Skeleton, numbers: Sequence[Array]
) -> list[Socket]:
    """The rig's, one at each item joint, and the parts'. A repeated name gets its part's."""
    found = {name: Socket(name, name) for name in HANDS if name in rig.skeleton.indices}
    found |= {socket.name: socket for socket in rig.sockets}
    for piece, new in zip(pieces, numbers, strict=True):
        for socket in piece.sockets:
            joint = socket.joint and skeleton.names[new[piece.skeleton.indices[socket.joint]]]
            name, rival = socket.name, found.get(socket.name)
            if rival and rival.joint == joint and np.allclose(rival.position, socket.position):
                continue  # Parts repeat the rig, locators and all.
            if rival:
                (name,) = unique([f"{piece.label}_{name}"], taken=found)
            found[name] = replace(socket, name=name, joint=joint)
    return list(found.values())


def _shaped_socket(socket: Socket, skeleton: Skeleton, shaping: proportions.Shaping) -> Socket:
    place = np.array(socket.position) * shaping.size
    if socket.joint is not None and socket.joint != socket.name:
        joint = skeleton.indices[socket.joint]
        moved = shaping.matrices[joint] @ skeleton.rest_matrices[joint]
        matrix = shaping.skeleton.inverse_binds[joint] @ moved
        place = affine.points(matrix, np.array(socket.position))
    return replace(socket, position=tuple(place.tolist()))


def _stand_ins(worn: Sequence[_Worn]) -> list[Clip]:
    """Where the body has no clips: ones in which it stands still while its parts play theirs."""
    found = []
    for role in ("idle", "run"):
        owners = [each for each in worn if role in each.clips]
        if owners:
            length = max(each.clips[role].duration for each in owners)
            skeleton = owners[0].piece.skeleton
            held = constant(skeleton.names[0], "rotation", skeleton.rest.rotations[0], length)
            found.append(Clip(role, (held,), kind="idle", loop=True))
    return found


def _hurry_note(title: str, rates: Mapping[str, float]) -> Note:
    clip, rate = max(rates.items(), key=lambda item: item[1])
    message = f'the clip of {title} plays {rate:.1f} times as fast in "{clip}", to loop with it'
    if len(rates) > 1:
        message += f", and over twice as fast in {len(rates) - 1} more"
    return Note("own_clip", message, "info", rate, clip)


def _extras(
    art: Art,
    body: Clip,
    worn: Sequence[_Worn],
    skeleton: Skeleton,
    numbers: Sequence[Array],
    hurried: _Rates,
) -> Iterator[Channel]:
    """The channels that the parts' own clips add to `body`."""
    for each, new in zip(worn, numbers, strict=True):
        if not each.clips:
            continue
        piece = each.piece
        key = "own clip", piece, body.name == "run", body.duration, body.loop, body.layer
        channels, rate = art.cached(key, partial(own_clips.under, body, each.clips, piece))
        if rate > 2:
            hurried.setdefault(each.title, {})[body.name] = rate
        for channel in channels:
            if channel.path == "weights":
                yield replace(channel, target=f"{piece.label}_{channel.target}")
            else:
                joint = piece.skeleton.indices[piece.bones[channel.target][0]]
                yield replace(channel, target=skeleton.names[new[joint]])
