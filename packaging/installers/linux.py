"""Finishes the Linux app, and writes the files by which a desktop knows it."""

import os
import time
from pathlib import Path

from installers import deb, portable
from installers.app import build_launcher
from installers.binaries import binaries_in, check_glibc
from installers.icons import SVG, icon
from installers.steps import BuildError, files_in, put, run, say
from installers.target import PACKAGING, VERSION, Target
from studio.bundled import APP_ID

_SOURCE = PACKAGING / "linux"


def finish_app(target: Target, outside: dict[str, Path]) -> None:
    if unknown := [f"{name} (for {user.name})" for name, user in outside.items() if name not in deb.PACKAGES]:
        raise BuildError(f"The app needs {', '.join(unknown)}. Add it to packaging/linux/libraries.txt.")
    build_launcher(target.app / "studio", target.interpreter.relative_to(target.app).as_posix())
    for binary in binaries_in(target.app):
        check_glibc(binary)
        # Qt has no symbols, so it stays as it was built. `strip` breaks the libraries that a wheel renamed.
        if binary.parent.suffix != ".libs" and ".symtab" in run("readelf", "--sections", binary):
            run("strip", "--strip-unneeded", binary)
    for file in files_in(target.app):
        file.chmod(0o755 if file in (target.app / "studio", target.interpreter) else 0o644)
        # These are modules here. As scripts, they would ask for the system's Python.
        if file.suffix == ".py" and (source := file.read_bytes()).startswith(b"#!"):
            file.write_bytes(b"# " + source[2:])
    _write_desktop_files(target.app / "share")


def make_installers(target: Target) -> list[Path]:
    say("Packing the .deb")
    package = deb.make(target)
    say("Packing the portable file")
    return [package, portable.make(target)]


def _write_desktop_files(share: Path) -> None:
    put(share / f"applications/{APP_ID}.desktop", (_SOURCE / "app.desktop").read_bytes())
    put(share / f"mime/packages/{APP_ID}.xml", (_SOURCE / "mime.xml").read_bytes())
    # The project's address is known only where a release is built.
    repository = os.environ.get("GITHUB_REPOSITORY")
    homepage = f'<url type="homepage">https://github.com/{repository}</url>' if repository else ""
    about = (_SOURCE / "metainfo.xml").read_text("utf-8")
    about = about.format(version=VERSION, date=time.strftime("%F"), homepage=homepage)
    put(share / f"metainfo/{APP_ID}.metainfo.xml", about)
    put(share / f"icons/hicolor/scalable/apps/{APP_ID}.svg", SVG.read_bytes())
    for size in (48, 128, 256):
        put(share / f"icons/hicolor/{size}x{size}/apps/{APP_ID}.png", icon(size))
