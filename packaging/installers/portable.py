"""Packs the Linux app as one file: the starter in packaging/portable, and behind it the app as tar.zst."""

import hashlib
import os
import re
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

import zstandard

from installers import licences
from installers.binaries import check_glibc, needs
from installers.deb import BASE, PACKAGES
from installers.steps import BuildError, fresh, put, remove, run
from installers.target import PACKAGING, Target

_CRATE = PACKAGING / "portable"


def make(target: Target) -> Path:
    app = fresh(target.work / "portable")
    shutil.copytree(target.app, app, symlinks=True, copy_function=os.link, dirs_exist_ok=True)
    parts = [*_add_spare_libraries(app / "spare", target), *licences.crates_of(_CRATE, target)]
    notices = (app / licences.FILE).read_text("utf-8") + licences.describe(parts)
    # It is a link to the file that the .deb holds.
    remove(app / licences.FILE)
    put(app / licences.FILE, notices)
    put(target.installer("-portable-licences.txt"), notices)

    check_glibc(starter := build_starter(target))
    return pack(starter, app, target.installer(".run"), level=19)


def build_starter(target: Target) -> Path:
    built = target.work / "starter"
    run("cargo", "build", "-q", "--release", "--locked", "--target-dir", built, cwd=_CRATE)
    return built / "release/supervisor-studio-portable"


def pack(starter: Path, app: Path, path: Path, level: int) -> Path:
    settings = zstandard.ZstdCompressionParameters.from_level(
        level, window_log=26, enable_ldm=True, write_checksum=True, threads=-1
    )
    remove(path)
    with path.open("w+b") as file:
        start = file.write(starter.read_bytes())
        with (
            zstandard.ZstdCompressor(compression_params=settings).stream_writer(
                file, closefd=False
            ) as stream,
            tarfile.open(fileobj=stream, mode="w|", format=tarfile.GNU_FORMAT) as archive,
        ):
            archive.add(app, ".", filter=_without_owner)
        file.seek(0)
        build = hashlib.file_digest(file, "sha256").digest()[:8]
        file.write(start.to_bytes(8, "big") + build + b"SVSTUDIO")
    path.chmod(0o755)
    return path


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _add_spare_libraries(folder: Path, target: Target) -> Iterator[licences.Part]:
    """Copies of this machine's, for a system that lacks one. No package manager fetches them."""
    listed = run("/sbin/ldconfig", "-p")
    here = dict(reversed(re.findall(r"^\s*(\S+) \(.*x86-64.*\) => (.+)$", listed, re.MULTILINE)))
    order: list[str] = []

    def add(name: str) -> None:
        if name in BASE or name in order or (target.prefix / "lib" / name).exists():
            return
        if name not in here:
            raise BuildError(f"{name} is needed. Install {PACKAGES.get(name, 'it')}, then try again.")
        for need in needs(put(folder / name, Path(here[name]).read_bytes())):
            add(need)
        order.append(name)

    for name in PACKAGES:
        add(name)
    # Each comes after all that it needs. studio/ui/system.py reads this.
    put(folder / "order.txt", "\n".join(order) + "\n")
    owners = run("dpkg-query", "--search", *(f"*/x86_64-linux-gnu/{name}" for name in order))
    for package in sorted({line.partition(": ")[0] for line in owners.splitlines()}):
        source = run("dpkg-query", "--show", "-f", "${source:Package} ${source:Version}", package)
        name = package.partition(":")[0]
        notice = Path("/usr/share/doc", name, "copyright")
        # Debian's notices refer to these, and do not quote them.
        common = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text("utf-8", "replace"))
        files = {notice, *(Path(one).resolve() for one in common if Path(one).exists())}
        yield licences.Part(name, f"from `apt-get source {source.replace(' ', '=')}`", "", tuple(files))
