"""Saving a crowd's state as bytes, and restoring it.

A snapshot is a NumPy archive: every saved column of the state, the tables that those columns point
into, the arrays of each `SnapshotPart`, and a JSON header.
"""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.runtime.archives import DAMAGE, json_array, read_arrays
from npckit.runtime.arguments import FASTEST
from npckit.runtime.clip_libraries import NONE, library_key
from npckit.runtime.clip_registry import REST, Key
from npckit.runtime.events import Events
from npckit.runtime.joint_map import JointMap
from npckit.runtime.records import LAYERS, QUEUE, TRACKS
from npckit.runtime.stage import Stage

FORMAT_VERSION = 1


def save(stage: Stage) -> bytes:
    """Save all that decides what `stage` does next."""
    bank = stage.registry.bank
    header = {
        "format_version": FORMAT_VERSION,
        "made_from": _made_from(stage),
        "moves": stage.registry.keys,
        "tags": stage.tags.names,
        "time": stage.playback.time,
        "turned": stage.cast.turned,
    }
    groups = {
        "crowd": {
            "header": json_array(header),
            "held": bank.frames[: bank.held],
            "floors": bank.floors[: bank.held],
            "masks": stage.layers.masks,
        },
        "state": {name: _plain(column) for name, column in stage.state.saved().items()},
        "libraries": stage.libraries.save(),
        **{name: part.save() for name, part in stage.snapshot_parts.items()},
    }
    arrays: dict[str, Any] = {
        f"{group}.{name}": array for group, own in groups.items() for name, array in own.items()
    }
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()


def restore(stage: Stage, data: bytes) -> None:
    """Go back to what `save` gave. If it is refused, nothing has changed."""
    try:
        groups = _groups(data)
        own, columns = groups.pop("crowd"), groups.pop("state")
        header = json.loads(own["header"].tobytes())
        library_arrays = groups.pop("libraries")
        _require_same_crowd(stage, header, groups)
        joints = JointMap(stage.cast, header["made_from"]["joints"], bool(header.get("turned")))
        if not joints.is_same:
            _carry(joints, own, columns, library_arrays)
        libraries = stage.libraries.read(library_arrays)
        _refit_limbs(stage, columns)
        _add_later_fields(stage, columns)
        stage.state.require_fit(columns)
        keys: list[Key] = [(form, tuple(map(tuple, parts))) for form, parts in header["moves"]]
        time, tags = float(header["time"]), [str(tag) for tag in header["tags"]]
        installed = {library_key(n, index) for n, each in libraries.items() for index in each.clips}
        if (
            keys[0] != REST
            or not installed.issuperset(key for key in keys if key[0] == "installed")
            or not np.isin(columns["library"], [NONE, *libraries]).all()
            or not _is_sound(stage, own, columns, keys, time, groups)
        ):
            raise NpckitError("it is damaged")
    except NpckitError as error:
        hint = "restore it into a crowd that was made as the saved one was"
        raise NpckitError(f"this state cannot be restored: {error.cause}", hint=hint) from None
    except DAMAGE:
        cause = "this is not a crowd's saved state, or it is damaged"
        raise NpckitError(cause, hint="give the bytes that `Crowd.save` returned") from None

    before = {name: part.save() for name, part in stage.snapshot_parts.items()}
    restored = []
    try:
        for name, part in stage.snapshot_parts.items():
            part.restore(groups[name])
            restored.append(name)
    except NpckitError:
        for name in restored:
            stage.snapshot_parts[name].restore(before[name])
        raise
    bank, held = stage.registry.bank, len(own["held"])
    stage.libraries.restore(libraries)
    stage.registry.renumber(keys)
    bank.reserve_held(held)
    bank.frames[:held], bank.floors[:held] = own["held"], own["floors"]
    stage.state.restore(columns)
    stage.layers.masks, stage.tags.names = np.ascontiguousarray(own["masks"], np.float32), tags
    stage.playback.time, stage.playback.waiting, stage.events = time, True, Events([], [])
    stage.travel.forget()
    if stage.director:
        stage.director.refresh()
    if not joints.is_same:
        stage.poser.pose(0, stage.state.living)
    stage.notify_listeners()


def _carry(
    joints: JointMap,
    own: dict[str, Array],
    columns: dict[str, Array],
    library_arrays: dict[str, Array],
) -> None:
    """Restate, in place, each array that has an entry for every joint."""
    own["held"], own["masks"] = joints.frames(own["held"]), joints.spread(own["masks"])
    for name in columns.keys() & {"matrices", "overrides"}:
        columns[name] = joints.spread(columns[name])
    for name, array in library_arrays.items():
        if name.endswith(".frames"):
            library_arrays[name] = joints.frames(array)
        elif name.endswith(".moving"):
            library_arrays[name] = joints.moving(array)


def _plain(column: Array) -> Array:
    """Zero the padding in the records of `column`, so that equal states give equal bytes."""
    if not column.dtype.names:
        return column
    plain = np.zeros(column.shape, column.dtype)
    for field in column.dtype.names:
        plain[field] = column[field]
    return plain


def _groups(data: bytes) -> dict[str, dict[str, Array]]:
    groups: dict[str, dict[str, Array]] = {}
    for entry, array in read_arrays(data).items():
        group, name = entry.split(".", 1)
        groups.setdefault(group, {})[name] = array
    return groups


def _made_from(stage: Stage) -> dict[str, list[Any]]:
    """List what the indices in the state refer to. Each list only ever grows."""
    sources = stage.cast.sources
    return {
        "joints": list(stage.cast.skeleton.names),
        "characters": [[[c.name, round(c.duration, 4)] for c in each.clips] for each in sources],
        "clips": stage.registry.names,
        "gaits": list(stage.registry.gaits.items()),
    }


def _refit_limbs(stage: Stage, columns: dict[str, Array]) -> None:
    """Resize, in place, the IK columns of a body whose limbs were counted otherwise when saved.

    The head's and the first arms' targets are kept. Feet find the ground again in the next step.
    """
    if np.size(columns.get("ik_holds", ())):
        stage.ik.feet.reserve()
    for name, ours in stage.state.saved().items():
        theirs = columns.get(name)
        if (
            name in ("ik_feet", "ik_supports", "ik_holds", "ik_aims")
            and theirs is not None
            and theirs.shape[1:] != ours.shape[1:]
        ):
            columns[name] = np.zeros((len(theirs), *ours.shape[1:]), theirs.dtype)
            kept = min(theirs.shape[1], ours.shape[1]) * (name == "ik_aims")
            columns[name][:, :kept] = theirs[:, :kept]


def _add_later_fields(stage: Stage, columns: dict[str, Array]) -> None:
    """Migrate, in place, the columns of 0.1.0, which lack some fields. Those start as zero."""
    if "steering" in columns:
        return
    for name, ours in stage.state.saved().items():
        theirs = columns.get(name)
        if theirs is None or (theirs.dtype.names and theirs.dtype != ours.dtype):
            columns[name] = np.zeros((len(columns["alive"]), *ours.shape[1:]), ours.dtype)
            for field in () if theirs is None else theirs.dtype.names or ():
                columns[name][field] = theirs[field]  # type: ignore[index]


def _require_same_crowd(stage: Stage, header: Any, parts: Mapping[str, object]) -> None:
    if header["format_version"] != FORMAT_VERSION:
        raise NpckitError(f"its format_version is {header['format_version']}, not {FORMAT_VERSION}")
    if differing := sorted(parts.keys() ^ stage.snapshot_parts.keys()):
        raise NpckitError(f"only one of the two crowds has a {differing[0]}")
    for what, ours in json.loads(json.dumps(_made_from(stage))).items():
        theirs = header["made_from"][what]
        if what != "joints" and theirs != ours[: len(theirs)]:  # `JointMap` judges those
            raise NpckitError(f"its {what} are not this crowd's")


def _is_sound(
    stage: Stage,
    own: Mapping[str, Array],
    columns: Mapping[str, Array],
    keys: list[Key],
    time: float,
    parts: Mapping[str, Mapping[str, Array]],
) -> bool:
    """Check every index and range in a snapshot, since kernels check no bounds."""
    bank, cast, alive = stage.registry.bank, stage.cast, columns["alive"]
    held, masks = len(own["held"]), own["masks"]
    bands = np.array([0 if k[0] == "installed" else stage.registry.make(k)[2] for k in keys])
    inertia = columns["inertia"][columns["inertia"]["duration"] != 0]
    tracks, layers = columns["tracks"], columns["layers"]
    playing = np.arange(TRACKS) < columns["track_count"][:, None]
    holding = tracks["move"] < 0
    records = (tracks, layers, columns["queue"], columns["home"])
    newest = tracks["move"][alive, (columns["track_count"][alive] - 1) % TRACKS]
    ranges = [
        (columns["appearance"], 0, len(cast.appearances) - 1),
        (columns["bind_set"], 0, len(cast.binds) - 1),
        (columns["track_count"][alive], 1, TRACKS),
        (columns["struck"][~alive], 0, 0),
        (columns["layer_count"], 0, LAYERS),
        (columns["queue_count"], 0, QUEUE),
        (columns["clock"][alive], time, time),
        (columns["scale"], 1e-30, 1e30),
        (tracks["move"], -held, len(keys) - 1),
        (newest, 0, len(keys) - 1),
        (layers["mask"], 0, len(masks) - 1),
        *((each["move"], 0, len(keys) - 1) for each in records[1:]),
        # Unused records are zero, even where there is no clip.
        *((each["name"], -1, max(len(stage.registry.names) - 1, 0)) for each in records),
        *((each[f], 0, 1e31) for each in records for f in _float_fields(each)),
        # Passes are counted in whole numbers, for their events.
        *(
            (each, 0, 2.0**53)
            for each in (tracks["position"], tracks["idling"], layers["position"])
        ),
        *((each["speed"], 0, FASTEST) for each in (columns, *records)),
        (columns["pace"], 0, 1e31),
        *((each, -1e38, 1e38) for each in (columns["steering"], tracks["yaw"], tracks["lean"])),
        *((inertia[field], -1e3, 1e3) for field in ("yaw", "lean")),
        *((inertia[field], 0, held - 1) for field in ("offset", "swing")),
        (inertia["age"], 0, inertia["duration"]),
    ]
    return bool(
        all(np.all((values >= least) & (values <= most)) for values, least, most in ranges)
        and not bands[layers["move"]].any()
        and np.all((tracks["band"] <= bands[tracks["move"].clip(min=0)])[playing & ~holding])
        and np.all(tracks["voice"][alive, columns["track_count"][alive] - 1] >= -1)
        and (own["held"].shape[1:], own["floors"].shape) == (bank.frames.shape[1:], (held,))
        and masks.shape[1:] == stage.layers.masks.shape[1:]
        and len(masks)
        and all(own[name].dtype == np.float32 for name in ("held", "floors", "masks"))
        and (not stage.director or np.array_equal(parts["controller"]["state"] >= 0, alive))
    )


def _float_fields(records: Array) -> list[str]:
    """List the fields that are floats, and never below 0."""
    names = (name for name in records.dtype.names or () if name not in ("yaw", "lean"))
    return [name for name in names if records.dtype[name].kind == "f"]
