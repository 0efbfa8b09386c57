"""Moving pictures: a clip playing or a turntable, as animated WebP or GIF."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image

from npckit.anatomy.kinds import idle_clip
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.raster.camera import View, turn_of
from npckit.raster.palette import paletted
from npckit.raster.shot import Shot, playing_time

# Frames a second. A GIF counts in hundredths, so it plays this rate evenly.
RATE = 25.0
# Seconds for which the last pose of a clip that does not loop is held.
_PAUSE = 0.5
_TURNTABLE_SECONDS = 4.0
# All frames are in memory until they are encoded; a take that needs more gets a lower rate.
_MOST_PIXELS = 100_000_000
# In seconds. Browsers slow a shorter frame down to a tenth, and a GIF cannot hold a longer one.
_SHORTEST_FRAME, _LONGEST_FRAME = 0.02, 600.0


@dataclass(frozen=True)
class Film:
    """RGB frames that repeat for ever, and the seconds for which each shows."""

    frames: Sequence[PIL.Image.Image]
    seconds: Sequence[float]

    def webp(self, *, quality: int = 88) -> bytes:
        """An animated WebP; `quality` is 0 to 100."""
        # Every frame is a key frame: lossy differences leave ghosts of the moving floor.
        options = {"quality": quality, "method": 2, "kmax": 1}
        return self._encode(self.frames, "WEBP", 1, options)

    def gif(self) -> bytes:
        """An animated GIF."""
        return self._encode(paletted(self.frames), "GIF", 10, {})

    def _encode(
        self, frames: Sequence[PIL.Image.Image], kind: str, tick: int, options: dict[str, int]
    ) -> bytes:
        # Rounding the ends of the frames to ticks, not their lengths, keeps the whole length true.
        ends = np.round(np.cumsum([0, *self.seconds]) * 1000 / tick).astype(int) * tick
        buffer = io.BytesIO()
        frames[0].save(
            buffer,
            kind,
            save_all=True,
            append_images=frames[1:],
            duration=np.diff(ends).tolist(),
            loop=0,
            **options,
        )
        return buffer.getvalue()


def film(
    character: Character,
    clip: Clip,
    *,
    loop: bool = True,
    view: View = "three-quarter",
    size: int = 400,
    width: int | None = None,
    rate: float = RATE,
    ground: tuple[float, float] = (0.0, 0.0),
    skeleton: bool = False,
) -> Film:
    """`clip` at its true speed, at about `rate` frames a second.

    A `loop` runs straight on into its first frame; any other clip rests on its last for a moment.
    `size` is the height in pixels, and `ground` the floor's (x, z) velocity in metres a second.
    """
    duration = playing_time(clip)
    count = max(1, round(min(duration * rate, _MOST_PIXELS / max(size, 1) ** 2)))
    times = np.linspace(0, duration, count + 1)
    seconds = [min(max(duration / count, _SHORTEST_FRAME), _LONGEST_FRAME)] * count
    if loop or not duration:
        times = times[:-1]
    else:
        seconds.append(_PAUSE)
    turns = [turn_of(view)]
    shot = Shot(
        character, clip, times, turns, size=size, width=width, ground=ground, skeleton=skeleton
    )
    return Film(list(shot.pictures()), seconds)


def turntable(
    character: Character, *, view: View = "front", size: int = 400, skeleton: bool = False
) -> Film:
    """The portrait's pose, seen from all round, starting at `view`."""
    count = round(_TURNTABLE_SECONDS * RATE)
    turns = [turn_of(view) - 360 * step / count for step in range(count)]
    shot = Shot(character, idle_clip(character), 0, turns, size=size, orbit=True, skeleton=skeleton)
    return Film(list(shot.pictures()), [1 / RATE] * count)
