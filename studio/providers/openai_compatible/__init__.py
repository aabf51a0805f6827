"""Any server that speaks OpenAI's chat completions: OpenAI, Ollama, LM Studio, llama.cpp and others."""

from studio.providers.network import new_client
from studio.providers.openai_compatible.calls import chat, list_models
from studio.providers.openai_compatible.endpoint import Endpoint

__all__ = ["Endpoint", "chat", "list_models", "new_client"]
