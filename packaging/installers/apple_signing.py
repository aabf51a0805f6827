"""Signs for macOS and has Apple notarise, as far as the credentials go."""

import contextlib
import json
import os
import re
import secrets
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from installers.credentials import decoded, given
from installers.mach_o import mach_o_in
from installers.steps import BuildError, run, say
from installers.target import PACKAGING, TITLE
from studio.bundled import APP_ID

_CERTIFICATE, _PASSWORD = "MACOS_CERTIFICATE", "MACOS_CERTIFICATE_PASSWORD"
_KEY, _KEY_ID, _ISSUER = "APPLE_API_KEY", "APPLE_API_KEY_ID", "APPLE_API_ISSUER"
_ENTITLED = ("--entitlements", PACKAGING / "macos/entitlements.plist")
_HARDENED = ("--options", "runtime")

Words = tuple[str | Path, ...]


@dataclass(frozen=True)
class Signer:
    scratch: Path
    identity: Words
    """Options of codesign. Without any, the signature is ad hoc: enough to run, but it names nobody."""
    account: Words
    """Options of notarytool."""

    @property
    def manner(self) -> str:
        if not self.identity:
            return "ad hoc: no credentials are given"
        return "and notarising" if self.account else f"without notarising: {_KEY} is not given"

    def sign_app(self, bundle: Path) -> None:
        """From the inside out, because each signature covers those within it."""
        resources = bundle / "Contents/Resources"
        frameworks = sorted(resources.rglob("*.framework"))
        libraries = [path for path in mach_o_in(resources) if set(frameworks).isdisjoint(path.parents)]
        self._sign(*_HARDENED, *libraries, *frameworks)
        # The launcher becomes this program, which macOS must still take for the app when it asks for consent.
        self._sign(*_HARDENED, *_ENTITLED, "--identifier", APP_ID, bundle / "Contents/MacOS" / TITLE)
        self._sign(*_HARDENED, *_ENTITLED, bundle)
        run("codesign", "--verify", "--deep", "--strict", bundle)

    def sign_image(self, image: Path) -> None:
        if self.identity:
            self._sign("--identifier", f"{APP_ID}.image", image)

    def notarise(self, path: Path) -> None:
        if not self.account:
            return
        say(f"Waiting for Apple to notarise {path.name}")
        upload = path
        if path.is_dir():
            run("ditto", "-c", "-k", "--keepParent", path, upload := self.scratch / "app.zip")
        waiting = ("--wait", "--timeout", "1h", "--output-format", "json")
        verdict = json.loads(run("xcrun", "notarytool", "submit", upload, *self.account, *waiting))
        # A refusal also ends with exit code 0.
        if verdict["status"] != "Accepted":
            reasons = run("xcrun", "notarytool", "log", verdict["id"], *self.account)
            raise BuildError(f"Apple did not notarise {path.name}.\n{reasons}")
        run("xcrun", "stapler", "staple", path)

    def _sign(self, *words: str | Path) -> None:
        run("codesign", "--force", *(self.identity or ("--sign", "-")), *words)


@contextlib.contextmanager
def signer() -> Iterator[Signer]:
    """Leaves no key behind, on the disk or in a keychain."""
    can_sign, can_notarise = given(_CERTIFICATE, _PASSWORD), given(_KEY, _KEY_ID, _ISSUER)
    if can_notarise and not can_sign:
        raise BuildError(f"Apple notarises only a signed app. Also give {_CERTIFICATE} and {_PASSWORD}.")
    with contextlib.ExitStack() as undo:
        scratch = Path(undo.enter_context(tempfile.TemporaryDirectory()))
        account: Words = ()
        if can_notarise:
            key = decoded(_KEY, scratch / "key.p8")
            account = ("--key", key, "--key-id", os.environ[_KEY_ID], "--issuer", os.environ[_ISSUER])
        yield Signer(scratch, _import_identity(scratch, undo) if can_sign else (), account)


def _import_identity(scratch: Path, undo: contextlib.ExitStack) -> Words:
    certificate = decoded(_CERTIFICATE, scratch / "certificate.p12")
    keychain, password = scratch / "signing.keychain-db", secrets.token_hex()
    searched = shlex.split(run("security", "list-keychains", "-d", "user"))
    run("security", "create-keychain", "-p", password, keychain)
    undo.callback(run, "security", "delete-keychain", keychain)
    # codesign looks for a certificate's issuers only in the keychains of this list.
    run("security", "list-keychains", "-d", "user", "-s", keychain, *searched)
    undo.callback(run, "security", "list-keychains", "-d", "user", "-s", *searched)
    run("security", "unlock-keychain", "-p", password, keychain)
    # Otherwise it locks itself while Apple is notarising.
    run("security", "set-keychain-settings", keychain)
    run(
        "security",
        "import",
        certificate,
        "-k",
        keychain,
        "-P",
        os.environ[_PASSWORD],
        "-T",
        "/usr/bin/codesign",
    )
    run("security", "set-key-partition-list", "-S", "apple-tool:,apple:", "-s", "-k", password, keychain)
    listed = run("security", "find-identity", "-v", "-p", "codesigning", keychain)
    if not (found := re.search(r'([0-9A-F]{40}) "Developer ID Application', listed)):
        raise BuildError(f"{_CERTIFICATE} holds no valid Developer ID Application certificate with its key.")
    return ("--sign", found[1], "--keychain", keychain, "--timestamp")
