"""What the doctor says of installations that differ from the one that the tests run on."""

import json
import sys
from types import SimpleNamespace

import keyring
import pytest
from keyring.backends import chainer

from studio import bundled
from studio.ocr import models as ocr
from studio.runtime.doctor import findings, probe
from studio.runtime.doctor.findings import REINSTALL, Found
from tests.support.systems import pretend

MEANWHILE = "Until then, a key that you enter lasts only until the app ends."
TOO_OLD = "This processor is too old for it."


def test_the_app_says_how_it_was_installed(monkeypatch, tmp_path):
    def how():
        return findings.app().text.partition(", ")[2]

    monkeypatch.setattr(bundled, "RESOURCES", tmp_path / "resources")
    assert how() == f"as a Python package in {sys.prefix}"
    (tmp_path / "core_rs").mkdir()
    assert how() == f"from source in {tmp_path}"
    monkeypatch.setattr(bundled, "APP", "unpacked")
    monkeypatch.setattr(bundled, "PORTABLE", "Studio.AppImage")
    assert how() == "as the portable file Studio.AppImage, unpacked in unpacked"


@pytest.mark.parametrize(("system", "name"), [("win32", "Windows 11 (10.0.22631)"), ("darwin", "macOS 14.5")])
def test_each_system_is_named_as_its_users_know_it(monkeypatch, system, name):
    pretend(monkeypatch, system, findings)
    said = {"release": "11", "version": "10.0.22631", "mac_ver": ("14.5",), "machine": "arm64"}
    for question, answer in said.items():
        monkeypatch.setattr(findings.platform, question, lambda answer=answer: answer)
    assert findings.system().text.split(", ")[:2] == [name, "arm64"]


def test_a_missing_library_is_a_problem_only_if_the_window_needs_it(monkeypatch):
    monkeypatch.setattr(findings, "version_of", lambda _: "missing")
    monkeypatch.setitem(sys.modules, "temporalio", None)
    assert findings.window(pytest.fail) == Found("Qt is missing.", "problem", REINSTALL)
    assert findings.temporal()[1:] == ("note", "Install supervisor-studio[temporal].")


@pytest.mark.parametrize(("free", "state"), [(199_999_999, "problem"), (200_000_000, "ok")])
def test_a_nearly_full_disk_is_a_problem(monkeypatch, home, free, state):
    monkeypatch.setattr(findings.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    assert findings.data_folder()[:2] == (f"{home.folder}, writable, 0.2 GB free", state)


@pytest.mark.parametrize(
    ("look", "probed", "found"),
    [
        ("keyring", {"state": "usable", "name": "macOS"}, Found("Keychain")),
        (
            "keyring",
            {"state": "locked", "name": "SecretService"},
            Found("Secret Service, locked", "note", "Unlock it when the system asks for its password."),
        ),
        (
            "keyring",
            {"state": "empty", "name": "kwallet"},
            Found("kwallet, not set up", "note", "Let the system make one when you first enter a key."),
        ),
        (
            "keyring",
            {"state": "absent", "name": "fail"},
            Found(
                "There is none.",
                "note",
                f"Install one, such as GNOME Keyring or KWallet, and log in again. {MEANWHILE}",
            ),
        ),
        (
            "keyring",
            {"error": "OSError"},
            Found("It does not work: OSError.", "problem", f"Log out and in again. {MEANWHILE}"),
        ),
        (
            "model_runtime",
            {"error": "no libgomp"},
            Found("It does not load: no libgomp.", "problem", f"{REINSTALL} Or choose a model on a server."),
        ),
        (
            "search",
            {"error": "the processor is too old"},
            Found(TOO_OLD, "problem", "Choose an embedding model on a server."),
        ),
        ("search", {"error": "no onnx"}, Found("It does not load: no onnx.", "problem", REINSTALL)),
    ],
)
def test_what_a_trial_found_comes_with_its_remedy(monkeypatch, look, probed, found):
    pretend(monkeypatch, "linux", findings)
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    monkeypatch.setattr(findings, "_probed", lambda _: probed)
    assert getattr(findings, look)() == found


def test_the_users_own_models_are_counted_and_never_named(monkeypatch):
    installed = []
    monkeypatch.setattr(findings.Library, "installed", lambda _: installed)
    assert findings.models()[:2] == ("None yet.", "note")
    installed.append(SimpleNamespace(name=findings.DEFAULT.id, title="Offered"))
    installed.append(SimpleNamespace(name="/models/merger.gguf", title="merger"))
    assert findings.models() == Found("Offered, 1 of your own")


def test_scans_need_nothing_once_their_model_is_there(monkeypatch):
    assert findings.scans().state == "note"
    monkeypatch.setattr(ocr, "_has", lambda *_: True)
    assert findings.scans() == Found("PP-OCR")


def tried(monkeypatch, capsys):
    # Elsewhere it would switch off this process's core dumps for good.
    pretend(monkeypatch, "win32", probe, argv=["probe", "keyring"])
    probe.main()
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("is_locked", "found"),
    [
        (False, {"state": "usable", "name": "SecretService"}),
        (True, {"state": "locked", "name": "SecretService"}),
        (KeyError(), {"state": "empty", "name": "SecretService"}),
        (OSError("/home/ann/bus"), {"error": "OSError"}),
        (ImportError("No jeepney\nin /home/ann"), {"error": "No jeepney"}),
    ],
)
def test_the_trial_asks_the_first_keyring_of_a_chain_and_tells_nothing_private(
    monkeypatch, capsys, is_locked, found
):
    def collection(_):
        if isinstance(is_locked, Exception):
            raise is_locked
        return SimpleNamespace(is_locked=lambda: is_locked)

    first = type("Keyring", (), {"__module__": "keyring.backends.SecretService", "priority": 5})()
    monkeypatch.setattr(chainer, "ChainerBackend", SimpleNamespace)
    monkeypatch.setattr(keyring, "get_keyring", lambda: SimpleNamespace(backends=[first, None]))
    storage = SimpleNamespace(Collection=collection, dbus_init=object, ItemNotFoundException=KeyError)
    monkeypatch.setitem(sys.modules, "secretstorage", storage)
    assert tried(monkeypatch, capsys) == found
