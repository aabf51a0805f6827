"""Runs, decisions, batches and saves while the disk is full or may not be changed."""

import contextlib
from collections import Counter

import pytest

import studio
from studio.project.file import load
from studio.runtime.history import list_runs
from tests.campaigns.faults import hardships
from tests.campaigns.faults.faces import clear, command, every_face
from tests.campaigns.faults.scene import scene_in
from tests.support.batches import records
from tests.support.teams import two_views, user, written


def full(folder, chance, count):
    hardships.mount_small_disk(folder)
    return _endure(folder, chance, count, hardships.nearly_full, hardships.FULL)


def read_only(folder, chance, count):
    (alone := written(folder, two_views())).chmod(0o444)
    with pytest.raises(studio.StudioError, match=r"team\.json is read-only\. Save it under another name"):
        studio.load(alone).save(alone)
    return _endure(folder, chance, count, hardships.partly_read_only, hardships.READ_ONLY)


def _endure(folder, chance, count, hardship, cause):
    figures = Counter()
    with scene_in(folder) as scene, every_face(scene.file) as faces:

        @contextlib.contextmanager
        def during():
            with hardship(scene, chance):
                yield
                scene.require_earlier_work()

        for trial in range(count):
            if (kind := trial % 5) < len(faces):
                message = _run(scene, faces[kind], during, is_begun=chance.random() < 0.5)
            else:
                message = (_batch, _save)[kind - len(faces)](scene, during)
            if message:
                clear(message, cause)
            figures["stopped with a clear message" if message else "went through"] += 1
        scene.see_through(faces[0], scene.waiting, "orders 0")
    return figures


def _run(scene, face, during, *, is_begun):
    question = scene.question()
    (scene.work / "docs" / "news.txt").write_text(question)
    told = face.run(question) if is_begun else None
    with during():
        told = told or face.run(question)
        if told["status"] == "waiting":
            told = face.do("approve", told["run_id"])
    assert told["status"] == "completed" or told["error"], told
    if stored := [run.run_id for run in list_runs(scene.home) if run.question == question]:
        scene.see_through(face, stored[0], question)
    else:
        assert (is_begun, scene.times_sent(question)) == (False, 0)
    return told["error"] and told["error"]["message"]


def _batch(scene, during):
    questions = [scene.question() for _ in range(3)]
    words = scene.batch_of(questions)
    with during():
        code, _, said = command(*words)
    scene.model.requests.clear()
    done = {run.question for run in list_runs(scene.home) if run.status == "completed"}
    assert (again := command(*words))[0] == 0, again
    assert [row["output"] for row in records(words[-1])] == questions
    assert not done & set(map(user, scene.model.requests))
    return code and next((line for line in said.splitlines() if line.startswith("error")), said)


def _save(scene, during):
    copy = scene.work / "copy.json"
    copy.write_bytes(before := scene.plain.read_bytes())
    with during():
        is_read_only = not copy.stat().st_mode & 0o200
        try:
            studio.load(scene.file).save(copy)
        except studio.StudioError as error:
            assert (copy.read_bytes(), list(scene.work.glob(".*"))) == (before, [])
            return error.message
    assert ("send" in load(copy).teams["main"].nodes, is_read_only) == (True, False)
    return None
