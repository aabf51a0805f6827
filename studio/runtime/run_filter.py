"""Which runs the history shows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path

from studio.runtime.digest import Digest, Purpose
from studio.runtime.run_index import RunIndex

ProjectKey = tuple[str, str]
"""A project's name, and its file if it has one."""
_MOST_WORDS = 50
"""SQLite refuses a very long condition. A pasted text is found by its first words."""


@dataclass(frozen=True)
class RunFilter:
    words: str = ""
    project: ProjectKey | None = None
    states: tuple[str, ...] = ()
    since: date | None = None
    purpose: Purpose | None = "real"

    def apply(self, index: RunIndex) -> tuple[list[Digest], int]:
        """Newest first, and how many more would fit but for their purpose."""
        words = self.words.split(maxsplit=_MOST_WORDS)[:_MOST_WORDS]
        runs = map(index.digests.__getitem__, index.matching(words)) if words else index.digests.values()
        # Windows has no local time before 1970.
        since = self.since if self.since and self.since.year > 1970 else None
        earliest = datetime.combine(since, time()).timestamp() * 1000 if since else 0
        fitting = [
            run
            for run in runs
            if run.started >= earliest
            and (not self.states or run.status in self.states)
            and (self.project is None or run.project == self.project)
        ]
        shown = [run for run in fitting if self.purpose in (None, run.purpose)]
        shown.sort(key=lambda run: (run.started, run.run_id), reverse=True)
        return shown, len(fitting) - len(shown)


def project_names(runs: Iterable[Digest]) -> dict[ProjectKey, str]:
    """In alphabetical order. Projects of the same name are told apart by their files."""
    keys = sorted({run.project for run in runs}, key=lambda key: (key[0].casefold(), key))
    names = Counter(name for name, _ in keys)
    files = Counter((name, Path(file).name) for name, file in keys)

    def told_apart(name: str, file: str) -> str:
        where = Path(file).name if files[name, Path(file).name] == 1 else file
        return name if names[name] == 1 else f"{name} ({where or 'not saved'})"

    return {key: told_apart(*key) for key in keys}
