"""Keeps keys in the system's keyring, and finds the key for a model."""

import contextlib
import os

from studio.errors import StepError
from studio.project.check_models import origin_of
from studio.project.format import Model
from studio.project.presets import PRESETS, address_of
from studio.redaction import Redactor
from studio.runtime import keychain

_SHORTEST_HIDDEN = 12
_USUAL_VARIABLES = {
    **{
        origin_of(one.address): one.variable
        for one in PRESETS.values()
        if one.address and not one.self_hosted
    },
    "https://ollama.com": "OLLAMA_API_KEY",
    "https://api.groq.com": "GROQ_API_KEY",
    "https://api.mistral.ai": "MISTRAL_API_KEY",
    "https://api.deepseek.com": "DEEPSEEK_API_KEY",
    "https://api.together.xyz": "TOGETHER_API_KEY",
    "https://api.x.ai": "XAI_API_KEY",
}
_HOST_NAMED_IN = {
    "OPENAI_API_KEY": "OPENAI_BASE_URL",
    "ANTHROPIC_API_KEY": "ANTHROPIC_BASE_URL",
    # Anyone can have a host under openai.azure.com, so only this says which is the user's.
    "AZURE_OPENAI_API_KEY": "AZURE_OPENAI_ENDPOINT",
}


def usual_variable(model: Model) -> str | None:
    """The environment variable whose key belongs to this model's own host, and so needs no grant."""
    if (origin := origin_of(address_of(model))) is None:
        return None
    preset = PRESETS[model.provider]
    hosts = {variable: origin_of(os.environ.get(name, "")) for variable, name in _HOST_NAMED_IN.items()}
    if named := [variable for variable, host in hosts.items() if host == origin]:
        return preset.variable if preset.variable in named else named[0]
    if preset.self_hosted and origin == origin_of(preset.address):
        return preset.variable or None
    usual = _USUAL_VARIABLES.get(origin)
    return None if hosts.get(usual or "") else usual


class Secrets:
    """Its methods may block while the system asks the user to unlock the keyring."""

    def __init__(self) -> None:
        self._in_memory: dict[str, str] = {}
        self._concealed: set[str] = set()
        self.redactor = Redactor()
        """Hides every key that this process has handled, wherever it turns up."""

    def conceal(self, secret: str) -> None:
        # Short ones are placeholders such as "ollama", and hiding those would garble answers.
        token = secret.strip().rpartition(" ")[2]
        if len(token) >= _SHORTEST_HIDDEN and secret not in self._concealed:
            self._concealed.add(secret)
            self.redactor = Redactor([known.strip() for known in list(self._concealed)])

    def hold(self, name: str, key: str) -> None:
        """For this process only."""
        self._in_memory[name] = key
        self.conceal(key)

    def store(self, name: str, key: str) -> bool:
        """False if there is no working keyring, in which case the key lasts until the app ends."""
        self.hold(name, key)
        # Each backend has errors of its own, and the null backend drops a key without any.
        with contextlib.suppress(Exception):
            keychain.write(name, key)
            return keychain.read(name) == key
        return False

    def forget(self, name: str) -> None:
        self._in_memory.pop(name, None)
        with contextlib.suppress(Exception):
            keychain.remove(name)

    def stored(self, name: str) -> str | None:
        if name not in self._in_memory:
            with contextlib.suppress(Exception):
                if key := keychain.read(name):
                    self._in_memory[name] = key
                    self.conceal(key)
        return self._in_memory.get(name)

    def key_for(self, model: Model) -> str | None:
        """None if the model names no key and its host has no usual one."""
        variable = model.key_env or usual_variable(model)
        key = (model.key and self.stored(model.key)) or (variable and os.environ.get(variable, "").strip())
        if key or not (model.key or model.key_env):
            self.conceal(key or "")
            return key or None
        remedy = f", or set the environment variable {variable}" if variable else ""
        raise StepError(
            "key_missing",
            f"has no key for {origin_of(address_of(model))} on this computer. "
            f"Enter it under Models in the window{remedy}.",
        )
