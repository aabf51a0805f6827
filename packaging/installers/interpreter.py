"""Gives the app a Python of its own, from conda-forge.

A real interpreter, and not a frozen program: Python tools, Skills and the built-in model start it as
`sys.executable`, and import modules that the app itself never uses. Its libraries are found
by paths inside the binaries.
"""

import shutil
from pathlib import Path

from installers.steps import remove, remove_matching, run
from installers.target import PYTHON, Target

_UNUSED_MODULES = (
    *("site-packages", "test", "idlelib", "tkinter", "turtle*", "ensurepip", "venv", "lib2to3", "distutils"),
    *("pydoc_data", "curses", "config-3*", "__pycache__"),
)
# readline is under the GPL.
_UNUSED_EXTENSIONS = ("_tkinter*", "readline*", "_curses*", "nis.*", "_crypt*", "*_test*", "*xx*", "*.ico")
# The system has these, and its other libraries may need newer ones than ours.
_LEFT_TO_THE_SYSTEM = ("libgcc_s*", "libstdc++*", "api-ms-win-*", "ucrtbase.dll")


def environment(target: Target) -> Path:
    return target.work / "conda"


def add_interpreter(target: Target) -> None:
    source = environment(target)
    remove(source)
    run(
        *("micromamba", "create", "-q", "-y", "--no-pyc", "--override-channels", "-c", "conda-forge"),
        *("-p", source, "--platform", target.conda, f"python={PYTHON}"),
        # OpenSSL then looks for certificates in /etc/ssl, and not in this machine's build folder.
        *(() if target.system == "windows" else ("--relocate-prefix", "/etc")),
    )
    shutil.copytree(
        source / target.standard_library.relative_to(target.prefix),
        target.standard_library,
        ignore=shutil.ignore_patterns(*_UNUSED_MODULES),
    )
    if target.system == "windows":
        extensions, libraries = target.prefix / "DLLs", target.prefix
        shutil.copytree(source / "DLLs", extensions)
        copied = [*source.glob("python*.exe"), *source.glob("Library/bin/*.dll"), *source.glob("*.dll")]
    else:
        extensions, libraries = target.standard_library / "lib-dynload", target.prefix / "lib"
        target.interpreter.parent.mkdir()
        shutil.copy(source / f"bin/python{PYTHON}", target.interpreter)
        copied = [*source.glob("lib/*.so.*"), *source.glob("lib/*.dylib")]
    for file in copied:
        shutil.copy(file, libraries)
    remove_matching(extensions, *_UNUSED_EXTENSIONS)
    remove_matching(libraries, *_LEFT_TO_THE_SYSTEM)
