"""All that a run can change or ask outside the product: a model's server, mail servers, and files."""

import asyncio
import email
import email.policy
import json
import os
import re
import shlex
import shutil
import threading
import urllib.request
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import docx
import openpyxl

from scripts.example_cases import EXAMPLES
from scripts.example_cases.writing import Example, approve, case, typed_file
from studio import bundled
from studio.project.format import Case
from tests.support.mail_servers import MailServers
from tests.support.model_server import Say
from tests.support.node_peers import command_of
from tests.support.real_embedder import install_embedder

_MAILING = ("sort-mail", "weekly-digest", "meeting-actions")
_OF_THE_TRIAL = re.compile(r"\bme\d+@|\d{8}-\d{6}-[0-9a-f]{8}")
_SECOND_TRY = re.compile(r" \d(?=\.docx)")
"""A report that a kill cut short stays among the run's own files, so the next try gets a number."""


class Subject(NamedTuple):
    name: str
    title: str
    example: Example
    case: Case
    by_smtp: bool = False


def subjects():
    """Every case without a staged fault. Typed invoices stand in for the scans, whose OCR takes seconds."""
    found = []
    for name, example in EXAMPLES.items():
        cases = {title: one for title, one in example.cases.items() if not one.faults}
        if name == "invoices":
            del cases["A PDF, a scan and a photo are entered"]
            numbers = ("HC-118", "00873", "SR-2041")
            texts = [typed_file(f"{number}.txt", f"Invoice {number}") for number in numbers]
            cases["Three invoices are entered"] = case({"invoices": texts}, approve("one_invoice/check"))
        for by_smtp in (False, True)[: 1 + (name in _MAILING)]:
            found += [Subject(name, title, example, one, by_smtp) for title, one in cases.items()]
    return found


def timeless(value):
    """Each trial has its own run and its own mail account."""
    return _SECOND_TRY.sub("", _OF_THE_TRIAL.sub("", json.dumps(value, sort_keys=True, ensure_ascii=False)))


def install_npx(folder):
    """The real file server, behind a `tee` that keeps all that it is asked."""
    (npx := folder / "npx").write_text(
        f'#!/bin/sh\ntee -a "$3/../../../asked-of-mcp" | {shlex.join(command_of("server-filesystem"))} "$3"\n'
    )
    npx.chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


class SlowMailServers(MailServers):
    async def handle_DATA(self, *arguments):
        """Leaves time for a kill between taking a mail and saying so."""
        reply = await super().handle_DATA(*arguments)
        await asyncio.sleep(0.05)
        return reply


class World:
    """Made anew for each trial, always in the same folder, so that requests can be compared."""

    def __init__(self, folder, subject, server, mail):
        shutil.rmtree(folder, ignore_errors=True)
        self.folder, self.home, self.project = folder, folder / "home", folder / "project"
        self._subject, self._server, self._lock = subject, server, threading.Lock()
        self.requests = []
        """Each with the text of its reply. A reply's number is its place here, from 1."""
        server.script = self._answer
        server.requests.clear()
        server.headers.clear()
        shutil.copytree(bundled.EXAMPLES / "samples", self.project / "samples")
        data = json.loads((bundled.EXAMPLES / f"{subject.name}.json").read_bytes())
        data["models"] = {"default": {"provider": "openai-compatible", "base_url": server.url, "model": "m"}}
        del data["tests"]
        self.kinds = {node["kind"] for team in data["teams"].values() for node in team["nodes"].values()}
        if any(one["kind"] == "knowledge" for one in data.get("extensions", {}).values()):
            install_embedder(self.home / "extensions" / "knowledge")
        self._account = mail.account() if subject.by_smtp else None
        if self._account:
            data["extensions"]["mailbox"]["settings"] = self._account.settings
            letters = sorted(self.project.glob("samples/office/mailbox/*.eml"))
            self._account.put(*(path.read_bytes() for path in letters))
        (file := self.project / "team.json").write_text(json.dumps(data))
        self.command = ["run", file, "--trust", "--json", *self._input(subject.case.input)]

    def _input(self, given):
        if not isinstance(given, dict):
            return ["--input", given]
        return [
            part for name, one in given.items() for part in ("--field", f"{name}={self._typed(name, one)}")
        ]

    def _typed(self, name, value):
        if isinstance(value, dict | list):
            (folder := self.project / name).mkdir()
            for file in value if isinstance(value, list) else [value]:
                (folder / file["name"]).write_text(file["text"])
            return folder if isinstance(value, list) else folder / value["name"]
        return self.project / value if str(value).startswith("samples/") else value

    def _answer(self, body):
        said = self._subject.example.answer(body)
        with self._lock:
            self.requests.append((timeless(body), said.text if isinstance(said, Say) else ""))
            return replace(said, usage=(len(self.requests), 1)) if isinstance(said, Say) else said

    def settle(self):
        """Returns once the model's server has dealt with all that a dead process had sent."""
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{self._server.url}/models"
        ).close()
        for thread in threading.enumerate():
            if "process_request" in thread.name and thread.is_alive():
                thread.join()

    def arrivals(self):
        """How many `actions` there are, quickly enough to be asked again and again."""
        if self._account:
            return len(self._account.sent)
        asked = self.folder / "asked-of-mcp"
        writes = asked.read_bytes().count(b'"write_file"') if asked.exists() else 0
        return writes + len(list(self.project.glob("samples/office/mailbox/Sent/*.eml")))

    def actions(self):
        """What must not happen twice unasked: mails that went out, and what an MCP server was to write."""
        if self._account:
            return Counter(timeless([one.recipients, *_gist(one.message)]) for one in self._account.sent)
        asked = self.folder / "asked-of-mcp"
        calls = [json.loads(line) for line in asked.read_text().splitlines()] if asked.exists() else []
        writes = [one["params"] for one in calls if one.get("params", {}).get("name") == "write_file"]
        sent = self.project.glob("samples/office/mailbox/Sent/*.eml")
        return Counter([*(timeless(one["arguments"]) for one in writes), *map(_content, sent)])

    def things(self, made):
        """By place and content: the files beside the project, those that a run `made`, and stored mails."""
        found = Counter()
        for path in {*self.project.rglob("[!.]*"), *(path for path in made if self.home in path.parents)}:
            if path.is_dir() or self._is_a_sample(path):
                continue
            # A backup must open, but after a kill there may be one more.
            content = _content(path)
            if path.parent.name != "Studio backups":
                found[timeless([str(path.parent if path.suffix == ".eml" else path), content])] += 1
        for name in ("INBOX", "Drafts", "Sent") if self._account else ():
            stored = self._account.listed(name)
            found.update(timeless([name, sorted(one.flags), *_gist(one.message)]) for one in stored)
        return found

    def _is_a_sample(self, path):
        if not path.is_relative_to(self.project):
            return False
        shipped = bundled.EXAMPLES / path.relative_to(self.project)
        return path.name == "team.json" or (shipped.is_file() and shipped.read_bytes() == path.read_bytes())


def _gist(message):
    return [str(message["To"]), str(message["Subject"]), message.get_body(("plain",)).get_content()]


def _content(path):
    match path.suffix:
        case ".eml":
            return timeless(_gist(email.message_from_bytes(path.read_bytes(), policy=email.policy.default)))
        case ".xlsx":
            # Rows that are entered at the same time come in any order.
            return str([sorted(map(str, sheet.values)) for sheet in openpyxl.load_workbook(path)])
        case ".docx":
            return str(docx.Document(path).element.xpath("//w:t/text()"))
        case _:
            return str(path.read_bytes())
