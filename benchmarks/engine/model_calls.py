"""What a model call costs beyond the exchange itself, in a run of a supervisor and two members."""

import asyncio
import statistics

import studio
from benchmarks.engine.instant_model import ANSWER, instant_model
from benchmarks.engine.peers import ROUNDS
from benchmarks.engine.worker import seconds

RUNS, CALLS = 100, 4
"""The supervisor decides, each member answers, and the supervisor sums up."""
_REQUEST = b"POST /v1/chat/completions HTTP/1.1\r\nContent-Length: 600\r\n\r\n" + b" " * 600


def our_runs(port):
    model = {"provider": "openai-compatible", "base_url": f"http://127.0.0.1:{port}/v1", "model": "instant"}
    members = [studio.Agent(name, "Give your view.") for name in ("first", "second")]
    team = studio.Supervisor("lead", members, "Ask both.", model=model)

    async def work():
        for _ in range(RUNS):
            result = (await team.arun("Should we close on Fridays?")).raise_for_status()
            assert (result.output, result.usage["output_tokens"]) == (ANSWER, 5 * CALLS)

    return work


def bare_exchanges(port):
    """Over a plain socket, so that our HTTP client counts as our own work too."""

    async def work():
        for _ in range(RUNS * CALLS):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(_REQUEST)
            assert (await reader.read()).endswith(b"[DONE]\n\n")
            writer.close()

    return work


async def measure():
    """Seconds for each call: ours, and the bare exchange's."""
    with instant_model() as port:
        works = our_runs(port), bare_exchanges(port)
        rounds = [[await seconds(work) for work in works] for _ in range(1 + ROUNDS)]
    return [statistics.median(times) / (RUNS * CALLS) for times in zip(*rounds[1:], strict=True)]
