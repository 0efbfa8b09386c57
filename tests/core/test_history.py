from npckit.core.history import History


def test_an_edit_after_an_undo_ends_what_could_be_redone():
    history = History()
    assert history.undo("a") == history.redo("a") == "a"
    history.record("a")
    history.record("b")
    assert [history.undo("c"), history.undo("b"), history.redo("a")] == ["b", "a", "b"]
    history.record("b")
    assert (history.redo("d"), history.past) == ("d", ["a", "b"])
