"""One shipped example, unchanged but for its model's address, through every face."""

import asyncio
import json

import httpx
import httpx2
from a2a import types
from a2a.client import ClientConfig, create_client
from google.protobuf.json_format import MessageToDict, ParseDict
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

import studio
from studio import bundled
from tests.support.model_server import Say
from tests.support.serving import TOKEN, serving
from tests.support.teams import project, studio_json, user, written
from tests.support.temporal import dev_server, worker

IDEA = "We could close on 52 Fridays."
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def script(body):
    if "tools" in body and body["messages"][-1]["role"] != "tool":
        return Say(calls=[("calculator", {"expression": "52 * 8"})])
    return f"{body['messages'][-1]['content']} hours" if "tools" in body else f"Fine: {user(body)}"


def by_window(me):
    me.ask(IDEA)
    me.dialog()
    me.click("Approve")
    run = me.window.control.watch.run
    me.wait_for(lambda: run.poll()["status"] == "completed" and "416 hours" in (me.answer() or ""))
    return run.id, run.poll()["output"]


def by_terminal(path, *flags):
    waiting = studio_json("run", path, "--input", IDEA, "--trust", *flags, code=3)
    return waiting["run_id"], studio_json("approve", waiting["run_id"])["output"]


def by_python(path):
    result = studio.load(path, trust=True).run(IDEA).approve()
    return result.run_id, result.output


def by_http(served):
    run_id = served.run(IDEA)["run_id"]
    return run_id, served.ask({}, path=f"/workflow/approve/{run_id}")[1]["output"]


async def by_mcp(served):
    async def approve(*_):
        return ElicitResult(action="accept", content={"decision": "approve"})

    async with (
        httpx2.AsyncClient(headers=BEARER, timeout=None) as http,
        Client(
            streamable_http_client(f"{served.url}/mcp", http_client=http), elicitation_callback=approve
        ) as client,
    ):
        result = await client.call_tool("two_views", {"input": IDEA})
    return result.structured_content["run_id"], result.content[0].text


async def by_a2a(served):
    async with httpx.AsyncClient(headers=BEARER, timeout=None) as http:
        client = await create_client(served.url, ClientConfig(httpx_client=http, streaming=False))

        async def say(text, **more):
            message = {"messageId": text, "role": "ROLE_USER", "parts": [{"text": text}]} | more
            request = ParseDict({"message": message}, types.SendMessageRequest())
            [event] = [event async for event in client.send_message(request)]
            return MessageToDict(event)["task"]

        task = await say("approve", taskId=(await say(IDEA))["id"])
    return task["id"], task["artifacts"][0]["parts"][0]["text"]


def steps_of(run):
    """Each with what it was given, asked for and gave."""
    details = {step["step"]: (step["state"], run.detail(step["step"])) for step in run.steps()}
    return {
        key: (state, one and (one["input"], [effect["effect"] for effect in one["effects"]], one["gave"]))
        for key, (state, one) in details.items()
    }


def test_one_example_gives_the_same_answer_and_steps_through_every_face(launch, runtime, server, tmp_path):
    server.script = script
    data = json.loads((bundled.EXAMPLES / "two-views.json").read_text(encoding="utf-8"))
    data["models"] = project({}, server)["models"]
    path = written(tmp_path, data)

    with (
        serving(tmp_path, data, "--trust") as served,
        dev_server(tmp_path) as address,
        worker(address, tmp_path),
    ):
        me = launch(path)
        ran = {
            "window": by_window(me),
            "terminal": by_terminal(path),
            "python": by_python(path),
            "http": by_http(served),
            "mcp": asyncio.run(by_mcp(served)),
            "a2a": asyncio.run(by_a2a(served)),
            "temporal": by_terminal(path, "--on", address),
        }
        runs = {face: runtime.open(run_id) for face, (run_id, _) in ran.items()}
        steps = {face: steps_of(run) for face, run in runs.items()}

    answer = "For: Fine: We could close on 52 Fridays.\n\nAgainst: 416 hours"
    assert {face: output for face, (_, output) in ran.items()} == dict.fromkeys(ran, answer)
    assert steps == dict.fromkeys(ran, steps["window"])
    done = [key for key, (state, _) in steps["window"].items() if state == "done"]
    assert done == ["idea", "optimist", "sceptic", "note", "check", "answer"]
    assert (len({run.id for run in runs.values()}), len(server.requests)) == (7, 7 * 3)
    assert [face for face, run in runs.items() if run.on] == ["temporal"]
