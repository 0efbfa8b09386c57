"""A rig as the JSON data of `inspect` and a manifest, with joints by name."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from npckit.core.names import listed
from npckit.core.rig import Chain, Leg, Limb, Rig
from npckit.core.transform import nearest_axis


def rig_summary(rig: Rig) -> dict[str, Any]:
    """Describe `rig`. A chain's `parent` and `twin` index the chains, and ranges are in degrees."""

    def name(joint: int | None) -> str | None:
        return None if joint is None else rig.skeleton.names[joint]

    def index(chain: Chain | None) -> int | None:
        return None if chain is None else rig.chains.index(chain)

    def described(chain: Chain) -> dict[str, Any]:
        record = {"kind": chain.kind, "side": chain.side, "joints": [*map(name, chain.joints)]}
        links = {"parent": index(rig.parent_of(chain)), "twin": index(rig.twin_of(chain))}
        more: dict[str, Any] = {"order": chain.order, "evidence": asdict(chain.evidence)}
        if isinstance(chain, Limb):
            more["collar"] = name(chain.collar)
            more["hinges"] = [
                {
                    "joint": name(hinge.joint),
                    "axis": (np.round(hinge.axis, 3) + 0.0).tolist(),
                    "range": (np.degrees(hinge.range).round() + 0.0).tolist(),
                }
                for hinge in chain.hinges
            ]
        if isinstance(chain, Leg):
            more["foot"] = name(chain.foot)
        return record | links | more

    return {
        "plan": rig.plan,
        "up": list(rig.up),
        "front": list(rig.front),
        "root": name(rig.root),
        "chains": [described(chain) for chain in rig.chains],
        "helpers": [
            {"joint": name(helper.joint), "kind": helper.kind, "driver": name(helper.driver)}
            for helper in rig.helpers
        ],
        "evidence": {decision: asdict(why) for decision, why in rig.evidence.items()},
    }


def rig_rows(summary: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Word a `rig_summary` for people: each part, what it is, and the evidence."""

    def why(evidence: Mapping[str, Any]) -> str:
        said = ": ".join(filter(None, (evidence["basis"], evidence["reason"])))
        return said + (f"; nearly {evidence['runner_up']}" if evidence["runner_up"] else "")

    chains, evidence = summary["chains"], summary["evidence"]
    for decision in evidence if chains else ():
        value = summary.get(decision, "pose")
        is_axis = isinstance(value, list)
        yield decision, nearest_axis(np.array(value)) if is_axis else value, why(evidence[decision])
    if summary["root"]:
        yield "root", summary["root"], ""
    for index, chain in enumerate(chains):
        if chain["kind"] != "finger":
            alike = sum((c["kind"], c["side"]) == (chain["kind"], chain["side"]) for c in chains)
            part = [chain["side"], chain["kind"], str(chain["order"] + 1) * (alike > 1)]
            fingers = sum(c["kind"] == "finger" and c["parent"] == index for c in chains)
            joints = " > ".join(chain["joints"]) + f", with {fingers} fingers" * (fingers > 1)
            joints += f", on {chain['collar']}" if chain.get("collar") else ""
            yield " ".join(filter(None, part)), joints, why(chain["evidence"])
    for kind in ("detached", "twist", "segment", "prop", "control"):
        if joints := listed(h["joint"] for h in summary["helpers"] if h["kind"] == kind):
            yield f"{kind} joints", joints, ""


def anatomy_summary(rig: Rig) -> dict[str, Any]:
    """List the trunk and limbs alone, with wings and fins among the `arms`."""

    def name(joint: int | None) -> str | None:
        return None if joint is None else rig.skeleton.names[joint]

    def names(joints: Iterable[int]) -> list[str | None]:
        return [name(joint) for joint in joints]

    return {
        "root": name(rig.root),
        "pelvis": name(rig.pelvis),
        "spine": names(rig.spine),
        "neck": names(rig.neck),
        "head": name(rig.head),
        "tail": names(rig.tail),
        "arms": [
            {
                "side": arm.side,
                "order": sum(other.side == arm.side for other in rig.free_limbs[:index]),
                "chain": names(arm.joints),
                "elbow": name(arm.elbow),
                "hand": name(arm.hand),
                "collar": name(arm.collar),
                "fingers": [names(finger.joints) for finger in rig.fingers(arm)],
                "thumb": any(finger.order == 0 for finger in rig.fingers(arm)),
            }
            for index, arm in enumerate(rig.free_limbs)
        ],
        "legs": [
            {
                "side": leg.side,
                "order": leg.order,
                "chain": names(leg.bones),
                "foot": name(leg.foot),
                "toes": names(leg.toes),
                "detached": leg.detached,
                "knee": name(leg.knee),
                "collar": name(leg.collar),
            }
            for leg in rig.legs
        ],
        "up": list(rig.up),
        "front": list(rig.front),
        "up_reason": rig.evidence["up"].reason if rig.is_known("up") else None,
        "front_reason": rig.evidence["front"].reason if rig.is_known("front") else None,
        "rivals": names(rig.rivals),
    }
