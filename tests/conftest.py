import pytest
from hypothesis import settings

from support import needs

pytest.register_assert_rewrite("support.courses", "support.duels")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of third-party models."""
    return needs.corpus()


@pytest.fixture(scope="session")
def shop_cast(corpus, tmp_path_factory):
    """The folder of the five builds of `support.shop_cast`. It is shared: do not change it."""
    from support.shop_cast import build_shop

    return build_shop(corpus, tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="session", autouse=True)
def packs_from_the_corpus():
    """So that no test downloads a pack. One that needs any asks for `corpus`, or is offline."""
    with pytest.MonkeyPatch.context() as patch:
        if folder := needs.corpus_folder():
            patch.setenv("NPCKIT_LIBRARY", str(folder))
        yield
