"""All of `studio serve` but its questions and its printing, so that the window can serve too."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from studio.serve.access import Access
from studio.serve.app import mount_faces
from studio.serve.audit import Audit
from studio.serve.limits import Limits, Load
from studio.serve.server import Server
from studio.serve.service import Service
from studio.serve.site import Site


class Hosting:
    """It holds its port from the start. `run` blocks, and any thread or signal handler may call `stop`.

    The jobs must have been granted what they want, and the first is the one that is served. `tell` is called
    on any thread. Until `run`, more can be added to `site`.
    """

    def __init__(
        self,
        runtime: Runtime,
        jobs: Sequence[Job],
        file: Path | None,
        access: Access,
        host: str,
        port: int,
        tell: Callable[[str], None],
        *,
        limits: Limits | None = None,
    ) -> None:
        for secret in access.secrets:
            runtime.secrets.conceal(secret)
        runtime.home.make(runtime.home.runs)
        load, audit = Load(limits), Audit(runtime.home)
        services = [Service(runtime, job, file, tell, load=load, audit=audit, resumes=True) for job in jobs]
        self._tell, self._server = tell, Server(host, port)
        self.url, self.is_private = self._server.url, self._server.is_private
        self.site = Site(runtime, services, access, load, audit, self.url)
        mount_faces(self.site)

    def run(self) -> None:
        with self._triggers():
            self._server.run(self.site)

    def stop(self) -> None:
        self._server.stop()

    def _triggers(self) -> contextlib.AbstractContextManager[object]:
        """Those of this file that are switched on. They run for real, so not beside a rehearsal."""
        service = self.site.service
        if service.file is None or not service.job.project.triggers or service.job.project.rehearsal:
            return contextlib.nullcontext()
        from studio.runtime.triggers.scheduler import Scheduler

        return Scheduler(self.site.runtime, self._tell, file=service.file)
