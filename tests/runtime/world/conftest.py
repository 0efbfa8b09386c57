import pytest

import npckit
from support import models


@pytest.fixture
def folder(tmp_path):
    """A soldier, a sword, and crates of which the first two have equal textures."""
    home = tmp_path / "Models"
    npckit.save(models.soldier(), home / "soldier.glb")
    npckit.save(models.sword(), home / "Props" / "Sword.glb")
    for name, grey in (("a", 10), ("b", 10), ("c", 20), ("d", 30)):
        npckit.save(models.crate(models.picture(grey, 64)), home / f"{name}.glb")
    (home / "Red.png").write_bytes(models.picture((255, 0, 0)).data)
    return home
