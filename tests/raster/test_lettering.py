import PIL.Image
import pytest

from npckit import raster
from npckit.raster import lettering

CELL = PIL.Image.new("RGBA", (120, 100))


@pytest.mark.parametrize("fonts", [True, False])
def test_names_in_any_script_stay_distinct(monkeypatch, fonts):
    if not fonts:
        monkeypatch.setattr(lettering, "_installed", tuple)
    names = ["李", "王", "Д", "Ж", "\U00013000", "\U00013001"]
    assert len({raster.sheet([CELL], [name], columns=1).tobytes() for name in names}) == len(names)


def test_a_long_name_stays_in_its_cell():
    long, empty = (raster.sheet([CELL] * 2, [name, ""], columns=2) for name in ("W" * 99, ""))
    assert long.crop((120, 0, 240, 100)) == empty.crop((120, 0, 240, 100))
    assert long != empty
