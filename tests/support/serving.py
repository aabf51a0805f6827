"""The real `studio serve`, as a process on a free port."""

import contextlib
import http.client
import json
import os
import subprocess
from urllib.parse import urlsplit

from tests.support.teams import STUDIO, written

TOKEN = "planted-token-0123456789"


class Served:
    def __init__(self, process):
        self.process = process
        ready = json.loads(process.stdout.readline() or f'"{process.stderr.read()}"', strict=False)
        assert "url" in ready, ready
        self.url, self.token = ready["url"], ready["token"] or TOKEN
        self.address = urlsplit(self.url).netloc

    def send(self, body=None, method="POST", path="/", **headers):
        """Returns the connection without waiting for the answer. A header that is None is left out."""
        usual = {"authorization": f"Bearer {self.token}", "content_type": "application/json"}
        chosen = {
            name.replace("_", "-"): text for name, text in (usual | headers).items() if text is not None
        }
        connection = http.client.HTTPConnection(self.address)
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, chosen)
        return connection

    def ask(self, *request, **more):
        return answer_on(self.send(*request, **more))

    def run(self, value):
        status, result = self.ask({"input": value})
        assert status == 200, result
        return result

    def stop(self):
        """What it has printed since it was ready."""
        self.process.terminate()
        return self.ended()

    def ended(self):
        printed = "".join(self.process.communicate())
        assert (self.process.returncode, "Traceback" in printed) == (0, False), printed
        return printed


def answer_on(connection):
    with contextlib.closing(connection):
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def launch(path, *flags, token=TOKEN, **options):
    return subprocess.Popen(
        [*STUDIO, "serve", str(path), "--port", "0", *map(str, flags)],
        env=os.environ | {"STUDIO_TOKEN": token} | options.pop("env", {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        **options,
    )


@contextlib.contextmanager
def serving(folder, data, *flags, **options):
    with launch(written(folder, data), "--json", *flags, **options) as process:
        try:
            yield (served := Served(process))
            if process.returncode is None:
                served.stop()
        finally:
            process.kill()
