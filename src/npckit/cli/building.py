"""The commands that work on a whole cast: demo, init, build and export."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import npckit
from npckit.cli import show
from npckit.cli.options import (
    BAD_INPUT,
    DONE,
    GATE_FAILED,
    Json,
    Verbose,
    app,
)


@app.command(sort_key=0)
def demo(
    folder: Path = Path("npckit-demo"), /, *, verbose: Verbose = False, json: Json = False
) -> int:
    """Make the sample cast, build and check it, and say where the report is.

    Args:
        folder: Where to put its sources and builds.
    """
    return _built(npckit.demo(folder), json, verbose)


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
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    generate: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    device: str | None = None,
    play_check: Literal["godot"] | None = None,
    verbose: Verbose = False,
    json: Json = False,
) -> int:
    """Build and check a character from each recipe.

    Args:
        recipes: Recipes, or folders of them.
        output: The folder for the builds.
        dry_run: Read and assemble everything, but write nothing.
        jobs: How many to build at once; by default one for each core.
        scheduler: Build on the Dask cluster at this address, over a shared folder.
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
        scheduler=scheduler,
        force=force,
        generate=generate or generate is not None,
        device=device,
        play_check=play_check,
    )
    return _built(result, json, verbose)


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
        built: One character's build, a folder of builds, or any character file. For Godot, also
            the folder that `npckit reactions` wrote, or one model's table.
        engine: What will load them.
        output: The folder to write. Only npckit's own files in it are touched.
    """
    show.exported(npckit.export(built, output, engine=engine), output, json)
    return DONE


def _built(result: "npckit.BuildResult", json: bool, verbose: bool) -> int:
    show.built(result, json, verbose=verbose)
    return BAD_INPUT if result.errors else DONE if result.passed else GATE_FAILED
