"""What is built, for which system, and where."""

import platform
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).parents[2]
PACKAGING = ROOT / "packaging"
DIST = ROOT / "dist"

NAME = "supervisor-studio"
TITLE = "Supervisor Studio"
VERSION: str = tomllib.loads((ROOT / "core_rs/Cargo.toml").read_text("utf-8"))["workspace"]["package"][
    "version"
]
PYTHON = "3.11"
# The oldest systems for which every package has a wheel.
GLIBC = "2.34"
# PySide's wheel names 14, but was compiled for 26 and uses a part of libc++ that is promised only from 15.4.
MACOS = "15.4"

System = Literal["linux", "windows", "macos"]


@dataclass(frozen=True)
class Target:
    system: System
    processor: str
    conda: str
    wheels: str
    rust: str

    @property
    def is_this_machine(self) -> bool:
        return self == this_machine()

    @property
    def work(self) -> Path:
        return ROOT / "build" / self.system

    @property
    def app(self) -> Path:
        """The app as it is installed. It runs from wherever it lies."""
        return self.work / NAME

    @property
    def prefix(self) -> Path:
        return self.app / "python"

    @property
    def interpreter(self) -> Path:
        # Its name is the one that a list of processes shows.
        return self.prefix / ("python.exe" if self.system == "windows" else f"bin/{NAME}")

    @property
    def standard_library(self) -> Path:
        return self.prefix / ("Lib" if self.system == "windows" else f"lib/python{PYTHON}")

    @property
    def packages(self) -> Path:
        return self.standard_library / "site-packages"

    def installer(self, ending: str) -> Path:
        return DIST / f"{NAME}-{VERSION}-{self.system}-{self.processor}{ending}"


TARGETS: dict[str, Target] = {
    "linux": Target("linux", "x86_64", "linux-64", "x86_64-manylinux_2_34", "x86_64-unknown-linux-gnu"),
    "windows": Target("windows", "x86_64", "win-64", "x86_64-pc-windows-msvc", "x86_64-pc-windows-msvc"),
    "macos": Target("macos", "arm64", "osx-arm64", "aarch64-apple-darwin", "aarch64-apple-darwin"),
}


def this_machine() -> Target | None:
    target = TARGETS.get({"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform))
    processor = platform.machine().lower().replace("amd64", "x86_64")
    return target if target and target.processor == processor else None
