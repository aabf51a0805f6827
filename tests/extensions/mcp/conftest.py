"""Servers take a second to start, so the tests share them, and the runtime that is connected to them."""

import webbrowser

import httpx
import pytest

from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from tests.support.mcp_projects import TROUBLES, program
from tests.support.node_peers import free_port, listening


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    with Runtime(Home(tmp_path_factory.mktemp("shared") / "home")) as running:
        yield running


@pytest.fixture(scope="package")
def web(tmp_path_factory):
    with listening([*TROUBLES, "http"], free_port(), tmp_path_factory.mktemp("web") / "log") as address:
        yield address


@pytest.fixture(params=["new", "old", "http"])
def peer(request):
    """The settings for the troublesome server, in each era and over each transport."""
    if request.param == "http":
        return {"url": f"{request.getfixturevalue('web')}/mcp"}
    return program(*TROUBLES, request.param)


@pytest.fixture
def pages(monkeypatch):
    """The addresses that the browser is given. Those on this computer are visited, and agree to all."""
    opened = []

    def stay_here(request):
        assert request.url.host in ("127.0.0.1", "localhost")

    def visit(address):
        opened.append(address)
        if address.startswith("http://127.0.0.1:"):
            hooks = {"request": [stay_here]}
            with httpx.Client(
                follow_redirects=True, trust_env=False, timeout=60, event_hooks=hooks
            ) as browser:
                browser.get(address)

    monkeypatch.setenv("BROWSER", "stand-in")
    monkeypatch.setattr(webbrowser, "open", visit)
    return opened
