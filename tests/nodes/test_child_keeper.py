"""The keeper's part on each system, against stand-ins for its calls, so no real process is touched."""

import ctypes
import io
import runpy
import struct
import sys
import time
from types import SimpleNamespace
from unittest.mock import MagicMock, Mock, call

import pytest

from studio.nodes.child import keeper
from tests.support.systems import only_on, pretend


@pytest.fixture
def windows(monkeypatch):
    system = Mock()
    system.CreateJobObjectW.return_value, system.OpenProcess.return_value = 11, 12
    system.NtResumeProcess.return_value = 0
    monkeypatch.setattr(ctypes, "WinDLL", lambda name: system, raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        confine = runpy.run_path(keeper.__file__)["confine"]
    return system, confine


@pytest.mark.parametrize(("status", "kills"), [(0, []), (-1, [call.kill()])])
def test_on_windows_the_worker_runs_only_once_it_is_in_its_job(windows, status, kills):
    (system, confine), worker = windows, Mock(pid=7)
    system.NtResumeProcess.return_value = status
    confine(worker, 4096)
    assert [one[0] for one in system.method_calls][-2:] == ["AssignProcessToJobObject", "NtResumeProcess"]
    assert [handle.value for handle in system.AssignProcessToJobObject.call_args.args] == [11, 12]
    limits = struct.unpack("qqINNINII6QNNNN", system.SetInformationJobObject.call_args.args[2])
    assert (limits[2], limits[-4], worker.method_calls) == (0x2100, 4096, kills)


@pytest.mark.parametrize(("active", "waits"), [([2, 1, 0], 2), ([1] * 200, 100)])
def test_on_windows_it_waits_for_the_job_to_empty_but_not_for_ever(windows, monkeypatch, active, waits):
    (system, confine), worker, left = windows, Mock(pid=7), iter(active)

    def count(job, kind, counts, *_):
        counts[10] = next(left)
        return 1

    system.QueryInformationJobObject.side_effect = count
    monkeypatch.setitem(sys.modules, "time", clock := SimpleNamespace(**vars(time) | {"sleep": Mock()}))
    confine(worker, 4096)()
    assert (system.TerminateJobObject.call_count, clock.sleep.call_count) == (1, waits)
    assert worker.method_calls == [call.kill(), call.wait()]


def test_on_macos_a_worker_is_ended_once_it_holds_too_much(monkeypatch):
    pretend(monkeypatch, "darwin", keeper, stdin=SimpleNamespace(buffer=io.BytesIO(b'{"megabytes": 1}\n')))
    for name in ("subprocess", "signal", "threading", "confine"):
        monkeypatch.setattr(keeper, name, MagicMock())
    keeper.threading.Event().wait.return_value = False
    monkeypatch.setattr(keeper, "_largest_footprint", looks := Mock(side_effect=[5, 2**20, 2**20 + 1]))
    assert keeper.main() == keeper.EXIT_OUT_OF_MEMORY
    assert (looks.call_count, keeper.confine.return_value.call_count) == (3, 1)


@only_on("posix", "it ends a process group")
def test_on_linux_what_left_the_group_is_ended_too_and_nobody_else(monkeypatch, tmp_path):
    for pid, name, parent in ((20, "a) S 1 (b", 5), (21, "other", 1)):
        (tmp_path / str(pid)).mkdir()
        (tmp_path / str(pid) / "stat").write_text(f"{pid} ({name}) S {parent} 0")
    (tmp_path / "22").mkdir()
    system = Mock()
    system.getpid.return_value = 5
    system.waitpid.side_effect = [(0, 0), (20, 9), ChildProcessError]
    pretend(monkeypatch, "linux", keeper)
    monkeypatch.setattr(keeper, "os", system)
    monkeypatch.setattr(keeper, "Path", lambda name: tmp_path)
    keeper.confine(Mock(pid=7), 0)()
    assert (system.killpg.call_args_list, system.kill.call_args_list) == ([call(7, 9)], [call(20, 9)])
    assert system.waitpid.call_count == 3
