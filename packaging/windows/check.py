"""Installs, tries, upgrades and uninstalls the app on Windows: `check.py SETUP.exe [OPTIONS OF smoke.py]`.

It is for a throwaway machine, because it leaves a run in the user's data.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

assert sys.platform == "win32", "This runs on Windows."

import winreg  # noqa: E402

_IN_APPS = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\org.supervisorstudio.Studio"
_LOCAL = Path(os.environ["LOCALAPPDATA"])
_SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Supervisor Studio.lnk")
_EXAMPLE = "python/Lib/site-packages/studio/shipped/projects/first-team.json"


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


def soon(holds: Callable[[], object]) -> bool:
    end = time.monotonic() + 180
    while not holds() and time.monotonic() < end:
        time.sleep(0.2)
    return bool(holds())


def stored(key: str, name: str = "") -> tuple[str, int] | None:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return winreg.QueryValueEx(opened, name)
    except FileNotFoundError:
        return None


def text(key: str, name: str = "") -> str:
    return (stored(key, name) or ("", 0))[0]


def settings() -> list[tuple[str, int] | None]:
    return [
        stored("Environment", "Path"),
        stored(_IN_APPS, "InstallLocation"),
        stored(r"Software\Classes\.json"),
        stored(r"Software\Classes\.json\OpenWithProgids", "SupervisorStudio.Team"),
        stored(r"Software\Classes\.studio"),
        stored(r"Software\Classes\SupervisorStudio.Team"),
    ]


def silently(program: Path, last: str = "") -> int:
    # NSIS wants a folder last, and without quotes.
    return subprocess.call(f'"{program}" /S {last}')


def try_file_type(setup: Path, app: Path, scratch: Path) -> None:
    team = scratch / "Mein Tëam.studio"
    team.write_bytes((app / _EXAMPLE).read_bytes())
    kind = text(r"Software\Classes\.studio")
    command = text(rf"Software\Classes\{kind}\shell\open\command").replace("%1", str(team))
    noted = scratch / "home/window.json"
    with subprocess.Popen(command, env=os.environ | {"STUDIO_HOME": str(noted.parent)}) as window:
        try:
            expect(soon(lambda: noted.exists() and b"Mein T" in noted.read_bytes()), "a .studio file opens")
            expect(silently(setup) == 2, "the installer waits for a running app")
            expect(silently(app / "Uninstall.exe", f"_?={app}") == 2, "so does the uninstaller")
            expect(window.poll() is None and (app / _EXAMPLE).exists(), "the running app is unharmed")
        finally:
            window.kill()
    expect(soon(lambda: is_free(app / "python/supervisor-studio.exe")), "the window ends with its launcher")


def is_free(program: Path) -> bool:
    try:
        program.open("ab").close()
    except PermissionError:
        return False
    return True


def main(setup: Path, options: list[str], scratch: Path) -> None:
    expect(not stored(_IN_APPS, "InstallLocation"), "the app is not installed yet")
    before, path = settings(), text("Environment", "Path")

    first = _LOCAL / "Programs/Supervisor Studio"
    expect(silently(setup) == 0 and _SHORTCUT.exists(), "it installs, with an entry in the Start menu")
    subprocess.run(
        [first / "bin/studio.exe", "run", first / _EXAMPLE, "--input", "Hi", "--rehearse"], check=True
    )

    app = scratch / "Zoë's 团队 & Co"
    expect(silently(setup, f"/D={app}") == 0 and not first.exists(), "it moves to another folder")
    added = text("Environment", "Path").removeprefix(path).strip(";")
    expect(added == str(app / "bin"), "the PATH gains only the command's folder")
    expect(stored(r"Software\Classes\.json") == before[2], ".json files keep their program")

    stale, mine = app / "python/Lib/stale.py", app / "python/mine.txt"
    stale.touch()
    mine.touch()
    listing = app / "installed.txt"
    listing.write_text(listing.read_text("utf-16") + "python\\Lib\\stale.py\n", "utf-16")
    installed = settings()
    expect(silently(setup) == 0 and settings() == installed, "an upgrade stays in that folder")
    expect(not stale.exists(), "it leaves no file of the earlier version")
    runs = subprocess.check_output([app / "bin/studio.exe", "runs"])
    expect(b"completed" in runs, "it keeps the user's runs")

    smoke = Path(__file__).parents[1] / "smoke.py"
    subprocess.run([app / "python/python.exe", "-I", smoke, app / "bin/studio.exe", *options], check=True)
    try_file_type(setup, app, scratch)

    data = sorted((_LOCAL / "supervisor-studio").rglob("*"))
    subprocess.run(text(_IN_APPS, "QuietUninstallString"), check=True)
    expect(soon(lambda: settings() == before), "uninstalling restores the PATH and the types of file")
    expect(set(app.rglob("*")) == {mine, mine.parent}, "it removes all that was installed, and no more")
    expect(not _SHORTCUT.exists(), "it removes the entry in the Start menu")
    expect(data and data == sorted((_LOCAL / "supervisor-studio").rglob("*")), "it leaves the user's data")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(Path(sys.argv[1]).resolve(), sys.argv[2:], Path(folder).resolve())
