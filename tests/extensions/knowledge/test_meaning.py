import contextlib
import sqlite3

import pytest

from studio.errors import StudioError
from studio.extensions.knowledge.local_model import Encoder
from studio.project.edits import rehearsed
from studio.runtime.job import Job
from tests.support.real_embedder import embedder_folder
from tests.support.teams import parsed


@pytest.fixture
def handbook(docs):
    docs.write("a.txt", "Salaries are paid monthly.")
    docs.write("b.txt", "Employees have 28 days of annual leave.")
    docs.write("c.txt", "The canteen serves lunch.")


def test_the_model_is_fetched_once_and_finds_by_meaning(docs, hub, handbook):
    assert docs.index() == {"files": 3, "passages": 3, "by_meaning": True, "problems": []}
    assert "Downloading the model for searching by meaning: 0 of 24 MB" in docs.progress
    assert docs.progress[-1] == "Indexing by meaning: 0 of 3 passages"
    assert [docs.names(query)[0] for query in ("vacation", "food", "wages")] == ["b.txt", "c.txt", "a.txt"]
    assert hub.fetched == ["tokenizer.json", "onnx/model_quantized.onnx"]


def test_without_the_model_words_are_searched_and_vectors_come_later(docs, hub, handbook):
    hub.status = 503
    assert (docs.names("vacation"), docs.names("leave"), len(hub.fetched)) == ([], ["b.txt"], 1)
    assert "'docs' is searched by words only for now. The model" in docs.warnings[0]
    assert docs.index()["by_meaning"] is False
    hub.status = 200
    assert docs.index()["by_meaning"] is True
    assert (docs.names("vacation")[0], docs.warnings) == ("b.txt", [])


def test_a_damaged_model_is_fetched_again(docs, hub, local, handbook):
    path = local / "tokenizer.json"
    path.write_bytes(path.read_bytes()[::-1])
    assert (docs.names("vacation")[0], hub.fetched) == ("b.txt", ["tokenizer.json"])


def test_a_rehearsal_downloads_nothing(docs, hub, handbook):
    run = docs.run("leave", job=Job.checked(rehearsed(parsed(docs.project()))))
    assert ([one["name"] for one in run.citations()], hub.fetched) == (["b.txt"], [])
    assert "A rehearsal does not download" in run.poll()["warnings"][0]


def test_an_exact_code_is_found_among_many_that_mean_the_same(docs, local):
    docs.write("a.csv", "code,item\n" + "".join(f"XK-{number},Seal\n" for number in range(4400, 4480)))
    assert docs.search("Which item has the code xk4471?")[0]["text"] == "code: XK-4471; item: Seal"


def test_a_script_that_the_model_cannot_read_is_searched_by_words(docs, local):
    docs.write("a.txt", "工资每月发放。")
    docs.write("b.txt", "员工有二十天年假。")
    assert docs.names("年假") == ["b.txt"]


def test_text_beyond_the_models_window_counts():
    start = "The weather was mild that day. " * 40
    dogs, taxes, puppy = Encoder(embedder_folder()).embed(
        [start + "Dogs bark. " * 40, start + "Taxes rise. " * 40, "puppy"]
    )
    assert dogs @ puppy > taxes @ puppy + 0.05


def test_a_text_is_embedded_once_wherever_it_moves(docs, provider):
    docs.write("a.md", "# One\nA cat.\n# Two\nA dog.")
    assert docs.search("puppy")[0]["text"] == "Two\nA dog."
    docs.write("a.md", "# Zero\nA fish.\n# Two\nA dog.").rename(docs.folder / "b.md")
    assert [(one["name"], one["text"]) for one in docs.search("trout")] == [
        ("b.md", "Zero\nA fish."),
        ("b.md", "Two\nA dog."),
    ]
    with contextlib.closing(sqlite3.connect(docs.database)) as database:
        assert database.execute("SELECT count(*) FROM vectors").fetchone() == (2,)
    docs.write("../more.txt", "A second cat.")
    docs.settings["paths"] = ["docs", "more.txt"]
    assert docs.names("kitten")[0] == "more.txt"
    assert provider.embedded == [
        *("puppy", "One\nA cat.", "Two\nA dog."),
        *("trout", "Zero\nA fish."),
        *("kitten", "A second cat."),
    ]


def test_vectors_in_memory_follow_the_files(docs, provider):
    for name, text in (("a", "cat"), ("b", "dog"), ("c", "fish")):
        docs.write(f"{name}.txt", text)
    docs.index()
    docs.write("a.txt", "dog")
    (docs.folder / "b.txt").unlink()
    assert [docs.names(query) for query in ("puppy", "trout")] == [["a.txt", "c.txt"], ["c.txt", "a.txt"]]


def test_another_model_embeds_anew(docs, provider):
    docs.write("a.txt", "A cat.")
    docs.index()
    docs.models["vectors"]["model"] = "other"
    docs.index()
    provider.padding = [0.01, 0]
    assert (docs.names("kitten"), provider.embedded.count("A cat.")) == (["a.txt"], 3)


def test_a_providers_refusal_is_an_error_and_a_rehearsal_does_not_ask_it(docs, provider):
    docs.write("a.txt", "A cat.")
    run = docs.run("cat", job=Job.checked(rehearsed(parsed(docs.project()))))
    assert (len(run.citations()), provider.embedded) == (1, [])
    provider.status = 401
    with pytest.raises(StudioError, match="key"):
        docs.index()
