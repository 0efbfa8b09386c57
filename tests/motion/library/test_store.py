"""Fetching packs, from a server of the test's own on loopback."""

import hashlib
import json
import logging
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import npckit
from npckit import library
from npckit.cli import main
from npckit.formats import gltf
from npckit.motion.library.index import PACKS
from npckit.motion.library.store import Store, cached
from support import creatures, figures

DATA = gltf.encode(figures.biped())


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault = self.server.fault
        if fault == "missing":
            self.send_error(404)
            return
        body = DATA[::-1] if fault == "altered" else DATA
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path, monkeypatch):
    """It serves a stand-in for the pack `fox`. No pack is on the machine."""
    server = HTTPServer(("127.0.0.1", 0), Host)
    server.asked, server.fault = [], None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    digest = hashlib.sha256(DATA).hexdigest()
    monkeypatch.setitem(PACKS, "fox", replace(PACKS["fox"], size=len(DATA), sha256=digest))
    monkeypatch.delenv("NPCKIT_LIBRARY", raising=False)
    monkeypatch.setenv("NPCKIT_LIBRARY_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NPCKIT_CACHE", str(tmp_path / "cache"))
    yield server
    server.shutdown()
    server.server_close()


def test_a_pack_is_fetched_once_by_its_commit_after_its_size_and_licence_are_said(host, caplog):
    with caplog.at_level(logging.INFO, "npckit"):
        (file,) = library.fetch("fox")
    assert file.read_bytes() == DATA
    assert "MB, CC0-1.0, by Mesh2Motion" in caplog.text
    assert library.fetch(["fox"]) == [file]
    assert host.asked == [
        "/Mesh2Motion/mesh2motion-app/029e46c7cd12a087a1100d303c91e7dca8f3ef8f"
        "/static/animations/fox-animations.glb"
    ]


@pytest.mark.parametrize(
    ("fault", "said"),
    [("missing", "404"), ("cut", "the connection failed"), ("altered", "SHA-256 differs")],
)
def test_a_bad_download_says_why_and_leaves_nothing(host, capsys, fault, said):
    host.fault = fault
    assert main(["library", "fetch", "fox"]) == 2
    error = capsys.readouterr().err
    assert said in error and "fox-animations.glb" in error and "NPCKIT_LIBRARY" in error
    assert list(cached(PACKS["fox"]).parent.iterdir()) == []
    host.fault = None
    assert main(["library", "fetch", "fox", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"files": [str(cached(PACKS["fox"]))]}


def test_a_damaged_file_in_the_cache_is_fetched_again(host):
    (file,) = library.fetch("fox")
    file.write_bytes(DATA[:-1])
    assert library.fetch("fox")[0].read_bytes() == DATA


def test_a_folder_is_searched_first_at_any_depth_and_by_hash(host, tmp_path, monkeypatch):
    deep = tmp_path / "my packs" / "a" / "b"
    deep.mkdir(parents=True)
    (deep.parent / "fox-animations.glb").write_bytes(DATA[::-1])
    (deep / "download (1)").write_bytes(DATA)
    monkeypatch.setenv("NPCKIT_LIBRARY", str(tmp_path / "my packs"))
    assert library.fetch("fox") == [deep / "download (1)"]
    assert host.asked == []


def test_a_folder_that_is_not_there_is_an_error_and_not_a_download(host, tmp_path, monkeypatch):
    monkeypatch.setenv("NPCKIT_LIBRARY", str(tmp_path / "pakcs"))
    with pytest.raises(npckit.NpckitError, match=r"pakcs.*no folder"):
        Store()


def test_an_unknown_pack_stops_all_downloads(host):
    with pytest.raises(npckit.NpckitError, match='did you mean "horse"'):
        library.fetch(["fox", "hrose"])
    assert host.asked == []


@pytest.mark.parametrize("offline", [True, False])
def test_with_no_pack_to_be_had_animate_generates_and_says_so(host, offline):
    host.fault = "missing"
    ox = npckit.animate(creatures.ox(), clips=["Idle", "Walk"], pack="fox", offline=offline)
    assert [(c.name, c.origin) for c in ox.clips] == [("Idle", "generated"), ("Walk", "generated")]
    (note,) = (note for note in ox.notes if note.id == "no_pack")
    assert "all the new clips are generated" in note.message
    assert "npckit library fetch fox" in note.message
    assert len(host.asked) == len(set(host.asked))
    assert bool(host.asked) != offline


def test_a_take_that_is_asked_for_is_never_stood_in_for(host):
    with pytest.raises(npckit.NpckitError, match=r'"fox" is not on this machine'):
        npckit.animate(creatures.ox(), clips=["Howl"], offline=True)
