"""What callers do to the server, act by act. Each checks its outcome, so a soak cannot pass by idling."""

import contextlib
import json
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

from tests.campaigns.soak.desk import reply_to
from tests.support.serving import Served

_MCP = {"path": "/mcp", "accept": "application/json, text/event-stream"}
_OLD, _NEW = "2025-11-25", "2026-07-28"


class Callers(Served):
    def __init__(self, process, model):
        super().__init__(process)
        self._model = model

    def plain(self, question):
        assert self.run(question)["output"] == reply_to(question)

    def python(self, question):
        assert self.run(question)["output"] == reply_to(question).upper()

    def crowd(self, question):
        with ThreadPoolExecutor(8) as crowd:
            list(crowd.map(self.plain, [f"{question} {number}" for number in range(8)]))

    def streamed(self, question):
        assert self._result(self._start(question))["output"] == reply_to(question)

    def twice(self, question):
        first, second = (self.ask({"input": question}, idempotency_key=question)[1] for _ in range(2))
        assert (first["run_id"], first["status"]) == (second["run_id"], "completed")

    def approve(self, question):
        run_id = self.run(question)["run_id"]
        assert run_id in json.dumps(self._get("/workflow/approvals"))
        assert self._steer("approve", run_id)["output"] == reply_to(question)

    def reject(self, question):
        assert self._steer("reject", self.run(question)["run_id"])["output"] is None

    def fail(self, question):
        failed = self.run(question)
        again = self._steer("retry", failed["run_id"])
        assert (failed["status"], self._result(again["run_id"])["status"]) == ("failed", "failed")

    def crash(self, question):
        """The MCP server dies in a call, and the next run starts another."""
        self.run(question)
        self.plain(f"look_up {question}")

    def cancel(self, question):
        run_id = self._start(question)
        self._hang_up(self.send(method="GET", path=f"/workflow/events/{run_id}"), b"Noted")
        assert self._steer("cancel", run_id)["status"] == "cancelled"

    def hang_up(self, question):
        """On a plain request and on its stream. The run goes on all the same."""
        self._model.go_on.clear()
        waiting = self.send({"input": question}, idempotency_key=question)
        run_id = self._start(question, idempotency_key=question)
        self._hang_up(self.send(method="GET", path=f"/workflow/events/{run_id}"), b"Noted")
        waiting.close()
        self._model.go_on.set()
        assert self._result(run_id)["output"] == reply_to(question)

    def blunder(self, question):
        refusals = [
            self.ask({"input": question}, authorization="Bearer wrong"),
            self.ask("{"),
            self.ask({question: 1}),
            self.ask(method="GET", path=f"/workflow/status/{question.split()[-1]}"),
        ]
        assert [status for status, _ in refusals] == [401, 400, 400, 404]
        self.send('{"input": ', content_length="100").close()

    def look(self, question):
        run_id = self.run(question)["run_id"]
        assert run_id in json.dumps(self._get("/workflow/history"))
        for path in ("/", "/health", "/metrics", "/openapi.json", "/workflow/team"):
            self._read(self.send(method="GET", path=path))

    def webhook(self, question):
        _, started = self.ask(question, path="/workflow/webhook", content_type="text/plain")
        assert self._result(started["run_id"])["output"] == reply_to(question)

    def mcp(self, question):
        assert self._messages(self._call_tool(question))[-1]["result"]["content"][0]["text"] == reply_to(
            question
        )

    def mcp_hang_up(self, question):
        """That cancels the run."""
        connection = self._call_tool(question)
        self._hang_up(connection, b"Clerk")
        [run_id] = [run["run_id"] for run in self._history() if run["question"] == question]
        assert self._result(run_id)["status"] == "cancelled"

    def mcp_session(self, question):
        hello = {"protocolVersion": _OLD, "capabilities": {}, "clientInfo": {"name": "soak", "version": "1"}}
        with contextlib.closing(self.send(_rpc("initialize", **hello), **_MCP)) as connection:
            (response := connection.getresponse()).read()
        session = _MCP | {"mcp_session_id": response.headers["mcp-session-id"], "mcp_protocol_version": _OLD}
        self._read(self.send({"jsonrpc": "2.0", "method": "notifications/initialized"}, **session))
        call = self.send(_rpc("tools/call", name="desk", arguments={"input": question}), **session)
        assert self._messages(call)[-1]["result"]["content"][0]["text"] == reply_to(question)
        self._read(self.send(method="DELETE", **session))

    def a2a(self, question):
        [sent] = self._messages(self._to_agent("SendMessage", message=_message(question)))
        assert sent["result"]["task"]["artifacts"][0]["parts"][0]["text"] == reply_to(question)
        [listed] = self._messages(self._to_agent("ListTasks", pageSize=3))
        assert sent["result"]["task"]["id"] in json.dumps(listed)

    def a2a_streamed(self, question):
        events = self._messages(self._to_agent("SendStreamingMessage", message=_message(question)))
        assert events[-1]["result"]["statusUpdate"]["status"]["state"] == "TASK_STATE_COMPLETED"

    def a2a_hang_up(self, question):
        first = self._hang_up(self._to_agent("SendStreamingMessage", message=_message(question)), b"data:")
        run_id = json.loads(first.removeprefix(b"data:"))["result"]["task"]["id"]
        [cancelled] = self._messages(self._to_agent("CancelTask", id=run_id))
        assert cancelled["result"]["status"]["state"] == "TASK_STATE_CANCELED"

    def rest(self):
        """Comes to the same state at the end of every cycle, once the campaign has deleted the runs."""
        [listed] = self._messages(self._to_agent("ListTasks"))
        assert (self._history(), listed["result"]["tasks"]) == ([], [])

    def _history(self):
        return self._get("/workflow/history")

    def _get(self, path):
        return json.loads(self._read(self.send(method="GET", path=path)))

    def _start(self, question, **headers):
        return self.ask({"input": question}, path="/workflow/start", **headers)[1]["run_id"]

    def _steer(self, action, run_id):
        return self.ask({}, path=f"/workflow/{action}/{run_id}")[1]

    def _result(self, run_id):
        return self._messages(self.send(method="GET", path=f"/workflow/events/{run_id}"))[-1]

    def _call_tool(self, question):
        about = {
            "io.modelcontextprotocol/protocolVersion": _NEW,
            "io.modelcontextprotocol/clientCapabilities": {},
            "progressToken": 1,
        }
        body = _rpc("tools/call", name="desk", arguments={"input": question}, _meta=about)
        return self.send(body, mcp_protocol_version=_NEW, mcp_method="tools/call", mcp_name="desk", **_MCP)

    def _to_agent(self, method, **given):
        return self.send(_rpc(method, **given), path="/a2a", a2a_version="1.0")

    def _read(self, connection):
        with contextlib.closing(connection):
            text = (response := connection.getresponse()).read().decode()
        assert response.status < 300, text
        return text

    def _messages(self, connection):
        """Those of a stream, or the one of a plain answer."""
        text = self._read(connection)
        events = [line.removeprefix("data:") for line in text.splitlines() if line.startswith("data:")]
        return list(map(json.loads, events or [text]))

    def _hang_up(self, connection, after):
        """With a reset, at the first line that has these bytes. Returns that line."""
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with contextlib.closing(connection), connection.getresponse() as response:
            return next(line for line in response if after in line)


def _rpc(method, **given):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": given}


def _message(question):
    return {"messageId": question, "role": "ROLE_USER", "parts": [{"text": question}]}
