"""A scripted server for every route of every model API, and the events that OpenAI and Anthropic stream."""

import json

from tests.support.model_server import ModelServer, Raw, Say, Status, _Handler, _spoken, _thirds


class _AnyRoute(_Handler):
    def do_GET(self):
        self._note()
        self._send(self.server.owner.pages(self.path))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._note()
        self.server.owner.requests.append(body)
        match self.server.owner.script(body):
            case Raw(chunks):
                self._stream(chunks)
            case Status() as status:
                self._send(status)
            case said:
                self._stream(_spoken(said if isinstance(said, Say) else Say(said), len(body["messages"])))

    def _note(self):
        self.server.owner.paths.append(self.path)
        self.server.owner.headers.append(self.headers)


class ApiServer(ModelServer):
    """`pages(path)` answers a GET. Text or a Say is streamed as a chat completion."""

    def __init__(self, script=None, **options):
        super().__init__(script, **options)
        self._listener.RequestHandlerClass = _AnyRoute
        self.paths = []
        self.pages = lambda _: Status(200, {"data": [{"id": name} for name in self.models]})

    def answer(self, *answers):
        """One for each request, in this order."""
        left = list(answers)
        self.script = lambda _: left.pop(0)


def refusal(message, status=400, **more):
    return Status(status, {"error": {"type": "invalid_request_error", "message": message, **more}})


def events(*chunks):
    return Raw([f"event: {chunk['type']}\ndata: {json.dumps(chunk)}\n\n".encode() for chunk in chunks])


def text_block(text):
    return {"type": "text", "text": text}


def tool_use(call_id, name, arguments):
    """Arguments that are text are streamed as they are."""
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def message_events(*blocks, stop=None, usage=(10, 5), cache=(0, 0), **delta):
    counts = {"input_tokens": usage[0], "output_tokens": 1}
    counts |= {"cache_read_input_tokens": cache[0], "cache_creation_input_tokens": cache[1]}
    start = {"id": "msg_1", "type": "message", "role": "assistant", "model": "demo", "content": []}
    chunks = [{"type": "message_start", "message": start | {"usage": counts}}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        blank, deltas = {}, []
        if block["type"] == "text":
            blank = {"text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in _thirds(block["text"])]
        elif block["type"] == "thinking":
            blank = {"thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _thirds(block["thinking"])]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        elif block["type"] == "tool_use":
            blank = {"input": {}}
            written = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _thirds(written)]
        chunks.append({"type": "content_block_start", "index": index, "content_block": block | blank})
        chunks += [{"type": "content_block_delta", "index": index, "delta": one} for one in deltas]
        chunks.append({"type": "content_block_stop", "index": index})
    stop = stop or ("tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn")
    counts = {"input_tokens": None, "output_tokens": usage[1]}
    chunks.append({"type": "message_delta", "delta": {"stop_reason": stop, **delta}, "usage": counts})
    return [*chunks, {"type": "message_stop"}]


def claude(*blocks, **more):
    return events(*message_events(*blocks, **more))


def output_text(text, item_id="msg_1", **more):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "id": item_id,
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": content,
    } | more


def function_call(call_id, name, arguments):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {
        "id": f"fc_{call_id}",
        "type": "function_call",
        "call_id": call_id,
        "name": name,
        "arguments": written,
    }


def reasoning(item_id, *summaries):
    summary = [{"type": "summary_text", "text": text} for text in summaries]
    return {"id": item_id, "type": "reasoning", "summary": summary, "encrypted_content": f"sealed {item_id}"}


def response(*items, incomplete=None, usage=(10, 5), cached=0):
    counts = {"input_tokens": usage[0], "output_tokens": usage[1], "total_tokens": sum(usage)}
    counts["input_tokens_details"] = {"cached_tokens": cached, "cache_write_tokens": 0}
    counts["output_tokens_details"] = {"reasoning_tokens": 0}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": "demo",
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "error": None,
        "status": "incomplete" if incomplete else "completed",
        "incomplete_details": incomplete and {"reason": incomplete},
        "output": list(items),
        "usage": counts,
    }


def response_events(*items, **more):
    chunks = [{"type": "response.created", "response": response() | {"status": "in_progress", "usage": None}}]
    for index, item in enumerate(items):
        deltas = []
        if item["type"] == "message":
            blank = {"content": [], "status": "in_progress"}
            pieces = _thirds(item["content"][0].get("text", ""))
            deltas = [
                ("output_text.delta", {"delta": one, "content_index": 0, "logprobs": []}) for one in pieces
            ]
        elif item["type"] == "reasoning":
            blank = {"summary": [], "encrypted_content": "unfinished"}
            for at, part in enumerate(item["summary"]):
                deltas.append(
                    ("reasoning_summary_part.added", {"summary_index": at, "part": part | {"text": ""}})
                )
                deltas.append(("reasoning_summary_text.delta", {"summary_index": at, "delta": part["text"]}))
        else:
            blank = {"arguments": ""}
            deltas = [("function_call_arguments.delta", {"delta": one}) for one in _thirds(item["arguments"])]
        place = {"output_index": index}
        chunks.append({"type": "response.output_item.added", **place, "item": item | blank})
        chunks += [
            {"type": f"response.{kind}", **place, "item_id": item["id"], **rest} for kind, rest in deltas
        ]
        chunks.append({"type": "response.output_item.done", **place, "item": item})
    whole = response(*items, **more)
    chunks.append({"type": f"response.{whole['status']}", "response": whole})
    return [chunk | {"sequence_number": number} for number, chunk in enumerate(chunks)]


def gpt(*items, **more):
    return events(*response_events(*items, **more))


def speaks(provider, text="", calls=(), *, usage=(10, 5), cut=False):
    """The same answer in each provider's own API. A call is a tool's name and its arguments."""
    if provider == "anthropic":
        uses = [tool_use(f"c{at}", *call) for at, call in enumerate(calls)]
        return claude(
            *[text_block(text)] * bool(text), *uses, usage=usage, stop="max_tokens" if cut else None
        )
    if provider in ("openai", "azure"):
        uses = [function_call(f"c{at}", *call) for at, call in enumerate(calls)]
        incomplete = "max_output_tokens" if cut else None
        return gpt(*[output_text(text)] * bool(text), *uses, usage=usage, incomplete=incomplete)
    return Say(text, calls, usage, finish="length" if cut else None)
