"""Any server that speaks OpenAI's chat completions: Gemini, OpenRouter, Ollama, llama.cpp and others."""

from studio.providers.openai_compatible.calls import chat

__all__ = ["chat"]
