"""Writes the licences of all that the app holds into one file, from the packages' own files."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from installers.interpreter import environment
from installers.steps import BuildError, files_in, put, run
from installers.target import NAME, PACKAGING, ROOT, Target
from studio import bundled

FILE = bundled.LICENCES

_IS_NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_STANDARD = PACKAGING / "licences"
# These packages name no licence, or bring the text of another than the one under which the app uses them.
_USED_UNDER = {"pyside6_essentials": "LGPL-3.0", "shiboken6": "LGPL-3.0", "tokenizers": "Apache-2.0"}


@dataclass(frozen=True)
class Part:
    name: str
    version: str
    licence: str
    files: tuple[Path, ...]

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}" + (f" ({self.licence})" if self.licence else "")

    def texts(self) -> list[str]:
        """A package that brings no text gets the standard one of the licence that it names."""
        # "LGPL-3.0" also finds the GPL, which it supplements.
        standard = [file for file in _STANDARD.iterdir() if file.stem in self.licence]
        if not (files := self.files or standard):
            raise BuildError(
                f"{self.title} has no licence text. Add it to {_STANDARD}, named as it is named."
            )
        return [file.read_text("utf-8", errors="replace").strip() for file in sorted(files)]


def write_licences(target: Target) -> None:
    packages = list(_python_packages(target))
    qt = next(part.version for part in packages if part.name.lower() == "pyside6_essentials")
    preface = (PACKAGING / "notice.txt").read_text("utf-8").format(qt=qt, series=qt.rpartition(".")[0])
    crates = crates_of(ROOT / "core_rs/bridge", target)
    put(target.app / FILE, preface + describe([*_interpreter(target), *packages, *crates]))


def describe(parts: Iterable[Part]) -> str:
    """A text that several parts share stands once, beneath all their names."""
    holders: dict[str, dict[str, None]] = {}
    for part in parts:
        for text in part.texts():
            holders.setdefault(text, {})[part.title] = None
    rule = "=" * 80
    return "".join("\n".join(("", rule, *titles, rule, "", text, "")) for text, titles in holders.items())


def _python_packages(target: Target) -> Iterator[Part]:
    for package in sorted(distributions(path=[str(target.packages)]), key=lambda one: one.name.lower()):
        if package.name == NAME:
            continue
        if licence := _USED_UNDER.get(package.name.lower()):
            yield Part(package.name, package.version, licence, ())
            continue
        notices = (
            target.packages / file
            for file in package.files or ()
            if _IS_NOTICE.search(str(file)) and file.suffix not in (".py", ".pyc", ".json")
        )
        named = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or [""]
        licence = named[0] if len(named[0]) < 80 else ""
        yield Part(package.name, package.version, licence, tuple(filter(Path.is_file, notices)))


def _interpreter(target: Target) -> Iterator[Part]:
    shipped = {file.name for folder in (target.prefix, target.prefix / "lib") for file in folder.glob("*.*")}
    # One package can bring the link, and another the file behind it.
    shipped |= {(environment(target) / "lib" / name).resolve().name for name in shipped}
    for record in sorted(environment(target).glob("conda-meta/*.json")):
        about = json.loads(record.read_bytes())
        if about["name"] == "python" or any(Path(file).name in shipped for file in about["files"]):
            notices = files_in(Path(about["extracted_package_dir"], "info/licenses"))
            yield Part(about["name"], about["version"], about["license"], tuple(notices))


def crates_of(crate: Path, target: Target) -> Iterator[Part]:
    """All that a crate links, apart from our own."""
    manifest = ("--locked", "--manifest-path", crate / "Cargo.toml")
    tree = run(
        *("cargo", "tree", "-q", *manifest, "--target", target.rust),
        *("--edges", "normal,no-proc-macro", "--prefix", "none"),
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    about: dict[str, Any] = json.loads(
        run("cargo", "metadata", "-q", *manifest, "--format-version", "1", "--filter-platform", target.rust)
    )
    for one in about["packages"]:
        if one["source"] and (one["name"], f"v{one['version']}") in linked:
            files = files_in(Path(one["manifest_path"]).parent)
            notices = (file for file in files if _IS_NOTICE.match(file.name) and file.suffix != ".rs")
            yield Part(one["name"], one["version"], one["license"] or "", tuple(notices))
