"""The models on this computer: finding, choosing, fetching and adopting them."""

import errno
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from studio.errors import StudioError
from studio.files import make_private_folder, patiently, put_in_place, write_atomically
from studio.providers.builtin.catalogue import OFFERS, Offer

Progress = Callable[[str, int, int], None]
"""Receives the stage in words, how much of it is done, and its total (0 if it has no measure)."""

# A later part of a split model, a picture encoder, or the shadow that macOS leaves on foreign disks.
_COMPANION = re.compile(r"-(?!00001)\d{5}-of-\d{5}\.gguf$|mmproj|^\._", re.I)
_SPARE_BYTES = 50 * 10**6


@dataclass(frozen=True)
class Installed:
    name: str
    """An offer's id, or the absolute path of the user's own model."""
    title: str
    path: Path


class Library:
    """A model file appears in the folder only once it is whole, so being there is being installed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._choices_file = self._folder / "choices.json"

    def locate(self, name: str | None) -> Path | None:
        """None asks for the user's latest choice that is still there, or else the best installed model."""
        if name is None:
            names = [*self._choices(), *(model.name for model in self.installed())]
            return next(filter(None, map(self.locate, names)), None)
        path = Path(name) if Path(name).is_absolute() else self._path_of(name)
        with suppress(OSError):
            if path.is_file():
                return path
        return None

    def installed(self) -> list[Installed]:
        """The offers that were fetched, best first, and then the user's own models."""
        own = {name: Path(name).stem for name in self._choices() if Path(name).is_absolute()}
        titles = {offer.id: offer.title for offer in OFFERS} | own
        return [Installed(name, title, path) for name, title in titles.items() if (path := self.locate(name))]

    def choose(self, name: str) -> None:
        if self.locate(name) is None and all(offer.id != name for offer in OFFERS):
            raise _missing(name)
        with self._holding("choices", lambda *_: None):
            names = list(dict.fromkeys([name, *self._choices()]))
            write_atomically(self._choices_file, json.dumps(names).encode())

    def fetch(self, offer: Offer, progress: Progress, cancelled: Callable[[], bool]) -> Path:
        """Downloads and installs the offer, unless it is there already. Blocks."""

        def advance(stage: str, done: int, total: int) -> None:
            if cancelled():
                raise StudioError(
                    "download_cancelled",
                    f"The download of {offer.title} was stopped. Start it again to continue where it was.",
                )
            progress(stage, done, total)

        target, partial = self._path_of(offer.id), self._folder / f"{offer.id}.partial"
        with self._holding(offer.id, advance):
            if not target.is_file():
                from studio.providers.builtin.download import download

                partial.mkdir(exist_ok=True)
                arrived = sum(path.stat().st_size for path in partial.iterdir())
                converted = _converted_size(offer.size) if offer.needs_converting else 0
                self._require_room(offer.title, offer.size - arrived + converted)
                download(offer, partial, advance)
                if offer.needs_converting:
                    _convert(partial, target, offer.title, advance)
                else:
                    put_in_place(partial / offer.files[0].name, target)
            shutil.rmtree(partial, ignore_errors=True)
        return target

    def adopt(self, path: Path, progress: Progress) -> Installed:
        """Makes the user's own model the chosen one. A GGUF file is used where it lies. Blocks."""
        path = path.expanduser().absolute()
        if not path.exists():
            raise _missing(str(path))
        if path.suffix == ".safetensors":
            path = path.parent
        if path.is_dir():
            path = _gguf_in(path) or self._converted(path, progress)
        _require_gguf(path)
        self.choose(str(path))
        return Installed(str(path), path.stem, path)

    def _converted(self, source: Path, progress: Progress) -> Path:
        shards = list(source.glob("*.safetensors"))
        if not shards:
            raise StudioError(
                "not_a_model",
                f'The folder "{source.name}" holds no model. Choose one with a .gguf file in it.',
            )
        # Two folders may have the same name.
        place = "converted-" + hashlib.sha256(os.fsencode(source)).hexdigest()[:12]
        target = self._folder / place / f"{source.name}.gguf"
        with self._holding(place, progress):
            self._require_room(source.name, _converted_size(sum(shard.stat().st_size for shard in shards)))
            target.parent.mkdir(exist_ok=True)
            _convert(source, target, source.name, progress)
        return target

    def _path_of(self, offer_id: str) -> Path:
        return self._folder / f"{Path(offer_id).name}.gguf"

    def _choices(self) -> list[str]:
        """Latest first. A damaged file costs the user only a choice, so it is no error."""
        try:
            names = json.loads(patiently(self._choices_file.read_bytes))
        except (OSError, ValueError):
            return []
        return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []

    def _require_room(self, title: str, size: int) -> None:
        needed, free = size + _SPARE_BYTES, shutil.disk_usage(self._folder).free
        if free < needed:
            raise StudioError(
                "disk_full",
                f"{title} needs {needed / 1e6:,.0f} MB of free space, and the disk with {self._folder} has "
                f"{free / 1e6:,.0f} MB. Free some space, or choose a smaller model.",
            )

    @contextmanager
    def _holding(self, name: str, progress: Progress) -> Iterator[None]:
        """Writes under an OS lock, which ends with its process, and puts disk errors into words."""
        import filelock

        try:
            make_private_folder(self._folder)
            lock = filelock.FileLock(self._folder / f"{name}.lock")
            while not lock.is_locked:
                try:
                    lock.acquire(timeout=0.2)
                except filelock.Timeout:
                    progress("Waiting for another window", 0, 0)
            try:
                yield
            finally:
                lock.release()
        except OSError as error:
            if error.errno == errno.ENOSPC:
                message = f"The disk with {self._folder} is full. Free some space, and try again."
                raise StudioError("disk_full", message) from error
            raise StudioError(
                "model_storage",
                f"The model could not be stored in {self._folder}: {error.strerror or error}. "
                "Check that you may change that folder, and try again.",
            ) from error


def _require_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            is_gguf = file.read(4) == b"GGUF"
    except OSError as error:
        message = f'"{path.name}" could not be read: {error.strerror}. Choose another file.'
        raise StudioError("not_a_model", message) from error
    if not is_gguf:
        raise StudioError("not_a_model", f'"{path.name}" is not a model in GGUF format. Choose a .gguf file.')


def _gguf_in(folder: Path) -> Path | None:
    found = [path for path in sorted(folder.glob("*.[gG][gG][uU][fF]")) if not _COMPANION.search(path.name)]
    if len(found) > 1:
        names = ", ".join(path.name for path in found[:5])
        raise StudioError(
            "several_models", f'The folder "{folder.name}" holds several models ({names}). Choose one file.'
        )
    return found[0] if found else None


def _converted_size(size: int) -> int:
    """Eight and a half bits a weight, from sixteen or more."""
    return size * 9 // 16


def _convert(source: Path, target: Path, title: str, progress: Progress) -> None:
    from studio.providers.builtin.convert import convert

    draft = target.with_suffix(".draft")
    try:
        convert(source, draft, title, progress)
        put_in_place(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _missing(name: str) -> StudioError:
    return StudioError("model_missing", f'There is no model at "{name}". Choose another file or folder.')
