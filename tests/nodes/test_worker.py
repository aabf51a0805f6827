"""What the process of a Python step makes of a job, and how its keeper ends it."""

import json
import subprocess
import sys
import typing

import pytest

from studio.nodes.child import keeper, worker

TOOLS = '''
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

@dataclass
class Tree:
    branches: list["Tree"]

def google(count: Annotated[int, "How many"], /, tree: Tree | None = None, *rest, **more):
    """Counts.

    Args:
        count: Ignored.
        tree: One that
            goes on.
        rest: Never shown.

    It ends here.
    """
    return [count, more]

def numpy(names: list[str], limit: int = 3):
    """
    Parameters
    ----------
    names : list
        Whom to greet.
    """
    return names[:limit]

def files(name):
    Path("made.txt").write_text("Tea")
    return [Path(name), Path(name), {1}]

gone = 1
'''


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    # The worker sets these for good, since its process ends with the job.
    monkeypatch.setattr(typing, "TypedDict", typing.TypedDict)
    for name in ("user_code", "studio_functions"):
        monkeypatch.setitem(sys.modules, name, None)
    (tmp_path / "outbox").mkdir()
    monkeypatch.chdir(tmp_path)
    return lambda code, **job: json.loads(
        worker._outcome({"code": code, "input": 2, "outbox": "outbox"} | job)
    )


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("async def run(input): return input", 2),
        ("async def run(input): yield input", [2]),
        ("def run(input): yield {input, 1}", [[1, 2]]),
        ("import enum\ndef run(input): return enum.Enum('E', {'a': input}).a", 2),
        (
            "from datetime import *\ndef run(input): return timedelta(input), date.min",
            ["2 days, 0:00:00", "0001-01-01"],
        ),
        ("import dataclasses as d\ndef run(input): return d.make_dataclass('D', ['a'])(input)", {"a": 2}),
    ],
)
def test_a_result_becomes_json(outcome, code, value):
    assert outcome(code) == {"value": value}


def test_troubles(outcome):
    assert outcome("def run(input): return len")["trouble"] == "not_json"
    failed = outcome("import json\ndef run(input):\n    json.loads('')")
    assert (failed["trouble"], failed["line"]) == ("error", 3)
    assert outcome(TOOLS, describe=["gone"])["trouble"] == "hints"


def test_docstrings_and_hints_describe_the_arguments(outcome):
    google, numpy = outcome(TOOLS, describe=["google", "numpy"])["value"]
    said = {
        name: one.get("description")
        for tool in (google, numpy)
        for name, one in tool["parameters"]["properties"].items()
    }
    assert said == {
        "count": "How many",
        "tree": "One that goes on.",
        "names": "Whom to greet.",
        "limit": None,
    }
    assert (google["description"], list(google["parameters"]["$defs"])) == (
        "Counts.\n\nIt ends here.",
        ["Tree"],
    )


def test_a_model_s_arguments_are_mended_or_refused(outcome):
    assert outcome(TOOLS, call="google", input={"count": "1", "x": 2}) == {"value": [1, {"x": 2}]}
    assert outcome(TOOLS, call="numpy", input={"names": '["a"]', "limit": None}) == {"value": ["a"]}
    assert outcome(TOOLS, call="numpy", input={"names": 5}) == {
        "trouble": "arguments",
        "text": "names: Input should be a valid list",
    }


def test_a_file_that_a_tool_made_is_kept_once(outcome, tmp_path):
    first, second, other = outcome(TOOLS, call="files", input={"name": "made.txt"})["value"]
    assert ((tmp_path / first).read_text(), second, other) == ("Tea", first, [1])
    assert "is no file in its working folder" in outcome(TOOLS, call="files", input={"name": "lost"})["text"]


def kept(job):
    """What the keeper prints, and its exit code."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", keeper.__file__], **pipes) as process:
        process.stdin.write(job)
        process.stdin.flush()
        if not job.endswith(b"\n"):
            process.stdin.close()
        return process.stdout.read(), process.wait()


def test_the_keeper_runs_a_whole_job_and_no_half_one():
    job = json.dumps({"code": "def run(input): return input * 2", "input": 2, "megabytes": 500}).encode()
    assert kept(job + b"\n")[0] == b'{"value": 4}\n'
    assert kept(job) == (b"", 1)
