"""Finds the skills in the chosen folders, and the files of one skill."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from studio.errors import StudioError
from studio.extensions.folder import inside, is_hidden
from studio.extensions.kind import ToolError
from studio.extensions.skills.skill import Skill, read_skill
from studio.files import reason
from studio.project.problem import suggest

MOST_FOLDERS = 2000
MOST_SKILLS = 200
MOST_FILES = 200
_CLUTTER = ("node_modules", "__pycache__", "__MACOSX")
_HOMES = (".agents", ".claude")
"""Hidden folders in which other programs keep skills."""


class Shelf:
    """It is read anew for each use, so that an edit to a skill counts at once."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.skills: dict[str, Skill] = {}
        self.problems: list[str] = []
        seen: set[str] = set()
        for path in paths:
            for file in self._skill_files(Path(os.path.abspath(path)), seen):  # noqa: PTH100
                if len(self.skills) == MOST_SKILLS:
                    self.problems.append(f"Only the first {MOST_SKILLS} skills were loaded. Choose fewer.")
                    return
                self._add(file)

    def named(self, name: str) -> Skill:
        if skill := self.skills.get(name.strip().casefold()):
            return skill
        names = [skill.name for skill in self.skills.values()]
        known = f"The skills are: {', '.join(names)}." if names else " ".join(self.problems)
        raise ToolError(f"There is no skill '{name}'. {suggest(name, names, known)}")

    def _add(self, file: Path) -> None:
        try:
            inside(file.parent, file.name)
            skill = read_skill(file)
        except StudioError as error:
            self.problems.append(f"A skill was left out: {error}")
        except ToolError as error:
            self.problems.append(f"A skill was left out: in {file.parent}, {error}")
        else:
            if (first := self.skills.setdefault(skill.name.casefold(), skill)) is skill:
                self.problems += skill.warnings
            else:
                self.problems.append(
                    f"A skill was left out: {file} has the name '{skill.name}', as {first.file} has. "
                    "Rename one."
                )

    def _skill_files(self, start: Path, seen: set[str]) -> Iterator[Path]:
        """Nearest first. Links to folders are followed, since installers of skills make them."""
        start = start.parent if start.name.lower() == "skill.md" else start
        if not os.path.isdir(start):  # noqa: PTH112
            remedy = "Unpack it, and choose the folder." if os.path.exists(start) else "Choose another."  # noqa: PTH110
            self.problems.append(f"{start} is not a folder of skills. {remedy}")
            return
        waiting, entered, found = deque([start]), 0, False
        while waiting and entered < MOST_FOLDERS:
            folder, entered = waiting.popleft(), entered + 1
            if (real := os.path.realpath(folder)) in seen:
                found = found or folder == start
                continue
            seen.add(real)
            try:
                entries = sorted(folder.iterdir())
                # Notepad adds an ending of its own.
                files = [one for one in entries if one.name.lower() in ("skill.md", "skill.md.txt")]
                waiting += [] if files else filter(_may_hold_skills, entries)
            except OSError as error:
                self.problems.append(f"{folder} cannot be read: {reason(error)}.")
                continue
            found = found or bool(files)
            yield from files[:1]
        if waiting:
            self.problems.append(
                f"Only the first {MOST_FOLDERS:,} folders in {start} were searched. Choose a smaller one."
            )
        elif not found:
            self.problems.append(f"{start} holds no skill. Choose a folder with a SKILL.md in it.")


def _may_hold_skills(path: Path) -> bool:
    return path.name not in _CLUTTER and (path.name in _HOMES or not is_hidden(path)) and path.is_dir()


def files_of(skill: Skill) -> Iterator[str]:
    """Their paths in the skill's folder, without SKILL.md itself."""
    for within, folders, names in os.walk(skill.file.parent):
        folders[:] = sorted(
            name for name in folders if name not in _CLUTTER and not is_hidden(Path(within, name))
        )
        for path in (Path(within, name) for name in sorted(names)):
            if path != skill.file and not is_hidden(path):
                yield path.relative_to(skill.file.parent).as_posix()
