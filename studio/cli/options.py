"""What a command was told, by its flags and its settings."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO


class Chosen(NamedTuple):
    """A model in place of one of a project's."""

    choice: Any
    source: str
    is_found: bool = False
    """It comes from a file that nobody named."""


class Options(argparse.Namespace):
    command: str
    file: Path | None = None
    run: str
    json: bool = False
    input: str | None = None
    input_file: Path | None = None
    attachments: Sequence[Path] = ()
    after: str | None = None
    delete: int | None = None
    fields: Sequence[str] = ()
    breakpoints: Sequence[str] = ()
    team: str
    trust: bool
    rehearse: bool
    download_model: bool
    model_from: Path | None
    id: str | None
    edit: str | None = None
    reason: str
    text: str | None = None
    one_step: bool = False
    retry: bool = False
    project: Path | None = None
    step: str | None = None
    prompt: str | None = None
    model: str | None = None
    value: str | None = None
    port: int
    host: str
    allowed_hosts: Sequence[str] = ()
    offered: Sequence[str] = ()
    tokens: Path | None = None
    max_runs: int | None = None
    max_streams: int | None = None
    max_rate: int | None = None
    max_body: int | None = None
    table: Path
    columns: Sequence[str] = ()
    out: Path
    sheet: str = ""
    at_once: int | None = None
    budget: float | None = None
    again: bool = False
    on: Path | None = None
    off: Path | None = None
    name: str | None = None
    watch: bool = False
    reset: bool = False
    where: str | None = None
    detach: bool = False
    project_files: Sequence[Path] = ()
    health: bool = False
    json_log: str | TextIO | None = None
    otel: str | None = None
    otel_content: bool = False
    settings: Sequence[Path] = ()
    models: Sequence[str] = ()
    chosen: Mapping[str, Chosen] = {}
    """`models`, and those of the environment and the files, by the name of the model that each replaces."""
    plain: bool = False
    follow: bool = False
    action: str = "list"
    template: str | None = None
    topic: str | None = None
    words: str = ""
    faults: Sequence[str] = ()
    allow_changes: bool = False
    cases: Sequence[str] = ()
    recorded: bool = False
    record: bool = False
    repeats: int = 1
    against: str | None = None
    junit: Path | None = None
    additions: Sequence[str] = ()
    sources: Sequence[Path] = ()
