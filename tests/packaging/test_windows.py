import runpy
import shutil
import subprocess
import zipfile
from pathlib import Path

import distlib
import lief
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installers import authenticode, licences, target, windows
from installers.steps import BuildError, put
from tests.support.systems import only_on

PATHS = runpy.run_path(target.PACKAGING / "windows/user_path.py")
FOLDER = r"C:\Users\Zoë\Supervisor Studio\bin"
needs_tools = only_on("linux", "makensis and osslsigncode come from Debian")


@pytest.fixture
def app(tmp_path, monkeypatch):
    """A stand-in for what the builder assembles."""
    for name in ("WINDOWS_SIGN_COMMAND", "WINDOWS_CERTIFICATE", "WINDOWS_CERTIFICATE_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(target, "ROOT", tmp_path / "my work")
    monkeypatch.setattr(target, "DIST", tmp_path)
    app = target.TARGETS["windows"]
    put(app.prefix / "pythonw.exe", Path(distlib.__file__).with_name("w64.exe").read_bytes())
    put(app.prefix / "msvcp140.dll", "new")
    put(app.packages / "shiboken6/msvcp140.dll", "old")
    put(app.packages / "shiboken6/zoë.py", "")
    put(app.app / licences.FILE, "Others")
    return app


def test_the_launchers_start_the_private_python_and_bear_the_apps_name(app):
    windows.finish_app(
        app, {"KERNEL32.dll": app.interpreter, "api-ms-win-crt-heap-l1-1-0.dll": app.interpreter}
    )
    kinds = lief.PE.OptionalHeader.SUBSYSTEM
    for name, kind, python in (
        ("Supervisor Studio.exe", kinds.WINDOWS_GUI, rb"python\supervisor-studio.exe"),
        ("bin/studio.exe", kinds.WINDOWS_CUI, rb"..\python\python.exe"),
    ):
        program = lief.PE.parse(app.app / name)
        assert program.optional_header.subsystem == kind
        assert bytes(program.overlay).startswith(b"#!<launcher_dir>\\" + python + b" -I\nPK")
        assert zipfile.ZipFile(app.app / name).namelist() == ["__main__.py"]
    for name in ("Supervisor Studio.exe", "bin/studio.exe", "python/supervisor-studio.exe"):
        program = lief.PE.parse(app.app / name)
        resources = program.resources_manager
        (version,) = resources.version
        (table,) = version.string_file_info.children
        assert (table["FileDescription"], table["FileVersion"]) == ("Supervisor Studio", target.VERSION)
        assert len(resources.icons) == 7
        assert 'level="asInvoker"' in resources.manifest
    assert [file.read_text() for file in app.app.rglob("msvcp140.dll")] == ["new"]
    assert "distlib" in (app.app / licences.FILE).read_text("utf-8")


def test_a_library_that_a_clean_windows_lacks_stops_the_build(app):
    with pytest.raises(BuildError, match=r"core\.pyd loads VCOMP140\.DLL"):
        windows.finish_app(app, {"VCOMP140.DLL": Path("core.pyd")})


@needs_tools
def test_the_installer_compiles_and_lists_each_file_before_its_folder(app):
    windows.finish_app(app, {})
    (installer,) = windows.make_installers(app)
    program = lief.PE.parse(installer)
    assert 'level="asInvoker"' in program.resources_manager.manifest
    assert not program.has_signatures
    assert (app.work / "installed.txt").read_text("utf-16").splitlines() == [
        "python\\supervisor-studio.exe",
        "python\\msvcp140.dll",
        "python\\Lib\\site-packages\\shiboken6\\zoë.py",
        "python\\Lib\\site-packages\\shiboken6\\",
        "python\\Lib\\site-packages\\",
        "python\\Lib\\",
        "python\\",
        "bin\\studio.exe",
        "bin\\",
        "THIRD-PARTY-LICENCES.txt",
        "Supervisor Studio.exe",
    ]


@only_on("posix", "Windows itself would refuse the name")
def test_a_path_too_long_for_windows_stops_the_build(app):
    put(app.packages / ("a" * 150), "")
    with pytest.raises(BuildError, match="too long for Windows"):
        windows.make_installers(app)


@needs_tools
def test_the_programs_the_uninstaller_and_the_installer_are_signed(app, tmp_path, monkeypatch):
    assert shutil.which("osslsigncode"), "Install osslsigncode."
    key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-addext", "extendedKeyUsage=codeSigning"]
    subprocess.run(
        ["openssl", "req", "-x509", *key, "-subj", "/CN=Us", "-out", "us.pem"], cwd=tmp_path, check=True
    )
    script = """cd "$(dirname "$0")"; echo "$1" >>signed
        osslsigncode sign -certs us.pem -key key.pem -in "$1" -out out >/dev/null && mv out "$1"
    """
    monkeypatch.setenv("WINDOWS_SIGN_COMMAND", f'sh "{put(tmp_path / "sign it", script)}"')
    windows.finish_app(app, {})
    (installer,) = windows.make_installers(app)
    *programs, uninstaller, last = map(Path, (tmp_path / "signed").read_text().splitlines())
    assert [file.name for file in programs] == [
        "Supervisor Studio.exe",
        "studio.exe",
        "supervisor-studio.exe",
    ]
    assert last == installer and not uninstaller.is_relative_to(tmp_path)
    for file in (*programs, installer):
        subprocess.run(["osslsigncode", "verify", "-CAfile", tmp_path / "us.pem", file], check=True)


@only_on("posix", "the stand-in for signtool is a shell script")
def test_signing_that_fails_is_never_silent_and_never_shows_the_password(app, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("WINDOWS_CERTIFICATE", "not base64!")
    with pytest.raises(BuildError, match="also needs WINDOWS_CERTIFICATE_PASSWORD"):
        windows.make_installers(app)
    monkeypatch.setenv("WINDOWS_CERTIFICATE_PASSWORD", "hunter2")
    with pytest.raises(BuildError, match="in base64"):
        windows.make_installers(app)
    monkeypatch.setenv("WINDOWS_CERTIFICATE", "a2V5")
    for code, complaint in ((0, "still unsigned"), (1, "signtool failed")):
        put(tmp_path / "signtool", f"#!/bin/sh\nexit {code}").chmod(0o755)
        with pytest.raises(BuildError, match=complaint) as caught:
            authenticode.sign([app.prefix / "pythonw.exe"])
        assert "hunter2" not in f"{caught.value}{capfd.readouterr()}"


@given(st.lists(st.sampled_from(["", r"%USERPROFILE%\bin", FOLDER + "2", '"C:\\a b"', "C:\\" + "x" * 999])))
def test_the_path_gains_the_folder_once_and_is_restored_to_the_letter(entries):
    path = ";".join(entries)
    added = PATHS["with_added"](path, FOLDER)
    assert added.startswith(path) and added.split(";").count(FOLDER) == 1
    assert PATHS["with_added"](added, FOLDER.upper() + "\\") == added
    assert PATHS["without"](added, FOLDER) == path
