"""What Windows makes of a name. Projects and bundles travel, so most of it holds on every system."""

import re
import unicodedata
from pathlib import PurePath

from studio.values import well_formed

DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
"""Matches the start of a name that Windows takes for a device, whatever its ending."""


def portable(name: str) -> str:
    """As every system can store it. macOS writes accents in another way than the others."""
    plain = re.sub(r'[\x00-\x1f<>:"|?*\\]', "_", unicodedata.normalize("NFC", well_formed(name)))
    plain = plain.rstrip(". ") or "_"
    return f"_{plain}" if DEVICE.match(plain) else plain


def is_on_another_host(path: PurePath, project_file: PurePath | None) -> bool:
    """Whether it lies on a Windows share other than the project's own.

    Merely to ask if such a path exists signs the user in to that host, so it waits for their consent.
    """
    own = project_file.drive if project_file else ""
    return path.drive.startswith("\\\\") and path.drive.casefold() != own.casefold()
