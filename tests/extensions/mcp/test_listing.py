"""A server's lists, page by page."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from studio.extensions.kind import ToolError
from studio.extensions.mcp import listing


def page(name, cursor):
    return SimpleNamespace(tools=[SimpleNamespace(name=name)], next_cursor=cursor, model_dump_json=lambda: "")


def listed(monkeypatch, *pages):
    connection = SimpleNamespace(
        client=SimpleNamespace(list_tools=AsyncMock(side_effect=pages)), remembered={}
    )
    monkeypatch.setattr(listing, "request", lambda desk, work: work(connection))
    desk = SimpleNamespace(name="it", warnings=[])
    return [tool.name for tool in asyncio.run(listing.listed(desk, "tools"))], desk.warnings


def test_an_unknown_method_means_no_tools_only_on_the_first_page(monkeypatch):
    unknown = listing.MCPError(listing.METHOD_NOT_FOUND, "No such method.")
    assert listed(monkeypatch, unknown) == ([], [])
    with pytest.raises(ToolError, match="did not list its tools"):
        listed(monkeypatch, page("a", "2"), unknown)


def test_endless_pages_are_cut_with_a_warning(monkeypatch):
    monkeypatch.setattr(listing, "MOST_PAGES", 2)
    names, [warning] = listed(monkeypatch, *(page(name, name) for name in "abc"))
    assert (names, warning.endswith("The rest are left out.")) == (["a", "b"], True)
