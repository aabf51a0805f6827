import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from filelock import FileLock
from PySide6.QtCore import qVersion

from tests.support.systems import only_on

ROOT = Path(__file__).parents[2]
WORKFLOWS = sorted(ROOT.glob(".github/workflows/*.yml"))
ACTIONLINT = "1.7.12"


def jobs(name):
    return yaml.safe_load((ROOT / ".github/workflows" / name).read_bytes())["jobs"]


@pytest.fixture
def linters():
    folder = ROOT / ".tools" / f"actionlint-{ACTIONLINT}"
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (installed := folder / "installed").exists():
            assert shutil.which("micromamba"), "Install micromamba: this test gets actionlint with it."
            shutil.rmtree(folder, ignore_errors=True)
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(folder)]
            channel = ["--override-channels", "--channel", "conda-forge"]
            subprocess.run([*command, *channel, f"actionlint={ACTIONLINT}", "shellcheck"], check=True)
            installed.touch()
    return folder / "bin"


@only_on("linux", "once is enough")
def test_actionlint_and_shellcheck_pass(linters):
    subprocess.run([linters / "actionlint", "-shellcheck", linters / "shellcheck", *WORKFLOWS], check=True)
    scripts = ("packaging/macos/check", "packaging/fetch-qt-source")
    subprocess.run([linters / "shellcheck", *scripts], cwd=ROOT, check=True)


def test_actions_are_pinned_and_scripts_exist():
    steps = [step for file in WORKFLOWS for job in jobs(file.name).values() for step in job.get("steps", ())]
    assert all(re.fullmatch(r".+@[0-9a-f]{40}", step["uses"]) for step in steps if "uses" in step)
    commands = "\n".join(step.get("run", "") for step in steps)
    scripts = set(re.findall(r"(?:packaging|scripts|\.ci)/[\w./-]+", commands))
    assert len(scripts) > 5
    assert [
        name for name in scripts if not os.access(ROOT / name, os.R_OK if Path(name).suffix else os.X_OK)
    ] == []


def test_only_the_steps_that_sign_have_secrets_and_only_publishing_may_write():
    release = jobs("release.yml")
    assert [name for name, job in release.items() if "permissions" in job] == ["publish"]
    signing = {
        name: value
        for step in release["installers"]["steps"]
        if "sign" in step.get("name", "")
        for name, value in step["env"].items()
    }
    assert sum(file.read_text("utf-8").count("{{ secrets.") for file in WORKFLOWS) == len(signing)
    builder = "".join(file.read_text("utf-8") for file in ROOT.glob("packaging/installers/*.py"))
    manual = (ROOT / "docs/releasing.md").read_text("utf-8")
    for name, value in signing.items():
        assert value == f"${{{{ secrets.{name} }}}}"
        assert f'"{name}"' in builder and f"`{name}`" in manual


def test_nothing_is_published_before_every_other_job_has_passed():
    release = jobs("release.yml")

    def before(name):
        needs = release[name].get("needs", [])
        return {
            one for need in ([needs] if isinstance(needs, str) else needs) for one in (need, *before(need))
        }

    assert before("publish") == set(release) - {"publish"}


def test_the_source_that_is_published_is_that_of_the_qt_in_the_app():
    assert f"pyside6-essentials=={qVersion()}\n" in (ROOT / "constraints.txt").read_text("utf-8")
