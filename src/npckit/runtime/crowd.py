"""Many characters on one skeleton, played together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.core.skeleton import Skeleton
from npckit.runtime import snapshots
from npckit.runtime.arguments import broadcast, flag, fractions, integer, number, placement, speeds
from npckit.runtime.cast import Cast
from npckit.runtime.clip_registry import Form
from npckit.runtime.controllers import Source
from npckit.runtime.display import Color, Display
from npckit.runtime.events import Events
from npckit.runtime.ik.interface import IK
from npckit.runtime.layers import Mask
from npckit.runtime.machines.interface import Controller
from npckit.runtime.playback import Mode
from npckit.runtime.props import Attachment
from npckit.runtime.root_motion import RootMotion
from npckit.runtime.stage import Stage
from npckit.runtime.state import Who


class Crowd:
    """Plays characters that share a skeleton. A step does no Python work for each of them.

    A character is a number: its row in `matrices` and in every other array. `who` is one such
    number, several, a bool mask, or None for all who are alive. A value for `who` is one for all
    or one for each. A clip is a name or an index into `clips`.
    """

    def __init__(
        self,
        character: Character,
        *,
        count: int = 0,
        threads: int = 1,
        base: Character | Sequence[Character] = (),
        controller: Source | None = None,
    ) -> None:
        """Start with `count` at the origin. `base` lends the clips that an appearance lacks.

        `controller` is a state machine: a name that npckit ships, a file, or what one would hold.
        """
        lenders = list(base) if isinstance(base, Sequence) else [base]
        threads = integer("threads", threads, least=1)
        self._stage = Stage(Cast(character, lenders), threads, controller)
        self._state = self._stage.state
        self.spawn(count)

    def __len__(self) -> int:
        return len(self._state.living)

    def __repr__(self) -> str:
        return f"Crowd({self.appearances[0].name!r}, {len(self)} alive)"

    # Registering

    def add_appearance(self, character: Character) -> int:
        """Let characters look like `character`, and play its clips. Returns its index."""
        return self._stage.add_appearance(character)

    def add_prop(self, prop: Character) -> str:
        """Make `prop` known to `attach` and `restore` by name. Returns that name."""
        return self._stage.props.add(prop)

    def add_gait(
        self, name: str, clips: Sequence[str | int], *, paces: Sequence[float | None] | None = None
    ) -> int:
        """Name a blend of an idle, a walk, a run... which follows `set_pace`, and plays as a clip.

        `paces` are the clips' own, in metres a second, where they are not to be measured.
        """
        return self._stage.registry.add_gait(name, clips, paces)

    def preload(self, *clips: str | int) -> None:
        """Bake `clips` for every appearance now, so that their first `play` makes no pause."""
        registry = self._stage.registry
        for clip in clips:
            registry.moves_for(registry.index(clip), np.arange(len(self.appearances)))

    def spawn(
        self,
        count: int = 1,
        *,
        position: ArrayLike = (0, 0, 0),
        heading: ArrayLike = 0,
        scale: ArrayLike = 1,
        clip: str | int | None = None,
        speed: ArrayLike = 1,
        phase: ArrayLike = 0,
        appearance: ArrayLike = 0,
    ) -> Array:
        """Add characters in the lowest free slots, and return their numbers, int64 [count].

        They play `clip`; or else the controller's first state, their idle or the rest pose.
        """
        count = integer("count", count)
        self._state.require_room(count)
        placed = placement(count, position, heading, scale)
        rates, phases = speeds(speed, count), fractions("phase", phase, count)
        given = broadcast("appearance", appearance, count, least=0, most=len(self.appearances) - 1)
        looks = given.astype(np.int32)
        if np.any(looks != given):
            raise NpckitError("give what `add_appearance` returned", place="appearance")
        name = None if clip is None else self._stage.registry.index(clip)
        return self._stage.spawn(looks, name, placed, rates, phases)

    def remove(self, who: Who) -> None:
        """Free their slots for later spawns. Their matrices become zero, which draws nothing."""
        if who is None:
            raise NpckitError("say whom to remove", place="who", hint="`crowd.alive` is everyone")
        self._stage.remove(self._state.select(who))

    # Updating

    def place(
        self,
        position: ArrayLike | None = None,
        *,
        heading: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        who: Who = None,
    ) -> None:
        """Set what is given: metres in the world, radians about +Y from +Z towards +X, a factor."""
        chosen = self._state.select(who)
        self._stage.poser.place(chosen, *placement(len(chosen), position, heading, scale))

    def set_speed(self, speed: ArrayLike, *, who: Who = None) -> None:
        """Set a factor on the rate of all that they play. 0 pauses; fades keep to real time."""
        chosen = self._state.select(who)
        self._state["speed"][chosen] = speeds(speed, len(chosen))

    def set_pace(
        self,
        pace: ArrayLike,
        *,
        direction: ArrayLike | None = None,
        turn: ArrayLike | None = None,
        who: Who = None,
    ) -> None:
        """Say how fast the game moves them over the ground, in metres a second, for gaits.

        `direction` is radians of that travel to the left of their front, and `turn` is radians a
        second of turning to the left. Each stays as it was if it is left out.
        """
        chosen = self._state.select(who)
        paces = broadcast("pace", pace, len(chosen), least=0)
        given = enumerate((("direction", direction), ("turn", turn)))
        steering = {n: broadcast(key, v, len(chosen)) for n, (key, v) in given if v is not None}
        self._stage.set_pace(chosen, paces)
        for column, angles in steering.items():
            self._stage.steer(chosen, column, angles)

    def tag(self, name: str, *, who: Who = None, on: bool = True) -> None:
        """Attach a word that a cue table can ask for, such as "armoured", or take it off."""
        self._stage.tags.set(name, self._state.select(who), on)

    def set_display(
        self,
        *,
        outline: Color | None = None,
        highlight: ArrayLike | None = None,
        alpha: ArrayLike | None = None,
        visible: ArrayLike | None = None,
        tint: Color | None = None,
        who: Who = None,
    ) -> None:
        """Set what is given. A colour is "#rrggbb", linear RGB or False; the others are 0 to 1."""
        colors = {"outline": outline, "tint": tint}
        amounts = {"highlight": highlight, "alpha": alpha, "visible": visible}
        self._stage.displays.set(self._state.select(who), **colors, **amounts)

    def attach(self, socket: str, prop: Character | str, *, who: Who = None) -> None:
        """Hang `prop` at a socket or a joint, in place of what is there."""
        self._stage.props.attach(socket, prop, self._state.select(who))

    def detach(self, socket: str, *, who: Who = None) -> None:
        """Take away what hangs at `socket`, if anything does."""
        self._stage.props.detach(socket, self._state.select(who))

    def play(
        self,
        clip: str | int,
        *,
        fade: float = 0.2,
        who: Who = None,
        mode: Mode | None = None,
        speed: ArrayLike = 1,
        phase: ArrayLike | None = None,
        inertialize: bool = False,
        root_motion: bool = False,
    ) -> None:
        """Fade to `clip` over `fade` seconds, and empty the queue.

        Whoever is in the middle of it plays on, unless a `phase` (0 to 1) says where to start.
        The `mode` "loop" repeats, "hold" stays on the last frame, and "once" goes back to the last
        loop. By default a clip that is a loop repeats, and any other holds.

        To `inertialize` is to play it alone at once, while what the old pose differs by dies away.
        With `root_motion` it plays in place, and its travel is in `crowd.root_motion`.
        """
        form: Form = "rooted" if flag("root_motion", root_motion) else "plain"
        chosen, requests = self._requests(clip, who, fade, speed, mode, form)
        requests["inertial"] = flag("inertialize", inertialize)
        phases = fractions("phase", 0 if phase is None else phase, len(chosen))
        self._stage.playback.play(chosen, requests, phases, restart=phase is not None)

    def queue(
        self,
        clip: str | int,
        *,
        fade: float = 0.2,
        who: Who = None,
        mode: Mode | None = None,
        speed: ArrayLike = 1,
    ) -> None:
        """Play `clip` when what comes before it ends; a loop ends with its present pass."""
        self._stage.playback.enqueue(*self._requests(clip, who, fade, speed, mode))

    def play_layer(
        self,
        clip: str | int,
        *,
        mask: Mask = None,
        additive: bool = False,
        weight: ArrayLike = 1,
        fade: float = 0.2,
        who: Who = None,
        mode: Mode | None = None,
        speed: ArrayLike = 1,
    ) -> None:
        """Play `clip` over all else, on the parts in `mask`, or its joints and those below them.

        An `additive` layer adds how the clip differs from its first frame. By default, a clip that
        is no loop plays once and fades out.
        """
        additive = flag("additive", additive)
        chosen, requests = self._requests(
            clip, who, fade, speed, mode, "additive" if additive else "plain"
        )
        if mode is None:
            requests["returns"] = ~requests["loops"]
        weights = fractions("weight", weight, len(chosen))
        self._stage.layers.play(chosen, requests, weights, mask, additive)

    def stop_layer(
        self, clip: str | int | None = None, *, fade: float = 0.2, who: Who = None
    ) -> None:
        """Fade out the layer that plays `clip`, or every layer."""
        name = None if clip is None else self._stage.registry.index(clip)
        self._stage.layers.stop(self._state.select(who), name, number("fade", fade))

    def step(self, dt: float) -> Events:
        """Go `dt` seconds on, write `matrices`, and return the events that clips passed."""
        self._stage.step(number("dt", dt))
        return self._stage.events

    def save(self) -> bytes:
        """Save all that decides what happens next, and the matrices."""
        return snapshots.save(self._stage)

    def restore(self, saved: bytes) -> None:
        """Go back to what `save` gave, in this crowd or in one that was made in the same way."""
        snapshots.restore(self._stage, saved)

    # Asking

    @property
    def controller(self) -> Controller:
        """The parameters, triggers and states of the crowd's state machine."""
        if not self._stage.director:
            hint = 'make it with one, such as `Crowd(character, controller="creature")`'
            raise NpckitError("this crowd has no controller", hint=hint)
        return Controller(
            self._stage.director.interpreter, self._state.select, self._replace_controller
        )

    def _replace_controller(self, source: Source) -> None:
        self._stage.replace_controller(source)

    @property
    def ik(self) -> IK:
        """Feet on the ground, hands on targets, and heads that look."""
        return IK(self._stage.ik)

    @property
    def matrices(self) -> Array:
        """float32 [character, joint, 3, 4], from the meshes' vertices to the world. Read-only."""
        return self._state.view("matrices")

    @property
    def alive(self) -> Array:
        """bool [character]: false for a slot whose character was removed."""
        return self._state.view("alive")

    @property
    def positions(self) -> Array:
        """float32 [character, 3] in metres."""
        return self._state.view("position")

    @property
    def headings(self) -> Array:
        """float32 [character] in radians."""
        return self._state.view("heading")

    @property
    def scales(self) -> Array:
        """float32 [character]."""
        return self._state.view("scale")

    @property
    def appearance(self) -> Array:
        """int32 [character]: indices into `appearances`."""
        return self._state.view("appearance")

    @property
    def appearances(self) -> tuple[Character, ...]:
        """What to draw: characters whose meshes are weighted to the joints of `matrices`."""
        return tuple(self._stage.cast.appearances)

    @property
    def display(self) -> Display:
        """How each is shown: the arrays `visible`, `alpha`, `highlight`, `outline` and `tint`."""
        return self._stage.displays.view()

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """For each prop at each socket: `socket`, `name`, `prop`, and `who` carries it there."""
        return self._stage.props.attachments()

    @property
    def skeleton(self) -> Skeleton:
        """The joints of `matrices`."""
        return self._stage.cast.skeleton

    @property
    def clips(self) -> tuple[str, ...]:
        """The names of all clips and gaits."""
        return tuple(self._stage.registry.names)

    @property
    def events(self) -> Events:
        """Those of the last step."""
        return self._stage.events

    @property
    def root_motion(self) -> RootMotion:
        """The `offsets` and `turns` by which the last step's clips ask the game to move each."""
        return self._stage.travel.last()

    @property
    def time(self) -> float:
        """The sum of all steps, in seconds."""
        return self._stage.playback.time

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was guessed or lost in baking the clips that were played so far."""
        return tuple(self._stage.registry.notes)

    def active(self, *, who: Who = None) -> Array:
        """Return the index in `clips`, int32 [n], of what each plays or fades to; -1 for none."""
        return self._current(who)["name"].copy()

    def is_playing(self, clip: str | int, *, who: Who = None) -> Array:
        """Tell, bool [n], whether `clip` is active or a layer. One held at its end counts."""
        name, chosen = self._stage.registry.index(clip), self._state.select(who, repeats=True)
        playing: Array = (self.active(who=chosen) == name) | self._stage.layers.playing(
            chosen, name
        )
        return playing

    def has_tag(self, name: str, *, who: Who = None) -> Array:
        """Tell, bool [n], whether each has the tag `name`."""
        return self._stage.tags.has(name, self._state.select(who, repeats=True))

    def phase(self, *, who: Who = None) -> Array:
        """Return how far through its active clip each is, float64 [n]. It is 1 only once ended."""
        now = self._current(who)
        return np.where(now["loops"], now["position"] % 1, now["position"])

    def placements(self, *, who: Who = None) -> Array:
        """Return float32 [n, 3, 4] from model space to the world, for meshes no joint moves."""
        return self._stage.poser.placements(self._state.select(who, repeats=True))

    def socket(self, name: str, *, who: Who = None) -> Array:
        """Return float32 [n, 3, 4] from the space of a socket, or of a joint, to the world."""
        return self._stage.poser.sockets(name, self._state.select(who, repeats=True))

    def _current(self, who: Who) -> Array:
        return self._stage.playback.current(self._state.select(who, repeats=True))

    def _requests(
        self,
        clip: str | int,
        who: Who,
        fade: float,
        speed: ArrayLike,
        mode: Mode | None,
        form: Form = "plain",
    ) -> tuple[Array, Array]:
        chosen, name = self._state.select(who), self._stage.registry.index(clip)
        settings = number("fade", fade), speeds(speed, len(chosen)), mode
        looks = self._state["appearance"][chosen]
        return chosen, self._stage.playback.requests(name, looks, *settings, form=form)
