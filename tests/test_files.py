"""The top-level modules' dealings with odd files and other systems."""

import errno
import io
import random
import tempfile

import filelock
import pytest
from PIL import Image

from studio import files, pictures
from tests.support.systems import pretend


def test_small_binary_numbers_are_not_taken_for_utf_16():
    assert files._decode("Hi there".encode("utf-16-le")) == "Hi there"
    assert files._decode(b"\1\0\2\0\3\0\4\0") is None


def test_windows_blames_another_program_only_for_a_file(tmp_path, monkeypatch):
    pretend(monkeypatch, "win32", files)
    reasons = [
        files.reason(PermissionError(errno.EACCES, "Permission denied", str(path)))
        for path in (tmp_path, tmp_path / "a.xlsx")
    ]
    assert reasons == ["permission denied", "another program has it open, or permission is denied"]


def test_on_windows_a_turn_is_a_lock_outside_the_folder(tmp_path, monkeypatch):
    pretend(monkeypatch, "win32", files)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (folder := tmp_path / "project").mkdir()
    with files.turn_at(folder):
        [lock] = tmp_path.glob("*.lock")
        with pytest.raises(filelock.Timeout):
            filelock.FileLock(lock).acquire(timeout=0)
    with filelock.FileLock(lock, timeout=0):
        assert list(folder.iterdir()) == []


def test_a_turn_whose_holder_hangs_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SECONDS_FOR_A_TURN", 0.01)
    with files.turn_at(tmp_path):
        files.write_atomically(tmp_path / "a", b"new", last_look=lambda: None)
    assert (tmp_path / "a").read_bytes() == b"new"


def noise():
    picture = Image.frombytes("RGB", (64, 64), random.Random(1).randbytes(64 * 64 * 3))
    picture.save(data := io.BytesIO(), "png")
    return data.getvalue()


@pytest.mark.parametrize(("most", "ending"), [(20_000, "png"), (10_000, "jpeg"), (1, "jpeg")])
def test_a_picture_too_heavy_for_the_providers_becomes_a_photo(monkeypatch, most, ending):
    monkeypatch.setattr(pictures, "_MOST_BYTES", most)
    data, said = pictures._as_models_take_it(noise())
    assert (said, Image.open(io.BytesIO(data)).format) == (ending, ending.upper())


def test_a_picture_of_too_many_pixels_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_PIXELS", 64 * 64 - 1)
    with pytest.raises(ValueError, match="million pixels"):
        pictures.keep(tmp_path / "store", noise(), "Noise")
    assert not (tmp_path / "store").exists()
