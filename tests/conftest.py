import pytest
from hypothesis import settings

from support import needs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of third-party models."""
    return needs.corpus()
