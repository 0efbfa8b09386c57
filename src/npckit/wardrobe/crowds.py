"""Dressed NPCs of one rig, played together."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.character import Character
from npckit.core.errors import NpckitError, did_you_mean
from npckit.runtime import Crowd
from npckit.runtime.arguments import broadcast, integer, require
from npckit.runtime.controllers import Source
from npckit.runtime.shared_skeleton import SharedSkeleton
from npckit.runtime.stage import Stage
from npckit.runtime.state import Who
from npckit.wardrobe.animation.controller import Script
from npckit.wardrobe.animation.items import Items, with_grips
from npckit.wardrobe.animation.weapons import Channels, WeaponPoses
from npckit.wardrobe.model import Appearance
from npckit.wardrobe.npc import Npc
from npckit.wardrobe.pack import Pack, opened
from npckit.wardrobe.verbs import dress

Member = str | Appearance | Npc | Character


class NpcCrowd(Crowd):
    """A `Crowd` in which each keeps its own build, extra bones and clips, and may hold items."""

    def __init__(
        self,
        pack: Pack | str | os.PathLike[str],
        members: Iterable[Member],
        *,
        threads: int = 1,
        controller: Source = "npc",
    ) -> None:
        """Start with one at the origin for each of `members`, numbered in that order.

        A member is a preset's id, an `Appearance`, an `Npc`, or what `dress` made of one.
        """
        require("members", members, Iterable, "a list of presets, appearances or NPCs")
        listed = [members] if isinstance(members, str) else list(members)
        if not listed:
            raise NpckitError("a crowd needs a member", hint="give a preset, appearance or NPC")
        threads = integer("threads", threads, least=1)
        self._pack = opened(pack)
        self._dressed: dict[object, Character] = {}
        characters = [self._dress(member) for member in listed]
        self._script = Script.of(controller, (c.name for one in characters for c in one.clips))
        cast = SharedSkeleton(characters)
        self._stage = Stage(cast, threads, self._script.family)
        self._state, overrides = self._stage.state, self._stage.poser.overrides
        assert overrides
        self._items = Items(self._stage, overrides)
        self._weapons = WeaponPoses(cast.skeleton, overrides, self._items.grips())
        self.spawn(len(characters), appearance=[cast.add(one) for one in characters])

    def _replace_controller(self, source: Source) -> None:
        script = Script.of(source, (c.name for one in self._stage.cast.sources for c in one.clips))
        self._stage.replace_controller(script.family)
        self._script = script

    def add_appearance(self, character: Member) -> int:
        """The index of a member for `spawn`. The first members must have its bones and clips."""
        return super().add_appearance(self._dress(character))

    def preload(self, *clips: str | int) -> None:
        """Bake `clips` now, or with none every clip, for each appearance that has them."""
        registry, sources = self._stage.registry, self._stage.cast.sources
        for index in map(registry.index, clips or self.clips):
            name = registry.names[index]
            needed = {clip for clip, _ in registry.gaits.get(name, ())} or {name}
            able = [needed <= {clip.name for clip in source.clips} for source in sources]
            registry.moves_for(index, np.flatnonzero(able))

    def set_state(self, *, who: Who = None, **parameters: Any) -> None:
        """Set the controller's parameters; or, if any value is refused, none.

        `combat`, `action`, `activity` and `emote` also take names, and None for none.
        """
        assert self._stage.director
        interpreter, known = self._stage.director.interpreter, self._script.family.base.parameters
        chosen, checked = self._state.select(who), {}
        for name, value in parameters.items():
            if name not in known:
                raise NpckitError(f'there is no parameter "{name}"', hint=did_you_mean(name, known))
            numbers = self._script.numbers(name, value) if name in self._script.names else value
            checked[name] = interpreter.checked(name, broadcast(name, numbers, len(chosen)))
        for name, values in checked.items():
            interpreter.set(name, values, chosen)

    def set_item_offset(
        self,
        hand: str,
        *,
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = (0, 0, 0),
        who: Who = None,
    ) -> None:
        """Replace the offset of the socket `main_item` or `off_item`, in that socket's axes.

        `position` is in sixteenths of a metre. `rotation` is (x, y, z) in radians, as Rz Ry Rx.
        """
        chosen = self._state.select(who)
        positions = broadcast("position", position, len(chosen), width=3)
        self._items.offset(
            hand, chosen, positions, broadcast("rotation", rotation, len(chosen), width=3)
        )

    def set_weapon_pose(
        self,
        *,
        positions: Channels | None = None,
        rotations: Channels | None = None,
        who: Who = None,
    ) -> None:
        """Replace the host's pose over their clips. With no channel, there is none.

        By joint, in the host's axes: `positions` are (x, y, z) in sixteenths of a metre from rest,
        and `rotations` are (pitch, yaw, roll) in radians. Those of `body` move the whole figure.
        """
        chosen = self._state.select(who)
        given = [{} if channels is None else channels for channels in (positions, rotations)]
        if all(isinstance(channels, dict) and not channels for channels in given):
            self._weapons.clear(chosen)
        else:
            self._weapons.set(chosen, *given)

    def look_from(self, position: ArrayLike | None) -> None:
        """Hide the items of those over 32 m from `position`. None shows them at any distance."""
        places = (
            np.zeros((0, 3)) if position is None else broadcast("position", position, 1, width=3)
        )
        self._items.look_from(places)

    def _dress(self, member: Member) -> Character:
        """Members who look and play alike give one character, so that they are drawn together."""
        key: object = member
        if not isinstance(member, Character):
            what = (member.type_id, member.appearance) if isinstance(member, Npc) else member
            key = self._pack.definitions, self._pack.art, repr(what)
        if key not in self._dressed:
            made = member if isinstance(member, Character) else dress(self._pack, member)
            self._dressed[key] = with_grips(made)
        return self._dressed[key]
