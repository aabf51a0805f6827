"""Carries out one attempt at an effect. Retrying and journaling are the engine's."""

import asyncio
import base64
import os
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from studio.errors import StepError
from studio.extensions.desk import new_file
from studio.files import reason, remedy
from studio.nodes import only_new
from studio.nodes.imported import target
from studio.nodes.kind import Receipt
from studio.project.format import Model
from studio.providers.builtin.library import Library
from studio.providers.chat import ChatRequest, OnFragment, Reply
from studio.runtime.extension_work import ExtensionWork, Setting
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.kinds import HANDLERS
from studio.runtime.lasting import Lasting
from studio.runtime.model_calls import ModelCalls
from studio.runtime.secrets import Secrets, usual_variable
from studio.values import Json

if TYPE_CHECKING:
    import httpx

    from studio.runtime.functions import FunctionWork
    from studio.runtime.seen.work import SeenWork

_LONGEST_NOTE = 250


class Handlers:
    """Lives on the performer's thread. It is the `Facilities` of nodes and the `Services` of extensions."""

    def __init__(self, secrets: Secrets, library: Library, home: Home) -> None:
        self._secrets = secrets
        self._models = ModelCalls(secrets, library, home.pictures, self.client)
        self._lasting = Lasting()
        self._keys_learnt: WeakKeyDictionary[Setting, asyncio.Future[None]] = WeakKeyDictionary()
        self._client: httpx.AsyncClient | None = None
        self._home = home
        self._seen: SeenWork | None = None
        self._functions: FunctionWork | None = None
        self.extensions = ExtensionWork(self, home, self._call)

    async def perform(
        self,
        command: Json,
        setting: Setting,
        step: str,
        place: tuple[str, str],
        on_fragment: OnFragment,
        progress: Callable[[str], None],
    ) -> tuple[Json, Receipt]:
        """All that enters a journal from outside passes here, so this is where keys are hidden."""
        handler, request = command["handler"], command["request"]
        title = setting.project.teams[place[0]].title_of(place[1])
        if (learnt := self._keys_learnt.get(setting)) is None:
            learnt = self._keys_learnt[setting] = asyncio.ensure_future(self._learn_keys(setting.job))
        if not learnt.done():
            await asyncio.shield(learnt)
        try:
            if handler == "model":
                model = setting.project.models[command["way"]]
                work: Any = self._models.chat(
                    model, request["chat"], command["allowance"], title, on_fragment
                )
            elif handler == "tool":
                work = self.extensions.use(setting, step, request, progress)
            elif handler == "extension":
                work = self.extensions.act(setting, request, progress, step)
            elif handler == "action":
                work = self.extensions.act_for_node(setting, step, title, request, progress)
            elif handler == only_new.HANDLER:
                work = self.seen().perform(setting, step, place, request)
            elif handler == target.HANDLER:
                work = _unremarked(self._call(setting, request))
            elif handler == "keep_file":
                work = asyncio.to_thread(_keep_file, setting.folder / "files", request)
            else:
                work = HANDLERS[handler](request, self)
            value, receipt = self.without_keys(await work)
        except StepError as error:
            self.note_failure(error, setting.job, place[1])
            raise
        if handler == "model" and value["truncated"]:
            setting.cut_off.update(step[:at] for at, letter in enumerate(step) if letter == "#")
        return value, receipt | {"note": (receipt.get("note") or "")[:_LONGEST_NOTE] or None}

    def note_failure(self, error: StepError, job: Job, node: str) -> None:
        error.message = self.without_keys(error.message)
        if job.raised is not None and error.__cause__ and error.code == "function_error":
            job.raised[node] = error.__cause__

    async def _learn_keys(self, job: Job) -> None:
        """A key may turn up in a file before it is first used."""
        self.learn_variables(job)
        for want in job.wants:
            if want.kind == "key":
                await self.secret(want.what)

    def learn_variables(self, job: Job) -> bool:
        """On any thread. False if the job also has keys in the keyring, which may have to be waited for."""
        for model in job.models:
            self.conceal(os.environ.get(model.key_env or usual_variable(model) or "", ""))
        for want in job.wants:
            if want.kind == "variable":
                from studio.extensions.mcp.typed_keys import is_secret_variable

                self.conceal(os.environ[want.what] if is_secret_variable(want.what) else "")
        return all(want.kind != "key" for want in job.wants)

    def without_keys(self, value: Json) -> Json:
        return self._secrets.redactor.hidden_in(value)

    async def _call(self, setting: Setting, request: Json) -> Json:
        if self._functions is None:
            from studio.runtime.functions import FunctionWork

            self._functions = FunctionWork()
        return await self._functions.call(setting, request)

    def seen(self) -> "SeenWork":
        from studio.runtime.seen.work import SeenWork

        self._seen = self._seen or SeenWork(self._home)
        return self._seen

    def client(self) -> "httpx.AsyncClient":
        from studio.providers.network import new_client

        self._client = self._client or new_client()
        return self._client

    async def secret(self, name: str) -> str | None:
        return await asyncio.to_thread(self._secrets.stored, name)

    async def keep_secret(self, name: str, value: str) -> bool:
        return await asyncio.to_thread(self._secrets.store, name, value)

    def conceal(self, secret: str) -> None:
        self._secrets.conceal(secret)

    async def lasting(self, key: Hashable, opener: Callable[[], AbstractAsyncContextManager[Any]]) -> Any:
        return await self._lasting.get(key, opener)

    async def drop(self, key: Hashable) -> None:
        await self._lasting.drop(key)

    async def chat(self, model: Model, request: ChatRequest, title: str) -> Reply:
        """One attempt that belongs to no run."""
        reply, _ = await self._models.chat(model, request, None, title, lambda channel, piece: None)
        hidden: Reply = self.without_keys(reply)
        return hidden

    async def embed(self, model: Model, texts: Sequence[str]) -> list[list[float]]:
        return await self._models.embed(model, texts)

    async def close(self) -> None:
        self.extensions.close()
        await self._lasting.close()
        if self._functions:
            await self._functions.close()
        if self._seen:
            await self._seen.close()
        if self._client:
            await self._client.aclose()
        await self._models.close()


async def _unremarked(work: Awaitable[Json]) -> tuple[Json, Receipt]:
    return await work, {}


def _keep_file(folder: Path, request: Json) -> tuple[Json, Receipt]:
    try:
        path = new_file(folder, request["name"])
        path.write_bytes(base64.b64decode(request["data"]))
    except OSError as error:
        raise StepError(
            "home_unwritable", f"could not keep a file: {reason(error)}. {remedy(error)}."
        ) from None
    return str(path), {}
