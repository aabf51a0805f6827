"""An MCP server on the official SDK, with the habits that trouble clients. It runs as a script.

| argument | effect |
|---|---|
| old | over stdio, it knows only the handshake from before 2026-07-28 |
| circle | its list of tools repeats its cursor for ever |
| blank_start, blank_end | an empty cursor leads to its second page; or stands on its last, and is refused |
| http | listens on PORT: /mcp is open, /keyed/mcp wants KEY, /signed/mcp wants a sign-in |
"""

import asyncio
import base64
import json
import os
import sys
from collections import Counter
from urllib.parse import parse_qsl, urlencode

import mcp_types as types
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError, UrlElicitationRequiredError

KEY = "planted-0123456789-key"
READING = ["repeat", "pid", "count", "meet", "hang", "ask_reading", "secrets", "give", "refuse", "grow"]
CHANGING = ["ask", "crash", "hang_changing", "pay"]
names = [*READING, *CHANGING]
counts = Counter()
meeting = asyncio.Barrier(2)
bus = InMemorySubscriptionBus()


async def list_tools(context, params):
    cursor = params and params.cursor
    if cursor == "" and "blank_end" in sys.argv:
        raise MCPError(types.INVALID_PARAMS, "No such cursor.")
    page = 1 if cursor == "" else int(cursor or 0)
    tools = [
        types.Tool(
            name=name,
            input_schema={"type": "object", "additionalProperties": True},
            annotations=types.ToolAnnotations(read_only_hint=True) if name in READING else None,
        )
        for name in names[page * 5 : page * 5 + 5]
    ]
    following = "1" if "circle" in sys.argv else str(page + 1) if page < 2 else None
    if ("blank_start" in sys.argv and page == 0) or ("blank_end" in sys.argv and page == 2):
        following = ""
    # A client that trusted this and did not listen would never see a new tool.
    return types.ListToolsResult(tools=tools, next_cursor=following, ttl_ms=3_600_000)


async def ask(context, params, given):
    question = given.get("question") or {
        "message": f"For {given['who']}?",
        "requestedSchema": {"type": "object", "properties": {"word": {"type": "string"}}},
    }
    if context.protocol_version < "2026":
        answer = await context.session.elicit_form(question["message"], question["requestedSchema"])
    elif params.input_responses:
        answer = params.input_responses["one"]
    else:
        request = types.ElicitRequest.model_validate({"method": "elicitation/create", "params": question})
        return types.InputRequiredResult(input_requests={"one": request})
    return json.dumps([given.get("who"), answer.action, answer.content])


async def use(context, params, given):
    match params.name:
        case "repeat":
            return json.dumps(given)
        case "pid":
            return str(os.getpid())
        case "count":
            return str(counts[given["of"]])
        case "meet":
            await meeting.wait()
        case "hang" | "hang_changing":
            await context.session.report_progress(1, 3, "Half\nway")
            try:
                await asyncio.Event().wait()
            finally:
                counts["stopped"] += 1
        case "ask" | "ask_reading":
            counts[given.get("meet")] += 1
            if given.get("meet") and counts[given["meet"]] <= 2:
                await meeting.wait()
            return await ask(context, params, given)
        case "secrets":
            seen = f"{os.environ.get('ODD')} {sys.argv[-1]} {os.environ.get('UNRELATED')}"
            print(seen, file=sys.stderr, flush=True)
            print(f"not JSON {seen}", flush=True)
            await context.session.report_progress(1, 1, seen)
            return f"{seen} {context.request.headers.get('authorization')}" if context.request else seen
        case "give":
            return types.CallToolResult.model_validate(given)
        case "refuse":
            raise MCPError(types.INVALID_PARAMS, "No such field.")
        case "grow":
            names.append("grown")
            if context.protocol_version < "2026":
                await context.session.send_tool_list_changed()
            await bus.publish(ToolsListChanged())
        case "crash":
            with open(given["log"], "a") as log:  # noqa: ASYNC230, PTH123
                log.write("done\n")
            print("Out of cheese", file=sys.stderr, flush=True)
            os._exit(1)
        case "pay" if counts["pay"] == 1:
            page = types.ElicitRequestURLParams(
                message="Pay.", url="https://pay.example/1", elicitation_id="1"
            )
            raise UrlElicitationRequiredError([page])
    return "done"


async def call_tool(context, params):
    counts[params.name] += 1
    result = await use(context, params, params.arguments or {})
    return (
        types.CallToolResult(content=[types.TextContent(text=result)]) if isinstance(result, str) else result
    )


server = Server(
    "troubles",
    version="1.0",
    on_list_tools=list_tools,
    on_call_tool=call_tool,
    on_subscriptions_listen=ListenHandler(bus),
)


async def over_stdio():
    if "old" in sys.argv:
        line = b""
        while not line.endswith(b"\n"):
            line += os.read(0, 1) or sys.exit()
        first = json.loads(line)
        error = {"code": types.METHOD_NOT_FOUND, "message": "Unknown"}
        print(json.dumps({"jsonrpc": "2.0", "id": first["id"], "error": error}), flush=True)
    async with stdio_server() as streams:
        await server.run(
            *streams, server.create_initialization_options(NotificationOptions(tools_changed=True))
        )


def over_http(port):
    import uvicorn
    from starlette.requests import Request
    from starlette.responses import JSONResponse, RedirectResponse

    inner, valid, seen = server.streamable_http_app(), set(), []

    async def gate(request):
        base, path = str(request.base_url).rstrip("/"), request.url.path
        sent = request.headers.get("authorization", "").removeprefix("Bearer ")
        if path == "/keyed/mcp" and KEY not in (sent, request.query_params.get("k")):
            return JSONResponse({}, 401)
        if path == "/signed/mcp" and sent not in valid:
            return JSONResponse({}, 401, {"WWW-Authenticate": f'Bearer resource_metadata="{base}/about"'})
        if path == "/about":
            return JSONResponse({"resource": f"{base}/signed/mcp", "authorization_servers": [base]})
        if path == "/.well-known/oauth-authorization-server":
            ends = {
                f"{one}_endpoint": f"{base}/{one}"
                for one in ("authorization", "token", "registration", "revocation")
            }
            return JSONResponse({"issuer": base, "code_challenge_methods_supported": ["S256"]} | ends)
        if path == "/registration":
            return JSONResponse(await request.json() | {"client_id": "client"}, 201)
        if path == "/authorization":
            asked = request.query_params
            return RedirectResponse(
                f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}"
            )
        if path == "/token":
            seen.append(dict(parse_qsl((await request.body()).decode()))["grant_type"])
            valid.add(token := f"access-{base64.urlsafe_b64encode(os.urandom(1050)).decode()}")
            return JSONResponse(
                {"access_token": token, "token_type": "Bearer", "refresh_token": f"refresh-{KEY}"}
            )
        if path in ("/revocation", "/expire"):
            seen.append(path[1:])
            valid.clear()
            return JSONResponse({})
        if path == "/seen":
            return JSONResponse([seen.pop(0) for _ in list(seen)])
        return None

    async def app(scope, receive, send):
        if scope["type"] == "http":
            if answer := await gate(Request(scope, receive)):
                return await answer(scope, receive, send)
            scope["path"] = scope["path"].removeprefix("/keyed").removeprefix("/signed")
        return await inner(scope, receive, send)

    class Announcing(uvicorn.Server):
        async def startup(self, sockets=None):
            await super().startup(sockets)
            print(f"on port {port}", flush=True)

    tls = {"ssl_certfile": sys.argv[-1]} if sys.argv[-1].endswith(".pem") else {}
    Announcing(uvicorn.Config(app, host="127.0.0.1", port=port, log_level="warning", **tls)).run()


if __name__ == "__main__":
    over_http(int(os.environ["PORT"])) if "http" in sys.argv else asyncio.run(over_stdio())
