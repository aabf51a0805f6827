"""Runs the build's programs, and handles its folders."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path


class BuildError(Exception):
    """Its text names the cause and the remedy."""


def run(*words: str | Path, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """What the program printed. An error leaves out its arguments, because a password can be one."""
    if not (program := shutil.which(words[0])):
        raise BuildError(f"{words[0]} is needed. Install it, then try again.")
    done = subprocess.run(
        [program, *words[1:]],
        env=os.environ | dict(env or {}),
        cwd=cwd,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise BuildError(f"{Path(program).name} failed with exit code {done.returncode}.\n{done.stdout}")
    return done.stdout


def say(step: str) -> None:
    print(step, flush=True)


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def remove_matching(folder: Path, *patterns: str) -> None:
    for pattern in patterns:
        remove(*folder.glob(pattern))


def fresh(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def put(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
