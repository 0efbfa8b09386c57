import pytest

import npckit

# Its hands' weights do not sum to 1, which the Khronos validator reports too.
BROKEN = {"RobotExpressive.glb": ["weights"]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("folder", ["kaykit", "creatures", "humanoids", "static"])
def test_no_sound_character_is_taken_for_a_broken_one(corpus, folder):
    files = [f for f in (corpus / folder).rglob("*") if f.suffix in (".glb", ".gltf", ".vrm")]
    assert files
    failures = {file.name: [gate.id for gate in npckit.check(file).failures] for file in files}
    assert failures == {name: BROKEN.get(name, []) for name in failures}
