import numpy as np
import pytest

from npckit.core.surface import Surface
from npckit.formats import gltf, load, save
from support import needs
from support.references import mismatch, three_plays, validator_errors

FOLDER = needs.corpus_folder()
FILES = sorted(
    path.relative_to(FOLDER).as_posix()
    for path in (FOLDER.rglob("*") if FOLDER else ())
    if path.suffix in (".glb", ".gltf", ".vrm")
)


@pytest.mark.parametrize("name", FILES or ["corpus"])
def test_a_converted_file_is_valid_and_plays_in_three_as_its_source_does(corpus, name, tmp_path):
    character = load(corpus / name)
    output = tmp_path / "out.glb"
    save(character, output)
    assert validator_errors(output) == []
    assert output.read_bytes() == gltf.encode(load(corpus / name))

    shares = np.array([0, 0.137, 0.419, 0.763, 1])
    requests = [(None, [0.0])]
    requests += [(index, shares * clip.duration) for index, clip in enumerate(character.clips)]
    source, written = three_plays(corpus / name, requests), three_plays(output, requests)
    tolerance = 1e-4 * np.ptp(source.vertices[0][0], axis=0).max()
    assert mismatch(written.by_mesh(), source.by_mesh()) <= tolerance
    assert written.clips == source.clips

    # The kernel that the gates use agrees with three.js too.
    read_back = load(output)
    surface = Surface.of(read_back)
    frames = [surface.vertices(None if i is None else read_back.clips[i], t) for i, t in requests]
    ours = [np.concatenate(frames)[:, surface.meshes == i] for i in range(len(read_back.meshes))]
    # three.js does not normalise rotation keys, and so stretches the mesh by a coarse one's error.
    keys = [c.values for clip in read_back.clips for c in clip.channels if c.path == "rotation"]
    stretch = max((np.abs(np.sum(values**2, axis=1) - 1).max() for values in keys), default=0)
    assert mismatch(ours, source.by_mesh()) <= tolerance * (1 + 2e4 * stretch)
