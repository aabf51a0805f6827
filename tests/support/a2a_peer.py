"""A travel agent built with the official A2A SDK, served on loopback. The first word says what it does."""

import asyncio
import socket
import threading

import uvicorn
from a2a.helpers import (
    new_data_part,
    new_raw_part,
    new_task_from_user_message,
    new_text_message,
    new_text_part,
    new_url_part,
)
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from starlette.applications import Starlette

from tests.support.teams import until


class TravelAgent(AgentExecutor):
    def __init__(self, binding="JSONRPC", version="1.0", named="http://127.0.0.1:{port}"):
        self.heard, self.cancelled, self.requests = [], [], []
        self.go_on = threading.Event()
        self._socket = socket.create_server(("127.0.0.1", 0))
        port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        url = named.format(port=port) + ("/rpc" if binding == "JSONRPC" else "/rest")
        card = AgentCard(
            name="Travel desk",
            description="Books trips.",
            version="1",
            capabilities=AgentCapabilities(),
            supported_interfaces=[
                AgentInterface(url=url, protocol_binding=binding, protocol_version=version)
            ],
        )
        handler = DefaultRequestHandler(agent_executor=self, task_store=InMemoryTaskStore(), agent_card=card)
        routes = create_agent_card_routes(card) + create_jsonrpc_routes(
            handler, "/rpc", enable_v0_3_compat=version == "0.3"
        )
        app = Starlette(routes=routes + create_rest_routes(handler, path_prefix="/rest"))

        async def watched(scope, receive, send):
            self.requests.append((scope["path"], dict(scope["headers"])))
            await app(scope, receive, send)

        self._server = uvicorn.Server(
            uvicorn.Config(watched, log_config=None, lifespan="off", interface="asgi3")
        )
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],), daemon=True)

    def __enter__(self):
        self._thread.start()
        until(lambda: self._server.started)
        return self

    def __exit__(self, *_):
        self.go_on.set()
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()
        self._socket.close()

    async def execute(self, context, event_queue):
        text = context.get_user_input()
        self.heard.append(text)
        word = text.split()[0]
        if word == "hello":
            await event_queue.enqueue_event(new_text_message("Good day"))
            return
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if word in ("ask", "unsure"):
            await task.requires_input(task.new_agent_message([new_text_part("Which city?")]))
            return
        await task.start_work()
        if ending := {"fail": task.failed, "reject": task.reject, "login": task.requires_auth}.get(word):
            await ending(task.new_agent_message([new_text_part("Not today.")]))
            return
        if word == "slow":
            await asyncio.to_thread(self.go_on.wait)
        parts = {
            "data": [new_data_part({"room": "12a"})],
            "files": [
                new_text_part("Here."),
                new_raw_part(b"\xff\xfe ticket", filename="../ticket.bin"),
                new_url_part("https://example.com/map", filename="map"),
            ],
        }
        await task.add_artifact(parts.get(word, [new_text_part("Booked: "), new_text_part(text)]))
        await task.complete()

    async def cancel(self, context, event_queue):
        self.cancelled.append(context.task_id)
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()
