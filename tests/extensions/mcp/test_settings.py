"""What is checked, what is asked of the user's trust, and what is pasted."""

import json
import subprocess
import sys

import pytest

from studio.errors import StudioError
from studio.extensions.mcp.pasting import read_servers
from studio.extensions.mcp.settings import McpSettings
from studio.project.wants import Want
from tests.support.mcp_projects import tool_project
from tests.support.one_step import errors_in

KEY = "q7Lm2Xv9Rt4Bn8Zc1Hd6Jk3W"
WEB = "https://example.com"
FILES = {"command": "npx", "args": ["-y", "files"]}


def wants(**settings):
    return list(McpSettings.model_validate(settings).wants())


def test_declaring_the_kind_imports_no_sdk():
    code = "import sys, studio.extensions.mcp.pasting; print({'mcp', 'httpx2', 'anyio'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_program_wants_its_whole_command_line_its_keys_and_its_variables():
    env = [
        {"name": "NODE_OPTIONS", "value": "-r x"},
        {"name": "A", "key": "work"},
        {"name": "B", "key_env": "OWN"},
    ]
    line = "npx '${env:A}' '${env:ELSE}' 'a\\n\\x1b'"
    assert wants(command="npx", args=["${env:A}", "${env:ELSE}", "a\n\x1b"], env=env) == [
        Want("command", f"NODE_OPTIONS='-r x' {line}"),
        Want("key", "work", line),
        Want("variable", "OWN", line),
        Want("variable", "ELSE", line),
    ]
    assert Want("variable", "A", "x") in wants(command="x", env={"A": "${env:A}"})
    assert Want("variable", "B", "x") in wants(command="x", env={"A": "${B}"})


def test_an_address_wants_its_host_unless_it_is_here_and_gets_no_key():
    here = "http://localhost:8"
    assert (wants(url=f"{here}/mcp"), wants(url=f"{WEB}/mcp")) == ([], [Want("host", WEB)])
    assert wants(url=here, headers={"X": "${env:T}"}, client_id="c", client_secret="s") == [
        Want("host", here),
        Want("key", "s", here),
        Want("variable", "T", here),
    ]


@pytest.mark.parametrize(
    ("settings", "flaw"),
    [
        ({}, "has no server."),
        (FILES | {"url": WEB}, "has both a program and an address."),
        ({"command": WEB}, "has an address as its program."),
        ({"url": "https://${env:HOST}/mcp"}, "has no valid address."),
        (FILES | {"headers": {"A": "b"}}, "only an address can use."),
        ({"url": WEB, "headers": {"a b": "c"}}, "has no valid name for header no. 1."),
        ({"url": WEB, "headers": {"a": "1", "A": "2"}}, "has the header A twice."),
        ({"url": WEB, "headers": {"Host": "a"}}, "which is set automatically."),
        (FILES | {"env": [{"name": "A", "value": "1", "key": "k"}]}, "has both a value and a key"),
    ],
)
def test_flaws(settings, flaw):
    assert [flaw in message for message in errors_in(tool_project(settings, ""))] == [True]


@pytest.mark.parametrize(
    "entry",
    [
        {
            "command": "x",
            "args": ["--port", 80, "--no-auth", "run"],
            "env": {"DEBUG": True, "MAX_TOKEN": 4096},
        },
        {"command": "x", "args": ["--key", "name", "https://example.com/a?page_token=abcdefgh", "C:\\a\\b"]},
        {
            "command": "x",
            "env": {"GOOGLE_CREDENTIALS": "/home/kim/key.json", "USE_AUTH": "false", "PWD": "/a"},
        },
        {"command": "x", "env": {"DATABASE_ID": "0f3a" * 8, "DB": "postgres://kim@localhost:5432/db"}},
        {"command": "docker", "args": ["run", "-e", "API_TOKEN", f"image@sha256:{'0f3a' * 16}"]},
        {"url": f"{WEB}/mcp?tools=a,b", "headers": {"Authorization": "Bearer ${env:T}", "X-Team": "Sales 2"}},
    ],
)
def test_what_is_no_key_stays(entry):
    [pasted] = read_servers(json.dumps(entry))
    given = McpSettings.model_validate(entry)
    assert (given.holds_key(), pasted.keys) == (False, {})
    assert McpSettings.model_validate(pasted.extension.settings) == given


@pytest.mark.parametrize(
    ("entry", "key"),
    [
        ({"env": {"API_KEY": "hunter22"}}, "hunter22"),
        ({"env": {"MAGIC": KEY}}, KEY),
        ({"env": {"PGPASSWORD": "two words"}}, "two words"),
        ({"env": {"DB": "postgres://kim:p@ss@db.example/shop"}}, "p@ss"),
        ({"env": {"DB": "Server=a;Pwd=hunter22;User=kim"}}, "hunter22"),
        ({"env": {"HEADERS": '{"Authorization": "Bearer hunter22", "Version": "1"}'}}, "hunter22"),
        ({"args": ["--api-key", "hunter22"]}, "hunter22"),
        ({"args": ["--token=hunter22"]}, "hunter22"),
        ({"args": ["-e", "GITHUB_TOKEN=hunter22"]}, "hunter22"),
        ({"args": ["--header", "Authorization: Bearer hunter22"]}, "hunter22"),
        ({"args": ["--config", '{"apiKey":"hunter22"}']}, "hunter22"),
        ({"args": [f"ghp_{KEY}"]}, f"ghp_{KEY}"),
        ({"args": ["mysql://kim:hunter22@db.example"]}, "hunter22"),
        ({"url": f"{WEB}/mcp?a=1&exaApiKey=hunter%2B22&b=2"}, "hunter+22"),
        ({"url": "https://kim:hunter22@example.com"}, "a2ltOmh1bnRlcjIy"),
        ({"url": WEB, "headers": {"Authorization": "Bearer hunter22"}}, "hunter22"),
        ({"url": WEB, "headers": {"X-Odd": KEY}}, KEY),
    ],
)
def test_a_typed_key_is_caught_and_pasting_moves_it(entry, key):
    entry = entry if "url" in entry else {"command": "x"} | entry
    [message] = errors_in(tool_project(entry, ""))
    assert "seems to hold a key" in message
    [pasted] = read_servers(json.dumps({"mcpServers": {"one": entry}}))
    [(name, value)] = pasted.keys.items()
    text = json.dumps(pasted.extension.settings)
    assert (value, f'"key": "{name}"' in text, key in text or "hunter" in text) == (key, True, False)
    assert errors_in(tool_project(pasted.extension.settings, "")) == []


@pytest.mark.parametrize(
    "text",
    [
        '{"mcpServers": {"Files": {"command": "npx", "args": ["-y", "files"]}}}',
        '\ufeff{"inputs": [], "servers": {"files": {"type": "stdio", "command": "npx -y files"}}}',
        '{"theme": 1, "mcp": {"servers": {"files": {"command": ["npx", "-y", "files"]}}}}',
        '"files": {"command": "npx", "args": ["-y", "files",],},',
        '{"command": "npx", // it\'s "this"\r\n /* one */ "args": ["-y", "files"], "env": {}}',
        'Add:\n```json\n"mcpServers": {"files": {"command": "npx", "args": ["-y", "files"]}}\n```\nDone.',
        "{“files”:\u00a0{“command”: “npx”, “args”: [“-y”, “files”]}}",
    ],
)
def test_the_ways_in_which_people_paste(text):
    assert [(name, one.kind, one.settings, keys) for name, one, keys in read_servers(text)] == [
        ("files", "mcp", FILES, {})
    ]


def test_windows_paths_variables_and_blanks():
    [pasted] = read_servers(
        r"""{"a": {"command": "C:\Program Files\node.exe",
        "args": ["C:\new\table", "D:\\b", "${workspaceFolder}/c"],
        "env": {"A": "${env:OWN}", "B": "${input:b}", "TOKEN": "<YOUR_TOKEN>",
        "C": "x/${D}", "E": "a // “b”"}}}"""
    )
    assert (pasted.keys, pasted.extension.settings) == (
        {},
        {
            "command": r"C:\Program Files\node.exe",
            "args": [r"C:\new\table", r"D:\b", "./c"],
            "env": [
                {"name": "A", "key_env": "OWN"},
                {"name": "B", "key": "mcp-a-b"},
                {"name": "TOKEN", "key": "mcp-a-token"},
                {"name": "C", "value": "x/${env:D}"},
                {"name": "E", "value": "a // “b”"},
            ],
        },
    )


def test_names_do_not_collide():
    def entry(key):
        return f'"my db": {{"url": "{WEB}/s/{key}/mcp"}}'

    first, second = read_servers(f"{entry(KEY)}, {entry(KEY[::-1])}")
    [other] = read_servers(entry(KEY[::-1]))
    assert (first.name, second.name, first.extension.settings["url"]) == (
        "my_db",
        "my_db_2",
        f"{WEB}/s/${{env:KEY}}/mcp",
    )
    assert len(first.keys | second.keys | other.keys) == 3


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (KEY, "There is no MCP server in this text."),
        (f'{{"a": {{"command": "x",\n"env": {{"K": {KEY}}}}}}}', "cannot be read at line 2."),
        (f'{{"mcpServers": {{"a": {{"env": {{"K": "{KEY}"}}}}}}}}', "The server 'a' has neither"),
        (f'{{"a": {{"command": "x", "args": "{KEY}"}}}}', "has args that are no list."),
        (f'{{"a": {{"command": "x", "cwd": "/{KEY}"}}}}', "names a folder to run in"),
        ('{"a":' * 30_000, "is not the settings of an MCP server."),
        (json.dumps([{"command": "x"}] * 101), "more than 100 servers or keys."),
        (KEY * 10_000, "longer than 200,000 characters."),
    ],
    ids=range(8),
)
def test_a_refusal_says_why_and_quotes_no_key(text, said):
    with pytest.raises(StudioError) as refusal:
        read_servers(text)
    assert (said in refusal.value.message, KEY.lower() in refusal.value.message.lower()) == (True, False)


def test_a_no_break_space_from_a_web_page_is_a_space():
    [pasted] = read_servers(
        '{"url": "https://example.com", "headers": {"Authorization": "Bearer\xa0abcdef012345"}}'
    )
    assert list(pasted.keys.values()) == ["abcdef012345"]
