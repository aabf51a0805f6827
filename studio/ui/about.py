"""Help › About: the version, and the licences of the app and of what it is made with."""

from importlib import metadata

from PySide6.QtCore import QSize, Qt, qVersion
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QWidget

from studio import bundled
from studio.files import reason
from studio.ui import theme
from studio.ui.dialogs import Dialog
from studio.ui.widgets import button, column, label, row

_PACKAGE = "supervisor-studio"
_OWN = "© The Supervisor Studio contributors. Free software under the MIT licence, with no warranty."
_QT = (
    "It uses Qt {version} and Qt for Python (PySide6), © The Qt Company Ltd. and other contributors, under "
    "the GNU Lesser General Public License, version 3. You may replace them with your own build."
)


def show_about(parent: QWidget) -> None:
    dialog = Dialog(parent, "About Supervisor Studio", 520)
    mark = QLabel()
    icon = QIcon(str(bundled.RESOURCES / "icons" / "app.svg"))
    mark.setPixmap(icon.pixmap(QSize(48, 48), dialog.devicePixelRatio()))
    version = label(f"Version {metadata.version(_PACKAGE)}", "hint")
    version.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    dialog.arrange(
        row(mark, column(None, label("Supervisor Studio", "title"), version, None, gap=2), None, gap=14),
        label(_OWN, wrap=True),
        label(_QT.format(version=qVersion()), wrap=True),
        buttons=[
            button("Read the licences", lambda: _show_licences(dialog)),
            None,
            button("Close", dialog.reject, "primary"),
        ],
    )
    dialog.open()


def _show_licences(parent: QWidget) -> None:
    """Here, since a desktop may have nothing that opens a text file."""
    dialog = Dialog(parent, "Licences", 900)
    box = QPlainTextEdit(readOnly=True)
    box.setFont(theme.fixed_font(12))
    box.setPlainText(f"{_own_licence()}\n\n{_other_licences()}")
    box.setAccessibleName("Licences")
    box.setMinimumHeight(460)
    dialog.arrange(label("Licences", "title"), box, buttons=[None, button("Close", dialog.reject, "primary")])
    dialog.open()


def _own_licence() -> str:
    return (metadata.distribution(_PACKAGE).read_text("licenses/LICENSE") or _OWN).strip()


def _other_licences() -> str:
    if bundled.APP:
        path = bundled.APP / bundled.LICENCES
        try:
            return path.read_text(encoding="utf-8", errors="replace")
        except OSError as error:
            return f"{path} cannot be read: {reason(error)}. Install the app again."
    lines = sorted({_line(one.metadata) for one in metadata.distributions()}, key=str.lower)
    heading = "These Python packages are installed with it. Each has its licence in its .dist-info folder."
    return "\n".join([heading, "", *lines])


def _line(about: metadata.PackageMetadata) -> str:
    listed = [one for one in about.get_all("Classifier") or () if one.startswith("License ::")]
    names = about.get_all("License-Expression") or [one.rpartition(":: ")[2] for one in listed]
    licence = ", ".join(names or about.get_all("License") or ()).partition("\n")[0]
    return f"{about['Name']!s:30} {about['Version']!s:16} {licence[:70]}".rstrip()
