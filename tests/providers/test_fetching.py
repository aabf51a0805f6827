"""Fetching an offer from a hub on loopback: resumed, checked, cancelled and installed whole."""

import dataclasses
import hashlib
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from studio.errors import StudioError
from studio.providers.builtin.catalogue import DEFAULT, OFFERS, HubFile
from studio.providers.builtin.library import Library
from tests.providers.toy_model import write_toy_model

WEIGHTS = b"GGUF" + random.Random(0).randbytes(3 * 2**20)


class HubHandler(BaseHTTPRequestHandler):
    """Like the real hub, it redirects to where the file is stored."""

    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        if self.path.startswith(f"/{DEFAULT.repository}/resolve/{DEFAULT.revision}/"):
            return self.answer(302, {"Location": f"/storage/{name}"})
        hub.ranges.append(self.headers["Range"])
        if hub.refusal:
            return self.answer(hub.refusal, {"Content-Type": "text/html"}, b"<html>No</html>")
        content = hub.files[name]
        if not (self.headers["Range"] and hub.resumes):
            return self.answer(200, {}, content)
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        span = f"bytes {start}-{len(content) - 1}/{len(content)}"
        return self.answer(206, {"Content-Range": span}, content[start:])

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: self.server.cut_after])

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    refusal = cut_after = None
    resumes = True

    def publish(self, files):
        self.files, self.ranges = files, []
        listed = [HubFile(name, len(data), hashlib.sha256(data).hexdigest()) for name, data in files.items()]
        self.offer = dataclasses.replace(DEFAULT, files=tuple(listed))

    def handle_error(self, *_):
        assert isinstance(sys.exception(), ConnectionError)


@pytest.fixture
def hub(monkeypatch):
    with Hub(("127.0.0.1", 0), HubHandler) as hub:
        hub.publish({"model.gguf": WEIGHTS})
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}/")
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "models")


def fetch(library, hub, progress=lambda *_: None, cancelled=lambda: False):
    return library.fetch(hub.offer, progress, cancelled)


def failure(library, *arguments):
    with pytest.raises(StudioError) as caught:
        fetch(library, *arguments)
    assert library.installed() == []
    return caught.value


def stored(tmp_path):
    return [path.name for path in (tmp_path / "models").rglob("*") if path.suffix != ".lock"]


def interrupt(library, hub):
    hub.cut_after = 1000
    assert failure(library, hub).code == "download_failed"
    hub.cut_after = None


def test_a_model_is_fetched_once_with_progress(library, hub, tmp_path):
    reports = []
    path = fetch(library, hub, lambda *report: reports.append(report))
    assert path.read_bytes() == WEIGHTS
    assert (library.locate(DEFAULT.id), library.locate(None), fetch(library, hub)) == (path, path, path)
    assert (hub.ranges, stored(tmp_path)) == ([None], ["qwen3-4b.gguf"])
    size = len(WEIGHTS)
    assert (reports[0], reports[-1]) == (("Downloading", 0, size), ("Checking", size, size))
    downloaded = [done for stage, done, _ in reports if stage == "Downloading"]
    assert (downloaded, downloaded[-1]) == (sorted(downloaded), size)


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_continues_whether_or_not_the_hub_knows_ranges(library, hub, resumes):
    interrupt(library, hub)
    hub.resumes = resumes
    assert fetch(library, hub).read_bytes() == WEIGHTS
    assert hub.ranges == [None, "bytes=1000-"]


def test_a_cancelled_download_keeps_what_arrived(library, hub, tmp_path):
    reports = []
    error = failure(library, hub, lambda *report: reports.append(report), lambda: len(reports) == 1)
    kept = (tmp_path / "models/qwen3-4b.partial/model.gguf").stat().st_size
    assert (error.code, 0 < kept < len(WEIGHTS)) == ("download_cancelled", True)
    assert fetch(library, hub).read_bytes() == WEIGHTS
    assert hub.ranges == [None, f"bytes={kept}-"]


@pytest.mark.parametrize("served", [WEIGHTS[::-1], WEIGHTS + b"more"], ids=["changed", "longer"])
def test_wrong_content_is_deleted_and_the_next_try_starts_afresh(library, hub, served):
    hub.files = {"model.gguf": served}
    assert failure(library, hub).code == "checksum_mismatch"
    hub.files = {"model.gguf": WEIGHTS}
    assert fetch(library, hub).read_bytes() == WEIGHTS
    assert hub.ranges == [None, None]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_model_that_the_hub_withholds_is_unavailable(library, hub, status):
    hub.refusal = status
    error = failure(library, hub)
    assert error.code == "model_unavailable"
    assert error.message == (
        f"127.0.0.1:{hub.server_port} does not give out Qwen3 4B Instruct to this computer "
        f"(error {status}). Choose another model."
    )


@pytest.mark.parametrize("status", [200, 429, 503], ids=["sign-in page", "busy", "down"])
def test_network_trouble_does_not_cost_what_has_arrived(library, hub, status):
    interrupt(library, hub)
    hub.refusal = status
    assert failure(library, hub).code == "download_failed"
    hub.refusal = None
    fetch(library, hub)
    assert hub.ranges == [None, "bytes=1000-", "bytes=1000-"]


def test_a_hub_that_is_down_is_network_trouble(library, hub):
    hub.shutdown()
    hub.server_close()
    assert failure(library, hub).code == "download_failed"


def test_free_space_is_checked_before_anything_is_downloaded(library, hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2 * 10**6))
    error = failure(library, hub)
    assert (error.code, hub.ranges) == ("disk_full", [])
    assert error.message.startswith("Qwen3 4B Instruct needs 53 MB of free space")


def test_a_folder_that_cannot_be_written_is_explained(library, hub, tmp_path):
    (tmp_path / "models").write_text("a file in the way")
    assert failure(library, hub).code == "model_storage"


def test_safetensors_are_converted_and_removed_even_after_a_cancelled_conversion(library, hub, tmp_path):
    hub.publish({path.name: path.read_bytes() for path in write_toy_model(tmp_path / "toy").iterdir()})
    stages = []
    error = failure(library, hub, lambda stage, *_: stages.append(stage), lambda: "Preparing" in stages)
    assert error.code == "download_cancelled"
    assert list(dict.fromkeys(stages)) == ["Downloading", "Checking", "Preparing"]
    assert fetch(library, hub).read_bytes()[:4] == b"GGUF"
    assert (hub.ranges, stored(tmp_path)) == ([None] * 4, ["qwen3-4b.gguf"])


def test_two_fetches_at_once_download_once(library, hub, tmp_path):
    first_is_downloading, second_is_waiting = threading.Event(), threading.Event()

    def hold(*_):
        first_is_downloading.set()
        second_is_waiting.wait(60)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(fetch, library, hub, hold)
        first_is_downloading.wait(60)
        second = fetch(Library(tmp_path / "models"), hub, lambda *_: second_is_waiting.set())
    assert (first.result(), second.read_bytes(), hub.ranges) == (second, WEIGHTS, [None])


def test_another_process_is_waited_for_until_it_dies(library, hub, tmp_path, pytestconfig):
    program = (
        "import pathlib, sys\n"
        "from studio.providers.builtin import catalogue, library\n"
        "hold = lambda *_: (print(flush=True), sys.stdin.read())\n"
        "never = lambda: False\n"
        "library.Library(pathlib.Path(sys.argv[1])).fetch(catalogue.DEFAULT, hold, never)\n"
    )
    command = [sys.executable, "-c", program, tmp_path / "models"]
    with subprocess.Popen(
        command, cwd=pytestconfig.rootpath, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        stages = []
        path = fetch(library, hub, lambda stage, *_: (stages.append(stage), other.kill()))
    assert list(dict.fromkeys(stages)) == ["Waiting for another window", "Downloading", "Checking"]
    assert path.read_bytes() == WEIGHTS


def test_every_offer_is_pinned_to_a_commit_and_to_checksums(monkeypatch):
    monkeypatch.delenv("HF_ENDPOINT", raising=False)
    assert len({offer.id for offer in OFFERS}) == len(OFFERS)
    assert {(offer.host, len(bytes.fromhex(offer.revision))) for offer in OFFERS} == {("huggingface.co", 20)}
    assert {len(bytes.fromhex(file.sha256)) for offer in OFFERS for file in offer.files} == {32}


def test_a_file_that_is_shorter_at_the_hub_is_kept_until_the_hub_denies_the_rest(library, hub):
    hub.files["model.gguf"] = WEIGHTS[:1000]
    assert "it ended early" in failure(library, hub).message
    hub.refusal = 416
    failure(library, hub)
    hub.refusal, hub.files["model.gguf"] = None, WEIGHTS
    fetch(library, hub)
    assert hub.ranges == [None, "bytes=1000-", None]
