"""Writes the copy of a journal, which any number of processes may do at once.

They need no lock: each writes the server's bytes at the server's offsets, and nobody ever cuts the file.
"""

import zlib
from pathlib import Path

from studio.errors import StudioError
from studio.files import patiently
from studio.runtime.sent import unwritable


class Copy:
    def __init__(self, folder: Path) -> None:
        """Reads it through. Whatever follows the first damaged line is going to be written again."""
        self._folder = folder
        self.offset = 0
        """Where to read the server's journal from."""
        self._last = b""
        """The last sound line, which the server must give again: it may have another run under this id."""
        try:
            with patiently(lambda: (folder / "journal").open("a+b")) as file:
                file.seek(0)
                for line in file:
                    if line[:9] != b"%08x " % zlib.crc32(line[9:-1]) or not line.endswith(b"\n"):
                        break
                    self.offset, self._last = self.offset + len(self._last), line
        except OSError as error:
            raise unwritable(folder, error) from None

    def add(self, lines: bytes) -> bool:
        """Takes what the server has from `offset` on. False if none of it is new."""
        if not lines.startswith(self._last):
            raise StudioError(
                "copy_differs",
                f"The server's record of run {self._folder.name} is not the one that was copied here. "
                "To see the server's, delete the run here and name it again with --on.",
            )
        known, self._last = len(self._last), b""
        self.offset += known
        if len(lines) == known:
            return False
        try:
            with patiently(lambda: (self._folder / "journal").open("r+b")) as file:
                file.seek(self.offset)
                file.write(lines[known:])
        except OSError as error:
            raise unwritable(self._folder, error) from None
        self.offset += len(lines) - known
        return True
