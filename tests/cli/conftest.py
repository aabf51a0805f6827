"""The command inside the test's own process, which is far quicker than starting one."""

import io
import json
import os
import sys
from typing import NamedTuple
from unittest import mock

import pytest

from studio.cli import main


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """In the test's folder. Like a process, it leaves no variable behind."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b"", **variables):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with mock.patch.dict(os.environ, variables):
            code = main(list(map(str, arguments)))
        return Done(code, *capsys.readouterr())

    return run
