"""The things that are looked at. None contacts anything, reads a key or opens a project."""

import importlib.util
import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata
from typing import Literal, NamedTuple

from studio import bundled, programs
from studio.errors import StudioError
from studio.project.presets import PRESETS
from studio.providers.builtin.catalogue import DEFAULT, OFFERS
from studio.providers.builtin.library import Library
from studio.runtime.doctor import probe
from studio.runtime.home import Home

SECONDS_FOR_A_CHILD = 6.0
REINSTALL = "Install the app again. Your data stays."
_LIBRARIES = ("pydantic", "httpx", "keyring", "mcp", "numpy", "onnxruntime", "pypdfium2", "xllamacpp")
_SETTINGS = (
    *("STUDIO_HOME", "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *(
        "HF_ENDPOINT",
        "STUDIO_OCR_MODELS",
        "PYTHON_KEYRING_BACKEND",
        "QT_QPA_PLATFORM",
        "QT_PLUGIN_PATH",
        "QT_SCALE_FACTOR",
    ),
    *("LD_LIBRARY_PATH", "LD_PRELOAD"),
)
_LEAST_FREE = 200 * 10**6
_TOO_OLD = "the processor is too old"
_KEYRINGS = {"SecretService": "Secret Service", "Windows": "Credential Manager", "macOS": "Keychain"}


class Found(NamedTuple):
    text: str
    state: Literal["ok", "note", "problem"] = "ok"
    """A note is about something that only some projects need."""
    remedy: str = ""


def version_of(package: str = "supervisor-studio") -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "missing"


def app() -> Found:
    if bundled.PORTABLE:
        how = f"as the portable file {bundled.PORTABLE}, unpacked in {bundled.APP}"
    elif bundled.APP:
        how = f"as an app in {bundled.APP}"
    elif (bundled.RESOURCES.parent / "core_rs").is_dir():
        how = f"from source in {bundled.RESOURCES.parent}"
    else:
        how = f"as a Python package in {sys.prefix}"
    return Found(f"{version_of()}, {how}")


def system() -> Found:
    if sys.platform == "win32":
        name = f"Windows {platform.release()} ({platform.version()})"
    elif sys.platform == "darwin":
        name = f"macOS {platform.mac_ver()[0]}"
    else:
        try:
            name = platform.freedesktop_os_release()["PRETTY_NAME"]
        except OSError:
            name = platform.system()
        name += f", kernel {platform.release()}, {' '.join(platform.libc_ver())}"
    return Found(f"{name}, {platform.machine()}, {os.cpu_count()} cores")


def python() -> Found:
    return Found(f"{platform.python_version()}, file names in {sys.getfilesystemencoding()}")


def core() -> Found:
    try:
        importlib.import_module("studio._core")
    except ImportError as error:
        return Found(f"It does not load: {error}", "problem", REINSTALL)
    # One build makes both, and the app has its number from the core.
    return Found(f"{version_of()}, loads")


def libraries() -> Found:
    versions = {name: version_of(name) for name in _LIBRARIES}
    text = ", ".join(f"{name} {version}" for name, version in versions.items())
    return Found(text, "problem", REINSTALL) if "missing" in versions.values() else Found(text)


def window(require_desktop: Callable[[], None]) -> Found:
    if (qt := version_of("PySide6-Essentials")) == "missing":
        return Found("Qt is missing.", "problem", REINSTALL)
    try:
        require_desktop()
    except StudioError as error:
        cause, _, remedy = " ".join(error.message.split()).partition(". ")
        return Found(f"Qt {qt}. {cause}.", "note" if error.code == "no_display" else "problem", remedy)
    # On Linux its libraries have just been tried, and the portable app's spare ones are loaded only here.
    if sys.platform != "linux" and (why := _probed("qt").get("error")):
        return Found(f"Qt {qt} does not load: {why}.", "problem", REINSTALL)
    desktop = (os.environ.get(name, "")[:40] for name in ("XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE"))
    looked = "libraries and display found" if sys.platform == "linux" else ""
    return Found(", ".join(filter(None, (f"Qt {qt}", *desktop, looked))))


def data_folder() -> Found:
    try:
        home = Home.find()
        home.require_writable()
    except StudioError as error:
        cause, _, remedy = error.message.rpartition(". ")
        return Found(f"{cause}.", "problem", remedy)
    free = shutil.disk_usage(next(one for one in (home.folder, *home.folder.parents) if one.exists())).free
    text = f"{home.folder}, writable, {free / 1e9:.1f} GB free"
    if free < _LEAST_FREE:
        return Found(text, "problem", "Free some disk space, or runs and unsaved edits cannot be kept.")
    return Found(text)


def keyring() -> Found:
    found = _probed("keyring")
    name = _KEYRINGS.get(found.get("name", ""), found.get("name", ""))
    meanwhile = "Until then, a key that you enter lasts only until the app ends."
    match found.get("state"):
        case "usable":
            return Found(name)
        case "locked":
            return Found(f"{name}, locked", "note", "Unlock it when the system asks for its password.")
        case "empty":
            return Found(f"{name}, not set up", "note", "Let the system make one when you first enter a key.")
        case "absent":
            remedy = "Install one, such as GNOME Keyring or KWallet, and log in again."
            remedy = remedy if sys.platform == "linux" else REINSTALL
            if "PYTHON_KEYRING_BACKEND" in os.environ:
                remedy = "Remove the environment variable PYTHON_KEYRING_BACKEND."
            return Found("There is none.", "note", f"{remedy} {meanwhile}")
    return Found(f"It does not work: {found['error']}.", "problem", f"Log out and in again. {meanwhile}")


def model_runtime() -> Found:
    found = _probed("model")
    if found.get("error") == _TOO_OLD:
        return Found("This processor is too old for it.", "problem", "Choose a model on a server instead.")
    if error := found.get("error"):
        return Found(f"It does not load: {error}.", "problem", f"{REINSTALL} Or choose a model on a server.")
    return Found("loads, and suits this processor")


def models() -> Found:
    """The names of the user's own files are theirs."""
    offers = {offer.id for offer in OFFERS}
    installed = Library(Home.find().models).installed()
    names = [one.title for one in installed if one.name in offers]
    if own := len(installed) - len(names):
        names.append(f"{own} of your own")
    if not names:
        remedy = f"The first run that needs one offers to download it ({DEFAULT.size / 1e9:.1f} GB)."
        return Found("None yet.", "note", remedy)
    return Found(", ".join(names))


def search() -> Found:
    found = _probed("search")
    if found.get("error") == _TOO_OLD:
        return Found("This processor is too old for it.", "problem", "Choose an embedding model on a server.")
    if error := found.get("error"):
        return Found(f"It does not load: {error}.", "problem", REINSTALL)
    return Found("loads")


def scans() -> Found:
    from studio.ocr import models as ocr

    if ocr.found(home := Home.find().folder):
        return Found("PP-OCR")
    from studio.ocr.tesseract import Tesseract

    named = ocr.named_folder()
    first = "Put" if named else f"The first scan downloads it ({ocr.PP_OCR.size / 1e6:.0f} MB). Or put"
    text = "Tesseract, until the more accurate model is here." if Tesseract.find() else "No model yet."
    return Found(
        text, "note", f"{first} {' and '.join(ocr.ADDRESSES)} in {named or ocr.own_folder(home)} yourself."
    )


def launcher(command: str, login_path: Callable[[], str]) -> Found:
    from studio.extensions.mcp.launchers import how_to_install

    if found := programs.which(command) or programs.which(command, login_path()):
        return Found(found)
    return Found("Not found. Only some MCP servers need it.", "note", f"{how_to_install(command)}.")


def settings() -> Found:
    """Their values may hold passwords."""
    names = [name for name in _SETTINGS if os.environ.get(name) or os.environ.get(name.lower())]
    names += sorted(name for name in os.environ if name.startswith("STUDIO_") and name not in names)
    return Found(", ".join(names) or "none that matters")


def key_variables() -> Found:
    """Only the providers' usual ones, since another's name may tell too much."""
    return Found(
        ", ".join(one.variable for one in PRESETS.values() if os.environ.get(one.variable)) or "none"
    )


def temporal() -> Found:
    """No server is contacted."""
    if importlib.util.find_spec("temporalio") is None:
        return Found(
            "Not installed. Only --on and 'studio worker' need it.",
            "note",
            "Install supervisor-studio[temporal].",
        )
    return Found(f"temporalio {version_of('temporalio')}")


def _probed(what: str) -> dict[str, str]:
    try:
        done = subprocess.run(
            [*programs.own_script(probe.__file__), what],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=SECONDS_FOR_A_CHILD,
            creationflags=programs.NO_WINDOW,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if done.returncode in programs.ILLEGAL_INSTRUCTION:
        return {"error": _TOO_OLD}
    try:
        return dict(json.loads(done.stdout.splitlines()[-1]))
    except (ValueError, IndexError):
        return {"error": f"its trial ended with code {done.returncode}"}
