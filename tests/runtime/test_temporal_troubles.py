"""What a Temporal server, or another machine behind it, may send that must not be trusted. No server runs."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest
from temporalio.service import RPCError, RPCStatusCode

from studio.errors import StudioError
from studio.runtime.temporal.address import Address
from studio.runtime.temporal.link import Link
from studio.runtime.temporal.luggage import Luggage
from studio.runtime.temporal.parcels import Parcels


def failing(status):
    return AsyncMock(side_effect=RPCError("No.", status, b""))


def link_to(describe):
    link = Link.__new__(Link)
    link.address = Address.of("temporal://127.0.0.1:9")
    link.client = Mock(**{"get_workflow_handle.return_value.describe": describe})
    return link


@pytest.mark.parametrize(
    ("status", "code", "words"),
    [
        (RPCStatusCode.PERMISSION_DENIED, "temporal_refused", "Check TEMPORAL_API_KEY"),
        (RPCStatusCode.INVALID_ARGUMENT, "temporal_refused", "refused the request"),
        (RPCStatusCode.UNAVAILABLE, "temporal_unreachable", "127.0.0.1:9"),
    ],
)
def test_a_server_s_error_is_never_taken_for_a_run_that_has_ended(status, code, words):
    with pytest.raises(StudioError, match=words) as caught:
        asyncio.run(link_to(failing(status)).is_open("run-1"))
    assert caught.value.code == code


def test_another_program_s_workflow_and_a_wrong_id_are_no_runs():
    link = link_to(AsyncMock(return_value=SimpleNamespace(workflow_type="theirs")))
    assert [asyncio.run(link.is_open(run_id)) for run_id in ("run-1", "../x")] == [False, False]
    with pytest.raises(StudioError, match="cannot be a run's id"):
        asyncio.run(link.start("../x", b"", b""))


def test_a_made_file_never_lands_outside_its_folder(tmp_path, home):
    parcels = Mock(get_named=AsyncMock(side_effect=lambda _, digest: b"x" if digest == "kept" else None))
    made = {
        "../up.txt": (1, "kept"),
        str(tmp_path / "far.txt"): (1, "kept"),
        "a": (1, "kept"),
        "b": (1, "lost"),
    }
    asyncio.run(Luggage(parcels, home).fetch_made("run-1", home.folder / "files", made))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["a"]


def test_a_parcel_that_has_expired_is_told_from_a_server_that_is_down():
    def get(status):
        events = Mock(__anext__=failing(status))
        client = Mock(**{"get_workflow_handle.return_value.fetch_history_events.return_value": events})
        asyncio.run(Parcels(client, "queue").get("run-1", ["digest"]))

    with pytest.raises(StudioError, match="is no longer on the Temporal server"):
        get(RPCStatusCode.NOT_FOUND)
    with pytest.raises(RPCError):
        get(RPCStatusCode.UNAVAILABLE)
