"""Damages each kind of file that lies beside the journals, and then goes on working."""

import shutil
from collections import Counter

from studio.api.runtimes import close_runtimes
from studio.runtime.batch.shelf import list_batches, unreadable_batches
from studio.runtime.retention import Retention, apply_retention
from tests.campaigns.faults.faces import clear, command, printed
from tests.campaigns.faults.scene import scene_in
from tests.support.batches import records

_STORES = {
    "run list": "index.sqlite",
    "history": "history.sqlite",
    "batch": "batches/*/batch.sqlite",
    "knowledge": "extensions/knowledge/indexes/*.sqlite",
    "settings": "*.json",
    "snapshot": "snapshots/*.json",
    "note of an action": "runs/*/acted",
}


def _harmed(data, chance):
    """Most of a database's pages are empty, so the place is one that holds something."""
    at = chance.choice([at for at, byte in enumerate(data) if byte])
    flipped = data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]
    zeroed = data[:at] + bytes(len(data[at : at + 512])) + data[at + 512 :]
    return chance.choice([flipped, flipped, flipped, zeroed, data[:at]])


def damage(folder, chance, count):
    figures = Counter()
    with scene_in(folder) as scene:
        home, words = scene.home, scene.batch_of(["a", "b"])
        scene.batch = printed(*words)["batch"]
        Retention(days=30).save(home)
        scene.require_earlier_work()
        shutil.copytree(home.folder, kept := folder / "kept")
        for trial in range(count):
            close_runtimes()
            shutil.rmtree(home.folder)
            shutil.copytree(kept, home.folder)
            scene.shop.seen.clear()
            store = list(_STORES)[trial % len(_STORES)]
            files = sorted(home.folder.glob(_STORES[store]))
            assert files, store
            for file in files:
                file.write_bytes(_harmed(file.read_bytes(), chance))
            try:
                _work_on(scene, words, store)
            except BaseException as error:
                error.add_note(f"Trial {trial} damaged the {store}.")
                raise
            figures[store] += 1
    return figures


def _work_on(scene, words, store):
    assert apply_retention(scene.home).run_ids == []
    scene.require_earlier_work(with_batch=store != "batch")
    assert command("runs")[0] == 0
    if store == "batch":
        assert scene.batch in [one.id for one in list_batches(scene.home)] + unreadable_batches(scene.home)
        code, _, said = command(*words)
        if code:
            clear(said.splitlines()[-1], "damaged|newer version")
        else:
            assert len(records(words[-1])) == 2
        return
    if store == "snapshot" and (error := scene.terminal.do("approve", scene.waiting)["error"]):
        clear(error["message"], "damaged")
    # A new run of the project stores it anew, which also mends the one that waits.
    scene.see_through(scene.terminal, scene.terminal.run(question := scene.question())["run_id"], question)
    scene.see_through(scene.terminal, scene.waiting, "orders 0")
