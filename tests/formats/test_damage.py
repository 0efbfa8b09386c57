"""BVH, OBJ, MTL and FBX files as people save them, and as accidents leave them."""

import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from npckit.core.errors import NpckitError
from npckit.core.finite import require_finite
from npckit.formats import as_written, gltf, load
from support.texts import MTL, OBJ, arm, bvh, png, swaying

SAMPLES = {
    "bvh": {"模型 1": bvh(swaying(4))},
    "obj": {"模型 1": OBJ, "house.mtl": MTL},
    "fbx": {"模型 1": str(arm())},
}
SAVES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "unmarked utf-16": lambda text: text.encode("utf-16-be"),
    "mixed line ends": lambda text: text.replace("\n", "\r", 9).replace("\n", " \r\n", 9).encode(),
    "tabs": lambda text: re.sub(r" (?=[-\d])", "\t", text).replace("\t7.4", " 7.4").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}
WORDS = ["", "0", "-1", "1e11", "1e-300", "4294967296", "nan", "{", "}", "\n", "/", "é", "\0", "#"]
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from([*WORDS, None])), min_size=1, max_size=3
)


def loaded(files):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "red tiles.png").write_bytes(png((200, 0, 0)))
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        return load(Path(folder, "模型 1"))


def mutated(text, edits):
    """`text` with some words replaced; None cuts it off there."""
    parts = re.split(r"([\s,/]+)", text)
    for place, word in edits:
        index = place % len(parts) // 2 * 2
        parts[index:] = [""] if word is None else [word, *parts[index + 1 :]]
    return "".join(parts)


def assert_refused_or_sound(files):
    try:
        character = loaded({name: text.encode() for name, text in files.items()})
    except NpckitError as error:
        assert error.file and error.hint
        return
    written = as_written(character)
    require_finite(written.skeleton, written.meshes, written.clips)
    assert all(np.all(np.diff(c.times) > 0) for clip in written.clips for c in clip.channels)


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("kind", SAMPLES)
def test_any_encoding_and_line_end_gives_the_same_character(kind, save):
    clean, saved = (
        loaded({name: write(text) for name, text in SAMPLES[kind].items()})
        for write in (str.encode, SAVES[save])
    )
    assert gltf.encode(saved) == gltf.encode(clean)


@pytest.mark.parametrize(
    ("kind", "name"), [("bvh", "模型 1"), ("obj", "模型 1"), ("obj", "house.mtl")]
)
@settings(max_examples=300)
@given(edits=EDITS)
def test_a_damaged_text_is_refused_or_sound(kind, name, edits):
    assert_refused_or_sound(SAMPLES[kind] | {name: mutated(SAMPLES[kind][name], edits)})


@settings(max_examples=25)
@given(edits=EDITS)
def test_a_damaged_fbx_is_refused_or_sound(edits):
    assert_refused_or_sound({name: mutated(text, edits) for name, text in SAMPLES["fbx"].items()})
