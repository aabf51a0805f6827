"""How the user's functions are described and called, and how the files that they return are kept."""

from pathlib import Path

import pytest
from pydantic import BaseModel

from studio.nodes.child.functions import Trouble, called, described, keeping_files


class Part(BaseModel):
    name: str


class Tree(BaseModel):
    branches: list["Tree"]


def test_a_class_is_written_out_in_place_and_a_gathering_argument_is_not_described():
    def order(part: Part, *rest):
        """Orders a part.

        Args:
            part: Which one.
            rest: Never given.
        """

    told = described("order", order)
    part = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
    assert told["description"] == "Orders a part."
    assert told["parameters"]["properties"] == {"part": part | {"description": "Which one."}}
    assert "$defs" not in told["parameters"]


def test_a_class_that_holds_itself_keeps_its_definition():
    def climb(tree: Tree): ...

    schema = described("climb", climb)["parameters"]
    assert schema["properties"]["tree"]["properties"]["branches"]["items"] == {"$ref": "#/$defs/Tree"}
    assert list(schema["$defs"]) == ["Tree"]


def test_null_means_the_default_and_only_text_is_read_as_json():
    def pick(ids: list[int], most: int = 5):
        return ids, most

    assert called("pick", pick, {"ids": "[1, 2]", "most": None}) == ([1, 2], 5)
    with pytest.raises(Trouble) as caught:
        called("pick", pick, {"ids": 7})
    assert caught.value.report == {"trouble": "arguments", "text": "ids: Input should be a valid list"}


def test_only_files_of_the_working_folder_are_copied_out_and_each_once(tmp_path, monkeypatch):
    for name in ("work/sub", "out"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("work/a.txt", "work/sub/a.txt", "other.txt"):
        (tmp_path / name).write_text(name)
    monkeypatch.chdir(tmp_path / "work")
    convert = keeping_files(str(tmp_path / "out"), lambda value: ("left", value))
    copies = [Path(convert(Path(name))) for name in ("a.txt", "sub/a.txt", "sub/../a.txt")]
    assert copies == [tmp_path / "out" / number / "a.txt" for number in "010"]
    assert [copy.read_text() for copy in copies[:2]] == ["work/a.txt", "work/sub/a.txt"]
    assert [convert(Path("../other.txt")), convert(3j)] == [("left", Path("../other.txt")), ("left", 3j)]
    with pytest.raises(ValueError, match="the path 'sub' is no file in its working folder"):
        convert(Path("sub"))
