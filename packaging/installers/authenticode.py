"""Signs Windows programs. makensis runs this as a program, for the uninstaller that it makes."""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import lief

from installers.credentials import decoded, given
from installers.steps import BuildError, run

_COMMAND = "WINDOWS_SIGN_COMMAND"
_CERTIFICATE, _PASSWORD = "WINDOWS_CERTIFICATE", "WINDOWS_CERTIFICATE_PASSWORD"
# With the time in it, a signature outlives its certificate.
_TIME_SERVER = "http://timestamp.digicert.com"


def can_sign() -> bool:
    return given(_COMMAND) or given(_CERTIFICATE, _PASSWORD)


def sign(files: Iterable[Path]) -> None:
    """A file that its maker has signed keeps that signature."""
    with tempfile.TemporaryDirectory() as scratch:
        command = _command(Path(scratch))
        for file in files:
            if not _is_signed(file):
                run(*command, file)
                if not _is_signed(file):
                    raise BuildError(f"{file.name} is still unsigned. The command must sign it in place.")


def _command(scratch: Path) -> list[str | Path]:
    if given(_COMMAND):
        # Not by POSIX's rules, which would drop the backslashes of a path.
        return [word.strip("\"'") for word in shlex.split(os.environ[_COMMAND], posix=False)]
    kits = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Windows Kits/10/bin")
    signtool = shutil.which("signtool") or max(kits.glob("*/x64/signtool.exe"), default="signtool")
    return [
        *(signtool, "sign", "/q", "/fd", "SHA256", "/tr", _TIME_SERVER, "/td", "SHA256"),
        *("/f", decoded(_CERTIFICATE, scratch / "certificate.pfx"), "/p", os.environ[_PASSWORD]),
    ]


def _is_signed(file: Path) -> bool:
    binary = lief.PE.parse(file)
    return bool(binary and binary.has_signatures)


if __name__ == "__main__":
    try:
        sign(map(Path, sys.argv[1:]))
    except BuildError as error:
        sys.exit(f"error: {error}")
