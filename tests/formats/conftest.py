import pytest

from npckit.formats import load


@pytest.fixture
def read(tmp_path):
    """Loads text or bytes from a file whose suffix says nothing of its format."""

    def read(content, name="model.dat", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else str(content).encode())
        return load(path, **options)

    return read
