"""Takes a run's files from one machine to another: pictures, originals, and the files that it has made."""

import asyncio
import re
from pathlib import Path

from studio.errors import StudioError
from studio.files import reason, remedy
from studio.originals import digest_of
from studio.runtime.home import Home
from studio.runtime.temporal.parcels import Parcels
from studio.runtime.temporal.wire import Made

_NAMED = re.compile(rb"picture:([0-9a-f]{32}\.(?:png|jpeg|gif|webp))|original:([0-9a-f]{32})")


class Luggage:
    def __init__(self, parcels: Parcels, home: Home) -> None:
        self._parcels = parcels
        self._home = home

    async def send_named_in(self, run_id: str, text: bytes) -> None:
        """The pictures and originals that some JSON names, as far as this machine has them."""
        for path in self._named_in(text):
            if not self._parcels.has_put(run_id, path.name) and path.is_file():
                await self._parcels.put_named(run_id, path.name, await asyncio.to_thread(_read, path))

    async def fetch_named_in(self, run_id: str, text: bytes) -> None:
        """A name that leads to nothing is left to whoever needs the file, as it is on one machine."""
        for path in self._named_in(text):
            data = None if path.exists() else await self._parcels.get_named(run_id, path.name)
            if data is not None and digest_of(data) == path.stem:
                await asyncio.to_thread(self._home.write, path, data)

    async def send_file(self, run_id: str, path: Path) -> str:
        """Gives its hash."""
        data = await asyncio.to_thread(_read, path)
        await self._parcels.put_named(run_id, digest := digest_of(data), data)
        return digest

    async def fetch_made(self, run_id: str, folder: Path, made: Made) -> None:
        for name, (_, digest) in made.items():
            path = folder / name
            # The name comes from another machine.
            is_within = path.is_relative_to(folder) and ".." not in Path(name).parts
            if not is_within or await asyncio.to_thread(_holds, path, digest):
                continue
            if (data := await self._parcels.get_named(run_id, digest)) is not None:
                await asyncio.to_thread(self._home.write, path, data)

    def _named_in(self, text: bytes) -> list[Path]:
        return [
            self._home.pictures / picture.decode() if picture else self._home.originals / original.decode()
            for picture, original in dict.fromkeys(_NAMED.findall(text))
        ]


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and digest_of(_read(path)) == digest


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise StudioError("unreadable", f"{path} cannot be read: {reason(error)}. {remedy(error)}.") from None
