"""The commands `npckit library list` and `fetch`."""

from pathlib import Path

from cyclopts import App

from npckit.cli import show
from npckit.cli.options import DONE, Json, Library, app
from npckit.cli.terminal import line

commands = App(name="library", help="List or fetch the packs of artists' clips.")
commands.sort_key = 7.5
app.command(commands)


@commands.command(name="list", sort_key=0)
def list_packs(model: Path | None = None, /, *, library: Library = None, json: Json = False) -> int:
    """Show the packs, their licences and their clips.

    Args:
        model: Show only what suits this mesh or rigged model, the best first.
    """
    import npckit.library

    show.packs(npckit.library.list(model, library=library or ()), json)
    return DONE


@commands.command(sort_key=1)
def fetch(packs: list[str] | None = None, /, *, json: Json = False) -> int:
    """Download packs, so that `animate --offline` has them.

    Args:
        packs: Their names; all of them if left out.
    """
    from npckit.motion.library import store

    files = store.fetch(packs)
    if json:
        show.data({"files": [str(file) for file in files]})
    for file in () if json else files:
        line(str(file))
    return DONE
