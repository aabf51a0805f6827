"""Mutated journals whose checksums are right, so that the records' reader, replay and trace are reached."""

import contextlib
import json
import shutil
import zlib
from functools import cache

from studio.cli.arguments import parse
from studio.cli.listing import print_runs
from studio.cli.playback import print_trace
from studio.cli.report import report
from studio.errors import StudioError
from studio.project.edits import changed, rehearsed
from studio.project.file import load
from studio.runtime.digest import digest
from studio.runtime.job import Job
from studio.runtime.report import as_report
from tests.campaigns.fuzz.bench import unheard
from tests.campaigns.fuzz.mutating import by_bytes, by_structure, how_many, slots_in, written
from tests.campaigns.fuzz.projects import FILES, ROOT, replayed
from tests.support.teams import agent, node, parsed, project, team, template

_STORED = sorted((ROOT / "tests/fixtures/format-1").glob("*/runs/*/journal"))
_RUN = "20260101-000000-00000000"
_parse = cache(lambda *words: parse(words))


def _rare_records():
    """What the examples lack: a wait, run state, a race, a time limit, a form and an undo."""
    nodes = {
        "keep": node("set_state", name="n", value="{{ input }}"),
        "rest": node("wait", seconds=0.001),
        "race": agent("Go", policy={"join": "first", "timeout": 60, "undo": "back"}),
        "back": template("Undone"),
        "form": node("ask", prompt="When?", answer="form", fields=[{"name": "day"}]),
        "stop": node("fail", message="No."),
    }
    main = team(nodes, "ask > keep > race", "ask > rest > race > form.answered > stop", "race > answer")
    return parsed(project(main) | {"limits": {"max_calls": 9, "timeout": 600}})


@cache
def _journal(source, is_replay, bench):
    """A stored run, a replay of an example's case, or a rehearsal. Its snapshot is left in the home."""
    if source in _STORED:
        shutil.copytree(source.parents[2] / "snapshots", bench.home.snapshots, dirs_exist_ok=True)
        return source.read_bytes()
    whole = load(source) if source else _rare_records()
    if is_replay and whole.tests:
        [outcome] = replayed(changed(whole, tests=dict([min(whole.tests.items())])), source, bench)
        return (bench.home.runs / outcome.run_id / "journal").read_bytes()
    job = Job(rehearsed(whole))
    bench.see_through(run := bench.runtime.start(job, whole.sample_input or "q", grants=job.wants))
    return (run.folder / "journal").read_bytes()


def a_journal(rng, bench):
    source = rng.choice(rng.choice((_STORED, (*FILES[:-1], None, None, None, None))))
    lines = [json.loads(line[9:]) for line in _journal(source, rng.random() < 0.4, bench).splitlines()]
    if rng.random() < 0.7:
        del lines[rng.randint(2, max(2, len(lines))) :]
    entries = [line["records"] for line in lines if "records" in line] or [[]]
    match rng.randrange(20):
        case 0:
            _chain_values(rng, lines)
        case 1 | 2 | 3 | 4 | 5:
            for _ in range(how_many(rng)):
                _misplace(rng, entries)
        case 6 | 7 | 8:
            by_structure(rng, rng.choice(lines))
        case 9 | 10:
            texts = list(map(written, lines))
            texts[at] = by_bytes(rng, texts[at := rng.randrange(len(texts))]).replace(b"\n", b"")
            return sealed(texts)
        case 11 | 12 | 13 | 14:
            # The core keeps these unread, so a change to them always gets as far as Python.
            name = rng.choice(("about", "question", "data", "request", "answer", "value"))
            holder, key = rng.choice([one for one in slots_in(lines) if one[1] == name] or [(lines, 0)])
            holder[key] = by_structure(rng, {name: holder[key]}).get(name)
        case _:
            by_structure(rng, lines)
    return sealed(map(written, lines))


def sealed(lines):
    return b"".join(b"%08x %s\n" % (zlib.crc32(line), line) for line in lines)


def _misplace(rng, entries):
    source, target = rng.choice(entries), rng.choice(entries)
    if source:
        at = rng.randrange(len(source))
        record = source[at] if rng.random() < 0.5 else source.pop(at)
        if "step" in record and rng.random() < 0.3:
            record = record | {
                "step": rng.choice([one for each in entries for one in each] or [{}]).get("step", "")
            }
        if rng.random() < 0.8:
            target.insert(rng.randint(0, len(target)), record)


def _chain_values(rng, lines):
    """Stored values that each hold the one before, once or twice."""
    first = sum("value" in line for line in lines)
    times, length = rng.choice(((1, 100), (1, 2000), (1, 30_000), (2, 8), (2, 70)))
    wrap = rng.choice((lambda parts: parts, lambda parts: {"$": parts}, lambda parts: parts[0]))
    lines.append({"value": ["a"]})
    lines += ({"value": wrap([{"$": first + at}] * times)} for at in range(length))
    ending = {"status": "completed", "output": {"$": first + length}, "note": None}
    lines.append({"at": 1, "records": [{"type": "run_ended", "ending": ending}]})


def play(data, bench):
    """Lists, shows, reports, resumes and forks it. A refusal of one does not spare the others."""
    bench.clear()
    (folder := bench.home.runs / _RUN).mkdir(parents=True)
    (folder / "journal").write_bytes(data)
    with unheard():
        print_runs(_parse("runs"))
        digest(bench.home, _RUN)
        print_trace(_parse("trace", _RUN))
        run = bench.runtime.open(_RUN)
        summary = run.poll()
        if (summary["error"] or {}).get("code") != "journal":
            bench.reached.add("read")
        report(run, summary, _parse("trace", _RUN))
        with contextlib.suppress(StudioError):
            as_report(run)
    with contextlib.suppress(StudioError):
        run.resume()
        bench.reached |= {"used"} if run.is_owned else set()
        bench.see_through(run)
    bench.see_through(bench.runtime.fork(run, run.job, grants=run.job.wants))
