"""The commands and their flags. Nothing heavy is imported until one runs."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

import npckit
from npckit.cli import show

DONE, GATE_FAILED, BAD_INPUT = 0, 1, 2

Output = Annotated[Path, Parameter(name=["--output", "-o"], help="The file to write.")]
Json = Annotated[bool, Parameter(help="Print only JSON on standard output.")]
Height = Annotated[float | None, Parameter(help="Scale it to stand this many metres tall.")]
Triangles = Annotated[int | None, Parameter(help="Reduce it to at most this many triangles.")]
Units = Annotated[
    str | None, Parameter(help="The source's unit: m, dm, cm, mm, in, ft, or metres.")
]
Up = Annotated[
    str | None, Parameter(help="The source's up axis, such as +Z.", allow_leading_hyphen=True)
]
Front = Annotated[
    str | None,
    Parameter(help="The axis that the source faces, such as -Y.", allow_leading_hyphen=True),
]
Dialect = Annotated[
    Literal["blockbench", "geckolib"],
    Parameter(help="Whose reading of a Bedrock model to follow, where they differ."),
]
Root = Annotated[
    Literal["in_place", "motion", "keep"] | None,
    Parameter(help="Take travel out, give it to a root joint, or keep it where it is."),
]

app = App(
    name="npckit",
    help="Turns meshes, rigs and clips into game characters that are proven to work.\n\n"
    "Exit status: 0 done, 1 a gate failed, 2 bad input or usage.",
    version=npckit.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)


@app.command(sort_key=0)
def demo(folder: Path = Path("npckit-demo"), /, *, json: Json = False) -> int:
    """Make the sample cast, build and check it, and say where the report is.

    Args:
        folder: Where to put its sources and builds.
    """
    return _built(npckit.demo(folder), json)


@app.command(sort_key=1)
def inspect(file: Path, /, *, json: Json = False) -> int:
    """List a file's joints, meshes, clips, size and oddities.

    Args:
        file: A model or motion file.
    """
    found = npckit.inspect(file)
    (show.data if json else show.inspection)(found)
    return DONE


@app.command(sort_key=2)
def convert(
    file: Path,
    /,
    *,
    output: Output,
    units: Units = None,
    up: Up = None,
    front: Front = None,
    dialect: Dialect = "blockbench",
    height: Height = None,
    triangles: Triangles = None,
    json: Json = False,
) -> int:
    """Write a model as one GLB that plays as the source does.

    Args:
        file: A model or motion file.
    """
    converted = npckit.convert(
        file,
        output,
        units=units,
        up=up,
        front=front,
        dialect=dialect,
        height=height,
        triangles=triangles,
    )
    show.written(converted, output, json)
    return DONE


@app.command(sort_key=3)
def check(
    file: Path,
    /,
    *,
    clip: list[str] | None = None,
    strict: bool = False,
    require: list[str] | None = None,
    limit: list[str] | None = None,
    json: Json = False,
) -> int:
    """Run the gates on the skinned surface.

    Args:
        file: The character.
        clip: Check only this clip. May be repeated.
        strict: Fail, rather than warn, on clips kept as authored.
        require: Fail if this clip is missing. May be repeated.
        limit: GATE=NUMBER, such as triangles=8000, texture=1024 or sink=0.01. May be repeated.
    """
    limits = dict(map(_limit, limit or ()))
    result = npckit.check(file, clips=clip, strict=strict, required=require or (), limits=limits)
    if json:
        show.data(result.to_dict())
    else:
        show.checked(result)
    return DONE if result.passed else GATE_FAILED


@app.command(sort_key=4)
def fix(
    file: Path,
    /,
    *,
    output: Output,
    clip: list[str] | None = None,
    root: Root = None,
    json: Json = False,
) -> int:
    """Loop clips and plant their feet, and print the figures before and after.

    Args:
        file: The character.
        clip: Repair only this clip; NEW=OLD renames it too. May be repeated.
    """
    source = npckit.load(file)
    fixed = npckit.fix(source, output, clips=clip, root=root)
    pairs = zip(source.clips, fixed.clips, strict=True)
    asked = None if clip is None else {fixed.clip(_new_name(wish, fixed)).name for wish in clip}
    names = {new.name: old.name for old, new in pairs if asked is None or new.name in asked}
    before, after = npckit.check(source, clips=names.values()), npckit.check(output, clips=names)
    return _finished(fixed, output, after, before, json)


@app.command(sort_key=5)
def merge(
    model: Path,
    sources: list[Path],
    /,
    *,
    output: Output,
    clip: list[str] | None = None,
    no_fix: bool = False,
    root: Root = None,
    units: Units = None,
    up: Up = None,
    front: Front = None,
    height: Height = None,
    triangles: Triangles = None,
    json: Json = False,
) -> int:
    """Add clips from other files: copy or retarget them, then repair them.

    Args:
        model: The character.
        sources: Files of clips, for any rig.
        clip: Take only this clip; NEW=OLD renames it too. May be repeated.
        no_fix: Leave the new clips unrepaired.
    """
    merged = npckit.merge(
        model,
        *sources,
        output=output,
        clips=clip,
        fix=not no_fix,
        root=root,
        units=units,
        up=up,
        front=front,
        height=height,
        triangles=triangles,
    )
    added = [note.where for note in merged.notes if note.id == "added" and note.where]
    after = npckit.check(output, clips=added) if merged.meshes else npckit.CheckResult(())
    return _finished(merged, output, after, None, json)


@app.command(sort_key=6)
def rig(
    mesh: Path,
    /,
    *,
    output: Output,
    profile: str | None = None,
    rigged: Annotated[Path | None, Parameter(name="--from")] = None,
    keep_skeleton: bool = False,
    main_island: bool = False,
    units: Units = None,
    up: Up = None,
    front: Front = None,
    height: Height = None,
    triangles: Triangles = None,
    json: Json = False,
) -> int:
    """Give a mesh a skeleton and weights. `render --skeleton` draws the result.

    Args:
        mesh: The model.
        profile: humanoid, biped_short, avian_grounded, quadruped_turtle or quadruped_heavy.
        rigged: A rigged twin of the same shape, to take the skeleton and weights from.
        keep_skeleton: Weight the skeleton that it has.
        main_island: Drop the pieces that float apart from the body.
    """
    result = npckit.rig(
        mesh,
        output,
        profile=profile,
        rigged=rigged,
        keep_skeleton=keep_skeleton,
        main_island=main_island,
        units=units,
        up=up,
        front=front,
        height=height,
        triangles=triangles,
    )
    show.written(result, output, json)
    return DONE


@app.command(sort_key=7)
def generate(
    rigged: Path,
    /,
    *,
    output: Output,
    attack: Literal[
        "body_slam", "ranged_cast", "flame_roar", "wing_cast", "turtle_bubble", "braced_bash"
    ]
    | None = None,
    clip: list[str] | None = None,
    usage: Literal["enemy", "companion"] = "enemy",
    json: Json = False,
) -> int:
    """Make Idle, Walk and Attack for any rigged creature.

    Args:
        rigged: The creature.
        attack: The style of its attack; by default, the one that suits it.
        clip: Make this one instead: Idle, Walk, Run, Attack, Hit or Death. May be repeated.
        usage: Names the attack's impact event.
    """
    result = npckit.generate(rigged, output, attack=attack, clips=clip, usage=usage)
    made = [each.name for each in result.clips if each.origin == "generated"]
    return _finished(result, output, npckit.check(output, clips=made), None, json)


@app.command(sort_key=8)
def render(
    file: Path,
    /,
    *,
    output: Output,
    clip: str | None = None,
    portrait: bool = False,
    view: Literal["front", "three-quarter", "side", "back"] | None = None,
    size: int | None = None,
    skeleton: bool = False,
    json: Json = False,
) -> int:
    """Draw a turnaround or contact sheet (.png), or an animation (.webp, .gif).

    Args:
        file: The character.
        clip: The clip to show.
        portrait: Draw a transparent portrait, 256 by 320.
        view: Where to look from.
        size: The height of one view, in pixels.
        skeleton: Draw the bones over the meshes.
    """
    path = npckit.render(
        file, output, clip=clip, portrait=portrait, view=view, size=size, skeleton=skeleton
    )
    show.files([path], json)
    return DONE


@app.command(sort_key=9)
def init(
    paths: list[Path],
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    json: Json = False,
) -> int:
    """Write commented starter recipes, pairing models with the clips that suit them.

    Args:
        paths: Models and clip files, or folders of them.
        output: The folder for the recipes; by default the current one.
    """
    show.files(npckit.init(paths, output), json)
    return DONE


@app.command(sort_key=10)
def build(
    recipes: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])] = Path("out"),
    dry_run: bool = False,
    jobs: int = 1,
    force: bool = False,
    generate: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    device: str | None = None,
    play_check: Literal["godot"] | None = None,
    json: Json = False,
) -> int:
    """Build and check a character from each recipe.

    Args:
        recipes: Recipes, or folders of them.
        output: The folder for the builds.
        dry_run: Read and assemble everything, but write nothing.
        jobs: How many processes to build in.
        force: Build unchanged characters too.
        generate: Run outside generators: for the clips named (also mesh, rig), or for all.
        device: What they run on this time, such as cpu.
        play_check: Also play each character's export in this engine, which must be installed.
    """
    result = npckit.build(
        recipes,
        output,
        dry_run=dry_run,
        jobs=jobs,
        force=force,
        generate=generate or generate is not None,
        device=device,
        play_check=play_check,
    )
    return _built(result, json)


@app.command(sort_key=11)
def export(
    built: Path,
    /,
    *,
    engine: Literal["godot", "three", "unity"],
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    json: Json = False,
) -> int:
    """Write characters with their clips, controllers, events, sockets and tints for an engine.

    Args:
        built: One character's build, a folder of builds, or any character file.
        engine: What will load them.
        output: The folder to write. Only npckit's own files in it are touched.
    """
    show.exported(npckit.export(built, output, engine=engine), output, json)
    return DONE


def _new_name(wish: str, character: "npckit.Character") -> str:
    return wish if any(clip.name == wish for clip in character.clips) else wish.split("=")[0]


def _finished(
    character: "npckit.Character",
    output: Path,
    after: "npckit.CheckResult",
    before: "npckit.CheckResult | None",
    json: bool,
) -> int:
    passed = after.passed and not any(note.id == "unmended" for note in character.notes)
    show.finished(character, output, after, before, passed=passed, as_json=json)
    return DONE if passed else GATE_FAILED


def _built(result: "npckit.BuildResult", json: bool) -> int:
    show.built(result, json)
    return BAD_INPUT if result.errors else DONE if result.passed else GATE_FAILED


def _limit(text: str) -> tuple[str, float]:
    gate, _, number = text.partition("=")
    try:
        return gate, float(number)
    except ValueError:
        raise npckit.NpckitError(
            f"--limit {text} is not GATE=NUMBER", hint="write it as triangles=8000 or sink=0.01"
        ) from None
