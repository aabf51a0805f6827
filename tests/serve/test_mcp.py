"""Teams as MCP tools over HTTP, called by the official client in both eras and by our own extension."""

import asyncio
import contextlib

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult, ErrorData

from studio.runtime.history import list_runs
from studio.runtime.job import Job
from studio.runtime.trace import answer
from studio.serve.wording import name_of
from tests.support.mcp_projects import begin, finished
from tests.support.model_server import ModelServer
from tests.support.protocols import BEARER, Clerk, desk, hosted
from tests.support.serving import TOKEN
from tests.support.teams import parsed, project, settled, team, until

both_eras = pytest.mark.parametrize("era", ["auto", "legacy"])
APPROVE = ElicitResult(action="accept", content={"decision": "approve"})


@pytest.fixture(scope="module")
def model():
    with ModelServer(Clerk()) as serving:
        yield serving


@pytest.fixture(scope="module")
def site(model, tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("mcp"), desk(model), "main", "order") as serving:
        yield serving


@contextlib.asynccontextmanager
async def connected(site, era, **options):
    async with (
        httpx2.AsyncClient(headers=BEARER, timeout=None, verify=False) as http,
        Client(streamable_http_client(f"{site.url}/mcp", http_client=http), mode=era, **options) as client,
    ):
        assert client.protocol_version == ("2026-07-28" if era == "auto" else "2025-11-25")
        yield client


def called(site, era, arguments, *replies, tool="front_desk", **options):
    """The result, and the forms that the client's user was shown."""
    forms, left = [], list(replies)

    async def reply(_, form):
        forms.append(form)
        return left.pop(0)

    async def call():
        async with connected(site, era, elicitation_callback=reply if replies else None) as client:
            return await client.call_tool(tool, arguments, **options)

    return asyncio.run(call()), forms


def text_of(result):
    return "\n".join(block.text for block in result.content)


@both_eras
def test_only_the_named_teams_are_tools_and_none_approves(site, era):
    async def look():
        async with connected(site, era) as client:
            with pytest.raises(MCPError, match="There is no tool 'front_desk_inner'"):
                await client.call_tool("front_desk_inner", {"input": "x"})
            return (await client.list_tools()).tools

    main, order, fetch = asyncio.run(look())
    assert [one.name for one in (main, order, fetch)] == ["front_desk", "front_desk_order", "get_run_result"]
    assert (main.title, main.description, main.input_schema["required"]) == (
        "Front desk",
        "Takes notes.",
        ["input"],
    )
    assert order.input_schema["required"] == ["item"]
    assert order.input_schema["properties"]["item"] == {"type": "string", "description": "What to order"}
    assert order.input_schema["properties"]["note"]["required"] == ["name", "text"]
    assert (fetch.annotations.read_only_hint, list(fetch.input_schema["properties"])) == (True, ["run_id"])


@both_eras
def test_a_call_gives_the_answer_the_result_object_and_the_log_as_progress(site, era):
    heard = []

    async def hear(progress, _, message):
        heard.append((progress, message))

    result, _ = called(site, era, {"input": "Grüße"}, progress_callback=hear)
    run_id = result.structured_content["run_id"]
    assert (text_of(result), result.is_error) == ("Noted: Grüße", False)
    assert (
        result.structured_content
        == httpx2.get(f"{site.url}/workflow/status/{run_id}", headers=BEARER, verify=False).json()
    )
    assert [number for number, _ in heard] == list(range(1, len(site.runtime.open(run_id).log()) + 1))
    assert any(message.startswith("Clerk") for _, message in heard)


def test_fields_are_arguments(site):
    given = {"item": "tea", "count": 2, "note": {"name": "a.txt", "text": "hot"}}
    result, _ = called(site, "auto", given, tool="front_desk_order")
    assert result.structured_content["output"] == given | {"note": given["note"] | {"path": ""}}


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("front_desk", {"input": "fail"}, "The ledger is closed."),
        ("front_desk", {"question": "Hello"}, "takes one argument, 'input'"),
        ("front_desk_order", {"count": 1}, "The field 'item' is required."),
        ("front_desk_order", {"item": "tea", "note": "notes.txt"}, "opens no file for a caller"),
        ("get_run_result", {"run_id": "last"}, "No team here has a run of that id."),
    ],
)
def test_a_failure_is_a_tool_error_with_its_cause(site, tool, arguments, cause):
    result, _ = called(site, "auto", arguments, tool=tool)
    assert (result.is_error, result.structured_content["status"]) == (True, "failed")
    assert cause in text_of(result)


@both_eras
def test_the_clients_user_edits_and_approves_and_an_empty_form_is_no_approval(site, era):
    edit = ElicitResult(action="accept", content={"decision": "approve", "edit": "Better"})
    before = len(list_runs(site.runtime.home))
    result, forms = called(
        site, era, {"input": "check"}, ElicitResult(action="accept", content={}), edit, APPROVE
    )
    assert [form.message for form in forms] == [
        "First check: Send it?\n\nNoted: check",
        "Nothing was decided. Choose approve or reject.\n\nFirst check: Send it?\n\nNoted: check",
        "Second check: Really?\n\nBetter",
    ]
    assert (text_of(result), len(list_runs(site.runtime.home))) == ("Sent: Better", before + 1)


@both_eras
@pytest.mark.parametrize(
    ("question", "replies", "status", "output"),
    [
        ("check", [("accept", {"decision": "reject", "reason": "Rude"})], "completed", "Refused: Rude"),
        ("check", [("decline", None)], "completed", "Refused: "),
        ("check", [("cancel", None)], "waiting", None),
        ("check", [("accept", {"decision": True})] * 3, "waiting", None),
        (
            "plan",
            [("accept", {"day": "Sunday"}), ("accept", {"day": "Friday", "guests": 3})],
            "completed",
            {"day": "Friday", "guests": 3},
        ),
    ],
)
def test_other_replies(site, era, question, replies, status, output):
    given = [ElicitResult(action=action, content=content) for action, content in replies]
    result, forms = called(site, era, {"input": question}, *given)
    assert (result.structured_content["status"], result.structured_content["output"]) == (status, output)
    assert len(forms) == len(replies)


@pytest.mark.parametrize(
    ("era", "replies"),
    [("auto", []), ("legacy", []), ("legacy", [ErrorData(code=-32603, message="No screen")])],
)
def test_without_a_form_the_run_waits_and_its_result_is_fetched_later(site, era, replies):
    result, _ = called(site, era, {"input": "check"}, *replies)
    run_id = result.structured_content["run_id"]
    assert (result.is_error, result.structured_content["note"]) == (False, text_of(result))
    assert "waits for a person (First check: Send it?). Only the user may decide, on the" in text_of(result)
    # Not even with a user at hand does the tool that only reads ask them.
    again, forms = called(site, era, {"run_id": run_id}, APPROVE, tool="get_run_result")
    assert (again.structured_content["status"], forms) == ("waiting", [])
    httpx2.post(f"{site.url}/workflow/reject/{run_id}", headers=BEARER, json={"reason": "Late"}, verify=False)
    assert text_of(called(site, era, {"run_id": run_id}, tool="get_run_result")[0]) == "Refused: Late"


@both_eras
def test_a_request_that_is_decided_elsewhere_first_takes_no_second_decision(site, era):
    forms = []

    async def dawdle(_, form):
        forms.append(form)
        run_id = list_runs(site.runtime.home)[0].run_id
        async with httpx2.AsyncClient(headers=BEARER, timeout=None, verify=False) as http:
            await http.post(f"{site.url}/workflow/reject/{run_id}", json={"reason": "Elsewhere"})
        if era == "legacy":
            # There the server withdraws its form.
            await asyncio.Event().wait()
        return APPROVE

    async def call():
        async with connected(site, era, elicitation_callback=dawdle) as client:
            return await client.call_tool("front_desk", {"input": "check"})

    result = asyncio.run(call())
    assert (result.structured_content["output"], len(forms)) == ("Refused: Elsewhere", 1)
    assert ("Warning: A reply did not count" in text_of(result)) == (era == "auto")


@both_eras
def test_cancelling_the_call_cancels_the_run(site, model, era):
    async def give_up():
        async with connected(site, era) as client:
            before = len(model.requests)
            call = asyncio.create_task(client.call_tool("front_desk", {"input": "slow"}))
            await asyncio.to_thread(until, lambda: len(model.requests) > before)
            call.cancel()
            run = site.runtime.open(list_runs(site.runtime.home)[0].run_id)
            return await asyncio.to_thread(settled, run)

    assert asyncio.run(give_up())["status"] == "cancelled"


def test_a_run_that_asks_on_and_on_is_left_waiting_before_the_client_gives_up(tmp_path):
    edges = ("ask > check.approved > answer", ("check.rejected > check", {"max_rounds": 12}))
    with hosted(tmp_path, project(team({"check": {"kind": "approval"}}, *edges))) as site:
        result, forms = called(
            site, "auto", {"input": "x"}, *[ElicitResult(action="decline")] * 12, tool="team"
        )
    assert (result.structured_content["status"], len(forms)) == ("waiting", 10)


def test_a_server_that_stops_cancels_no_run(model, tmp_path):
    async def leave_calls_open(stack):
        site, asked = stack.enter_context(hosted(tmp_path, desk(model))), asyncio.Event()

        async def dawdle(*_):
            asked.set()
            await asyncio.Event().wait()

        async with (
            connected(site, "legacy", elicitation_callback=dawdle) as old,
            connected(site, "auto") as new,
        ):
            # Otherwise the client would ask for them after its call.
            await asyncio.gather(old.list_tools(), new.list_tools())
            waiting = asyncio.create_task(old.call_tool("front_desk", {"input": "check"}))
            await asked.wait()
            before = len(model.requests)
            working = asyncio.create_task(new.call_tool("front_desk", {"input": "slow"}))
            await asyncio.to_thread(until, lambda: len(model.requests) > before)
            await asyncio.to_thread(stack.close)
            return site, await working, await waiting

    with contextlib.ExitStack() as stack:
        site, working, waiting = asyncio.run(leave_calls_open(stack))
    assert (working.structured_content["error"]["code"], waiting.structured_content["status"]) == (
        "interrupted",
        "waiting",
    )
    assert [run.status for run in list_runs(site.runtime.home)] == ["interrupted", "waiting"]


def test_it_is_behind_the_gate(site):
    url, ping = f"{site.url}/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    with httpx2.Client(timeout=None, verify=False) as http:
        assert [http.request(method, url).status_code for method in ("GET", "POST", "DELETE")] == [401] * 3
        assert (
            http.post(url, json=ping, headers=BEARER | {"origin": "https://example.org"}).status_code == 403
        )
        assert http.post(url, content=iter([b" " * (5 << 20)]), headers=BEARER).status_code == 413


def test_our_own_extension_calls_a_team_and_its_person_approves(site, runtime):
    runtime.secrets.store("desk", TOKEN)
    settings = {"url": f"{site.url}/mcp", "headers": [{"name": "Authorization", "key": "desk"}]}
    run = begin(runtime, settings, "front_desk", input="check")
    for prompt in ("First check: Send it?", "Second check: Really?"):
        [ask] = settled(run)["asks"]
        assert prompt in ask["question"]["prompt"]
        run.decide(ask["id"], answer(ask, {"decision": "approve"}))
    assert finished(run)["output"]["output"] == "Sent: Noted: check"


@pytest.mark.parametrize(
    ("title", "team_name", "name"),
    [
        ("Café & Straße (v2)", "main", "cafe_strasse_v2"),
        ("客服", "main", "my_team"),
        ("2 views", "check", "team_2_views_check"),
        ("long " * 20, "check", "long_" * 11 + "lon_check"),
    ],
)
def test_a_tools_name_suits_every_model_api(tmp_path, title, team_name, name):
    bare = team({}, "ask > answer")
    job = Job(parsed(project(bare, check=bare) | {"name": title}), team_name)
    assert name_of(job, tmp_path / "my-team.json") == name
