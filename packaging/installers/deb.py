"""Packs the Linux app as a Debian package. It has no scripts, so it never touches a user's data."""

import gzip
import hashlib
import os
import shutil
from email.utils import formatdate
from pathlib import Path

from installers import licences
from installers.steps import files_in, fresh, put, run
from installers.target import GLIBC, NAME, PACKAGING, ROOT, VERSION, Target

_SOURCE = PACKAGING / "linux"
_C = ("libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0", "libutil.so.1")
BASE = {
    **dict.fromkeys((*_C, "ld-linux-x86-64.so.2"), f"libc6 (>= {GLIBC})"),
    "libgcc_s.so.1": "libgcc-s1",
    "libstdc++.so.6": "libstdc++6 (>= 11)",
}
"""The libraries that every Linux has, with their packages."""
_TABLES = (ROOT / "resources/linux-libraries.txt", _SOURCE / "libraries.txt")
_ROWS = [row.split() for file in _TABLES for row in file.read_text("utf-8").splitlines() if row[0] != "#"]
PACKAGES = BASE | {file: package for *_, file, package in _ROWS}
"""All that the app takes from the system. A table, so that the machine that builds it makes no difference."""


def make(target: Target) -> Path:
    root = fresh(target.work / "deb")
    app = root / "opt" / NAME
    shutil.copytree(target.app, app, symlinks=True, copy_function=os.link)
    share = root / "usr/share"
    (root / "usr/bin").mkdir(parents=True)
    (root / "usr/bin/studio").symlink_to(f"/opt/{NAME}/studio")
    (app / "share").rename(share)

    address = os.environ.get("DEBEMAIL") or f"noreply@{NAME}.invalid"
    maintainer = f"The Supervisor Studio contributors <{address}>"
    news = f"{NAME} ({VERSION}) stable; urgency=medium\n\n  * Version {VERSION}.\n\n"
    news += f" -- {maintainer}  {formatdate()}\n"
    others = f"\nThe works that come with it are listed in\n/opt/{NAME}/{licences.FILE}\n"
    put(share / f"doc/{NAME}/changelog.gz", gzip.compress(news.encode(), mtime=0))
    put(share / f"doc/{NAME}/copyright", (ROOT / "LICENSE").read_text("utf-8") + others)
    put(share / "man/man1/studio.1.gz", gzip.compress((_SOURCE / "studio.1").read_bytes(), mtime=0))
    put(share / "lintian/overrides" / NAME, (_SOURCE / "lintian-overrides").read_bytes())

    files = files_in(root)
    sums = (f"{hashlib.md5(file.read_bytes()).hexdigest()}  {file.relative_to(root)}\n" for file in files)
    put(root / "DEBIAN/md5sums", "".join(sums))
    control = (
        (_SOURCE / "control")
        .read_text("utf-8")
        .format(
            version=VERSION,
            maintainer=maintainer,
            kilobytes=sum(-(-file.stat().st_size // 1024) for file in files),
            depends=", ".join(sorted({*PACKAGES.values(), "ca-certificates"})),
        )
    )
    put(root / "DEBIAN/control", control)
    package = target.installer(".deb")
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, package)
    return package
