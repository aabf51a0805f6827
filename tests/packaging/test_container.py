"""The image and the compose file: linted, and their commands run without a container."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

from tests.support import temporal
from tests.support.hosted import refusal_in
from tests.support.node_peers import free_port
from tests.support.systems import only_on
from tests.support.teams import two_views, until, written

pytestmark = only_on("linux", "the image is for Linux")

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "packaging" / "container"
COMPOSE, TALLY = "5.5.1", "0.45.0"
TOKEN = "planted-token-0123456789"


@pytest.fixture(scope="module")
def linters():
    folder = ROOT / ".tools" / f"container-{COMPOSE}-{TALLY}"
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (installed := folder / "installed").exists():
            assert shutil.which("micromamba"), "Install micromamba: this test gets Docker Compose with it."
            shutil.rmtree(folder, ignore_errors=True)
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(folder)]
            channel = ["--override-channels", "--channel", "conda-forge"]
            subprocess.run([*command, *channel, f"docker-compose={COMPOSE}"], check=True)
            uv = ROOT / ".tools" / "uv" / "bin" / "uv"
            subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder / "tally"], check=True)
            wanted = f"tally-cli=={TALLY}"
            subprocess.run(
                [uv, "pip", "install", "--quiet", "--python", folder / "tally", wanted], check=True
            )
            installed.touch()
    return folder


def composed(linters, **variables):
    """Without the `.env` that somebody may keep beside it."""
    command = [
        linters / "bin" / "docker-compose",
        "--file",
        FOLDER / "compose.yaml",
        "--env-file",
        os.devnull,
    ]
    flags = ["config", "--format", "json", "--no-env-resolution"]
    return subprocess.run([*command, *flags], env=variables, capture_output=True, text=True)


def instruction(name):
    """The rest of the last line that begins so."""
    text = (FOLDER / "Dockerfile").read_text("utf-8").replace("\\\n", "")
    return re.findall(rf"^{name} (.*)$", text, re.MULTILINE)[-1]


def test_the_linters_pass_and_the_versions_are_those_that_are_tested(linters):
    # Its slow checks would ask a registry about the base images.
    flags = ["--no-config", "--slow-checks", "off", "--fail-level", "warning", "--context", ROOT]
    subprocess.run([linters / "tally" / "bin" / "tally", "lint", *flags, FOLDER / "Dockerfile"], check=True)
    assert "Set STUDIO_TOKEN" in composed(linters).stderr
    done = composed(linters, STUDIO_TOKEN=TOKEN)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert services["temporal"]["image"] == f"temporalio/temporal:{temporal.VERSION}"
    assert {port["host_ip"] for one in services.values() for port in one.get("ports", ())} == {"127.0.0.1"}
    assert services["worker"]["deploy"]["replicas"] == 2
    assert int(instruction("USER").partition(":")[0]) > 0

    least = tomllib.loads((ROOT / "core_rs/Cargo.toml").read_text("utf-8"))["workspace"]["package"]
    rust = re.search(r"FROM rust:1\.(\d+)\.\d+-", (FOLDER / "Dockerfile").read_text("utf-8"))
    assert int(rust[1]) >= int(least["rust-version"].split(".")[1])


class Stack:
    """Runs a container's commands here: on loopback and free ports, in a folder, and with no Qt to import."""

    def __init__(self, folder, leaving):
        self.folder, self._leaving = folder, leaving
        self._ports = {usual: str(free_port()) for usual in ("7233", "8233", "8000")}
        self.url = f"http://127.0.0.1:{self._ports['8000']}"
        for name in ("project", "temporal", "without/PySide6"):
            (folder / name).mkdir(parents=True)
        (folder / "without/PySide6/__init__.py").write_text("raise SystemExit('The image has no Qt.')")
        programs = [Path(sys.executable).parent, temporal.program().parent]
        self._environment = {
            "PATH": os.pathsep.join(map(str, programs)),
            "PYTHONPATH": str(folder / "without"),
            "HOME": str(folder),
            "STUDIO_HOME": str(folder / "data"),
            "TEMPORAL_VERSION_CHECK_DISABLED": "1",
        }

    def _launch(self, command, environment, output):
        def here(word):
            word = re.sub(r"\b(7233|8233|8000)\b", lambda found: self._ports[found[0]], word)
            word = word.replace("0.0.0.0", "127.0.0.1").replace("//temporal:", "//127.0.0.1:")
            return word.replace("/home/temporal", str(self.folder / "temporal"))

        given = {name: value for name, value in environment.items() if value is not None}
        return subprocess.Popen(
            list(map(here, command)),
            cwd=self.folder / "project",
            env=self._environment | given,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def passes(self, check):
        return self._launch(check, {}, subprocess.DEVNULL).wait() == 0

    def up(self, command, environment=None):
        log = self.folder / f"{os.urandom(3).hex()}.log"
        with log.open("wb") as output:
            process = self._launch(command, environment or {}, output)
        process.log = log
        self._leaving.callback(process.wait)
        self._leaving.callback(process.kill)
        return process

    def await_health(self, process, words, check):
        def has_said():
            assert process.poll() is None, process.log.read_text()
            return words in process.log.read_text()

        # Only so that no core is spent on checks meanwhile.
        until(has_said)
        until(lambda: self.passes(check))


@pytest.fixture
def stack(tmp_path):
    with contextlib.ExitStack() as leaving:
        yield Stack(tmp_path, leaving)


def stopped(process):
    """As `docker stop` does it."""
    process.terminate()
    return process.wait()


def health_check():
    return json.loads(instruction("HEALTHCHECK").partition(" CMD ")[2])


def test_the_image_serves_a_project_and_is_healthy_only_meanwhile(stack):
    written(stack.folder / "project", two_views(), "project.json")
    command = json.loads(instruction("ENTRYPOINT")) + json.loads(instruction("CMD"))
    server = stack.up(command, {"STUDIO_TOKEN": TOKEN})
    stack.await_health(server, "Serving", health_check())
    answer = httpx.post(
        stack.url, json={"input": "q"}, headers={"authorization": f"Bearer {TOKEN}"}, timeout=90
    )
    assert answer.json()["status"] == "waiting"
    assert (stopped(server), stack.passes(health_check())) == (0, False)


def test_the_composed_services_carry_a_run_through_a_restart_of_temporal(linters, stack, server):
    written(stack.folder / "project", two_views(server), "mine.json")
    services = json.loads(composed(linters, STUDIO_TOKEN=TOKEN, PROJECT_FILE="mine.json").stdout)["services"]
    entry = json.loads(instruction("ENTRYPOINT"))

    def temporal_up():
        process = stack.up(["temporal", *services["temporal"]["command"]])
        stack.await_health(process, "Metrics:", services["temporal"]["healthcheck"]["test"][1:])
        return process

    front = stack.up(entry + services["serve"]["command"], services["serve"]["environment"])
    stack.await_health(front, "Serving", ["python", "-c", ""])
    assert not stack.passes(health_check())
    headers = {"authorization": f"Bearer {TOKEN}", "host": "serve:8000"}
    with httpx.Client(base_url=stack.url, headers=headers, timeout=90) as caller:
        refused = caller.post("/workflow/start", json={"input": "lost"})
        assert (refused.status_code, refused.json()["error"]["code"]) == (503, "temporal_unreachable")
        first = temporal_up()
        stack.await_health(front, "Serving", health_check())
        run_id = caller.post("/workflow/start", json={"input": "q"}).json()["run_id"]
        assert caller.get(f"/workflow/status/{run_id}").json()["status"] == "running"
        first.kill()
        first.wait()
        until(lambda: caller.get("/health").is_error)
        assert refusal_in(caller.get("/health")) == (503, "temporal_unreachable")

        temporal_up()
        # Its replicas are alike, so one stands for both.
        worker = stack.up(entry + services["worker"]["command"])
        stack.await_health(worker, "Working for", services["worker"]["healthcheck"]["test"][1:])
        until(lambda: [one["run_id"] for one in caller.get("/workflow/approvals").json()] == [run_id])
        result = caller.post(f"/workflow/approve/{run_id}", json={}).json()
        assert (result["status"], result["output"]) == ("completed", "For(q) / Against(q)")
        assert [one["run_id"] for one in caller.get("/workflow/history").json()] == [run_id]
    assert len(server.requests) == 2
    assert (stopped(front), stopped(worker)) == (0, 0)
