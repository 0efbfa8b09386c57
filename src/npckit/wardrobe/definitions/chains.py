"""Chains: parts in several slots that are worn together or not at all."""

from collections.abc import Mapping
from dataclasses import replace

from npckit.wardrobe.definitions.fields import Faults
from npckit.wardrobe.model import Part


def link(
    parts: Mapping[str, Part], faults: Faults
) -> tuple[dict[str, Part], dict[str, dict[str, str]]]:
    """`parts` with unsound chains dissolved, and each sound chain's members by slot."""
    groups: dict[str, list[Part]] = {}
    for part in parts.values():
        if part.chain:
            groups.setdefault(part.chain, []).append(part)
    linked, chains = dict(parts), {}
    for chain, members in sorted(groups.items()):
        if fault := _fault(members):
            culprit, cause, remedy = fault
            message = f"the chain {chain} is dissolved, as {cause}"
            faults.warn("dissolved_chain", culprit.file, message, remedy)
            linked |= {member.id: replace(member, chain=None) for member in members}
        else:
            chains[chain] = {member.slot: member.id for member in members}
    return linked, chains


def _fault(members: list[Part]) -> tuple[Part, str, str] | None:
    first, *others = members
    if not others:
        remedy = "name the same chain in a part of another slot, or remove `chain`"
        return first, f"{first.id} is its only member", remedy
    by_slot = {first.slot: first}
    for member in others:
        if (rival := by_slot.setdefault(member.slot, member)) is not member:
            return member, f"{rival.id} and {member.id} share a slot", "take one out of the chain"
        for term, value in _terms(member).items():
            if value != _terms(first)[term]:
                cause = f"{first.id} and {member.id} differ in {term}"
                return member, cause, f"give every member the same {term}"
    return None


def _terms(part: Part) -> dict[str, object]:
    return {
        "gender lock": part.gender if part.gender_locked else None,
        "origins": part.origins,
        "audience": part.audience,
        "unlock": part.unlock,
    }
