"""What a clip's name suggests. That breaks a tie in `classify`, and picks clips for roles."""

from typing import cast

from npckit.core.character import Character
from npckit.core.clip import GAITS, Clip, Kind
from npckit.core.names import words
from npckit.storage.tables import package_tables

CYCLES: tuple[Kind, ...] = ("idle", "walk", "run")


def _forms(text: str) -> frozenset[str]:
    """List each word of `text`, also with -s and -ing."""
    forms = (
        (w, w + "s", w + "ing", w + w[-1] + "ing", w.removesuffix("e") + "ing")
        for w in text.split()
    )
    return frozenset().union(*forms)


_WORDS = package_tables(__package__, "clip_words.toml")
_KINDS = {cast(Kind, kind): _forms(text) for kind, text in _WORDS["kinds"].items()}
_HINTS = {hint: _forms(text) for hint, text in _WORDS["hints"].items()}


def _clip_words(name: str) -> set[str]:
    """Split a clip's name into words, less an exporter's `Armature|` and any numbers."""
    own = name.split("|", 1)[-1]
    signed = {
        word for word, signs in _WORDS["signs"].items() if any(s in own for s in signs.split())
    }
    return {word for word in words(own) if not word.isdigit()} | signed


def is_generic(name: str) -> bool:
    """Tell whether a clip's name is an exporter's default, such as `mixamo.com` or `Take 001`."""
    own = name.split("|", 1)[-1]
    return own.isascii() and _clip_words(name) <= _HINTS["generic"]


def kind_by_name(name: str) -> Kind | None:
    """Find the kind that a clip's name gives away, if any."""
    said = _clip_words(name)
    kind = next((kind for kind, known in _KINDS.items() if said & known), None)
    # `Walk_Start` and `Idle_To_Run` have no one ground speed.
    changes = said & _HINTS["transition"] if kind in GAITS else kind == "idle" and "to" in said
    return "free" if changes else kind


def says_loop(name: str) -> bool | None:
    """Tell whether a clip's name suggests that it loops; None if it suggests nothing."""
    said, kind = _clip_words(name), kind_by_name(name)
    if said & _HINTS["transition"]:
        return False
    if kind in CYCLES or said & {"loop", "cycle"} or (kind == "free" and said & _HINTS["loop"]):
        return True
    return None


def says_back(name: str) -> bool:
    """Tell whether a clip's name suggests that it goes backwards."""
    return bool(_clip_words(name) & _HINTS["backwards"])


def says_death(name: str) -> bool:
    """Tell whether a clip's name suggests that it ends with the body dead."""
    said = _clip_words(name)
    return bool(said & _HINTS["death"]) and not said & _HINTS["revival"]


def says_sneak(name: str) -> bool:
    """Tell whether a clip is called a sneak, which in block games is a held crouch."""
    return any(word.startswith("sneak") for word in _clip_words(name))


def is_unread(name: str) -> bool:
    """Tell whether a clip's name has no word in Latin letters."""
    return all(len(word) < 2 for word in _clip_words(name))


def idle_clip(character: Character) -> Clip | None:
    """Find the clip whose first pose is how the character stands: `Idle`, or its plainest idle."""
    idles = [
        c for c in character.clips if (c.kind or kind_by_name(c.name)) == "idle" and not c.layer
    ]
    # A body that hovers or swims has an idle of the kind `free`.
    aloft = (c for c in character.clips if c.name == "Idle" and c.support == "nothing")
    return min(
        idles or [clip for clip in aloft if not clip.layer],
        key=lambda clip: (
            clip.name != "Idle",
            clip.name.split("|")[-1].casefold() != "idle",
            sum(len(word) > 1 for word in _clip_words(clip.name) - {"idle", "loop"}),
        ),
        default=None,
    )
