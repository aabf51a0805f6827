"""A user's earlier work, and a team whose one action a server counts."""

import contextlib
import itertools

import studio
from studio.project.file import load
from studio.runtime.batch.ledger import Ledger
from studio.runtime.batch.shelf import list_batches
from studio.runtime.home import Home
from studio.runtime.run_index import RunIndex
from tests.campaigns.faults.faces import Terminal, command, printed
from tests.support.batches import asker, table_of
from tests.support.model_server import ModelServer
from tests.support.teams import agent, node, project, team, user, written
from tests.support.web_server import WebServer

FACT = "Orders ship on Mondays."


@contextlib.contextmanager
def scene_in(folder):
    with ModelServer(lambda body: user(body).splitlines()[-1]) as model, WebServer() as shop:
        yield Scene(folder, model, shop)


class Scene:
    def __init__(self, folder, model, shop):
        self.model, self.shop, self.home = model, shop, Home.find()
        self.disk = folder / "disk"
        self.work = self.disk / "work"
        (self.work / "docs").mkdir(parents=True)
        (self.work / "docs" / "orders.txt").write_text(FACT)
        nodes = {
            "write": agent("Write", extensions=["docs"]),
            "check": node("approval"),
            "send": node("http", address=shop.origin, method="POST"),
            "thank": agent("Thank"),
        }
        docs = node("knowledge", paths=["docs"], match="words", cite=False)
        rest = {"extensions": {"docs": docs}}
        asking = team(nodes, "ask > write > check.approved > send > thank > answer")
        self.file = written(self.work, project(asking, model) | rest)
        del nodes["check"]
        unasking = team(nodes, "ask > write > send > thank > answer")
        self.unasking = written(self.work, project(unasking, model) | rest, "unasking.json")
        self.plain = written(self.work, asker(model), "plain.json")
        self._numbers = itertools.count()

        self.terminal = Terminal(self.file)
        self.waiting = self.terminal.run(self.question())["run_id"]
        self.completed = self.terminal.do("approve", self.terminal.run(self.question())["run_id"])["run_id"]
        self.batch = printed(*self.batch_of(["a", "b"]))["batch"]
        self.require_earlier_work()

    def question(self):
        return f"orders {next(self._numbers)}"

    def batch_of(self, questions):
        table = table_of(self.work, questions, f"table-{next(self._numbers)}.csv")
        return "batch", self.plain, table, "--column", "Question", "--out", table.with_suffix(".out.csv")

    def times_sent(self, question):
        return sum(seen.body == question for seen in self.shop.seen)

    def require_earlier_work(self, *, with_batch=True):
        """As the terminal, Python and the window's History and Batch pages read it."""
        expected = {self.waiting: "waiting", self.completed: "completed"}
        assert expected.items() <= {run["run_id"]: run["status"] for run in printed("runs")}.items()
        (index := RunIndex(self.home)).refresh()
        assert {run_id: index.digests[run_id].status for run_id in expected} == expected
        assert self.completed in index.matching(["orders"])
        assert studio.open_run(self.completed).output == "ok"
        assert studio.open_run(self.waiting).waiting[0].value == "orders 0"
        assert command("trace", self.completed)[0] == 0
        assert list(load(self.file).teams) == ["main"]
        if with_batch:
            assert self.batch in [one.id for one in list_batches(self.home)]
            with Ledger(self.home, self.batch) as ledger:
                assert [row.output for row in ledger.rows()] == ['"a"', '"b"']

    def see_through(self, face, run_id, question):
        """As a careful person would, who looks at the shop before they have an action repeated."""
        for _ in range(6):
            result = studio.open_run(run_id)
            if result.status == "completed":
                assert (result.output, self.times_sent(question)) == ("ok", 1), question
                return
            in_doubt = result.status == "waiting" and result.waiting[0].node == "send"
            if in_doubt and self.times_sent(question):
                assert face.do("reject", run_id)["status"] == "failed"
                assert self.times_sent(question) == 1
                return
            told = face.do({"waiting": "approve", "failed": "retry"}.get(result.status, "resume"), run_id)
            run_id = told["run_id"] or run_id
        raise AssertionError(f"The run does not end: {told}")
