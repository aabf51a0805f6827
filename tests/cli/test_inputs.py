"""What a team gets from the terminal."""

import pytest

from tests.support.teams import project, team, template, written


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dash_reads_stdin(command, tmp_path, encoding):
    path = written(tmp_path, project(team({}, "ask > answer")))
    done = command("run", path, "--input-file", "-", "--json", stdin="Grüße\r\nzwei\r\n".encode(encoding))
    assert done.json["output"] == "Grüße\nzwei"


def test_a_piped_document_is_refused(command, tmp_path):
    path = written(tmp_path, project(team({}, "ask > answer")))
    done = command("run", path, "--input-file", "-", "--json", stdin=b"%PDF-1.7")
    assert (done.code, done.json["error"]["code"]) == (2, "not_text")


@pytest.mark.parametrize(
    ("when", "given", "output", "warns"),
    [
        ("request.kind == 'rush'", '{"kind": "rush", "n": 1}', {"kind": "rush", "n": 1}, False),
        ("request['the kind'] == 'rush'", '{"the kind": "rush"}', {"the kind": "rush"}, False),
        ("request.kind is not defined", "{}", {}, False),
        ("request.kind == 'rush'", "rush", None, True),
        ("'my request.kind' not in request", '{"kind": "rush"}', '{"kind": "rush"}', False),
    ],
)
def test_json_is_a_record_where_a_condition_reads_its_fields(command, tmp_path, when, given, output, warns):
    main = team({"say": template("{{ input }}")}, ("ask > say", {"when": when}), "say > answer")
    done = command("run", written(tmp_path, project(main)), "--input", given, "--json")
    assert (done.json["output"], 'such as {"kind": "..."}' in done.err) == (output, warns)
