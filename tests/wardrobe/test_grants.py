"""Grants: their keys, their file, and sharing it."""

import json
import subprocess
import sys
from uuid import UUID

import pytest

from npckit import NpckitError
from npckit.wardrobe import Grants, Pack
from support.guards import write_town

GUARD = "town:watch/guard"


def test_a_grant_holds_for_one_player_and_every_npc_of_the_preset(tmp_path):
    town = write_town(tmp_path / "town")
    town.preset("cook", outfits=[{"id": "a"}, {"id": "plate", "unlock": "granted"}])
    player = UUID(int=0xABC)
    assert Pack(town.root, grants=tmp_path / "g.json").grant(player, "watch/guard", " Plate")
    pack = Pack(town.root, grants=tmp_path / "g.json")
    assert not pack.grant(player, GUARD, "plate")
    assert pack.spawn(GUARD).try_equip("plate", player)
    assert pack.spawn("captain", preset=GUARD).try_equip("PLATE", player.hex.upper())
    assert not pack.spawn(GUARD).try_equip("plate", "other")
    assert not pack.spawn("cook").try_equip("plate", player)


def test_revoking_undresses_only_those_who_wear_it_by_that_grant(tmp_path):
    pack = Pack(write_town(tmp_path / "town").root, grants=tmp_path / "g.json")
    first, second, forced = (pack.spawn(GUARD) for _ in range(3))
    for npc, player in ((first, "a"), (second, "b")):
        pack.grant(player, GUARD, "plate")
        npc.try_equip("plate", player)
        npc.health = 30
    forced.set_outfit("plate")
    assert pack.revoke("a", "watch/guard", "plate")
    assert (first.outfit, first.modifiers, first.health) == ("duty", {}, 20)
    assert second.outfit == "plate"
    Grants(tmp_path / "g.json").revoke("b", GUARD, "plate")
    assert [note.id for note in pack.reload()] == ["no_grant", "health"]
    assert (second.modifiers, forced.outfit) == ({}, "plate")


def test_processes_lose_none_of_each_others_grants(tmp_path):
    file = tmp_path / "存档" / "grants.json"
    watching = Grants(file)
    script = (
        "import sys; from npckit.wardrobe import Grants; grants = Grants(sys.argv[1]);"
        "print(flush=True); input();"
        "[grants.grant('a', 'n:p', f'{sys.argv[2]}{i}') for i in range(25)]"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    others = [subprocess.Popen([sys.executable, "-c", script, file, n], **pipes) for n in "xyz"]
    for other in others:
        other.stdout.readline()
    for other in others:
        other.stdin.write(b"\n")
        other.stdin.flush()
    for other in others:
        other.communicate()
    assert len(watching.outfits("a", "n:p")) == 75


@pytest.mark.parametrize(
    "damage", [b"", b'{"format_version": 1, "pla', b"[]", b'{"format_version": 2, "players": {}}']
)
def test_a_damaged_file_is_named_and_kept(tmp_path, damage):
    file = tmp_path / "grants.json"
    grants = Grants(file)
    file.write_bytes(damage)
    with pytest.raises(NpckitError, match=r"grants\.json"):
        grants.grant("a", GUARD, "plate")
    assert file.read_bytes() == damage


def test_a_file_edited_by_hand(tmp_path):
    table = {"format_version": 1, "players": {"李": {"Town:Watch\\Guard": ["Gala Night"]}}}
    (tmp_path / "g.json").write_text(f"// mine\r\n{json.dumps(table)}", encoding="utf-16")
    assert Grants(tmp_path / "g.json").has("李", GUARD, "gala_night")


def test_a_grant_that_was_not_saved_is_not_held(tmp_path, monkeypatch):
    grants = Grants(tmp_path / "g.json")
    grants.grant("a", GUARD, "one")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(NpckitError, match="No space"):
        grants.grant("a", GUARD, "two")
    assert grants.outfits("a", GUARD) == Grants(tmp_path / "g.json").outfits("a", GUARD) == {"one"}
