"""Fits a request to its model: what the server turns down, and can be done without, is left out."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from pathlib import Path

from studio.errors import StepError
from studio.project.format import Model
from studio.project.presets import BUILT_IN
from studio.providers import picture_parts, signatures
from studio.providers.chat import Channel, ChatRequest, OnFragment, Reply
from studio.providers.picture_parts import Shown
from studio.providers.trimming import BYTES_PER_TOKEN, Trimmed, size_of, trimmed
from studio.providers.wire.failures import Refusal

Ask = Callable[[ChatRequest, OnFragment], Awaitable[Reply]]

_MOST_TRIMS = 5
_ROOM_FOR_THE_ANSWER = 0.2
_TOKEN_COUNT = re.compile(r"(\d{3,9})\)? (?:input )?(?:tokens|maximum|exceeds)|allowed \((\d{3,9})")
_SCHEMA = r"schema|response_format|output_config|output format|text\.format|grammar|structured output"
_SIGNATURE = r"signature|encrypted.content|thinking.{0,40}block|of type 'reasoning'"
_PICTURE = r"image|\bvision|multi-?modal|content.{0,20} must be a string"
_ABOUT_THE_REQUEST = ("model_request_refused", "model_not_found", "model_server_error")
"""llama.cpp turns pictures down with a 500, and OpenRouter with a 404."""


class Fitting:
    """One attempt at a call. It asks again only after a refusal that came before any of the answer."""

    def __init__(self, model: Model, request: ChatRequest, store: Path) -> None:
        self._model = model
        self._store = store
        self._name = "the built-in model" if model.provider == BUILT_IN else f'the model "{model.model}"'
        self._whole: ChatRequest = {**request, "messages": signatures.for_model(request["messages"], model)}
        if model.reasoning and model.provider != BUILT_IN:
            self._whole["reasoning"] = model.reasoning
        self._trimmed = Trimmed(self._whole)
        self._trims = 0
        self._shown = Shown([])
        self._shows_pictures = picture_parts.reads_pictures(model)
        self._pictures_refused = False
        self._without: set[str] = set()
        self._heard = False

    async def reply(self, ask: Ask, on_fragment: OnFragment) -> Reply:
        def hear(channel: Channel, fragment: str) -> None:
            self._heard = True
            on_fragment(channel, fragment)

        if not self._shows_pictures:
            picture_parts.refuse_pictures(self._whole["messages"], self._name)
        if self._model.context_tokens != Model.model_fields["context_tokens"].default:
            room = self._model.context_tokens * BYTES_PER_TOKEN * (1 - _ROOM_FOR_THE_ANSWER)
            self._trimmed = trimmed(self._whole, int(room))
        while True:
            request = await self._request()
            try:
                reply = await ask(request, hear)
            except Refusal as refusal:
                if self._heard or not self._give_way(refusal, request):
                    raise
            else:
                return {**reply, "message": signatures.signed(reply["message"], self._model)}

    def warnings(self, title: str) -> list[str]:
        warnings = []
        if left_out := str(self._trimmed):
            warnings.append(
                f"{title} had more text than {self._name} can read at once, so it did not see {left_out}. "
                "Give it less, or choose a model that can read more."
            )
        if unseen := self._shown.unseen:
            more = f", nor {len(unseen) - 1} more" if len(unseen) > 1 else ""
            warnings.append(f"{title} did not see the picture {unseen[0]}{more}.")
        if self._pictures_refused:
            warnings.append(f"{title} went on without its pictures, because {self._name} refused them.")
        return warnings

    async def _request(self) -> ChatRequest:
        request = self._trimmed.request.copy()
        messages = request["messages"]
        if "signatures" in self._without:
            messages = [signatures.plain(message) for message in messages]
        if self._shows_pictures and picture_parts.has_pictures(messages):
            self._shown = await asyncio.to_thread(picture_parts.shown, messages, self._store)
        else:
            self._shown = Shown(messages)
        request["messages"] = self._shown.messages
        if "schema" in self._without:
            del request["schema"]
        if "temperature" in self._without:
            del request["temperature"]
        return request

    def _give_way(self, refusal: Refusal, sent: ChatRequest) -> bool:
        """Whether there is now something else to try."""
        if refusal.code == "context_too_long":
            return self._trim(refusal)
        if self._shown.count and refusal.code in _ABOUT_THE_REQUEST and refusal.mentions(_PICTURE):
            if self._shown.in_question:
                error = StepError(
                    "pictures_unsupported",
                    f"was given a picture, which {self._name} refused.{refusal.quote} "
                    "Choose a model that reads pictures, or leave the picture out.",
                )
                error.before_work = refusal.before_work
                raise error
            self._shows_pictures, self._pictures_refused = False, True
        elif any(map(signatures.has_opaque, sent["messages"])) and refusal.objects_to(_SIGNATURE):
            # Signed reasoning lapses when the talk before it is trimmed, or the key is another account's.
            self._without.add("signatures")
        elif "temperature" in sent and refusal.objects_to("temperature"):
            self._without.add("temperature")
        elif "schema" in sent and refusal.objects_to(_SCHEMA):
            self._without.add("schema")  # The step checks the answer, and has it repaired.
        else:
            return False
        return True

    def _trim(self, refusal: Refusal) -> bool:
        counts = list(dict.fromkeys(int(one or other) for one, other in _TOKEN_COUNT.findall(refusal.text)))
        fits = min(counts[:2]) / max(*counts[:2], 1) * (1 - _ROOM_FOR_THE_ANSWER) if len(counts) > 1 else 0.6
        before = size_of(self._trimmed.request)
        self._trimmed = trimmed(self._whole, int(before * fits))
        self._trims += 1
        return self._trims <= _MOST_TRIMS and size_of(self._trimmed.request) < before
