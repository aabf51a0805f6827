"""Reads which libraries a program or a library loads, in the formats of all three systems."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import lief

from installers.steps import BuildError, files_in, run
from installers.target import GLIBC

_MARKS = (b"\x7fELF", b"MZ\x90\x00", b"MZx\x00", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")

lief.logging.disable()


def binaries_in(folder: Path) -> list[Path]:
    return [path for path in files_in(folder) if _is_binary(path)]


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _MARKS


def needs(path: Path) -> list[str]:
    """As the file spells them: a name, or on macOS a path."""
    match lief.parse(path):
        case lief.ELF.Binary() as elf:
            return [str(name) for name in elf.libraries]
        case lief.PE.Binary() as pe:
            return [str(one.name) for one in (*pe.imports, *pe.delay_imports)]
        case lief.MachO.Binary() as macho:
            return [
                one.name for one in macho.libraries if one.command != lief.MachO.LoadCommand.TYPE.ID_DYLIB
            ]
        case _:
            return []


def follow(roots: Iterable[Path], among: Iterable[Path]) -> tuple[set[Path], dict[str, Path]]:
    """All that the roots load, themselves included; and what must come from the system, with who needs it."""
    by_name: dict[str, list[Path]] = {}
    for path in among:
        by_name.setdefault(path.name.lower(), []).append(path)
    reached, outside = set(roots), dict[str, Path]()
    waiting = sorted(reached)
    while waiting:
        path = waiting.pop()
        for need in needs(path):
            if not (found := by_name.get(PurePosixPath(need).name.lower())):
                outside.setdefault(need, path)
            waiting += [one for one in found or () if one not in reached]
            reached.update(found or ())
    return reached, outside


def check_glibc(binary: Path) -> None:
    """What is compiled here can need a newer C library than the app promises to."""
    versions = run("readelf", "--version-info", binary, env={"LC_ALL": "C"})
    newest = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", versions)), default=0)
    if newest > int(GLIBC.removeprefix("2.")):
        raise BuildError(f"{binary.name} needs glibc 2.{newest}, not {GLIBC}. Build on an older system.")
