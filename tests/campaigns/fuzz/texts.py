"""The smaller parsers: skills, workflow definitions, bundles, schedules and pasted or typed text."""

import contextlib
import io
import itertools
import json
import shutil
import zipfile

import yaml

from studio.cli.settings_files import read_variables, read_yaml
from studio.documents import dates, numbers
from studio.documents.reader import read_data
from studio.errors import StudioError
from studio.extensions.calculator import calculate
from studio.extensions.mcp.pasting import read_servers
from studio.extensions.skills.shelf import Shelf
from studio.nodes.news import dates as news_dates
from studio.nodes.news.stories import feed_in, page_in
from studio.project.check import check
from studio.project.edits import changed
from studio.project.file import dumps, load, loads, save
from studio.project.importing import imported
from studio.project.triggers import ScheduleSettings, trigger_settings
from studio.runtime.bench.sheet import cases_in
from studio.runtime.bundle.unpacking import unpack
from studio.runtime.kinds import CATALOGUE
from studio.runtime.triggers.times import in_words, times_after
from studio.values import encode
from tests.campaigns.fuzz.mutating import (
    TEXTS,
    as_bytes,
    as_str,
    by_bytes,
    by_words,
    damaged_json,
    damaged_text,
)
from tests.campaigns.fuzz.projects import ROOT

_YAML = (
    ": ",
    "- ",
    "? ",
    "&a ",
    "*a",
    "<<: ",
    "!!binary ",
    "!x ",
    "|\n",
    ">-\n",
    "---\n",
    "...\n",
    "\n  ",
    " #",
)
_YAML += (
    "[",
    "{",
    "%YAML 9.9\n",
    "%TAG ! %\n",
    '"\\U99999999"',
    '"\\ud800"',
    "&a [*a]",
    "&a {<<: *a}",
    "!<%ff> ",
)
_TEAM = ROOT / "projects/first-team.json"
_SAMPLES = ROOT / "projects/samples"

_SKILLS = (
    "---\nname: letters\ndescription: Writes letters. Use when: asked #1\nlicense: MIT\n---\n# Be brief\n",
    '```md\n---\nname: "letters"\ndescription: >\n  Writes\n  it\nmetadata:\n  a: [1, 2]\n---\nHi\n```',
)


def a_skill(rng):
    return damaged_text(rng, rng.choice(_SKILLS), _YAML)


def shelve(data, bench):
    shelf = Shelf([bench.file("letters/SKILL.md", data).parent])
    encode([shelf.problems, *([one.name, one.description, one.body] for one in shelf.skills.values())])
    bench.reached |= {"read"} if shelf.skills else set()


_STEPS = [
    {
        "name": "check-stock",
        "description": "Look {{ up }}",
        "agent": "far",
        "timeout": 1500,
        "required": False,
    },
    {
        "name": "Ship it",
        "agent": "far",
        "depends_on": ["check-stock"],
        "condition": "request.n >= 2 && !input.a",
    },
    {"name": "tell", "agent": "far", "condition": "results.check-stock.data.get('a', [1]).length != null"},
]
_AGENTS = [{"name": "far", "endpoint": "https://me:pw@a.invalid/run?key=1", "retries": 2, "timeout": 900}]
_FLOW = {"name": "Flow", "supervisor_strategy": "parallel", "max_retries": 1, "timeout_ms": 9000}
_CODE = (
    *_YAML,
    "results.tell.success",
    "===",
    "||",
    "?.",
    "len(",
    ".lower()",
    "[0]",
    "1j",
    "b''",
    "-",
    "lambda:",
)


def a_definition(rng):
    whole = _FLOW | {"steps": _STEPS, "agents": _AGENTS}
    match rng.randrange(5):
        case 0 | 1:
            return damaged_text(rng, yaml.safe_dump(whole), _YAML)
        case 2:
            condition = by_words(rng, rng.choice(_STEPS[1:])["condition"], _CODE)
            return json.dumps(whole | {"steps": [*_STEPS[:2], _STEPS[2] | {"condition": condition}]}).encode()
    variables = _FLOW | {"workflow_steps_json": json.dumps(_STEPS), "specialist_agents": _AGENTS}
    return damaged_json(rng, rng.choice((whole, whole, {"cookiecutter": variables})), _CODE)


def bring_in(data, bench):
    project, _ = imported([bench.file("flow.yaml", data)])
    bench.reached.add("read")
    save(project, saved := bench.folder / "saved.json")
    try:
        load(saved)
    except StudioError as error:
        raise AssertionError("an imported project does not open") from error
    if not any(problem.severity == "error" for problem in check(project, CATALOGUE)):
        bench.reached.add("used")


def a_bundle(rng):
    files = {"team/project.json": b'{"format": 1}', "team/docs/": b"", "team/docs/a.txt": b"a" * 50}
    by_name = rng.random() < 0.5
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            name = by_words(rng, name) if by_name and rng.random() < 0.4 else name
            entry = zipfile.ZipInfo(as_bytes(name[:9000]).decode(errors="replace") or "a")
            if entry.filename and entry.filename not in archive.namelist():
                archive.writestr(entry, content, rng.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)))
    return packed.getvalue() if by_name else by_bytes(rng, packed.getvalue())


def open_bundle(data, bench):
    (parent := bench.folder / "unpacked").mkdir(exist_ok=True)
    try:
        load(unpack(bench.file("team.zip", data), bench.home, parent).project)
        bench.reached.add("read")
    finally:
        shutil.rmtree(parent)


def a_schedule(rng):
    settings = {"every": rng.choice(("minutes", "hour", "day", "weekday", "week", "month")), "minutes": 5}
    settings |= {"at": "5:30 pm", "days": ["Monday"], "day": 31, "time_zone": "Australia/Lord_Howe"}
    return damaged_json(rng, settings, ("am", ":", "Europe", "UTC", "tzdata.zi", "Etc/GMT+1", "__init__.py"))


def schedule(data, bench):
    text = '{"format": 1, "triggers": {"a": {"kind": "schedule", "settings": %s}}}'
    project = loads(text % data.decode(errors="replace"))
    bench.reached.add("read")
    check(project, CATALOGUE)
    if isinstance(settings := trigger_settings(project.triggers["a"]), ScheduleSettings):
        settings.sentence()
        if not list(settings.flaws_in(project)):
            for moment in itertools.islice(times_after(settings, 1_800_000_000), 3):
                in_words(moment, settings.time_zone)
            bench.reached.add("used")


_SERVERS = {
    "files": {
        "command": "npx",
        "args": ["-y", "files", "--token=${env:A}", "${workspaceFolder}"],
        "cwd": ".",
    },
    "keyed": {"command": "uvx server --key abc", "env": {"API_KEY": "${input:key}", "B": "${B:-1}"}},
    "far": {"type": "http", "url": "https://a.invalid/mcp?key=1", "headers": {"Authorization": "Bearer abc"}},
}


def some_servers(rng):
    whole = {"mcpServers": _SERVERS}
    if rng.random() < 0.6:
        return damaged_json(rng, whole, ("${", "${env:", "--header", "mcp-remote", "-e", "="))
    return damaged_text(
        rng, f"```json\n// Ours\n{json.dumps(whole, indent=1)}\n```", ("/*", "“", "C:\\", ",")
    )


def paste(data, bench):
    servers = read_servers(as_str(data))
    bench.reached.add("read")
    project = changed(loads('{"format": 1}'), extensions={one.name: one.extension for one in servers})
    check(loads(dumps(project)), CATALOGUE)
    bench.reached.add("used")


_TYPED = ("31.12.2026", "12/31/26", "2026-12-31T23:59:60+01:00", "3rd of March 2026", "1. März 2026", "46000")
_TYPED += ("Thu, 31 Dec 2026 09:00:00 -0500", "1,234.50", "(1 234,5 €)", "-12.5%", "1.2e3", "USD 1'000")
_TYPED += ("round(2 ** 0.5, 3) + 7 % 2", "sqrt(16) × 1,000 ^ 2", "max(1, 2) // log(8, 2) - 15% of 80")


def a_value(rng):
    return damaged_text(
        rng, rng.choice(_TYPED), ("0", "00", "99", "0000", "9999", "+", "-", "e", "**", "Feb")
    )


def read_value(data, bench):
    """As a date, a number and a sum, since a cell or a model may mean any."""
    text = data.decode(errors="replace")
    if any([dates.date_in(text), numbers.number_in(text), news_dates.date_in(text)]):
        bench.reached.add("read")
    calculate(text)
    bench.reached |= {"read", "used"}


def a_settings_file(rng):
    text = rng.choice(
        ("export A=\"b\\n\" # c\nB='d'\nC=e\n", "home: a\nserve:\n  port: 80\n  hosts: [a, b]\n")
    )
    return damaged_text(rng, text, _YAML)


def read_settings(data, bench):
    path = bench.file("settings", data)
    for read in (read_variables, lambda path: read_yaml(path, {"serve"})):
        with contextlib.suppress(StudioError):
            read(path)
            bench.reached.add("read")


def a_table_of_cases(rng):
    rows = 'name,input,contains,equals,number,tolerance,matches\nOne,Hi,a,b,1.5,0.1,a+\nTwo,"b, c",,,2,5%,\n'
    return damaged_text(rng, rows, (",", ";", "\n", '"', "path", "judged", "answer.a", "cost", "seconds"))


def add_cases(data, bench):
    cases_in(bench.file("cases.csv", data), load(_TEAM), _TEAM)
    bench.reached.add("read")


_DOCUMENTS = {
    path.suffix: path.read_text("utf-8")
    for path in sorted(_SAMPLES.rglob("*"))
    if path.suffix in (".md", ".xml", ".html", ".vtt", ".eml")
}
_DOCUMENTS[".csv"] = 'day;sum;who\n31.12.2026;"1,5";a\n1.1.2027;2;"b\nc"\n'
_DOCUMENTS[".json"] = '{"rows": [{"a": 1, "b": {"c": [2.5, null]}}, {"a": "x"}]}'
_DOCUMENTS[".rtf"] = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 A;}}\uc1 Caf\'e9 \u8364? {\b b}\par\bin2 ab}"
_MARKUP = (
    "<table>",
    "<td colspan=99999999>",
    "<li>",
    "<ol start=x>",
    "&#x110000;",
    "<![",
    "<div>",
    "-->",
    "{",
)
_MARKUP += (
    "=?utf-8?b?",
    "?=",
    "charset=",
    "\n\n",
    "\n ",
    "<a href='//['>",
    '<?xml encoding="a"?>',
    "\\u",
    "|",
)


def a_document(rng):
    """Its ending is on the first line."""
    suffix = rng.choice(sorted(_DOCUMENTS))
    return b"%s\n%s" % (suffix.encode(), damaged_text(rng, _DOCUMENTS[suffix], (*_MARKUP, *TEXTS[:20])))


def read_document(data, bench):
    suffix, _, content = data.partition(b"\n")
    if suffix in (b".xml", b".html"):
        feed_in(content, "https://a.invalid/", "")
        page_in(content, "https://a.invalid/", "text/html", "A")
    encode(read_data(content, f"a{suffix.decode()}").text)
    bench.reached.add("read")
