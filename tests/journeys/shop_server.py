"""A small MCP server, with no SDK so that it starts at once. Each call is added to calls.jsonl."""

import json
import os
import sys
from pathlib import Path

TEXT = {"type": "string"}
ORDER = {
    "item": TEXT | {"description": "As the catalogue has it."},
    "count": {"type": "integer", "minimum": 1},
    "speed": {"enum": ["slow", "fast"]},
    "gift": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
    "tags": {"type": "array", "items": TEXT},
    "to": {"$ref": "#/$defs/address"},
}
TOOLS = {
    "order": ("Places an order.", ORDER, ["item", "count"]),
    "key_length": ("Counts the letters of its key.", {}, []),
    "sign_up": ("Asks for a name, and whether it is right.", {}, []),
    "hang": ("Never answers.", {}, []),
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def elicit(message, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    send(id=message, method="elicitation/create", params={"message": message, "requestedSchema": schema})
    return next(one for one in map(json.loads, sys.stdin) if one.get("id") == message)["result"]


def listed(name, description, properties, required):
    address = {"type": "object", "properties": {"city": TEXT}}
    schema = {"type": "object", "properties": properties, "required": required, "$defs": {"address": address}}
    hints = {"readOnlyHint": name != "order"}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


def call(name, arguments):
    with Path("calls.jsonl").open("a") as log:
        print(json.dumps(arguments), file=log)
    if name == "key_length":
        return str(len(os.environ.get("SHOP_API_KEY", "")))
    if name == "sign_up":
        return f"{elicit('Who are you?', name=TEXT)['content']['name']}: {elicit('Really?')['action']}"
    return "Ordered."


for request in map(json.loads, sys.stdin):
    params = request.get("params", {})
    match request.get("method"):
        case "initialize":
            about = {"serverInfo": {"name": "Shop", "version": "1"}, "capabilities": {"tools": {}}}
            send(id=request["id"], result=about | {"protocolVersion": "2025-11-25"})
        case "tools/list":
            send(id=request["id"], result={"tools": [listed(name, *rest) for name, rest in TOOLS.items()]})
        case "tools/call" if params["name"] == "hang":
            progress = {"progressToken": params["_meta"]["progressToken"], "progress": 1, "total": 3}
            send(method="notifications/progress", params=progress)
        case "tools/call":
            text = call(params["name"], params.get("arguments", {}))
            send(id=request["id"], result={"content": [{"type": "text", "text": text}]})
        case str() if "id" in request:
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})
