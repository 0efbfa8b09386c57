from npckit.engines import godot


def test_a_checkout_with_crlf_exports_the_same_scripts(tmp_path, monkeypatch):
    script = godot.static_file("rules.gd")
    (tmp_path / "files").mkdir()
    (tmp_path / "files/rules.gd").write_bytes(script.replace(b"\n", b"\r\n"))
    monkeypatch.setattr(godot.resources, "files", lambda _: tmp_path)
    assert godot.static_file("rules.gd") == script
