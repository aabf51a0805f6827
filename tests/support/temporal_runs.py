"""Sends runs over a bare `Link`, and reads their journals and their histories."""

import asyncio
import json
import time
from dataclasses import replace

from studio import _core
from studio.project.plan import millis
from studio.runtime.history import new_run_id
from studio.runtime.job import Job
from studio.runtime.temporal.link import Link
from studio.runtime.temporal.wire import Pace
from studio.values import encode
from tests.support.teams import parsed


class Sender:
    def __init__(self, address, home):
        self._runner = asyncio.Runner()
        self.do = self._runner.run
        self.link = self.do(Link.connect(address, home))

    def close(self):
        self._runner.close()

    def start(self, data, value="q", *, file=None, about=None, **pace):
        job = data if isinstance(data, Job) else Job.checked(parsed(data))
        name, snapshot = job.snapshot
        usual = {"name": "Test", "file": file and str(file), "snapshot": name, "rehearsal": job.rehearsal}
        limits = job.project.limits.model_dump() | {"timeout": millis(job.project.limits.timeout)}
        start = {"team": job.team, "input": value, "about": usual | (about or {}), "limits": limits}
        self.link.pace = replace(Pace(), **pace)
        self.do(self.link.start(run_id := new_run_id(), snapshot, encode(start)))
        return Sent(self, run_id)


class Sent:
    """A run, whose journal is copied to its usual folder."""

    def __init__(self, sender, run_id):
        self.id, self._do, self._link = run_id, sender.do, sender.link
        self.folder = sender.link.home.runs / run_id
        self.folder.mkdir(parents=True, exist_ok=True)
        self.journal = self.folder / "journal"
        self.journal.write_bytes(b"")
        self._trace = _core.Trace(self.folder)

    def poll(self):
        while lines := self._do(self._link.read(self.id, self.journal.stat().st_size)):
            with self.journal.open("ab") as file:
                file.write(lines)
        self._trace.refresh()
        return json.loads(self._trace.summary())

    def standing(self):
        return self._do(self._link.standing(self.id))

    def until(self, condition):
        pause = 0.01
        while not (value := condition()):
            assert (trouble := self.standing().trouble) is None, trouble
            time.sleep(pause := min(pause * 1.3, 0.4))
        return value

    def settled(self):
        def has_settled():
            return not self.standing().unheard and (summary := self.poll())["status"] != "running" and summary

        return self.until(has_settled)

    def send(self, type, **more):
        self._do(self._link.send(self.id, {"type": type, **more}))

    def decided(self, **answer):
        self.send("decide", id=self.settled()["asks"][0]["id"], answer=answer)
        return self.settled()

    def steps(self):
        return json.loads(self._trace.steps(0))

    def log(self):
        return [line["text"] for line in json.loads(self._trace.log(0, 2**32))]

    def legs(self):
        """The history of each, oldest first."""

        async def fetch():
            histories, leg = [], None
            while leg != "":
                handle = self._link.client.get_workflow_handle(self.id, run_id=leg)
                histories.insert(0, await handle.fetch_history())
                leg = (
                    histories[0]
                    .events[0]
                    .workflow_execution_started_event_attributes.continued_execution_run_id
                )
            return histories

        return self._do(fetch())
