"""The portable file's real starter, around a stand-in app."""

import random
import subprocess

import pytest

from installers import portable
from installers.target import TARGETS
from tests.support.systems import only_on

pytestmark = only_on("linux", "the portable file")


@pytest.fixture(scope="module")
def starter():
    return portable.build_starter(TARGETS["linux"])


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/supervisor-studio"


@pytest.fixture
def packed(starter, tmp_path, cache):
    def pack(version):
        (app := tmp_path / version).mkdir()
        (app / "studio").write_text(f'#!/bin/sh\necho {version} "$@"\nread -r _\nexit 3\n')
        (app / "studio").chmod(0o755)
        (app / "weights").write_bytes(random.Random(0).randbytes(50_000))
        return portable.pack(starter, app, tmp_path / f"é {version}.run", level=1)

    return pack


def start(*words):
    pipe = subprocess.PIPE
    return subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, text=True)


def finish(process):
    return *process.communicate(), process.returncode


def apps(cache):
    unpacked = [app for app in cache.glob("app-*") if not app.is_symlink()]
    return sorted((app / "origin").readlink().name.split()[-1] for app in unpacked)


def test_it_unpacks_once_and_passes_on_the_words_and_the_exit_code(packed, cache):
    file = packed("one")
    together = [start(file, "a  b", "--c") for _ in range(4)]
    assert [finish(one) for one in together] == [("one a  b --c\n", "", 3)] * 4
    [weights] = cache.glob("app-*/weights")
    weights.write_text("left alone")
    finish(start(file.rename(file.with_name("now moved.run"))))
    assert (weights.read_text(), apps(cache)) == ("left alone", ["moved.run"])


@pytest.mark.parametrize("lost", ["weights", "studio", "count"])
def test_what_a_cleaner_has_removed_is_unpacked_again(packed, cache, lost):
    finish(start(file := packed("one")))
    [gone] = cache.glob(f"app-*/{lost}")
    gone.unlink()
    assert (finish(start(file))[0], gone.exists()) == ("one\n", True)


def test_a_new_version_removes_the_old_ones_that_are_not_running(packed, cache):
    finish(start(packed("one")))
    running = start(packed("two"))
    running.stdout.readline()
    (cache / "app-partial").mkdir()
    finish(start(packed("three")))
    assert apps(cache) == ["three.run", "two.run"]
    finish(running)


def test_paths_into_an_old_version_still_lead_somewhere_and_its_file_still_starts_it(packed, cache):
    finish(start(first := packed("one")))
    [sample] = cache.glob("app-*/weights")
    for version in ("two", "three"):
        finish(start(packed(version)))
    assert (sample.exists(), apps(cache)) == (True, ["three.run"])
    assert (finish(start(first))[0], apps(cache)) == ("one\n", ["one.run"])


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda data: data[:-9000], "is incomplete. Download it again."),
        (lambda data: data[:-9000] + bytes(100) + data[-8900:], "is damaged. Download it again."),
        (lambda data: data[:-9000] + data[-24:], "is damaged. Download it again."),
    ],
)
def test_a_bad_download_is_named_and_leaves_no_app(packed, cache, spoil, why):
    file = packed("one")
    file.write_bytes(spoil(file.read_bytes()))
    assert (finish(start(file)), list(cache.glob("app-*"))) == (("", f"error: {file} {why}\n", 2), [])


def test_a_cache_that_cannot_be_written_is_named_with_the_remedy(packed, cache):
    cache.parent.write_text("A file where the folder belongs")
    _, said, code = finish(start(packed("one")))
    assert (code, str(cache) in said, "Set XDG_CACHE_HOME" in said) == (2, True, True)
