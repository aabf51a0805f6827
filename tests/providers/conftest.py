import pytest

from tests.support.api_server import ApiServer


@pytest.fixture
def api():
    with ApiServer() as serving:
        yield serving
