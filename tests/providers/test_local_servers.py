"""The life of a model's process, with a toy model in the real llama.cpp."""

import asyncio
import subprocess
import sys

import httpx
import psutil
import pytest

from studio.errors import StepError
from studio.providers.builtin.library import Library
from studio.providers.builtin.process import ModelProcess
from studio.providers.builtin.server import SMALL_MODEL_MAX_TOKENS, LocalServers
from tests.providers.asking import CALCULATOR, HELLO, message
from tests.providers.toy_model import write_toy_model

BRIEF = {**HELLO, "max_tokens": 3, "temperature": 0}
ENDLESS = {**HELLO, "max_tokens": 8000, "temperature": 0}


def ignore(*_):
    pass


def converted(folder, **changes):
    return Library(folder / "models").adopt(write_toy_model(folder / "toy", **changes), ignore).path


@pytest.fixture
def toy(tmp_path):
    return converted(tmp_path)


@pytest.fixture
def servers():
    return LocalServers()


@pytest.fixture
def run(servers, capfd):
    with asyncio.Runner() as runner:
        yield runner.run
        runner.run(servers.close())
    assert capfd.readouterr() == ("", "")


def failure(run, call):
    with pytest.raises(StepError) as caught:
        run(call)
    return caught.value


def test_parallel_first_calls_share_one_process_although_the_first_is_cancelled(run, servers, toy):
    async def crowd():
        calls = [asyncio.create_task(servers.chat(toy, BRIEF, ignore)) for _ in range(6)]
        await asyncio.sleep(0)
        started = servers.pids
        calls[0].cancel()
        return started, await asyncio.gather(*calls[1:])

    started, replies = run(crowd())
    assert [reply["usage"]["output_tokens"] for reply in replies] == [3] * 5
    assert (len(started), servers.pids) == (1, started)
    run(servers.close())
    assert not psutil.pid_exists(started[0])


def test_cancelling_in_mid_answer_frees_the_model_for_the_next_caller(run, servers, toy):
    async def interrupted():
        first = asyncio.create_task(servers.chat(toy, ENDLESS, lambda *_: first.cancel()))
        second = asyncio.create_task(servers.chat(toy, BRIEF, ignore))
        return (await second)["usage"]["output_tokens"], first.cancelled()

    assert run(interrupted()) == (3, True)


def test_a_model_that_never_stops_is_cut_off(run, servers, toy):
    reply = run(servers.chat(toy, {**HELLO, "temperature": 0}, ignore))
    assert (reply["truncated"], reply["usage"]["output_tokens"]) == (True, SMALL_MODEL_MAX_TOKENS)


def test_too_much_text_is_refused_and_the_model_lives_on(run, servers, toy):
    error = failure(run, servers.chat(toy, {"messages": [message("user", "x" * 9000)]}, ignore))
    assert (error.code, error.retryable, len(servers.pids)) == ("context_too_long", False, 1)


def test_a_model_that_dies_is_reported_and_started_afresh(run, servers, toy):
    def kill(*_):
        for pid in servers.pids:
            psutil.Process(pid).kill()

    error = failure(run, servers.chat(toy, ENDLESS, kill))
    assert (error.code, error.retryable, servers.pids) == ("local_model_stopped", True, [])
    assert run(servers.chat(toy, BRIEF, ignore))["usage"]["output_tokens"] == 3


@pytest.mark.parametrize("length", [0, 5000])
def test_a_file_that_is_no_model_is_reported_and_works_once_replaced(run, servers, toy, length):
    whole = toy.read_bytes()
    toy.write_bytes(whole[:length])
    error = failure(run, servers.chat(toy, BRIEF, ignore))
    assert (error.code, error.retryable) == ("local_model_failed", False)
    assert error.message == (
        'could not start the built-in model: "toy.gguf" is damaged or is not a model. '
        "Download it again, or choose another model."
    )
    toy.write_bytes(whole)
    assert run(servers.chat(toy, BRIEF, ignore))["usage"]["output_tokens"] == 3


def test_a_model_of_an_unknown_kind_or_a_missing_file_is_reported(run, servers, toy):
    toy.write_bytes(toy.read_bytes().replace(b"llama", b"gnuuu"))
    assert (
        "a kind of model that this version cannot run"
        in failure(run, servers.chat(toy, BRIEF, ignore)).message
    )
    toy.unlink()
    assert failure(run, servers.chat(toy, BRIEF, ignore)).code == "local_model_failed"


def test_closing_during_the_start_ends_the_process_and_releases_the_caller(run, servers, toy):
    async def closed_early():
        call = asyncio.create_task(servers.chat(toy, BRIEF, ignore))
        await asyncio.sleep(0)
        [pid] = servers.pids
        await servers.close()
        return psutil.pid_exists(pid), *await asyncio.gather(call, return_exceptions=True)

    alive, outcome = run(closed_early())
    assert (alive, type(outcome)) == (False, StepError)


def test_a_model_whose_template_knows_tools_is_given_them_directly(run, servers, tmp_path):
    template = (
        "{% for tool in tools or [] %}{{ tool.function.name }} {{ tool | tojson }}\n{% endfor %}"
        "{% for message in messages %}{{ message.role }}: {{ message.content }}"
        "{% for call in message.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>"
        "{% endfor %}\n{% endfor %}"
    )
    toy = converted(tmp_path, template=template)
    plain = run(servers.chat(toy, BRIEF, ignore))["usage"]
    offered = run(servers.chat(toy, {**BRIEF, "tools": [CALCULATOR]}, ignore))["usage"]
    assert offered["input_tokens"] > plain["input_tokens"] + len(CALCULATOR["description"])
    assert offered["output_tokens"] == 3  # A separate choice of tool would have added to it.


def test_the_server_is_private(run, toy):
    process = ModelProcess(toy)
    try:
        address = run(process.load())
        system = psutil.Process(process.pid)
        assert process.key not in repr((system.cmdline(), system.environ()))
        assert address.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=address, trust_env=False) as client:
            assert client.post("/v1/chat/completions", json={}).status_code == 401
            assert client.get("/", headers={"Authorization": f"Bearer {process.key}"}).status_code == 404
    finally:
        process.end()


def test_the_model_ends_when_the_app_is_killed(toy, pytestconfig):
    program = (
        "import asyncio, pathlib, sys\n"
        "from studio.providers.builtin.server import LocalServers\n"
        "servers = LocalServers()\n"
        f"asyncio.run(servers.chat(pathlib.Path(sys.argv[1]), {BRIEF}, lambda *_: None))\n"
        "print(*servers.pids, flush=True)\n"
        "sys.stdin.read()\n"
    )
    command, pipe = [sys.executable, "-c", program, toy], subprocess.PIPE
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, stdin=pipe, stdout=pipe) as app:
        model = psutil.Process(int(app.stdout.readline()))
        assert not has_ended(model)
        app.kill()
    while not has_ended(model):  # The test's own time limit bounds this.
        psutil.wait_procs([model], timeout=0.05)


def has_ended(process):
    """In a container, an orphan may stay a zombie because nothing collects it."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
