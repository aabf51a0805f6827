"""Adds this part's commands and widgets to the window."""

from functools import partial
from typing import TYPE_CHECKING

from studio.ui.commands import Key
from studio.ui.dialogs import ask

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    add, files = window.commands.add, window.files
    add("File/open", "New", files.new, Key.New, icon="plus", anywhere=True)
    add("File/open", "Open…", files.choose, Key.Open, icon="files", anywhere=True)
    hint = "Make a project of a definition of steps and agents"
    add("File/open", "Import a workflow…", partial(_import, window), icon="unpack", hint=hint, anywhere=True)
    add("File/save", "Save", files.save, Key.Save, when=lambda: window.is_editing, anywhere=True)
    add("File/save", "Save as…", files.save_as, "Ctrl+Shift+S", when=lambda: window.is_editing, anywhere=True)
    hint = "Compare and restore earlier versions"
    # On the Tests page too, where a comparison shows that a version is worth naming or restoring.
    versions = partial(add, "File/versions", when=lambda: window.is_editing, anywhere=True)
    versions("Versions…", partial(_versions, window), "Ctrl+Shift+H", icon="history", hint=hint)
    versions("Name this version…", partial(_name_version, window), icon="pin")
    hint = "One zip with the documents and skills, and without keys"
    add("Share/bundle", "Share as a bundle…", partial(_share, window), icon="download", hint=hint)


def _import(window: "Window") -> None:
    from studio.ui.keeping.importing import import_workflow

    import_workflow(window)


def _versions(window: "Window") -> None:
    from studio.ui.keeping.versions import VersionsDialog

    if path := window.document.path:
        VersionsDialog(window.files, window.document, window.runtime.home, path).open()
    else:
        text = "Every save keeps a version, and this project has not been saved yet."
        ask(window, "There are no versions yet", text, ("Cancel", None), ("Save it…", window.files.save))


def _name_version(window: "Window") -> None:
    from studio.ui.keeping.versions import name_the_present

    name_the_present(window.files, window.document, window.runtime.home)


def _share(window: "Window") -> None:
    from studio.ui.keeping.sharing import SharingDialog

    SharingDialog(window.files, window.document, window.runtime).open()
