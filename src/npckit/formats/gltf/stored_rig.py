"""A rig as JSON in a GLB's extras, with joints by name."""

import json
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, get_args
from zlib import crc32

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.rig import (
    SIDES,
    Arm,
    Basis,
    Chain,
    ChainKind,
    Evidence,
    Helper,
    HelperKind,
    Hinge,
    Leg,
    Limb,
    Rig,
)
from npckit.core.rig_update import JOINT_FIELDS
from npckit.core.skeleton import Pose
from npckit.formats.gltf.container import Json

# A file keeps the rest pose only about this exactly.
_SAME = 1e-6
_CLASSES: dict[str, type] = {"leg": Leg, "arm": Arm, "wing": Arm, "fin": Arm}
_CHOICES = {
    "kind": (*get_args(ChainKind), *get_args(HelperKind)),
    "basis": get_args(Basis),
    "side": SIDES,
}


def encode_rig(character: Character) -> Json | None:
    """Describe the rig of `character`, if it has one that says anything."""
    rig = character.rig
    if rig is None or not rig.chains:
        return None
    described = _described(rig)
    return {"fingerprint": _fingerprint(character).tolist(), "crc": _crc(described), **described}


def _crc(described: Json) -> int:
    """Sum up all but the neutral pose, of which a joint near its rest may be left out."""
    return crc32(json.dumps({**described, "neutral": None}, sort_keys=True).encode())


def _described(rig: Rig) -> Json:
    skeleton = rig.skeleton

    def plain(value: Any, name: str = "") -> Any:
        if isinstance(value, tuple):
            return [plain(each, name) for each in value]
        if is_dataclass(value):
            stated = (
                f.name
                for f in fields(value)
                if f.default is MISSING or getattr(value, f.name) != f.default
            )
            return {key: plain(getattr(value, key), key) for key in stated}
        return skeleton.names[value] if name in JOINT_FIELDS and value is not None else value

    neutral, rest = _rows(rig.neutral), _rows(skeleton.rest)
    return {
        "plan": rig.plan,
        "up": rig.up,
        "front": rig.front,
        "root": plain(rig.root, "joint"),
        "pelvis": plain(rig.pelvis, "joint"),
        "rivals": plain(rig.rivals, "joints"),
        "evidence": {decision: plain(why) for decision, why in rig.evidence.items()},
        "chains": plain(rig.chains),
        "helpers": plain(rig.helpers),
        "neutral": {
            skeleton.names[joint]: (neutral[joint].round(7) + 0.0).tolist()
            for joint in np.flatnonzero(np.any(np.abs(neutral - rest) > _SAME, axis=1))
        },
    }


def decode_rig(stored: Json, character: Character) -> Rig | None:
    """Read what `encode_rig` wrote. Returns None if another tool has since changed the skeleton.

    Raises `KeyError`, `TypeError` or `ValueError` for data that npckit did not write.
    """
    skeleton, now = character.skeleton, _fingerprint(character)
    if not np.allclose(stored["fingerprint"], now, rtol=0, atol=1e-5 * (1 + np.abs(now).max())):
        return None

    def field(name: str, value: Any) -> Any:
        if value is None and name != "joints":
            return None
        if name == "joints":
            return tuple(skeleton.indices[joint] for joint in value)
        if name in JOINT_FIELDS:
            return skeleton.indices[value]
        if name in ("axis", "range", "up", "front"):
            return tuple(
                np.asarray_chkfinite(value, float).reshape(2 if name == "range" else 3).tolist()
            )
        if name == "evidence":
            return record(Evidence, value)
        if name == "hinges":
            return tuple(record(Hinge, each) for each in value)
        if value not in _CHOICES.get(name, [value]):
            raise ValueError(f"{value} is no {name}")
        return {"order": int, "fraction": float, "detached": bool}.get(name, str)(value)

    def record(kind: Any, values: Json) -> Any:
        return kind(**{name: field(name, value) for name, value in dict(values).items()})

    rows = _rows(skeleton.rest)
    for name, row in dict(stored["neutral"]).items():
        rows[skeleton.indices[name]] = np.asarray_chkfinite(row, float)
    rig = Rig(
        skeleton,
        Pose(*np.split(rows, [3, 7], axis=1)) if stored["neutral"] else skeleton.rest,
        chains=tuple(record(_CLASSES.get(each["kind"], Chain), each) for each in stored["chains"]),
        helpers=tuple(record(Helper, each) for each in stored["helpers"]),
        evidence={key: record(Evidence, why) for key, why in dict(stored["evidence"]).items()},
        rivals=field("joints", stored["rivals"]),
        roles=dict(character.roles),
        weighted=frozenset().union(*(mesh.weighted_joints for mesh in character.meshes)),
        **{name: field(name, stored[name]) for name in ("plan", "up", "front")},
        **{name: field("joint", stored[name]) for name in ("root", "pelvis")},
    )
    _require_whole(rig)
    # Taken of what was read, so that another tool may spell the same numbers otherwise.
    if _crc(_described(rig)) != stored["crc"]:
        raise ValueError("it was edited")
    return rig


def _require_whole(rig: Rig) -> None:
    """Refuse a rig that would send a later stage round a loop, or to a joint outside a limb."""
    above = np.append(rig.parents, -1)
    for _ in range(len(above).bit_length()):
        above = above[above]
    limbs = [chain for chain in rig.chains if isinstance(chain, Limb)]
    named = (
        getattr(limb, name, None) not in (None, *limb.joints)
        for limb in limbs
        for name in ("foot", "knee", "hock", "elbow", "hand")
    )
    square = np.linalg.norm(np.cross(rig.up, rig.front)) > 0.5
    if (above >= 0).any() or any(named) or not square or not all(c.joints for c in rig.chains):
        raise ValueError("its chains make no body")


def _rows(pose: Pose) -> Array:
    """Return [J, 10]: each joint's translation, rotation and scale."""
    return np.hstack([pose.translations, pose.rotations, pose.scales])


def _fingerprint(character: Character) -> Array:
    """Sum up [12] the names, parents, roles and rest pose, whatever the order of the joints."""
    skeleton = character.skeleton
    names, roles = (*skeleton.names, ""), json.dumps(sorted(character.roles.items()))
    keys = (
        f"{name} {names[parent]} {roles}"
        for name, parent in zip(names, skeleton.parents, strict=False)
    )
    weights = np.array([crc32(key.encode(errors="replace")) / 2**31 - 1 for key in keys])
    total: Array = np.nan_to_num(weights @ skeleton.rest_matrices[:, :3].reshape(-1, 12))
    return total.round(6) + 0.0
