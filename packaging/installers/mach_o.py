"""Checks that macOS will find what each program and library of an app loads, and drops their Intel halves."""

import struct
from collections.abc import Iterator
from pathlib import Path

import lief

from installers.binaries import binaries_in, needs
from installers.steps import BuildError

_UNIVERSAL, _ARM64 = b"\xca\xfe\xba\xbe", 0x0100000C
_IN_MACOS = ("/usr/lib/", "/System/Library/")


def mach_o_in(folder: Path) -> list[Path]:
    return [path for path in binaries_in(folder) if lief.is_macho(path)]


def thin(path: Path) -> None:
    whole = path.read_bytes()
    if whole.startswith(_UNIVERSAL):
        for index in range(struct.unpack_from(">I", whole, 4)[0]):
            processor, _, start, size = struct.unpack_from(">4I", whole, 8 + 20 * index)
            if processor == _ARM64:
                path.write_bytes(whole[start : start + size])


def check_loading(bundle: Path, interpreter: Path) -> None:
    problems = [
        f"{path.relative_to(bundle)} {problem}"
        for path in mach_o_in(bundle)
        for problem in _problems(path, bundle, interpreter)
    ]
    if problems:
        raise BuildError("\n".join(("The app would not work on another Mac.", *problems)))


def _problems(path: Path, bundle: Path, interpreter: Path) -> Iterator[str]:
    binary = lief.parse(path)
    if (
        not isinstance(binary, lief.MachO.Binary)
        or binary.header.cpu_type != lief.MachO.Header.CPU_TYPE.ARM64
    ):
        yield "is not for Apple silicon"
        return
    # The loader also searches the folders that the running program names.
    folders = [*_search_folders(path), *_search_folders(interpreter)]
    for need in needs(path):
        spelt = need.replace("@loader_path", str(path.parent))
        places = [Path(spelt.replace("@rpath", folder)).resolve() for folder in folders or [""]]
        is_inside = any(place.is_file() and place.is_relative_to(bundle.resolve()) for place in places)
        if not need.startswith(_IN_MACOS) and not (need.startswith("@") and is_inside):
            yield f"loads {need}, which is neither in the app nor in macOS"


def _search_folders(path: Path) -> list[str]:
    binary = lief.parse(path)
    listed = binary.rpaths if isinstance(binary, lief.MachO.Binary) else ()
    relative = (one.path for one in listed if one.path.startswith("@loader_path"))
    return [one.replace("@loader_path", str(path.parent)) for one in relative]
