"""Exports for a page in Chromium, and reading what tests/engines/three/harness.js reports."""

import base64
import io
import json

import numpy as np
import PIL.Image

from npckit.engines import three
from npckit.engines.planning import make_plan
from npckit.storage.exports import write_export


def chosen(character, stride=1):
    """The indices into `Surface.of` of the vertices that the harness reports, by mesh."""
    found, start = {}, 0
    for mesh in character.meshes:
        found.setdefault(mesh.name, []).extend(range(start, start + len(mesh.positions), stride))
        start += len(mesh.positions)
    return found


def apart(reported, character, vertices, stride=1):
    """The furthest that three.js has a vertex from its place in `vertices` [V, 3]."""
    theirs, ours = dict(json.loads(reported)), chosen(character, stride)
    assert theirs.keys() == ours.keys()
    return max(np.linalg.norm(theirs[n] - vertices[ours[n]], axis=1).max() for n in ours)


def pixels(url):
    data = base64.b64decode(url.partition(",")[2])
    return np.asarray(PIL.Image.open(io.BytesIO(data)).convert("RGBA")).astype(int)


def changed(a, b, by=8):
    """bool [height, width]: where two pictures differ by more than rounding."""
    return np.abs(pixels(a) - pixels(b)).max(axis=2) > by


def export_entries(site, name, *entries):
    write_export(site.root / name, three.files(make_plan(entries)))
    return name
