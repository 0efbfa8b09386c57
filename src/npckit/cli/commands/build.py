"""The command `npckit build`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import npckit
from npckit.cli.options import Json, Verbose, app
from npckit.cli.results import report_build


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
    return report_build(result, json, verbose)
