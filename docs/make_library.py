"""Writes library.md from the signatures and docstrings: `python docs/make_library.py`."""

import ast
import dataclasses
import importlib
import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import npckit
from npckit.checks import ClipFacts
from npckit.core.material import Image, Texture
from npckit.core.mesh import Morph
from npckit.core.rig import Evidence
from npckit.core.skeleton import Pose
from npckit.pipeline.builds.results import Outcome
from npckit.reactions.animator import Installation
from npckit.reactions.table import Counts, Difference, Entry, Key, Model, Unit
from npckit.runtime.machines.journal import Counters, LogEntry
from npckit.wardrobe.linting import Lint
from npckit.wardrobe.model import Finding, Modifier, Outfit, Part, Preset, Unlock
from npckit.wardrobe.npc import Offer
from npckit.wardrobe.showing import Look, Shown, Skip

PAGE = Path(__file__).with_name("library.md")

# Each public module, and the pages that explain it.
MODULES = {
    "npckit": "[Commands](commands.md) and [Architecture](architecture.md#one-model)",
    "npckit.library": "[Move sets](animate.md#the-library)",
    "npckit.runtime": "[The runtime](runtime.md) and [State machines](state-machines.md)",
    "npckit.wardrobe": "[Wardrobes](wardrobe.md) and [Animating NPCs](npc-animation.md)",
    "npckit.reactions": "[Reaction tables](reactions.md) and [playing them](reactions-playing.md)",
    "npckit.engines.panda3d": "[Panda3D](panda3d.md)",
    "npckit.studio": "[The studio](studio.md)",
}
# Properties whose values have calls of their own, though their classes are not imported by name.
PARTS = {"Crowd": ("controller", "ik")}
# Classes that are not imported by name either, but whose values these hold or give.
HELD = {
    "Animator": (Installation,),
    "Behavior": (LogEntry, Counters),
    "BuildResult": (Outcome,),
    "Chain": (Evidence,),
    "CheckResult": (ClipFacts,),
    "Material": (Texture, Image),
    "Mesh": (Morph,),
    "Npc": (Offer, Modifier),
    "Pack": (Preset, Outfit, Part, Unlock, Look, Shown, Skip, Lint, Finding),
    "Skeleton": (Pose,),
    "Summary": (Counts, Unit, Model),
    "Table": (Entry, Key, Difference),
}
# Only npckit makes these, so their constructors are not public.
GIVEN = {"Events", "Npc"}
# A member whose docstring starts with this is for npckit's own packages, and is left out.
INTERNAL = "Internal:"

HEAD = """\
# Library reference

Every public name, with its signature and the first paragraph of its docstring; `help()` has the
rest. What is not listed here may change. Lengths are metres and times are seconds. Bad input raises
[`NpckitError`](#npckiterror). `Character.rigid` and `Clip.intent` are npckit's own records: pass
them on, but do not rely on what is inside.

`python docs/make_library.py` writes this page, and a test holds it to the code.
"""


def signature(function, name):
    """As the source has it, with no annotations but the result's."""
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    for each in ast.walk(node.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    for listed in (node.args.posonlyargs, node.args.args):
        listed[:] = [each for each in listed if each.arg not in ("self", "cls")]
    # A default that is the name of a constant is shown as its value.
    scope = inspect.unwrap(function).__globals__
    arguments = re.sub(
        r"(?<==)_?[A-Z][A-Z_]+\b", lambda m: repr(scope[m[0]]), ast.unparse(node.args)
    )
    result = re.sub(r"\w+\.|'", "", ast.unparse(node.returns))
    return f"{name}({arguments})" + ("" if result == "None" else f" -> {result}")


def summary(thing):
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def members(kind, listed=()):
    """The public methods and properties that npckit gives `kind`, less those of `listed` bases."""
    found = {}
    for base in kind.__mro__:
        if base.__module__.startswith("npckit") and (base is kind or base not in listed):
            for name, value in vars(base).items():
                ours = inspect.isroutine(value) or isinstance(value, property | cached_property)
                if ours and not name.startswith(("_", "model_post_init")):
                    found.setdefault(name, getattr(kind, name))
    return {name: each for name, each in found.items() if not summary(each).startswith(INTERNAL)}


def fields(kind):
    if dataclasses.is_dataclass(kind):
        names = [each.name for each in dataclasses.fields(kind)]
    else:
        names = getattr(kind, "model_fields", None) or getattr(kind, "_fields", ())
    return [name for name in names if not name.startswith("_")]


def table(heading, things):
    rows = [f"| {heading} | does |", "|---|---|"]
    for name, thing in things.items():
        if inspect.ismethod(thing):  # of the class, not of an instance
            name = f"{thing.__self__.__name__}.{name}"
        cells = (f"`{signature(thing, name) if callable(thing) else name}`", summary(thing))
        rows.append("| {} | {} |".format(*(cell.replace("|", r"\|") for cell in cells)))
    return "\n".join(rows) if things else ""


def part(kind, name):
    return inspect.signature(getattr(kind, name).fget, eval_str=True).return_annotation


def described(name, kind, listed):
    yield f"### {name}"
    stored = fields(kind)
    if not stored and name not in GIVEN and inspect.isfunction(kind.__init__):
        yield f"`{signature(kind.__init__, name)}`"
    yield summary(kind)
    if stored:
        yield "Fields: " + ", ".join(f"`{each}`" for each in stored) + "."
    for base in kind.__bases__:
        if base in listed:
            yield f"It also has all the members of [`{base.__name__}`](#{base.__name__.lower()})."
    yield table("member", members(kind, listed))
    for each in PARTS.get(name, ()):
        yield f"### {name}.{each}"
        yield table("member", members(part(kind, each)))
    for each in HELD.get(name, ()):
        yield from described(each.__name__, each, listed)


def public():
    """Each module's public things, by name."""
    modules = {name: importlib.import_module(name) for name in MODULES}
    return {
        name: {each: getattr(module, each) for each in module.__all__}
        for name, module in modules.items()
    }


def paragraphs():
    yield HEAD.strip()
    found, listed = public(), []
    yield "\n".join(f"- [`{name}`](#{name.replace('.', '')})" for name in found)
    for module, things in found.items():
        yield f"## {module}"
        yield f"See {MODULES[module]}."
        if module == npckit.__name__:
            yield "`__version__` is the release, as text."
        yield table("function", {k: v for k, v in things.items() if inspect.isfunction(v)})
        kinds = {name: thing for name, thing in things.items() if inspect.isclass(thing)}
        if again := [name for name, kind in kinds.items() if kind in listed]:
            yield "Also here: " + ", ".join(f"[`{name}`](#{name.lower()})" for name in again) + "."
        for name, kind in kinds.items():
            if name not in again:
                yield from described(name, kind, listed)
                listed.append(kind)


def page():
    return "\n\n".join(filter(None, paragraphs())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
