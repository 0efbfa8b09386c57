"""What a clip's name suggests. That breaks a tie in `classify`, and picks clips for roles."""

from npckit.core.character import Character
from npckit.core.clip import GAITS, Clip, Kind
from npckit.core.names import words

CYCLES: tuple[Kind, ...] = ("idle", "walk", "run")


def _forms(text: str) -> frozenset[str]:
    """List each word of `text`, also with -s and -ing."""
    stems = text.split()
    endings = [
        (w, w + "s", w + "ing", w + w[-1] + "ing", w.removesuffix("e") + "ing") for w in stems
    ]
    return frozenset(form for forms in endings for form in forms)


# The first that matches decides: `Jump_Idle` is a jump, and `Run_Attack` a run.
_KIND_WORDS: tuple[tuple[Kind, frozenset[str]], ...] = (
    (
        "free",
        _forms(
            "jump hop leap fall land air airborne swim dive float hover fly flight flap glide "
            "death dead die dying defeat knockdown knockback ko lie lying lay prone sleep sit "
            "crawl climb hang ladder roll dodge dash slide spawn despawn resurrect revive getup "
            "standup ride drive wheelchair pose tpose bind"
        ),
    ),
    ("run", _forms("run jog sprint gallop canter trot")),
    ("walk", _forms("walk walkcycle stroll march sneak")),
    ("action", _forms("attack hit hitreact react punch bite")),
    ("idle", _forms("idle breathe")),
)
# Chinese and Japanese have no spaces, so these are sought anywhere in a name, in this order.
_SIGNS = {
    "jump": "跳 ジャンプ",
    "death": "死 倒地 倒下",
    "swim": "泳",
    "fly": "飞 飛",
    "sit": "坐 座",
    "lie": "躺 睡 寝",
    "roll": "滚 滾",
    "run": "跑 走る 走り",
    "walk": "走 歩 步行",
    "attack": "攻击 攻擊 攻撃 受击 受擊",
    "idle": "待机 待機 站立 呼吸",
}
_TRANSITIONS = _forms("to start stop enter exit")
_LOOPS = _forms("loop cycle idle swim fly flap glide hover crawl")
_BACKWARDS = _forms("back backward bwd reverse retreat backpedal")
_GENERIC = _forms("animation anim action armature armatureaction take mixamo com layer clip scene")


def _clip_words(name: str) -> set[str]:
    """Split a clip's name into words, less an exporter's `Armature|` and any numbers."""
    own = name.split("|", 1)[-1]
    signed = {word for word, signs in _SIGNS.items() if any(s in own for s in signs.split())}
    return {word for word in words(own) if not word.isdigit()} | signed


def is_generic(name: str) -> bool:
    """Tell whether a clip's name is an exporter's default, such as `mixamo.com` or `Take 001`."""
    own = name.split("|", 1)[-1]
    return own.isascii() and _clip_words(name) <= _GENERIC | {"default", "base", "unreal"}


def kind_by_name(name: str) -> Kind | None:
    """Find the kind that a clip's name gives away, if any."""
    said = _clip_words(name)
    kind = next((kind for kind, known in _KIND_WORDS if said & known), None)
    # `Walk_Start` and `Idle_To_Run` have no one ground speed.
    changes = said & _TRANSITIONS if kind in GAITS else kind == "idle" and "to" in said
    return "free" if changes else kind


def says_loop(name: str) -> bool | None:
    """Tell whether a clip's name suggests that it loops; None if it suggests nothing."""
    said, kind = _clip_words(name), kind_by_name(name)
    if said & _TRANSITIONS:
        return False
    if kind in CYCLES or said & {"loop", "cycle"} or (kind == "free" and said & _LOOPS):
        return True
    return None


def says_back(name: str) -> bool:
    """Tell whether a clip's name suggests that it goes backwards."""
    return bool(_clip_words(name) & _BACKWARDS)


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
    return min(
        idles,
        key=lambda clip: (
            clip.name.split("|")[-1].casefold() != "idle",
            sum(len(word) > 1 for word in _clip_words(clip.name) - {"idle", "loop"}),
        ),
        default=None,
    )
