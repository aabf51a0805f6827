"""Assembles the app's folder, which every installer then wraps."""

import shutil
import sys
from pathlib import Path

from installers.interpreter import add_interpreter
from installers.licences import write_licences
from installers.pruning import UNUSED_PACKAGES, prune
from installers.steps import BuildError, fresh, put, run, say
from installers.target import MACOS, PACKAGING, PYTHON, ROOT, Target


def assemble(target: Target, wheel: Path | None) -> dict[str, Path]:
    """Returns the libraries that must come from the system, each with a file that needs it."""
    wheel = wheel or _build_wheel(target)
    say("Gathering Python and the packages")
    fresh(target.app)
    add_interpreter(target)
    run(
        *("uv", "pip", "install", "-q", "--link-mode", "copy", "--only-binary", ":all:"),
        *("--python-version", PYTHON, "--python-platform", target.wheels, "--target", target.packages),
        *("--excludes", put(target.work / "unused.txt", "\n".join(UNUSED_PACKAGES))),
        *("-c", ROOT / "constraints.txt", wheel),
        env={"MACOSX_DEPLOYMENT_TARGET": MACOS},
    )
    say("Pruning")
    outside = prune(target)
    shutil.copy(ROOT / "LICENSE", target.app / "LICENSE.txt")
    write_licences(target)
    _compile(target)
    return outside


def build_launcher(path: Path, python: str) -> None:
    """For Linux and macOS. `python` is the way from the launcher's folder to the interpreter."""
    run(
        *("cc", "-O2", "-Wall", "-Wextra", "-Werror", f'-DPYTHON="{python}"', "-o", path),
        PACKAGING / "launcher.c",
        env={"MACOSX_DEPLOYMENT_TARGET": MACOS},
    )


def _build_wheel(target: Target) -> Path:
    if not target.is_this_machine:
        raise BuildError(f"The core cannot be built for {target.system} here. Give its wheel with --wheel.")
    say("Building the wheel")
    folder = fresh(target.work / "wheel")
    run("maturin", "build", "-q", "--release", "--out", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def _compile(target: Target) -> None:
    """An installed app cannot write its own bytecode, and would start three times slower without."""
    say("Compiling")
    python = target.interpreter if target.is_this_machine else Path(sys.executable)
    if not target.is_this_machine and not sys.version.startswith(f"{PYTHON}."):
        raise BuildError(f"To build for another system, run this with Python {PYTHON}.")
    run(
        *(python, "-I", "-B", "-m", "compileall", "-q", "-f", "-j", "0", "-s", target.app),
        # Installers do not keep the times of files, by which bytecode is otherwise judged.
        *("--invalidation-mode", "unchecked-hash", target.standard_library),
    )
