"""Anthropic's Messages API."""

from studio.providers.anthropic.calls import chat

__all__ = ["chat"]
