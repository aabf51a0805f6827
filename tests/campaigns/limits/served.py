"""The bodies and the rate of requests, against `studio serve`."""

import contextlib
import http.client
import json
import time
from pathlib import Path
from urllib.parse import urlsplit

from studio.serve import inputs
from studio.serve.limits import Limits
from tests.campaigns.limits import capped
from tests.campaigns.limits.projects import MB, in_a_row
from tests.campaigns.limits.trial import Trial
from tests.support.teams import STUDIO, project, template, written

_RATE = 600
"""A minute. The default is more than one process can answer."""


def _processor_seconds(measurer):
    """Of the server, which is the measurer's one child."""
    server = Path(f"/proc/{measurer.pid}/task/{measurer.pid}/children").read_text().strip()
    figures = Path(f"/proc/{server}/stat").read_text().rpartition(")")[2].split()
    return (int(figures[11]) + int(figures[12])) / 100


def _asking(bodies, *flags):
    """The times are those of the first request that is refused, or the last. The memory is the server's."""

    def attempt(folder, size):
        path = written(folder, project(in_a_row({"end": template("done")})))
        server = capped.started(folder, [*STUDIO, "serve", path, "--port", "0", "--json", *flags])
        try:
            ready = json.loads(next(line for line in server.stdout if line.startswith("{")))
            headers = {"authorization": f"Bearer {ready['token']}", "content-type": "application/json"}
            with contextlib.closing(http.client.HTTPConnection(urlsplit(ready["url"]).netloc)) as connection:
                for body in bodies(size):
                    before, began = _processor_seconds(server), time.monotonic()
                    connection.request(
                        *(("GET", "/workflow/team") if body is None else ("POST", "/")), body, headers
                    )
                    said = (response := connection.getresponse()).read().decode()
                    processor, wall = _processor_seconds(server) - before, time.monotonic() - began
                    if response.status != 200:
                        break
        finally:
            server.terminate()
            whole = capped.ended(folder, server)
        code = whole.code or {2: 0, 4: 1}.get(response.status // 100, response.status)
        return capped.Measured(said + whole.said, code, processor, wall, whole.megabytes)

    return attempt


def _bytes(size):
    return [b'{"input": "%b"}' % (b"x" * (size - 13))]


def _chunks(size):
    """Without a stated length."""
    return [iter([b'{"input": "', *[b"x" * MB] * size, b'"}'])]


_MOST = Limits().megabytes
_TOO_LARGE = "The body is larger than 4 MB. Split the input up."
TRIALS = [
    Trial("serve: body", _asking(_bytes), _MOST * MB, _MOST * MB + 1, 300 * MB, _TOO_LARGE, in_ci="past"),
    Trial("serve: body in chunks", _asking(_chunks), _MOST - 1, _MOST, 300, _TOO_LARGE),
    Trial(
        "serve: depth",
        _asking(lambda depth: ['{"input": ' + "[" * depth + "0" + "]" * depth + "}"]),
        inputs.MAX_DEPTH,
        inputs.MAX_DEPTH + 1,
        2_000_000,
        "is nested more than 32 levels deep. Flatten it",
    ),
    Trial(
        "serve: items",
        _asking(lambda count: ['{"input": [%s[]]}' % ("[]," * (count - 2))]),
        inputs.MAX_ITEMS,
        inputs.MAX_ITEMS + 1,
        1_390_000,
        "has more than 100,000 items. Split it up.",
    ),
    Trial(
        "serve: rate",
        _asking(lambda count: [None] * count, "--max-rate", _RATE),
        _RATE,
        100_000,
        None,
        "This token may make 600 requests a minute. Try again in 1 s.",
        in_ci="past",
    ),
]
