"""Has a real agent use the tools of one extension, and tells what its model was given."""

from studio.runtime.job import Job
from studio.runtime.kinds import EXTENSIONS
from tests.support.one_step import errors_in
from tests.support.teams import parsed, settled
from tests.support.tool_use import calling, equipped, extension, results_in


class Clerk:
    """Its tools need no approval, unless the settings say otherwise."""

    def __init__(self, runtime, server, kind, file=None, **settings):
        self.runtime, self.server, self.kind, self.file = runtime, server, kind, file
        self.settings = {"approval": "never"} | settings
        self.changes = {}
        """To the project."""

    @property
    def project(self):
        return equipped(self.server, it=extension(self.kind, **self.settings)) | self.changes

    def start(self, *turns):
        """Each turn is a list of calls, and each call a tool's name and its arguments."""
        self.server.script = calling(*turns)
        job = Job.checked(parsed(self.project))
        self.run = self.runtime.start(job, "q", file=self.file, grants=job.wants)
        return settled(self.run)

    def results(self, *turns):
        summary = self.start(*turns)
        assert summary["status"] == "completed", summary["error"]
        return results_in(self.server.requests[-1])

    def __call__(self, tool, /, **arguments):
        return self.results([(tool, arguments)])[0]

    def failure(self, tool, /, **arguments):
        summary = self.start([(tool, arguments)])
        assert summary["status"] == "failed"
        return summary["error"]["code"], summary["error"]["message"]

    def offered(self):
        self.start()
        return {tool["function"]["name"]: tool["function"] for tool in self.server.requests[-1]["tools"]}


def settings_of(kind, **settings):
    return EXTENSIONS[kind].settings.model_validate(settings)


def flaws_of(kind, **settings):
    found = errors_in(equipped(None, it=extension(kind, **settings)))
    return [message.removeprefix("The extension 'it' of Clerk ") for message in found]
