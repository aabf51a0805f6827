"""The real `studio serve`, as a process on a free port."""

import contextlib
import http.client
import json
import os
import subprocess
import sys
from urllib.parse import urlsplit

from tests.support.teams import STUDIO, written

TOKEN = "planted-token-0123456789"
# There `terminate` kills, and another process can send a signal only through a console that both share.
_ON_WINDOWS = """
import os, runpy, signal, sys, threading, time
def watch(ending):
    while not os.path.exists(ending):
        time.sleep(0.01)
    signal.raise_signal(signal.SIGBREAK)
threading.Thread(target=watch, args=(sys.argv.pop(1),), daemon=True).start()
runpy.run_module("studio", run_name="__main__")
"""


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
        ask_to_end(self.process)
        return self.ended()

    def ended(self):
        printed = "".join(self.process.communicate())
        assert (self.process.returncode, "Traceback" in printed) == (0, False), printed
        return printed


def answer_on(connection):
    with contextlib.closing(connection):
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def ask_to_end(process):
    if sys.platform == "win32":
        process.ending.touch()
    else:
        process.terminate()


def studio_that_can_be_ended(ending):
    return [sys.executable, "-c", _ON_WINDOWS, ending] if sys.platform == "win32" else STUDIO


def launch(path, *flags, token=TOKEN, **options):
    ending = path.with_name(f"end-{os.urandom(4).hex()}")
    studio = studio_that_can_be_ended(ending)
    process = subprocess.Popen(
        [*studio, "serve", str(path), "--port", "0", *map(str, flags)],
        env=os.environ | {"STUDIO_TOKEN": token} | options.pop("env", {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        **options,
    )
    process.ending = ending
    return process


@contextlib.contextmanager
def serving(folder, data, *flags, **options):
    with launch(written(folder, data), "--json", *flags, **options) as process:
        try:
            yield (served := Served(process))
            if process.returncode is None:
                served.stop()
        finally:
            process.kill()
