"""Real runs for the history to look back on, and a way to move them in time."""

import json
import time
import zlib

from studio.runtime.job import Job
from tests.support.model_server import Say, Status
from tests.support.teams import agent, parsed, project, settled, system, team, until, user

DAY = 86_400_000


def ran(runtime, data, value="q", **how):
    """Until it stands still and is let go, and the next would start in a later millisecond."""
    job = Job.checked(parsed(data))
    return let_go(runtime.start(job, value, grants=job.wants, **how))


def let_go(run):
    updated = settled(run)["updated"]
    until(lambda: run.release() or not (run.is_owned or run.has_owner))
    until(lambda: time.time() * 1000 > updated + 2)
    return run


def retime(run, clock):
    """Gives each entry of a journal the time `clock(old time, its records)`."""
    lines = []
    for line in (run.folder / "journal").read_bytes().splitlines():
        entry = json.loads(line[9:])
        if "records" in entry:
            entry["at"] = clock(entry["at"], entry["records"])
        data = json.dumps(entry, separators=(",", ":"), ensure_ascii=False).encode()
        lines.append(b"%08x %s\n" % (zlib.crc32(data), data))
    (run.folder / "journal").write_bytes(b"".join(lines))
    return run


def timed(run, at, **lasting):
    """It starts `at`. Time passes only before the types of record named, and the replies to the nodes."""
    now = [int(at)]

    def clock(_, records):
        for record in records:
            is_reply = record["type"] == "effect_finished" and "usage" in record["receipt"]
            node = record["step"].rpartition("/")[2] if is_reply else None
            now[0] += lasting.get(node, 0) + lasting.get(record["type"], 0)
        return now[0]

    return retime(run, clock)


def priced(data, name):
    """A call of ten tokens in and five out then costs two cents."""
    data["models"]["default"] |= {"input_price": 1000, "output_price": 2000}
    return data | {"name": name}


def newsroom(server):
    nodes = {"writer": agent("Write", title="Writer"), "editor": agent("Edit", title="Editor")}
    return priced(project(team(nodes, "ask > writer > editor > answer"), server), "Newsroom")


def moody():
    """A script whose Editor refuses what is "secret", and whose Writer is once too busy for each "rush"."""
    busy = set()

    def script(body):
        who, asked = system(body), user(body)
        if who == "Edit" and "secret" in asked:
            return Status(400, {"error": {"message": "Not for print"}})
        if who == "Write" and "rush" in asked and asked not in busy:
            busy.add(asked)
            return Status(429, "", {"retry-after": "0"})
        return Say(f"{who}({asked})")

    return script
