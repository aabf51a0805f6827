"""Where stored state lives."""

import json
import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from studio.errors import StudioError
from studio.files import make_private_folder, patiently, reason, remedy, turn_at, write_atomically

_ON_A_WORKER = re.compile(r"/worker/(\d{8}-[\w-]+)/files/([^/]+)$")


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def find(cls) -> Self:
        if chosen := os.environ.get("STUDIO_HOME"):
            if os.path.isabs(chosen):  # noqa: PTH117
                return cls._at(chosen)
            try:
                return cls(Path(chosen).expanduser().absolute())
            except (RuntimeError, OSError):
                message = f"STUDIO_HOME is {chosen}, which leads to no folder. Set it to a full path."
                raise StudioError("home_unwritable", message) from None
        import platformdirs

        return cls(platformdirs.user_data_path("supervisor-studio", appauthor=False))

    @classmethod
    @lru_cache(1)
    def _at(cls, folder: str) -> Self:
        """Every run of a program asks, and making paths would be a tenth of its cost."""
        return cls(Path(folder))

    @cached_property
    def runs(self) -> Path:
        return self.folder / "runs"

    @cached_property
    def inbox(self) -> Path:
        return self.folder / "inbox"

    @cached_property
    def snapshots(self) -> Path:
        return self.folder / "snapshots"

    @property
    def forks(self) -> Path:
        return self.folder / "forks"

    @property
    def extensions(self) -> Path:
        return self.folder / "extensions"

    @property
    def pictures(self) -> Path:
        return self.folder / "pictures"

    @property
    def originals(self) -> Path:
        return self.folder / "originals"

    @property
    def samples(self) -> Path:
        return self.folder / "samples"

    @property
    def batches(self) -> Path:
        return self.folder / "batches"

    @property
    def triggers(self) -> Path:
        return self.folder / "triggers"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @property
    def drafts(self) -> Path:
        return self.folder / "drafts"

    @property
    def versions(self) -> Path:
        return self.folder / "versions"

    @property
    def kept_files(self) -> Path:
        return self.folder / "kept files"

    @property
    def worker(self) -> Path:
        """Has a folder for each run that a Temporal worker has worked on."""
        return self.folder / "worker"

    def where_now(self, made: Path) -> Path:
        """The files that a run made move when it is deleted, and a fork of it still names them.

        Those that a worker made are copied to the run's own folder when the run is read.
        """
        if found := _ON_A_WORKER.search(made.as_posix().replace("\\", "/")):
            copy = self.where_now(self.runs / found[1] / "files" / found[2])
            return copy if copy.exists() else made
        if made.is_relative_to(self.runs) and not made.exists():
            run_id, _, *rest = (*made.relative_to(self.runs).parts, "", "")
            if (kept := self.kept_files.joinpath(run_id, *rest)).exists():
                return kept
        return made

    def write(self, path: Path, data: bytes) -> None:
        try:
            self.make(path.parent)
            write_atomically(path, data)
        except OSError as error:
            raise self._unwritable(error) from None

    def make(self, folder: Path) -> None:
        try:
            # Runs hold whatever people asked and were told, so other users stay out.
            make_private_folder(folder)
        except OSError as error:
            raise self._unwritable(error) from None

    def require_writable(self) -> None:
        """Leaves nothing behind, not even the folder."""
        try:
            nearest = next((one for one in (self.folder, *self.folder.parents) if one.exists()), self.folder)
            trial = nearest / f".{os.urandom(6).hex()}.tmp"
            try:
                trial.write_bytes(b"trial")
            finally:
                trial.unlink(missing_ok=True)
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> StudioError:
        return StudioError(
            "home_unwritable",
            f"Nothing can be stored in {self.folder}: {reason(error)}. "
            f"{remedy(error)}, or set STUDIO_HOME to another folder.",
        )

    def read_table(self, name: str) -> dict[str, Any]:
        """A small JSON file of conveniences. If it is missing or broken, it is empty."""
        try:
            table = json.loads(patiently((self.folder / f"{name}.json").read_bytes))
        except (OSError, ValueError):
            return {}
        return table if isinstance(table, dict) else {}

    def update_table(self, name: str, changes: dict[str, Any]) -> None:
        self.make(self.folder)
        with turn_at(self.folder):
            table = self.read_table(name) | changes
            self.write(self.folder / f"{name}.json", json.dumps(table, indent=2).encode())
