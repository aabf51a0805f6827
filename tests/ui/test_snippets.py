import json
from pathlib import PurePosixPath

import pytest

from studio import bundled
from studio.ui.share import snippets
from tests.support.teams import node, parsed, project, team, template, written


def with_fields():
    fields = [{"name": kind, "type": kind} for kind in ("text", "number", "date", "yes_no", "list", "file")]
    fields.append({"name": "choice", "type": "choice", "choices": ['It\'s "so"']})
    text = "{{ input.text }} {{ input.choice }} {{ input.file.text }} {{ input.yes_no }}"
    nodes = {"ask": node("input", fields=fields), "say": template(text)}
    return project(team(nodes, "ask > say > answer")) | {"sample_input": {"text": "Zoë’s $HOME"}}


def test_the_python_lines_run(tmp_path, monkeypatch, capsys):
    path = written(tmp_path, with_fields(), "it's {odd}.json")
    (tmp_path / "notes.txt").write_text("Noted")
    monkeypatch.chdir(tmp_path)
    exec(snippets.for_python(parsed(with_fields()), path), {})
    assert capsys.readouterr().out == 'completed Zoë’s $HOME It\'s "so" Noted true\n'


def test_powershell_gets_its_own_quoting(monkeypatch):
    monkeypatch.delenv("STUDIO_HOME")
    monkeypatch.setattr(bundled, "APP", PurePosixPath("C:/My Apps"))
    monkeypatch.setattr("studio.programs.which", lambda _: None)
    plain = parsed(project(team({}, "ask > answer")) | {"sample_input": "Zoë’s $HOME"})
    assert snippets.for_terminal(plain, PurePosixPath("C:/Ann's.studio"), "win32").splitlines() == [
        "& 'C:/My Apps/bin/studio.exe' run 'C:/Ann''s.studio' `",
        "  --input 'Zoë’’s $HOME'",
    ]
    assert snippets.for_curl(plain, "http://127.0.0.1:8000", "abc", "win32").splitlines() == [
        """'{"input": "Zo\\u00eb\\u2019s $HOME"}' | curl.exe 'http://127.0.0.1:8000/' `""",
        "  -H 'Authorization: Bearer abc' `",
        "  -H 'Content-Type: application/json' `",
        "  -d '@-'",
    ]


@pytest.mark.parametrize(
    ("system", "portable", "command"),
    [
        ("linux", None, "/apps/Contents/Resources/studio"),
        ("linux", "/home/ann/Studio.run", "/home/ann/Studio.run"),
        ("darwin", None, "/apps/Contents/MacOS/studio"),
    ],
)
def test_an_mcp_client_is_given_the_installed_command(monkeypatch, home, system, portable, command):
    monkeypatch.setattr(bundled, "APP", PurePosixPath("/apps/Contents/Resources"))
    monkeypatch.setattr(bundled, "PORTABLE", portable)
    assert json.loads(snippets.for_mcp("My team", PurePosixPath("/a.studio"), system))["mcpServers"] == {
        "my_team": {
            "command": command,
            "args": ["mcp", "/a.studio"],
            "env": {"STUDIO_HOME": str(home.folder)},
        }
    }
