"""A stdio MCP server with two tools. It does without the SDK, which takes a second to import."""

import json
import sys

TOOLS = [
    {"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    for name in ("look_up", "crash")
]


def answer(method, given):
    match method:
        case "initialize":
            about = {"serverInfo": {"name": "soak", "version": "1"}, "capabilities": {"tools": {}}}
            return {"result": about | {"protocolVersion": given["protocolVersion"]}}
        case "tools/list":
            return {"result": {"tools": TOOLS}}
        case "tools/call" if given["name"] == "crash":
            sys.exit(1)
        case "tools/call":
            return {"result": {"content": [{"type": "text", "text": "found"}]}}
    return {"error": {"code": -32601, "message": "There is no such method."}}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            reply = answer(message["method"], message.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
