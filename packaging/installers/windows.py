"""The app's launchers on Windows, and its per-user installer."""

import io
import os
import shutil
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path, PureWindowsPath

from PIL import Image

from installers import authenticode, licences
from installers.binaries import binaries_in
from installers.branding import COPYRIGHT, NUMBERS, PUBLISHER, branded
from installers.icons import icon
from installers.steps import BuildError, files_in, put, remove, remove_matching, run, say
from installers.target import NAME, PACKAGING, TITLE, VERSION, Target
from studio.bundled import APP_ID

# What a clean Windows 10 has. Microsoft's C++ runtime is not among it, so the app brings that.
_IN_WINDOWS = """
    advapi32 authz bcrypt bcryptprimitives cabinet comctl32 comdlg32 credui crypt32 d3d11 d3d12 d3d9
    d3dcompiler_47 dbghelp dnsapi dwmapi dwrite dxgi gdi32 icuuc imm32 iphlpapi kernel32 ktmw32 loadperf
    lz32 mpr mscms msi msimg32 msvcrt mswsock ncrypt netapi32 ntdll ntdsapi odbc32 ole32 oleacc oleaut32 pdh
    powrprof propsys psapi rasapi32 rpcrt4 secur32 setupapi sfc shcore shell32 shlwapi uiautomationcore
    urlmon user32 userenv uxtheme version wevtapi winhttp wininet winmm winspool ws2_32 wtsapi32
"""
# Windows allows 259 characters. This leaves room for the usual folder, under a user's name of 50.
_LONGEST_PATH = 155
_MAIN = "import runpy\n\nrunpy.run_module('studio', run_name='__main__', alter_sys=True)\n"


def finish_app(target: Target, outside: dict[str, Path]) -> None:
    for library, user in outside.items():
        name = PureWindowsPath(library).stem.lower()
        if name not in _IN_WINDOWS.split() and not name.startswith("api-ms-win-"):
            raise BuildError(f"{user} loads {library}, which neither the app nor a clean Windows has.")
    # A process keeps the first copy of the C++ runtime that it loads, and Qt's is too old for other packages.
    remove_matching(target.packages, *(f"*/{file.name}" for file in target.prefix.glob("*140*.dll")))
    # The window belongs to this process, so Task Manager and the firewall go by its name.
    windowed = target.prefix / "pythonw.exe"
    put(target.prefix / f"{NAME}.exe", branded(windowed, f"{NAME}.exe"))
    remove(windowed)
    distlib = distribution("distlib")
    stubs = Path(str(distlib.locate_file("distlib")))
    _add_launcher(target.app / f"{TITLE}.exe", stubs / "w64.exe", rf"python\{NAME}.exe")
    # Alone in its folder, because that goes on the PATH.
    _add_launcher(target.app / "bin/studio.exe", stubs / "t64.exe", r"..\python\python.exe")
    texts = tuple(Path(file.locate()) for file in distlib.files or () if "LICENSE" in file.name)
    with (target.app / licences.FILE).open("ab") as file:
        file.write(licences.describe([licences.Part("distlib", distlib.version, "PSF-2.0", texts)]).encode())


def _add_launcher(path: Path, stub: Path, python: str) -> None:
    """As pip makes them: the stub starts the Python that its `#!` line names, on the archive at its end."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writing:
        writing.writestr(zipfile.ZipInfo("__main__.py"), _MAIN)
    put(path, branded(stub, path.name) + f"#!<launcher_dir>\\{python} -I\n".encode() + archive.getvalue())


def make_installers(target: Target, compression: str = "/SOLID lzma") -> list[Path]:
    if is_signed := authenticode.can_sign():
        say("Signing")
        # Smart App Control judges each library too.
        authenticode.sign(binaries_in(target.app))
    say("Making the installer" if is_signed else "Making the installer, unsigned: no credentials are given")
    installer = target.installer("-setup.exe")
    settings = {
        "APP": target.app,
        "APP_ID": APP_ID,
        "COMPRESSION": compression,
        "COPYRIGHT": COPYRIGHT,
        "ICON": put(target.work / "app.ico", icon(256, "ICO")),
        "INSTALLER": installer,
        "KILOBYTES": sum(file.stat().st_size for file in files_in(target.app)) // 1024,
        "LIST": put(target.work / "installed.txt", _listing(target.app).encode("utf-16")),
        "NAME": NAME,
        "NUMBERS": ".".join(map(str, NUMBERS)),
        "PICTURE": put(target.work / "welcome.bmp", _picture()),
        "PUBLISHER": PUBLISHER,
        "TITLE": TITLE,
        "VERSION": VERSION,
        **({"SIGNING_PYTHON": sys.executable} if is_signed else {}),
    }
    # Its own installer does not put it on the PATH.
    makensis = shutil.which("makensis", path=Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS"))
    run(
        *(makensis or "makensis", "-WX", "-V2", "-INPUTCHARSET", "UTF8"),
        *(f"-D{name}={value}" for name, value in settings.items()),
        PACKAGING / "windows/installer.nsi",
        env={"PYTHONPATH": str(PACKAGING)},
    )
    if is_signed:
        authenticode.sign([installer])
    return [installer]


def _listing(app: Path) -> str:
    """What an upgrade and the uninstaller remove. A folder ends in a backslash, and follows its contents."""
    paths = sorted(app.rglob("*"), reverse=True)
    lines = [str(PureWindowsPath(path.relative_to(app))) + "\\" * path.is_dir() for path in paths]
    if len(longest := max(lines, key=len)) > _LONGEST_PATH:
        raise BuildError(f"This path would be too long for Windows once installed. Prune it: {longest}")
    return "".join(f"{line}\r\n" for line in lines)


def _picture() -> bytes:
    """For the side of the installer's first and last page, at twice its size for dense screens."""
    picture, mark = Image.new("RGB", (328, 628), "#eeeefc"), Image.open(io.BytesIO(icon(192)))
    picture.paste(mark, (68, 68), mark)
    picture.save(file := io.BytesIO(), "BMP")
    return file.getvalue()
