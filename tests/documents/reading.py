"""Short ways to see what the reader makes of a file."""

import pytest

from studio.documents.reader import read_document, read_tables
from studio.errors import StudioError


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def texts(path):
    return [block.text for block in read_document(path).blocks]


def placed(path):
    return [(block.text, block.place) for block in read_document(path).blocks]


def table(path):
    (only,) = read_tables(path)
    return only


def refusal(path, read=read_document):
    """Its code and its cause. The message must name the file, and go on to a remedy."""
    with pytest.raises(StudioError) as raised:
        read(path)
    start, _, rest = raised.value.message.partition(" cannot be read, because ")
    cause, _, remedy = rest.partition(". ")
    assert (start, remedy[-1:]) == (str(path), ".")
    return raised.value.code, cause
