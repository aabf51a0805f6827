import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from studio import bundled
from studio.project.edits import change_node, move
from tests.support.keeping import from_the_menu
from tests.support.screens import look
from tests.support.systems import only_on
from tests.support.teams import agent, node, project, team, written

KEY = "sk-held-only-in-the-window"


class _Browser(QObject):
    def __init__(self):
        super().__init__()
        self.opened = []

    @Slot(QUrl)
    def take(self, url):
        self.opened.append(url.toString())


@pytest.fixture
def browser(qtbot):
    handler = _Browser()
    QDesktopServices.setUrlHandler("http", handler, "take")
    yield handler.opened
    QDesktopServices.unsetUrlHandler("http")


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def copied(me, button):
    me.click(button)
    return QApplication.clipboard().text()


def link_once_serving(me):
    me.wait_for(lambda: "Serving “" in me.sees())
    return copied(me, "Copy link").split("/#token=")


def answer(address, token):
    headers = {"authorization": f"Bearer {token}"}
    return httpx.post(address, json={"input": "Hi"}, headers=headers, trust_env=False, timeout=60).json()[
        "output"
    ]


def servers():
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [child] * "".join(child.cmdline()).endswith(str(Path("share", "child.py")))
    return found


def hosts_of(process):
    return [one.laddr.ip for one in process.net_connections() if one.status == psutil.CONN_LISTEN]


def test_a_team_is_served_as_the_canvas_has_it_until_the_window_closes(
    launch, server, tmp_path, busy_port, browser
):
    data = project(team({"writer": agent("Old")}, "ask > writer > answer"), server) | {"name": "<b>Notes</b>"}
    data["models"]["default"]["key"] = "mine"
    me = launch(written(tmp_path, data))
    document = me.window.document
    from_the_menu(me, "Share", "Serve this team…")
    look(me, "share-serve")
    me.fill("Port", "80000")
    me.press("Return")
    assert "A port is a number from 1 to 65535" in me.sees()
    me.fill("Port", str(busy_port))
    me.press("Return")
    me.click("Do not run")
    assert (me.find("Port").text(), servers()) == (str(busy_port), [])
    me.click("Start serving")
    me.click("Allow and run")
    me.wait_for(lambda: "has no key" in me.sees())
    assert not me.window.runtime.secrets.store("mine", KEY)
    me.click("Start serving")
    address, token = link_once_serving(me)
    assert f"Port {busy_port} is in use" in me.sees()
    assert (me.find("Address").text(), copied(me, "Copy token")) == (address, token)
    assert me.find("Copy link").text() == "Copy link"
    me.click("Open in the browser")
    assert browser == [f"{address}/#token={token}"]
    look(me, "share-serving")
    [first] = servers()
    assert (answer(address, token), server.headers[0]["authorization"]) == ("Old(Hi)", f"Bearer {KEY}")
    assert hosts_of(first) == ["127.0.0.1"]
    assert token not in str([first.cmdline(), first.environ()])

    me.click("Use it from a program…")
    me.open_tab("curl")
    look(me, "share-curl")
    assert token not in me.find("Lines to copy").toPlainText()
    if sys.platform != "win32":
        line = f"no_proxy=127.0.0.1 {copied(me, 'Copy')}"
        done = subprocess.run(line, shell=True, capture_output=True, check=True)
        assert json.loads(done.stdout)["output"] == "Old(Your question)"
    me.open_tab("A2A")
    card = httpx.get(copied(me, "Copy"), headers={"authorization": f"Bearer {token}"}, trust_env=False)
    assert card.json()["name"] == "<b>Notes</b>"
    me.press("Escape")

    document.edit("move", move(document.project, "main", {"writer": (240, 80)}))
    assert me.find("Serving").text() == "Serving"
    document.edit("change", change_node(document.project, "main", "writer", settings={"instructions": "New"}))
    me.click("Serving · older version")
    look(me, "share-changed")
    assert answer(address, token) == "Old(Hi)"
    me.click("Serve the changes")
    assert (link_once_serving(me), answer(address, token)) == ([address, token], "New(Hi)")
    assert ("has changed" in me.sees(), first.is_running()) == (False, False)
    me.press("Escape")

    me.window.close_anyway()
    assert servers() == []


@only_on("linux", "elsewhere a firewall asks before a program listens to the network")
def test_other_computers_are_a_warned_choice_and_a_server_that_dies_is_told_of(launch, busy_port):
    me = launch(bundled.EXAMPLES / "two-views.json")
    from_the_menu(me, "Share", "Serve this team…")
    assert "Nothing is encrypted" not in me.sees()
    me.click("Other computers")
    me.click("Rehearse")
    me.fill("Port", str(busy_port))
    assert "Nothing is encrypted" in me.sees()
    look(me, "share-network")
    me.click("Serve to the network")
    address, _ = link_once_serving(me)
    [process] = servers()
    own = {one.address for found in psutil.net_if_addrs().values() for one in found} - {"127.0.0.1"}
    assert hosts_of(process) == ["0.0.0.0"]
    assert urlsplit(address).hostname in {*own, socket.gethostname().lower()}
    me.press("Escape", "Ctrl+N")
    me.click("Serving to the network · another project")
    assert "Serving “Two views”" in me.sees()
    me.press("Escape")
    look(me, "share-badge")

    process.kill()
    me.wait_for(lambda: "The server has ended unexpectedly" in me.sees())
    from_the_menu(me, "Share", "Serve this team…")
    assert me.find("This computer only").isChecked()
    # An empty canvas cannot run, and says so as it does for Run.
    me.click("Start serving")
    assert (me.front(), servers()) == (me.window, [])


def test_the_lines_for_programs_get_the_file_and_the_grants_that_they_need(launch, tmp_path):
    code = node("python", code="def run(input):\n    return input.upper()\n")
    me = launch()
    me.window.files.open(
        written(tmp_path, project(team({"shout": code}, "ask > shout > answer"))), as_copy=True
    )
    from_the_menu(me, "Share", "Use it from a program…")
    assert not me.find("Copy").isEnabled()
    me.open_tab("MCP")
    me.click("Save it…")
    me.enter_path(path := tmp_path / "Ann's $team.studio")
    me.wait_for(lambda: "A program cannot ask you" in me.sees())
    look(me, "share-mcp")
    [entry] = json.loads(copied(me, "Copy"))["mcpServers"].values()
    assert entry["args"][-2:] == ["mcp", str(path)]
    me.click("Allow them…")
    me.click("Allow and run")
    assert "A program cannot ask you" not in me.sees()
    me.open_tab("Terminal")
    look(me, "share-terminal")
    shell = ["powershell", "-Command"] if sys.platform == "win32" else ["sh", "-c"]
    done = subprocess.run(
        [*shell, copied(me, "Copy")], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.stdout == "YOUR QUESTION\n", done.stderr
    me.open_tab("curl")
    me.click("Serve it…")
    assert "Who can connect" in me.sees()
