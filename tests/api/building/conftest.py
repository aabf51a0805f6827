import pytest

from studio.api.runtimes import close_runtimes


@pytest.fixture(autouse=True)
def _closed():
    yield
    close_runtimes()


@pytest.fixture
def model(server):
    """The scripted server, which answers "System(user)"."""
    return f"openai-compatible:demo@{server.url}"
