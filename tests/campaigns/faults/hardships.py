"""A disk that is really full, and folders that this process really may not change."""

import contextlib
import itertools
import os
import stat
import subprocess

FULL = "no space left|disk is full|disk space"
READ_ONLY = "permission denied|read-?only"
_PAGE = 4096


def mount_small_disk(folder):
    """In the process's own mount namespace, so it ends with the process."""
    (disk := folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m,nr_inodes=6000", "faults", disk], check=True)


@contextlib.contextmanager
def nearly_full(scene, chance):
    """It has room for only a few more pages, or for a few more files."""
    filler, status = scene.disk / "filler", os.statvfs(scene.disk)
    filler.mkdir()
    if chance.random() < 0.75:
        pages = chance.choice([0, chance.randrange(4), chance.randrange(16), chance.randrange(48)])
        with (filler / "pages").open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, (status.f_bavail - pages) * _PAGE)
    else:
        for number in range(status.f_favail - 1 - chance.randrange(6)):
            os.mknod(f"{filler}/{number}")
    try:
        yield
    finally:
        subprocess.run(["rm", "-r", filler], check=True)


@contextlib.contextmanager
def locked_up(*places):
    """With all that lies beneath them."""
    paths = {path for place in places for path in itertools.chain([place], place.rglob("*"))}
    modes = {}
    for path in paths:
        # SQLite removes its helper files at any time.
        with contextlib.suppress(FileNotFoundError):
            modes[path] = stat.S_IMODE(path.stat().st_mode)
            path.chmod(modes[path] & ~0o222)
    assert not any(os.access(place, os.W_OK) for place in places), "This process has not given up root."
    try:
        yield
    finally:
        # SQLite gives new helper files the mode of their database.
        for path in {path for place in places for path in place.parent.rglob("*-[sw][ha][ml]")} | paths:
            with contextlib.suppress(FileNotFoundError):
                path.chmod(modes.get(path, 0o644))


def partly_read_only(scene, chance):
    """Everything, the data folder, the project's folder, or some of what the data folder holds."""
    inside = sorted(path for path in scene.home.folder.iterdir())
    return locked_up(
        *chance.choice([[scene.disk], [scene.home.folder], [scene.work], chance.sample(inside, 3)])
    )
