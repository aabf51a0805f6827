"""The model providers that a project can name, and where each is found unless it says otherwise."""

from dataclasses import dataclass
from typing import Literal

from studio.project.format import Model

OPENAI_COMPATIBLE = "openai-compatible"
BUILT_IN = "builtin"
REHEARSAL = "rehearsal"


@dataclass(frozen=True)
class Preset:
    title: str
    address: str = ""
    """Empty if every user has their own."""
    variable: str = ""
    """The environment variable in which its key is usually kept."""
    api: Literal["chat", "responses", "messages"] = "chat"
    key_header: str = "Authorization"
    price_list: str = ""
    """Its name in genai-prices."""
    self_hosted: bool = False
    """The user runs it, so it sends no bill and seldom wants a key."""


PRESETS = {
    "openai": Preset(
        "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "responses", price_list="openai"
    ),
    "anthropic": Preset(
        "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "messages", price_list="anthropic"
    ),
    "gemini": Preset(
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        price_list="google",
    ),
    "azure": Preset("Azure OpenAI", "", "AZURE_OPENAI_API_KEY", "responses", "api-key", price_list="azure"),
    "openrouter": Preset(
        "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", price_list="openrouter"
    ),
    "ollama": Preset("Ollama", "http://localhost:11434/v1", self_hosted=True),
    "lm-studio": Preset("LM Studio", "http://localhost:1234/v1", "LM_API_TOKEN", self_hosted=True),
    "vllm": Preset("vLLM", "http://localhost:8000/v1", "VLLM_API_KEY", self_hosted=True),
    "llama.cpp": Preset("llama.cpp", "http://localhost:8080/v1", "LLAMA_API_KEY", self_hosted=True),
    OPENAI_COMPATIBLE: Preset("Another server"),
}
"""All that are reached over HTTP."""


def address_of(model: Model) -> str:
    """Empty for a model that has no server."""
    preset = PRESETS.get(model.provider)
    return model.base_url.strip() or preset.address if preset else ""
