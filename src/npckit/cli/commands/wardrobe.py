"""The commands `npckit wardrobe lint`, `dress` and `citizens`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from npckit import wardrobe
from npckit.cli import show
from npckit.cli.options import DONE, GATE_FAILED, Json, Output, app
from npckit.cli.terminal import line

if TYPE_CHECKING:
    from npckit.wardrobe.identity import Traits

Over = Annotated[list[Path] | None, Parameter(help="Another pack to lay over it. May be repeated.")]
Gender = Literal["male", "female"]

commands = App(name="wardrobe", help="Lint a part pack, dress its NPCs, or generate citizens.")
commands.sort_key = 12
app.command(commands)


@commands.command(sort_key=0)
def lint(pack: Path, /, *, over: Over = None, strict: bool = False, json: Json = False) -> int:
    """Find a pack's faults, each with its file and remedy.

    Args:
        pack: The folder that holds data/ and assets/.
        strict: Fail on warnings too.
    """
    result = wardrobe.lint(wardrobe.Pack(pack, *over or ()))
    passed = result.passed and not (strict and result.findings)
    if json:
        found = [vars(each) | {"file": str(each.file)} for each in result]
        show.data({"passed": passed, "findings": found})
    else:
        for each in result:
            label = (f"{each.level}: ", "fail" if each.level == "error" else "warn")
            line(label, f"{_short(each.file)}: {each.message} [{each.id}]\n  {each.remedy}")
        errors = sum(each.level == "error" for each in result)
        counts = f": {errors} error(s), {len(result.findings) - errors} warning(s)"
        line(("passed", "pass") if passed else ("FAILED", "fail"), counts)
    return DONE if passed else GATE_FAILED


@commands.command(sort_key=1)
def dress(
    pack: Path,
    /,
    preset: str | None = None,
    *,
    output: Output,
    outfit: str | None = None,
    appearance: Path | None = None,
    index: int | None = None,
    wear: list[str] | None = None,
    color: list[str] | None = None,
    armor: list[str] | None = None,
    over: Over = None,
    json: Json = False,
) -> int:
    """Write one NPC as a GLB or VRM: tinted, merged, with one atlas.

    Args:
        pack: The folder that holds data/ and assets/.
        preset: The NPC's id. With --appearance, it lends only its outfits and clips.
        outfit: One of the preset's; by default its starting one.
        appearance: A saved appearance, or a citizens.json.
        index: Which citizen of that file, from 0.
        wear: PART or PART=STYLE, such as hair/braids, to put on. May be repeated.
        color: CHANNEL=RRGGBB, such as hair_base=8a5a2b. May be repeated.
        armor: A piece that the game draws, such as chest, which hides parts. May be repeated.
    """
    from npckit.wardrobe.orders import dress_to_order

    character = dress_to_order(
        wardrobe.Pack(pack, *over or ()),
        output,
        preset=preset,
        outfit=outfit,
        saved=appearance,
        index=index,
        parts=[(part, style or None) for part, style in _pairs(wear)],
        colors=dict(_pairs(color)),
        armor=armor or (),
    )
    show.written(character, output, json)
    return DONE


@commands.command(sort_key=2)
def citizens(
    pack: Path,
    /,
    *,
    count: int = 24,
    output: Annotated[Path, Parameter(name=["--output", "-o"])] = Path("citizens"),
    seed: str = "0",
    gender: Gender | None = None,
    race: str | None = None,
    town: str | None = None,
    culture: str | None = None,
    profession: str | None = None,
    tag: list[str] | None = None,
    glb: bool = False,
    over: Over = None,
    json: Json = False,
) -> int:
    """Generate citizens: their appearances, a sheet of portraits and, on request, their GLBs.

    Args:
        pack: The folder that holds data/ and assets/.
        count: How many. More with the same seed start with the same ones.
        output: The folder to write. Only npckit's own files in it are touched.
        seed: Any text. Another gives other citizens.
        gender: That of all of them; by default each has their own.
        race: Only parts of this origin, and by preference those tagged with it.
        town: A tag to prefer parts by.
        culture: The same; it also chooses the table of names.
        profession: The same.
        tag: Any other such tag. May be repeated.
        glb: Also write each as a GLB.
    """
    from npckit.storage.exports import recorded
    from npckit.wardrobe.folders import refuse_inside
    from npckit.wardrobe.losses import of_town

    traits: Traits = {"gender": gender, "race": race, "town": town, "culture": culture}
    traits |= {"profession": profession, "tags": tag or ()}
    opened = wardrobe.Pack(pack, *over or ())
    refuse_inside(opened.roots, output)
    # Said first, as they may be why the writing fails.
    notes = of_town(opened, wardrobe.citizens(opened, count, seed=seed, **traits))
    show.notes(notes)
    wardrobe.citizens(opened, count, output, seed=seed, glb=glb, **traits)
    written = [output / name for name in recorded(output)]
    if json:
        show.data({"written": list(map(str, written)), "notes": list(map(vars, notes))})
    else:
        show.files(written, as_json=False)
    return DONE


def _pairs(wishes: list[str] | None) -> list[tuple[str, str]]:
    return [wish.partition("=")[::2] for wish in wishes or ()]


def _short(file: Path) -> Path:
    here = Path.cwd()
    return file.relative_to(here) if file.is_relative_to(here) else file
