import inspect

import pytest

from npckit.reactions import Animator
from npckit.runtime import Behavior, Crowd
from npckit.runtime.ik.interface import IK


@pytest.mark.parametrize("kind", [Crowd, Behavior, IK, Animator])
def test_an_optional_who_is_given_by_keyword(kind):
    kinds = {
        name: who.kind
        for name, method in inspect.getmembers(kind, inspect.isfunction)
        if (who := inspect.signature(method).parameters.get("who")) and who.default is None
    }
    assert set(kinds.values()) == {inspect.Parameter.KEYWORD_ONLY}, kinds
