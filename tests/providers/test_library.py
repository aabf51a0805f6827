"""Finding, choosing and adopting the models on this computer."""

import subprocess
import sys

import gguf
import numpy as np
import pytest

from studio.errors import StudioError
from studio.providers.builtin.catalogue import DEFAULT, SMALL
from studio.providers.builtin.library import Installed, Library
from tests.providers.toy_model import toy_weights, write_toy_model


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "models")


def put(path, content=b"GGUF and so on"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return path


def adopt(library, path):
    return library.adopt(path, lambda *_: None)


def refusal(library, path):
    with pytest.raises(StudioError) as caught:
        adopt(library, path)
    assert library.installed() == []
    return caught.value.code


def test_an_empty_library_has_nothing_and_writes_nothing(library, tmp_path):
    names = [None, SMALL.id, "unheard-of", "", "a\0b", str(tmp_path / "absent.gguf")]
    assert [library.locate(name) for name in names] == [None] * 6
    assert (library.installed(), list(tmp_path.iterdir())) == ([], [])


def test_the_best_installed_model_serves_until_another_is_chosen(library, tmp_path):
    small, best = (put(tmp_path / "models" / f"{offer.id}.gguf") for offer in (SMALL, DEFAULT))
    assert library.installed() == [
        Installed(DEFAULT.id, DEFAULT.title, best),
        Installed(SMALL.id, SMALL.title, small),
    ]
    assert library.locate(None) == best
    library.choose(SMALL.id)
    assert Library(tmp_path / "models").locate(None) == small
    small.unlink()
    assert library.locate(None) == best


@pytest.mark.parametrize("content", [b"{broken", b"7", b"[7]"])
def test_a_damaged_record_of_choices_is_forgotten(library, tmp_path, content):
    put(tmp_path / "models/choices.json", content)
    small = put(tmp_path / "models" / f"{SMALL.id}.gguf")
    assert library.locate(None) == small


def test_a_model_that_does_not_exist_cannot_be_chosen(library):
    with pytest.raises(StudioError) as caught:
        library.choose("unheard-of")
    assert caught.value.code == "model_missing"


def test_an_adopted_file_is_used_in_place_and_stays_listed(library, tmp_path):
    first, second = put(tmp_path / "één model.gguf"), put(tmp_path / "other.gguf")
    assert adopt(library, first) == Installed(str(first), "één model", first)
    adopt(library, second)
    assert (library.locate(None), library.locate(str(first))) == (second, first)
    assert [model.title for model in library.installed()] == ["other", "één model"]


def test_a_folder_gives_its_one_model_among_companion_files(library, tmp_path):
    names = ("big-00001-of-00002.gguf", "big-00002-of-00002.gguf", "mmproj-F16.gguf", "._big.gguf")
    paths = [put(tmp_path / "mine" / name) for name in names]
    assert adopt(library, tmp_path / "mine").path == paths[0]


def test_what_is_no_model_is_refused(library, tmp_path):
    assert refusal(library, tmp_path / "absent") == "model_missing"
    assert refusal(library, put(tmp_path / "notes/notes.txt", b"Hello")) == "not_a_model"
    assert refusal(library, tmp_path / "notes") == "not_a_model"
    put(tmp_path / "two/a.gguf")
    assert refusal(library, put(tmp_path / "two/b.gguf").parent) == "several_models"


@pytest.mark.parametrize("stored", ["BF16", "F16", "F32"])
def test_a_safetensors_folder_is_converted_and_left_as_it_was(library, tmp_path, stored):
    source = write_toy_model(tmp_path / "Toy 1.5", stored=stored)
    before = sorted(source.iterdir())
    model = adopt(library, source)
    assert (model.title, library.locate(None), sorted(source.iterdir())) == ("Toy 1.5", model.path, before)

    tensors = {each.name: each for each in gguf.GGUFReader(model.path).tensors}
    weights = toy_weights()
    np.testing.assert_array_equal(tensors["output_norm.weight"].data, weights["model.norm.weight"])
    interleaved = [head + row + half for head in (0, 32) for row in range(16) for half in (0, 16)]
    for name, rows in (("q", interleaved), ("k", interleaved), ("v", slice(None))):
        written = gguf.dequantize(tensors[f"blk.0.attn_{name}.weight"].data, gguf.GGMLQuantizationType.Q8_0)
        expected = weights[f"model.layers.0.self_attn.{name}_proj.weight"][rows]
        np.testing.assert_allclose(written, expected, atol=1 / 127)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"model_type": "bert"}, "model_unsupported"),
        ({"rope_scaling": {"factor": 8}}, "model_unsupported"),
        ({"num_hidden_layers": 2}, "model_damaged"),
        ({"vocab_size": None}, "model_damaged"),
    ],
)
def test_a_model_that_would_convert_wrongly_is_refused(library, tmp_path, changes, code):
    assert refusal(library, write_toy_model(tmp_path / "toy", **changes)) == code


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_half_copied_folder_leaves_nothing_behind(library, tmp_path, name):
    path = write_toy_model(tmp_path / "toy") / name
    path.write_bytes(path.read_bytes()[:-100])
    assert refusal(library, path.parent) == "model_damaged"
    assert list((tmp_path / "models").rglob("toy*")) == []


def test_the_light_modules_import_nothing_heavy(pytestconfig):
    program = (
        "import sys, studio.providers.builtin.library, studio.providers.rehearsal\n"
        "print(sorted(sys.modules.keys() & {'httpx', 'numpy', 'gguf', 'xllamacpp', 'filelock'}))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=pytestconfig.rootpath, text=True)
    assert printed == "[]\n"
