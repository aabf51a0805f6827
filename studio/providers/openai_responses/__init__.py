"""OpenAI's Responses API, which Azure OpenAI speaks too. Nothing is stored at the provider."""

from studio.providers.openai_responses.calls import chat

__all__ = ["chat"]
