"""Runs an example's cases with its real tools and files, and scripted replies in place of its model."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from studio.project.edits import changed
from studio.project.format import Case, Model, Project
from studio.runtime.bench.results import Outcome, Side
from studio.runtime.bench.sitting import Sitting
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from tests.support.model_server import ModelServer
from tests.support.node_peers import command_of
from tests.support.real_embedder import install_embedder
from tests.support.scans import with_ocr

SCRIPTED = "scripted replies"
"""Stands wherever a recording names a model."""


def equip(home: Home, programs: Path) -> dict[str, str]:
    """Returns the environment variables with which no example needs to download anything."""
    install_embedder(home.extensions / "knowledge")
    # A recording holds a digest of the server's settings, so its command must stay `npx -y PACKAGE FOLDER`.
    programs.mkdir()
    server = command_of("server-filesystem")
    if os.name == "nt":
        (programs / "npx.cmd").write_text(f"@{subprocess.list2cmdline(server)} %3\n")
    else:
        (programs / "npx").write_text(f'#!/bin/sh\nexec {shlex.join(server)} "$3"\n')
        (programs / "npx").chmod(0o755)
    return dict([with_ocr()], PATH=f"{programs}{os.pathsep}{os.environ['PATH']}")


def scripted(project: Project, server: ModelServer) -> Project:
    model = Model(provider="openai-compatible", base_url=server.url, model=SCRIPTED)
    return changed(project, models=dict.fromkeys(project.models, model))


def outcomes_of(
    runtime: Runtime, cases: Mapping[str, Case], project: Project, file: Path, **terms: bool
) -> list[Outcome]:
    sitting = Sitting(runtime, cases, [Side("", project, file)], **terms)
    sitting.start([want for _, job in sitting.jobs for want in job.wants])
    sitting.wait()
    return sitting.in_order()
