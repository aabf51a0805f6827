"""Two processes that do the same to one run, one batch or one table of settings at the same instant."""

import contextlib
import json
import subprocess
import sys
import time
from collections import Counter

from studio.runtime.home import Home
from tests.campaigns.faults.faces import Python, Terminal, clear, command
from tests.campaigns.faults.scene import scene_in
from tests.support.model_server import Status
from tests.support.teams import user

_KEYS = 20


@contextlib.contextmanager
def two_processes(module):
    """Gives a function that hands each its order, to begin at a given delay, and returns their answers."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        both = [stack.enter_context(subprocess.Popen([sys.executable, "-m", module], **pipes)) for _ in "ab"]
        for one in both:
            stack.callback(one.kill)
            assert one.stdout.readline() == "ready\n"

        def together(chance, *orders):
            now = time.monotonic() + 0.02
            for one, order in zip(both, orders, strict=True):
                print(json.dumps([now + chance.random() ** 3 / 100, *order]), file=one.stdin, flush=True)
            return [json.loads(one.stdout.readline()) for one in both]

        yield together


def obey(orders):
    print("ready", flush=True)
    for line in sys.stdin:
        at, name, *arguments = json.loads(line)
        time.sleep(max(0, at - time.monotonic()))
        print(json.dumps(orders[name](*arguments)), flush=True)


def compete(folder, chance, count):
    figures = Counter()
    with scene_in(folder) as scene, two_processes(__name__) as together:
        for trial in range(count):
            contest = (_decide, _retry, _batch, _settings)[trial % 4]
            contest(scene, lambda *orders: together(chance, *orders), chance)
            figures[contest.__name__.strip("_")] += 1
        scene.require_earlier_work()
    return figures


def _decide(scene, together, chance):
    run_id = scene.terminal.run(question := scene.question())["run_id"]
    verbs = ["approve", chance.choice(["approve", "reject", "cancel", "resume"])]
    answers = together(*((chance.choice(["terminal", "python"]), verb, run_id) for verb in verbs))
    for error in filter(None, (told["error"] for told in answers)):
        assert error["code"] in ("nothing_waiting", "run_busy", "not_running", "cancelled"), error
    end = scene.terminal.do("resume", run_id)
    assert end["status"] in ("completed", "cancelled" if "cancel" in verbs else "completed"), end
    assert scene.times_sent(question) in ([0, 1] if end["status"] == "cancelled" else [end["output"] == "ok"])
    assert end["output"] == "ok" or verbs[1] in ("reject", "cancel")


def _retry(scene, together, chance):
    """The run has failed just before its action, which only one of two retries may carry out."""
    usual, question = scene.model.script, scene.question()
    scene.model.script = lambda _: Status(400)
    run_id = Terminal(scene.unasking).run(question)["run_id"]
    scene.model.script = usual
    answers = together(*((chance.choice(["terminal", "python"]), "retry", run_id) for _ in "ab"))
    for error in filter(None, (told["error"] for told in answers)):
        clear(error["message"], "still running")
    assert ("ok" in [told["output"] for told in answers], scene.times_sent(question)) == (True, 1), answers


def _batch(scene, together, _):
    words = list(map(str, scene.batch_of(questions := [scene.question() for _ in range(3)])))
    scene.model.requests.clear()
    answers = together(("command", *words), ("command", *words))
    for _, _, said in (answer for answer in answers if answer[0]):
        clear(said.splitlines()[-1], "already at work")
    assert sorted(map(user, scene.model.requests)) == sorted(questions)


def _settings(scene, together, _):
    (scene.home.folder / "window.json").unlink(missing_ok=True)
    together(("remember", "a"), ("remember", "b"))
    assert len(scene.home.read_table("window")) == 2 * _KEYS


def _remember(name):
    for number in range(_KEYS):
        Home.find().update_table("window", {f"{name}{number}": number})


if __name__ == "__main__":
    obey(
        {"terminal": Terminal(None).do, "python": Python(None).do, "command": command, "remember": _remember}
    )
