"""What a project wants to do beyond talking to this computer's own models."""

from typing import Literal, NamedTuple


class Want(NamedTuple):
    """Stored as it is, so the wording can change without asking everybody again."""

    kind: Literal["host", "key", "variable", "file", "code"]
    what: str
    """For code, its SHA-256, so that changed code is asked about again."""
    host: str = ""

    def __str__(self) -> str:
        return {
            "host": f"send what it works on to {self.what}",
            "key": f"use your stored key '{self.what}' at {self.host}",
            "variable": f"send the environment variable {self.what} to {self.host}",
            "file": f"load the model file {self.what}",
            "code": "run Python code that can do whatever you can on this computer",
        }[self.kind]
