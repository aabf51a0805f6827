"""A served team as an A2A agent, called by the official client in both versions and by our own node."""

import asyncio
import base64
import contextlib
import json
import uuid

import httpx
import pytest
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.compat.v0_3.types import AgentCard as OldCard
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict, ParseDict

from studio.runtime.deleting import delete_runs
from studio.runtime.history import list_runs
from studio.runtime.trace import answer
from studio.serve.limits import Limits
from tests.support.model_server import ModelServer
from tests.support.one_step import one_step, output
from tests.support.protocols import BEARER, PUBLIC_NAME, Clerk, desk, hosted
from tests.support.serving import TOKEN
from tests.support.teams import settled, start, until

both_versions = pytest.mark.parametrize("version", ["1.0", "0.3"])
CARD = "/.well-known/agent-card.json"


@pytest.fixture(scope="module")
def model():
    with ModelServer(Clerk()) as serving:
        yield serving


@pytest.fixture(scope="module")
def site(model, tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("a2a"), desk(model)) as serving:
        yield serving


@pytest.fixture(scope="module")
def shop(model, tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("shop"), desk(model), "order") as serving:
        yield serving


@contextlib.asynccontextmanager
async def official(site, version, *, streaming=False):
    async with httpx.AsyncClient(headers=BEARER, timeout=None, verify=False) as http:
        card = await A2ACardResolver(http, site.url).get_agent_card()
        del card.supported_interfaces[version == "1.0"]
        assert [one.protocol_version for one in card.supported_interfaces] == [version]
        yield await create_client(card, ClientConfig(httpx_client=http, streaming=streaming))


def message(*parts, **more):
    written = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": written} | more


async def events_for(client, *parts, **more):
    request = ParseDict({"message": message(*parts, **more)}, types.SendMessageRequest())
    return [MessageToDict(event) async for event in client.send_message(request)]


def http(site, method, path, **options):
    headers = BEARER | options.pop("headers", {})
    return httpx.request(method, site.url + path, headers=headers, timeout=None, verify=False, **options)


def call(site, method, **parameters):
    """The result, or else the error."""
    body = {"jsonrpc": "2.0", "id": "a", "method": method, "params": parameters}
    reply = http(site, "POST", "/a2a", json=body, headers={"a2a-version": "1.0"}).json()
    return reply.get("result") or reply["error"]


def send(site, *parts, at_once=False, **more):
    reply = call(
        site, "SendMessage", message=message(*parts, **more), configuration={"returnImmediately": at_once}
    )
    # Unlike the official client, this refuses what the protocol does not have.
    return reply if "code" in reply else ParseDict(reply, types.SendMessageResponse()) and reply["task"]


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_").lower()


def said(task):
    return task["status"]["message"]["parts"][0]["text"]


def given(task):
    [artifact] = task["artifacts"]
    [part] = artifact["parts"]
    return part.get("text", part.get("data"))


def file(name, data, kind=""):
    return {"filename": name, "raw": base64.b64encode(data).decode(), "mediaType": kind}


def test_the_card_is_behind_the_token_and_both_versions_read_it(site):
    assert [httpx.get(site.url + path, verify=False).status_code for path in (CARD, "/a2a")] == [401, 401]
    card = ParseDict(http(site, "GET", CARD, headers={"a2a-version": "1.0"}).json(), types.AgentCard())
    assert (card.name, card.description, card.capabilities.streaming) == ("Front desk", "Takes notes.", True)
    assert [(skill.id, list(skill.examples)) for skill in card.skills] == [("front_desk", ["Hello"])]
    assert card.security_schemes["bearer"].http_auth_security_scheme.scheme == "bearer"
    old = OldCard.model_validate(http(site, "GET", CARD).json())
    assert (old.url, old.security_schemes["bearer"].root.scheme) == (f"{site.url}/a2a", "bearer")


@pytest.mark.parametrize(
    ("headers", "address"),
    [
        ({"host": PUBLIC_NAME}, f"https://{PUBLIC_NAME}"),
        ({"host": f"{PUBLIC_NAME}:8000"}, f"http://{PUBLIC_NAME}:8000"),
        ({"host": PUBLIC_NAME, "x-forwarded-proto": "http"}, f"http://{PUBLIC_NAME}"),
        ({"x-forwarded-host": PUBLIC_NAME, "x-forwarded-prefix": "/desk/"}, f"https://{PUBLIC_NAME}/desk"),
        ({"forwarded": f'for=a;host="{PUBLIC_NAME}:8443";proto=https'}, f"https://{PUBLIC_NAME}:8443"),
        ({"host": "localhost", "x-forwarded-host": "other.example.org"}, "http://localhost"),
    ],
)
def test_the_card_names_the_address_that_its_reader_used(site, headers, address):
    assert http(site, "GET", CARD, headers=headers).json()["url"] == f"{address}/a2a"


@both_versions
def test_a_context_is_a_conversation(site, version):
    async def talk():
        async with official(site, version) as client:
            [first] = await events_for(client, "one")
            context = first["task"]["contextId"]
            tasks = [
                (await events_for(client, text, contextId=context))[0]["task"] for text in ("two", "three")
            ]
            own = [(await events_for(client, text, contextId=f"../{version}"))[0]["task"] for text in "ab"]
            again = await client.get_task(types.GetTaskRequest(id=tasks[1]["id"]))
            return context, tasks, own, MessageToDict(again)

    context, tasks, own, again = asyncio.run(talk())
    assert [(given(one), one["contextId"]) for one in (*tasks, own[1])] == [
        ("Noted: one+two", context),
        ("Noted: one+two+three", context),
        ("Noted: a+b", f"../{version}"),
    ]
    assert (again, site.status_of(again["id"])) == (tasks[1], "completed")

    home = site.runtime.home
    [listing] = [one for one in (home.folder / "contexts").iterdir() if own[0]["id"] in one.read_text()]
    until(lambda: delete_runs(home, [own[0]["id"]]).run_ids)
    assert listing.exists()
    until(lambda: delete_runs(home, [own[1]["id"]]).run_ids)
    assert not listing.exists()


@both_versions
def test_a_stream_tells_the_log_and_stops_for_each_question(site, version):
    async def talk():
        async with official(site, version, streaming=True) as client:
            first = await events_for(client, "plan")
            task = first[0]["task"]["id"]
            watching = client.subscribe(types.SubscribeToTaskRequest(id=task))
            watched = [await anext(watching)]
            second = await events_for(client, {"data": {"day": "Friday", "guests": 2}}, taskId=task)
            watched += [event async for event in watching]
            with pytest.raises(errors.UnsupportedOperationError):
                await anext(client.subscribe(types.SubscribeToTaskRequest(id=task)))
            return task, first, second, list(map(MessageToDict, watched))

    task, first, second, watched = asyncio.run(talk())
    assert said(first[-1]["statusUpdate"]) == (
        "Plan: When?\n\nNoted: plan\n\nReply with a line for each field:\n"
        "day: one of: Monday, Friday\nguests: How many; a number; may be left out"
    )
    updates = [one["statusUpdate"] for one in (*first, *second) if "statusUpdate" in one]
    assert [state(one) for one in updates if state(one) != "working"] == ["input_required", "completed"]
    assert len(updates) == len(site.runtime.open(task).log()) + 2
    assert second[-2]["artifactUpdate"]["artifact"]["parts"] == [{"data": {"day": "Friday", "guests": 2}}]
    assert (state(watched[0]["task"]), watched[1:]) == ("input_required", second[1:])


@both_versions
def test_cancelling_and_the_errors_of_tasks(site, version):
    async def talk():
        async with official(site, version) as client:
            working, failed = send(site, "slow", at_once=True), (await events_for(client, "fail"))[0]["task"]
            assert (state(working), send(site, "more", taskId=working["id"])["code"]) == ("working", -32004)
            assert (state(failed), "The ledger is closed." in said(failed)) == ("failed", True)
            for _ in range(2):
                cancelled = await client.cancel_task(types.CancelTaskRequest(id=working["id"]))
                assert state(MessageToDict(cancelled)) == "canceled"
            with pytest.raises(errors.TaskNotCancelableError):
                await client.cancel_task(types.CancelTaskRequest(id=failed["id"]))
            with pytest.raises(errors.UnsupportedOperationError):
                await events_for(client, "again", taskId=failed["id"])
            with pytest.raises(errors.InvalidParamsError):
                await events_for(client, "again", taskId=failed["id"], contextId="another")
            with pytest.raises(errors.TaskNotFoundError):
                await client.get_task(types.GetTaskRequest(id=failed["id"][:-1]))
            with pytest.raises(errors.ContentTypeNotSupportedError):
                await events_for(client, file("a.pdf", b"%PDF-1.7"))

    asyncio.run(talk())


def test_nothing_ambiguous_approves(site):
    task = send(site, "check")
    assert (
        said(task)
        == 'First check: Send it?\n\nNoted: check\n\nReply "approve", "reject" or "reject: REASON".'
    )
    unclear = [
        *([text] for text in ("yes, but shorter", "do not approve", "approve?", "no problem", "ok", "")),
        ["approve", "no"],
        ["approve", {"data": {"approved": False}}],
        ["approve", file("a.txt", b"edit")],
        *([{"data": data}] for data in (True, {}, {"approved": "false"}, {"approved": 1}, {"value": "x"})),
        [{"data": {"approved": True, "edit": "x"}}],
        [{"data": {"approved": True, "value": 5}}],
        [{"data": {"approved": True, "id": "another"}}],
    ]
    replies = [send(site, *parts, taskId=task["id"]) for parts in unclear]
    assert {(state(one), said(one)[:19]) for one in replies} == {("input_required", "Nothing was decided")}
    assert site.runtime.open(task["id"]).decisions() == []
    edit = {"id": task["metadata"]["waiting"][0]["id"], "approved": True, "value": "Better"}
    assert said(send(site, {"data": edit}, taskId=task["id"])).startswith("Second check: Really?\n\nBetter")
    done = send(site, " Approve. ", taskId=task["id"], messageId="last")
    assert given(done) == "Sent: Better"
    assert [(one["role"], *one["parts"]) for one in done["history"]] == [
        ("ROLE_USER", {"text": "check"}),
        ("ROLE_AGENT", {"text": "First check: Send it?\n\nNoted: check"}),
        ("ROLE_USER", {"data": {"approved": True, "value": "Better"}}),
        ("ROLE_AGENT", {"text": "Second check: Really?\n\nBetter"}),
        ("ROLE_USER", {"text": "approve"}),
    ]
    assert call(site, "GetTask", id=task["id"], historyLength=1)["history"][0]["messageId"] == "last"


@pytest.mark.parametrize(
    ("question", "reply", "result"),
    [
        ("check", "No: too long", "Refused: too long"),
        ("plan", "Day: friday\r\nguests: 3", {"day": "Friday", "guests": 3}),
        ("plan", '{"day": "Monday"}', {"day": "Monday", "guests": None}),
    ],
)
def test_replies_in_text(site, question, reply, result):
    assert given(send(site, reply, taskId=send(site, question)["id"])) == result


def test_an_approval_never_counts_for_a_request_that_its_sender_has_not_seen(site):
    task = send(site, "check")["id"]
    twice = [send(site, "approve", taskId=task, messageId="same") for _ in range(2)]
    assert [said(one)[:12] for one in twice] == ["Second check"] * 2
    task = send(site, "check")["id"]
    http(site, "POST", f"/workflow/approve/{task}")
    late = send(site, "approve", taskId=task)
    assert said(late).startswith("Nothing was decided, because the task now asks something else.\n\nSecond")
    assert state(send(site, "approve", taskId=task)) == "completed"


@pytest.mark.parametrize("context", ["", "kept"])
def test_a_repeated_message_starts_no_second_run(site, context):
    async def together():
        ids = {"messageId": f"once{context}", "contextId": context}
        tasks = await asyncio.gather(*(asyncio.to_thread(send, site, "hi", **ids) for _ in range(4)))
        return [*tasks, send(site, "hi", **ids)], send(site, "other", **ids)

    before = len(list_runs(site.runtime.home))
    tasks, other = asyncio.run(together())
    assert (len({one["id"] for one in tasks}), len(list_runs(site.runtime.home))) == (1, before + 1)
    assert (other["code"], "messageId" in other["message"]) == (-32602, True)


def test_parts_become_the_input(site, shop):
    note = {"name": "n.txt", "path": "", "text": "Größe\n"}
    saved = file("C:\\mine\\n.txt", "Größe\r\n".encode("utf-16"))
    assert given(send(site, "Read", saved)) == "Noted: Read\n\nAttached file: n.txt\n\nGröße"
    assert send(site, {"data": [1, {"a": 2.0}]})["history"][0]["parts"] == [{"data": [1, {"a": 2}]}]
    filled = given(send(shop, "tea", {"data": {"count": 2.0}}, saved))
    assert json.dumps(filled) == json.dumps({"item": "tea", "count": 2, "note": note})
    assert given(send(shop, '{"item": "tea", "count": 3}'))["count"] == 3
    refused = [
        ([{"data": {"count": 1}}], -32602, "'item' is required"),
        ([{"data": {"item": "tea", "count": 1}}, "more"], -32602, "No field is left"),
        ([{"data": {"item": "a"}}, {"data": {"item": "b"}}], -32602, "Two parts"),
        ([{"raw": "not base64!"}], -32602, "not Base64"),
        ([{"text": "a", "data": 1}], -32602, "exactly one"),
        ([], -32602, "params.message.parts"),
        ([{"url": f"{shop.url}/health"}], -32005, "fetches no address"),
        ([file("a.png", b"x", "image/png")], -32005, "image/png"),
    ]
    for parts, code, cause in refused:
        error = send(shop, *parts)
        assert (error["code"], cause in error["message"]) == (code, True), error


@pytest.mark.parametrize(
    ("body", "version", "code"),
    [
        ("{", "1.0", -32700),
        ([], "1.0", -32600),
        ({"method": "GetTask", "id": None}, "1.0", -32600),
        ({"method": "message/send"}, "1.0", -32601),
        ({"method": "SendMessage"}, "0.3", -32601),
        ({"method": "GetTask", "params": []}, "1.0.2", -32602),
        ({"method": "message/send", "params": {"message": {"parts": [3]}, "configuration": 1}}, "", -32602),
        ({"method": "SubscribeToTask", "params": {"id": "none"}}, "", -32001),
        ({"method": "ListTasks", "params": {"pageToken": "x"}}, "1.0", -32602),
        ({"method": "CreateTaskPushNotificationConfig"}, "1.0", -32003),
        ({"method": "GetExtendedAgentCard"}, "1.0", -32004),
        ({"method": "GetTask"}, "2.0", -32009),
    ],
)
def test_the_protocols_errors(site, body, version, code):
    content = json.dumps({"jsonrpc": "2.0", "id": 7} | body) if isinstance(body, dict) else str(body)
    reply = http(site, "POST", "/a2a", content=content, headers={"a2a-version": version}).json()
    assert (reply["id"], reply["error"]["code"]) == (None if code in (-32700, -32600) else 7, code)


def test_tasks_survive_a_restart_and_are_listed_by_their_last_change(tmp_path):
    with ModelServer(clerk := Clerk()) as model:
        with hosted(tmp_path, desk(model), limits=Limits(runs=1)) as site:
            first = send(site, "one", messageId="first", contextId="talk")
            waiting, working = send(site, "check"), send(site, "slow", at_once=True)
            body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message("x")}}
            full = http(site, "POST", "/a2a", json=body)
            assert (full.status_code, full.headers["retry-after"], full.json()["error"]["code"]) == (
                429,
                "1",
                -32603,
            )
        # As a crash in the middle of a line would leave them.
        for notes in [*site.runtime.home.runs.glob("*/a2a"), *site.runtime.home.folder.glob("contexts/*")]:
            notes.write_bytes(notes.read_bytes() + b'\n{"format": 1, "con\xff')
        clerk.hold.set()
        with hosted(tmp_path, desk(model)) as site:
            until(lambda: state(call(site, "GetTask", id=working["id"])) == "completed")
            assert send(site, "one", messageId="first", contextId="talk") == first
            second = send(site, "two", contextId="talk")
            assert (given(second), given(send(site, "no", taskId=waiting["id"]))) == (
                "Noted: one+two",
                "Refused: ",
            )

            def listed(**filters):
                page = call(site, "ListTasks", **filters)
                ParseDict(page, types.ListTasksResponse())
                return [one["id"] for one in page["tasks"]], page

            newest, page = listed(pageSize=3)
            oldest, last = listed(pageToken=page["nextPageToken"], includeArtifacts=True)
            assert newest + oldest == [one["id"] for one in (waiting, second, working, first)]
            assert (page["totalSize"], "artifacts" in page["tasks"][0], last["nextPageToken"]) == (
                4,
                False,
                "",
            )
            assert given(last["tasks"][0]) == "Noted: one"
            assert listed(contextId="talk")[0] == [second["id"], first["id"]]
            assert listed(statusTimestampAfter=second["status"]["timestamp"])[0] == newest[:2]
            assert listed(status="TASK_STATE_WORKING")[0] == []


def test_our_own_node_calls_a_team_and_is_asked_again_after_an_unclear_reply(site, runtime):
    runtime.secrets.store("desk", TOKEN)
    run = start(runtime, one_step("a2a_agent", address=site.url, key="desk"), "check")
    for shown, reply in (("First", "maybe"), ("Nothing", "maybe"), ("Nothing", "yes"), ("Second", "yes")):
        [ask] = settled(run)["asks"]
        assert ask["question"]["value"].startswith(shown)
        run.decide(ask["id"], answer(ask, {"answer": reply}))
    assert output(settled(run)) == "Sent: Noted: check"
