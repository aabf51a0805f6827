"""Keeps the earlier versions of each project file: a folder for the file, and in it a file for each."""

import contextlib
import hashlib
import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from studio.errors import StudioError
from studio.files import patiently, reason
from studio.project.file import dumps, load
from studio.project.format import Project
from studio.runtime.home import Home
from studio.runtime.loose_keys import without_keys
from studio.values import well_formed

_HOUR, _DAY = 3600, 86_400
_ALWAYS_KEPT = 20
_SPACING = ((2 * _DAY, _HOUR), (60 * _DAY, _DAY), (float("inf"), 30 * _DAY))
"""Up to each age, in seconds: the stretch of time from which one version stays."""
_STEM = re.compile(r"(\d{1,13})-([0-9a-f]{16})")
_OWNER = "owner.txt"


@dataclass(frozen=True)
class Version:
    milliseconds: int
    fingerprint: str
    name: str = ""
    saved_in: Path | None = None
    """Set if that was another file, before a Save as. Its paths are relative to that one."""

    @property
    def stem(self) -> str:
        return f"{self.milliseconds}-{self.fingerprint}"

    @property
    def at(self) -> float:
        return self.milliseconds / 1000


def _stored(project: Project) -> tuple[str, bytes]:
    data = well_formed(dumps(without_keys(project))).encode()
    return hashlib.sha256(data).hexdigest()[:16], data


def fingerprint(project: Project) -> str:
    return _stored(project)[0]


def surplus(versions: Sequence[Version], now: float) -> list[Version]:
    """Of versions that stand the latest first: those that time has made dispensable."""
    seen, found = set(), []
    for at, version in enumerate(one for one in versions if not one.name):
        stretch = next(stretch for age, stretch in _SPACING if now - version.at < age)
        if (period := (stretch, version.at // stretch)) in seen and at >= _ALWAYS_KEPT:
            found.append(version)
        seen.add(period)
    return found


class Versions:
    """There is no index, so two apps need no lock, and damage to one file costs one version."""

    def __init__(self, home: Home, path: Path) -> None:
        self._home, self._path = home, path
        self._folder = home.versions / hashlib.sha256(os.fsencode(path)).hexdigest()[:24]

    def all(self) -> list[Version]:
        """The latest first."""
        stems = (_STEM.fullmatch(file.stem) for file in self._folder.glob("*.json"))
        found = [self._described(Version(int(stem[1]), stem[2])) for stem in stems if stem]
        return sorted(found, key=lambda version: version.milliseconds, reverse=True)

    def _described(self, version: Version) -> Version:
        try:
            note = json.loads(self._file(version, ".note").read_bytes())
            saved_in = Path(note["saved_in"]) if note["saved_in"] else None
            return replace(version, name=str(note["name"]), saved_in=saved_in)
        except FileNotFoundError:
            return version
        except (OSError, ValueError, KeyError, TypeError):
            # It may have had a name, so it must not be thinned out.
            return replace(version, name="Name lost")

    def _file(self, version: Version, ending: str = ".json") -> Path:
        return self._folder / f"{version.stem}{ending}"

    def read(self, version: Version) -> Project:
        try:
            return load(self._file(version))
        except StudioError as error:
            if error.code == "newer_format":
                raise
            message = "This version is damaged or gone, and cannot be read. Choose another."
            raise StudioError("version_damaged", message) from None

    def record(
        self, found: Sequence[Project], saved: Project | None = None, found_at: float | None = None
    ) -> None:
        """What the file held, which this app may never have saved, and then what has replaced it."""
        for project in found:
            self.follow(project)
            self.keep(project, at=found_at or time.time())
        if saved:
            self.keep(saved)

    def keep(self, project: Project, name: str = "", *, at: float | None = None) -> Version:
        """`at` dates a project that was found in the file. It is kept only if no version has it yet."""
        (mark, data), known, now = _stored(project), self.all(), time.time()
        twins = [one for one in known if one.fingerprint == mark and one.saved_in is None]
        if twins and (at is not None or twins[0] is known[0]) and not (name and twins[0].name):
            return self.rename(twins[0], name) if name else twins[0]
        # Always after the others, even if the clock has been put back.
        earliest = known[0].milliseconds + 1 if known else 0
        version = Version(max(earliest, int(1000 * (now if at is None else min(at, now)))), mark, name)
        self._add(version, data)
        others = [one for one in known if one.name or one not in twins]
        for one in (*(twin for twin in twins if not twin.name), *surplus([version, *others], now)):
            for ending in (".json", ".note"):
                with contextlib.suppress(OSError):
                    self._file(one, ending).unlink()
        return version

    def _add(self, version: Version, data: bytes) -> None:
        if not (self._folder / _OWNER).exists():
            self._home.write(self._folder / _OWNER, os.fsencode(self._path))
        if version.name or version.saved_in:
            self.rename(version, version.name)
        self._home.write(self._file(version), data)

    def rename(self, version: Version, name: str) -> Version:
        """Without a name, it is thinned out in time like any other."""
        note = {"name": name, "saved_in": version.saved_in and str(version.saved_in)}
        self._home.write(self._file(version, ".note"), json.dumps(note).encode())
        return replace(version, name=name)

    def inherit(self, old: Path, held: Project) -> None:
        """After Save as, from a file that `held` this. It keeps its own too."""
        theirs = Versions(self._home, old)
        theirs.record([held])
        for version in theirs.all():
            saved_in = version.saved_in or old
            is_beside = saved_in.parent == self._path.parent
            with contextlib.suppress(OSError):
                data = theirs._file(version).read_bytes()
                self._add(replace(version, saved_in=None if is_beside else saved_in), data)

    def follow(self, project: Project) -> None:
        """A file with no versions takes over those of one that is gone, and once held the same."""
        if self._folder.exists() or not self._home.versions.is_dir():
            return
        for file in self._home.versions.glob(f"*/*-{fingerprint(project)}.json"):
            try:
                owner = Path(os.fsdecode((file.parent / _OWNER).read_bytes()))
            except OSError:
                continue
            if not os.path.lexists(owner):
                try:
                    patiently(file.parent.rename, self._folder)
                except OSError as error:
                    message = f"The versions of {owner.name} could not be taken over: {reason(error)}."
                    raise StudioError("home_unwritable", message) from None
                self._home.write(self._folder / _OWNER, os.fsencode(self._path))
                return
