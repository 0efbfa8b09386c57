"""Fitting a controller to a character: roles become clips, and states with no clip are dropped."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from npckit.anatomy.infer import rig_of
from npckit.anatomy.masks import mask_weights
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.names import listed, unique, words
from npckit.runtime.controllers.library import CONTROLLERS, Source, load_family
from npckit.runtime.controllers.roles import (
    GESTURE,
    guess_clips,
    is_gait,
    loops,
    own_name,
    waiting_clips,
)
from npckit.statemachine import Machine, State, Transition
from npckit.statemachine.terms import RESERVED

_NAMED = 12  # clips in one note


def fit_controller(
    character: Character,
    source: Source | None = None,
    *,
    unit: str | None = None,
    clips: Mapping[str, str | Sequence[str]] | None = None,
) -> Machine | None:
    """Fit the controller `source`, or a guessed one, settling every state's clips and looping.

    `clips` gives the clips of roles; other roles are guessed. The result's notes say what was
    guessed and dropped. It is None if no controller was asked for and there is no clip to play.
    """
    stated = clips or {}
    if source is None and not stated and all(clip.layer for clip in character.clips):
        return None
    chosen = _guess(character, stated) if source is None else source
    family = load_family(chosen)
    machine = family.machine(unit)
    role_clips = _assign_roles(character, list(_roles(machine)), stated)
    shipped = family.source in CONTROLLERS
    by_name = shipped and isinstance(chosen, str)
    notes = [*family.base.notes, *(machine.notes if unit else ())]

    playable = [clip for clip in character.clips if not clip.layer]
    if source is None and playable and not any(role_clips.values()):
        clip = playable[0]
        message = f"no clip fits a role in a controller, so it starts with {clip.name}"
        only = {"start": State(clip=clip.name, loop=loops(clip))}
        return Machine(only, "start", interval=0.0, notes=(Note("controller", message, "guess"),))
    if not any(role_clips.values()):
        hint = f"give the clips of its roles: {', '.join(role_clips)}"
        raise NpckitError("no state of the controller has a clip", file=family.source, hint=hint)

    guesses = [
        f"{role} = {listed((clip.name for clip in found), _NAMED)}"
        for role, found in role_clips.items()
        if found and role not in stated and (by_name or [role] != [clip.name for clip in found])
    ]
    if source is None or guesses:
        what = f"the {chosen} controller" if source is None else "the controller's clips"
        message = f"guessed {what}: {'; '.join(guesses) or 'for the roles that were given'}"
        notes.append(Note("controller", message, "guess"))

    fitted = _fit(machine, role_clips, _unmasked(character, machine, family.source))
    for name, state in machine.states.items():
        missing = [role for role in state.clips or [name] if not role_clips[role]]
        if missing and not shipped and not (state.blend and name in fitted.states):
            hint = did_you_mean(missing[0], [clip.name for clip in character.clips])
            message = f'the state "{name}" is dropped, as "{missing[0]}" has no clip; {hint}'
            notes.append(Note("dropped_state", message, where=name))
    # What only the dropped states led to goes with them. What never could be reached stays.
    cut_off = [name for name in fitted.unreachable() if name not in machine.unreachable()]
    cut_off = [
        n for n in cut_off if all(s.over != n or k in cut_off for k, s in fitted.states.items())
    ]
    if cut_off:
        lost = listed(cut_off, _NAMED)
        message = f"only dropped states lead to {lost}, which the controller leaves out"
        notes.append(Note("dropped_state", message, "info" if shipped else "warning"))
        fitted = _without(fitted, cut_off)
    if shipped and (empty := [role for role, found in role_clips.items() if not found]):
        message = f"the {family.source} controller goes without {', '.join(empty)}"
        message += ": there is no such clip"
        notes.append(Note("dropped_state", message, "info"))
    return replace(fitted, interval=machine.interval or 0.0, notes=tuple(notes))


def _guess(character: Character, stated: Mapping[str, object]) -> str:
    if GESTURE in stated:
        return "townsperson"
    fights = {"attack", "death"} & {*stated} or guess_clips(character, "attack")
    stands = stated.get("idle") or guess_clips(character, "idle")
    if stands and not fights and guess_clips(character, GESTURE):
        return "townsperson"
    # One that only stands and walks answers to `Motion` as a creature.
    further = _roles(load_family("character").base).keys() - _roles(load_family("creature").base)
    named = {own_name(clip).casefold() for clip in character.clips if not clip.layer}
    return "character" if further & {*stated, *(named if stands else ())} else "creature"


def _roles(machine: Machine) -> dict[str, None]:
    """List the roles that `machine` names, in order."""
    states = machine.states.items()
    return dict.fromkeys(role for name, state in states for role in state.clips or [name])


def _assign_roles(
    character: Character, roles: Sequence[str], stated: Mapping[str, str | Sequence[str]]
) -> dict[str, list[Clip]]:
    """Choose the clips of each role: as stated, by exact name, or guessed."""
    role_clips = {}
    for role, names in stated.items():
        with located(None, f"clips.{role}"):
            if role not in roles:
                hint = did_you_mean(role, roles)
                raise NpckitError(f'the controller has no role "{role}"', hint=hint)
            listed = [names] if isinstance(names, str) else names
            role_clips[role] = list(dict.fromkeys(character.clip(name) for name in listed))
    exact = {clip.name: [clip] for clip in character.clips}
    return {
        role: role_clips[role]
        if role in role_clips
        else exact.get(role)
        or guess_clips(character, role)
        or (waiting_clips(character) if role == "idle" else [])
        for role in roles
    }


def _unmasked(character: Character, machine: Machine, source: str | None) -> list[str]:
    """List the layers whose masks name only parts that the body lacks."""
    found = []
    for name, state in machine.states.items():
        with located(source, f"states.{name}.mask"):
            mask = dict.fromkeys(state.mask, 1.0)
            found += [name] if mask and not mask_weights(rig_of(character), mask).any() else []
    return found


def _fit(machine: Machine, role_clips: Mapping[str, Sequence[Clip]], gone: list[str]) -> Machine:
    for name, state in list(machine.states.items()):
        if name in gone:
            continue
        if state.blend:
            blend = _blend(name, state.blend, role_clips)
            gone += [] if blend else [name]
            machine = _with(machine, name, replace(state, blend=blend, loop=True))
        elif not (found := role_clips[state.clip or name]):
            gone.append(name)
        elif (name, state.clip) == (GESTURE, None) or len(found) > 1:
            machine = _with_copies(machine, name, found)
        else:
            machine = _with(machine, name, _playing(state, found[0]))
    left = {None, *machine.states}.difference(gone)
    gone += [n for n, state in machine.states.items() if n in left and state.over not in left]
    if len(gone) == len(machine.states):
        raise NpckitError("no state of the controller has all its clips", hint="give their roles")
    fitted = _without(machine, gone)
    if GESTURE in gone and GESTURE in fitted.parameters:  # it only stood for the gestures' own
        exits = [transition for state in fitted.states for transition in fitted.ways_out(state)]
        if not any(
            GESTURE in (transition.trigger, *(c.parameter for c in transition.conditions))
            for transition in exits
        ):
            kept = {key: value for key, value in fitted.parameters.items() if key != GESTURE}
            fitted = replace(fitted, parameters=kept)
    return fitted


def _blend(
    name: str, roles: Sequence[str], role_clips: Mapping[str, Sequence[Clip]]
) -> tuple[str, ...]:
    """Choose the clips of a blend: none unless it has its one clip, or an idle and a gait."""
    if several := [role for role in roles if len(role_clips[role]) > 1]:
        raise NpckitError(f'the blend "{name}" takes one clip for "{several[0]}"', hint="give one")
    if len(roles) == 1:
        return tuple(clip.name for clip in role_clips[roles[0]])
    # A clip that covers no ground, or the same as the one before, cannot be chosen by pace.
    paces: dict[object, str] = {}
    turns = []
    for role, clip in ((role, role_clips[role][0]) for role in roles[1:] if role_clips[role]):
        if "turn" in words(role) and not clip.is_gait:
            turns.append(clip.name)
        elif clip.speed or (clip.speed is None and is_gait(clip)):
            paces.setdefault((clip.speed, clip.direction) if clip.speed else clip.name, clip.name)
    idle = role_clips[roles[0]]
    return (idle[0].name, *dict.fromkeys(paces.values()), *turns) if idle and paces else ()


def _playing(state: State, clip: Clip) -> State:
    return replace(state, clip=clip.name, loop=loops(clip) if state.loop is None else state.loop)


def _with(machine: Machine, name: str, state: State) -> Machine:
    return replace(machine, states={**machine.states, name: state})


def _with_copies(machine: Machine, name: str, clips: Sequence[Clip]) -> Machine:
    """Copy the state `name`, and the trigger of that name, for each of `clips`."""
    exits = [transition for state in machine.states for transition in machine.ways_out(state)]
    if name == machine.initial or any(
        (transition.to == name) != (transition.trigger == name) for transition in exits
    ):
        raise NpckitError(
            f'the state "{name}" cannot have a copy for each of its clips',
            hint=f'give it one clip, or let a trigger "{name}" be the one way into it',
        )
    taken = {*machine.states, *machine.parameters, *machine.events, *RESERVED}
    copies = unique(map(_identifier, clips), taken=taken)

    def fanned(transitions: Iterable[Transition]) -> tuple[Transition, ...]:
        return tuple(
            replace(transition, to=copy, trigger=copy) if transition.to == name else transition
            for transition in transitions
            for copy in (copies if transition.to == name else [""])
        )

    states = {key: state for key, state in machine.states.items() if key != name}
    for copy, clip in zip(copies, clips, strict=True):
        states[copy] = _playing(machine.states[name], clip)
    parameters = dict(machine.parameters)
    if trigger := parameters.pop(name, None):
        parameters.update(dict.fromkeys(copies, trigger))
    return replace(
        machine,
        states={key: replace(s, transitions=fanned(s.transitions)) for key, s in states.items()},
        any=fanned(machine.any),
        parameters=parameters,
    )


def _without(machine: Machine, gone: Sequence[str]) -> Machine:
    """Remove the states `gone`. A clip whose end led to one leads to the initial state."""
    kept = [name for name in machine.states if name not in gone]
    initial = machine.initial if machine.initial in kept else kept[0]

    def pruned(transitions: Iterable[Transition], origin: str | None) -> tuple[Transition, ...]:
        left = []
        for transition in transitions:
            if transition.to in kept:
                left.append(transition)
            elif transition == Transition(transition.to, at_end=True) and origin not in (
                None,
                initial,
            ):
                left.append(replace(transition, to=initial))
        return tuple(left)

    states = {
        name: replace(state, transitions=pruned(state.transitions, name))
        for name, state in machine.states.items()
        if name in kept
    }
    return replace(machine, states=states, initial=initial, any=pruned(machine.any, None))


def _identifier(clip: Clip) -> str:
    name = re.sub(r"\W+", "_", clip.name.split("|", 1)[-1]).strip("_")
    return name if re.match(r"[^\W\d]", name) else f"clip_{name}"
