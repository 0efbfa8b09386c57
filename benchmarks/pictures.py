"""The pictures of one model: python benchmarks/pictures.py [FILE [CLIP]]"""

import sys
from functools import partial

import harness

import npckit
from npckit import raster
from npckit.report import character_page


def main():
    character = npckit.load(harness.model())
    clip = character.clip(sys.argv[2] if len(sys.argv) > 2 else "Walking_A")
    result = npckit.check(character)
    ground = next(facts.ground for facts in result.clips if facts.name == clip.name)
    figures = harness.Figures()
    figures.show("portrait", harness.best(partial(raster.portrait, character))[0] * 1000, "ms")
    for size in (200, 400):
        draw, film = harness.best(partial(raster.film, character, clip, size=size, ground=ground))
        webp, gif = harness.best(film.webp)[0], harness.best(film.gif)[0]
        for work, seconds in (("draw", draw), ("encode as WebP", webp), ("encode as GIF", gif)):
            name = f"a frame of {film.frames[0].width} by {size}, {work}"
            figures.show(name, seconds * 1000 / len(film.frames), "ms")
    seconds, page = harness.best(partial(character_page, character, result), repeats=1)
    figures.show(f"report of {len(character.clips)} clips", seconds, "s")
    figures.show("  its size", len(page) / 1e6, "MB")


if __name__ == "__main__":
    main()
