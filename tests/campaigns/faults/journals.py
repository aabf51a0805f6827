"""Cuts a real journal at a byte, or changes that byte, and then has the run go on."""

import shutil
from collections import Counter

from studio.errors import StudioError
from studio.runtime.history import list_runs
from studio.runtime.runs import Runtime
from tests.campaigns.faults.faces import clear, every_face
from tests.campaigns.faults.scene import scene_in

_EVERY_BYTE = 200
_CAUSE = "damaged|stopped before it began"


def damage(folder, chance, count):
    figures = Counter()
    with scene_in(folder) as scene, Runtime(scene.home) as runtime:
        run_id = scene.terminal.run(question := scene.question())["run_id"]
        assert scene.terminal.do("approve", run_id)["output"] == "ok"
        run, kept = scene.home.runs / run_id, folder / "kept"
        shutil.copytree(run, kept)
        whole = (kept / "journal").read_bytes()
        lines = whole.splitlines(keepends=True)
        intent = next(at for at, line in enumerate(lines) if b"attempt_started" in line and b'"send"' in line)
        # As a crash leaves it just after the action. Its last lines then are all that tells of that.
        crashed = b"".join(lines[: intent + 1])

        def harmed(harm, data, at):
            shutil.rmtree(run)
            shutil.copytree(kept, run)
            flipped = bytes([data[at] ^ 1 << chance.randrange(8)])
            (run / "journal").write_bytes(data[:at] + (flipped + data[at + 1 :] if harm == "flip" else b""))

        last_two = len(b"".join(lines[: intent - 1]))
        cases = [("cut", whole, at) for at in range(len(whole))]
        cases += [("flip", whole, at) for at in range(len(whole))]
        cases += [("flip", crashed, at) for at in range(last_two, len(crashed))]
        edges = [("cut", whole, len(crashed) + by) for by in (-len(lines[intent]), -1, 0)]
        edges += [("flip", crashed, len(crashed) - by) for by in (1, 2, len(lines[intent]) + 1)]
        for case in cases if count >= _EVERY_BYTE else edges + chance.sample(cases, count):
            harmed(*case)
            listed = {one.run_id: one.status for one in list_runs(scene.home)}
            assert (listed[scene.completed], listed[scene.waiting]) == ("completed", "waiting")
            figures[f"{case[0]}: {_go_on(runtime, run_id)}"] += 1
            assert scene.times_sent(question) == 1, (case[0], case[2])

        with every_face(scene.file) as faces:
            for case in edges[:2] + chance.sample(cases, min(count // 4, 30)):
                for face in faces:
                    harmed(*case)
                    for verb in ("approve", "resume", "retry"):
                        told = face.do(verb, run_id)
                        if told["error"] and told["error"]["code"] in ("journal", "unreadable_run"):
                            clear(told["error"]["message"], _CAUSE)
                        assert scene.times_sent(question) == 1, (face, verb, case[0], case[2])
                    for fork in {one.run_id for one in list_runs(scene.home)} - listed.keys():
                        shutil.rmtree(scene.home.runs / fork, ignore_errors=True)
                    figures["through a face"] += 1
                scene.require_earlier_work()
    return figures + Counter({"bytes in the journal": len(whole)})


def _go_on(runtime, run_id):
    """With a person who approves the order again, as they must if it seems undecided, but no repeat."""
    journal = runtime.home.runs / run_id / "journal"
    before = journal.read_bytes()
    try:
        run = runtime.open(run_id)
        run.resume()
        while (summary := _at_rest(run))["status"] == "waiting" and summary["asks"][0]["node"] == "check":
            run.decide(summary["asks"][0]["id"], {"approved": True})
    except StudioError as error:
        clear(error.message, _CAUSE)
        assert journal.read_bytes() == before
        return "refused"
    if summary["status"] == "waiting":
        assert summary["asks"][0]["question"]["kind"] == "outcome_unknown"
        return "asked before a repeat"
    assert summary["output"] == "ok", summary
    return "completed"


def _at_rest(run):
    while True:
        run.stirred.clear()
        was_owned, summary = run.is_owned, run.poll()
        if summary["status"] != "running" and not was_owned and not run.is_owned:
            return summary
        run.release()
        run.stirred.wait(0.05)
