"""The command line of `packaging/build`."""

import argparse
import hashlib
import importlib
import os
import shutil
import sys
from pathlib import Path

from installers import licences
from installers.app import assemble
from installers.steps import BuildError, files_in, put, say
from installers.target import DIST, TARGETS, this_machine


def main() -> None:
    parser = argparse.ArgumentParser("packaging/build", description="Writes the installers to dist/.")
    parser.add_argument("--for", dest="system", choices=TARGETS, help="another system than this one")
    parser.add_argument("--wheel", type=Path, help="the app's wheel for that system, instead of building it")
    parser.add_argument("--app-only", action="store_true", help="stop at the app's folder, in build/")
    options = parser.parse_args()
    if not (target := TARGETS.get(options.system) or this_machine()):
        raise BuildError("Installers are built on x86-64 Linux and Windows, and on Apple silicon.")
    # All users of a computer must be able to read what an installer puts there.
    os.umask(0o022)
    system = importlib.import_module(f"installers.{target.system}")
    system.finish_app(target, assemble(target, options.wheel))
    if options.app_only:
        say(f"Wrote {target.app}")
        return
    DIST.mkdir(exist_ok=True)
    for made in system.make_installers(target):
        say(f"Wrote {made} ({made.stat().st_size / 1e6:.1f} MB)")
    shutil.copy(target.app / licences.FILE, target.installer("-licences.txt"))
    sums = DIST / "SHA256SUMS"
    put(sums, "".join(f"{_digest(file)}  {file.name}\n" for file in files_in(DIST) if file != sums))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


try:
    main()
except BuildError as error:
    sys.exit(f"error: {error}")
