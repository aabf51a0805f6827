"""Times `studio batch` beside a plain asyncio loop on the same server: python -m benchmarks.batch

With `window`, and QT_QPA_PLATFORM=offscreen, it watches 10,000 rows on the Batch page instead.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import xlsxwriter

from tests.support.batches import asker
from tests.support.model_server import ModelServer
from tests.support.teams import STUDIO, written

SIZES = (1000, 10_000)
ANSWER = "The customer asks about an invoice, and wants an answer today. " * 5
PLAIN_LOOP = """
import asyncio, csv, json, sys
import httpx

async def main(url, table, out):
    rows = list(csv.DictReader(open(table, newline="")))
    left = iter(rows)

    async def work(client):
        for row in left:
            messages = [{"role": "system", "content": "A"}, {"role": "user", "content": row["question"]}]
            body = {"model": "demo", "stream": True, "messages": messages}
            async with client.stream("POST", f"{url}/chat/completions", json=body) as reply:
                events = [json.loads(line[6:]) async for line in reply.aiter_lines() if line[6:7] == "{"]
            row["output"] = "".join(one["delta"].get("content", "") for e in events for one in e["choices"])

    async with httpx.AsyncClient(trust_env=False) as client:
        await asyncio.gather(*(work(client) for _ in range(8)))
    with open(out, "w", newline="") as file:
        csv.writer(file).writerows(row.values() for row in rows)

asyncio.run(main(*sys.argv[1:]))
"""
# Linux counts a parent's peak in its child's, so a small process stands in between.
METER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))
sys.exit(bool(status))
"""


def tables(folder, size):
    rows = [("id", "customer", "day", "question")]
    rows += [
        (f"{at:06}", "Ann Lee", "2030-01-31", f"Ticket {at}: where is my invoice, please?")
        for at in range(size)
    ]
    (text := folder / f"{size}.csv").write_text("".join(f'{a},{b},{c},"{d}"\n' for a, b, c, d in rows))
    with xlsxwriter.Workbook(workbook := folder / f"{size}.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return text, workbook


def measure(server, rows, *command):
    """Seconds, seconds of processor, and peak megabytes."""
    server.requests.clear()
    server.headers.clear()
    began = time.perf_counter()
    used = subprocess.check_output([sys.executable, "-c", METER, *map(str, command)]).split()
    assert len(server.requests) == rows
    return time.perf_counter() - began, *map(float, used)


def in_a_terminal(folder, server):
    project = written(folder, asker(server))
    for size in SIZES:
        text, workbook = tables(folder, size)
        plain = measure(
            server, size, sys.executable, "-c", PLAIN_LOOP, server.url, text, folder / "plain.csv"
        )
        print(
            f"{size:,} rows, plain loop: {plain[0]:.1f} s, {plain[1]:.1f} s of processor, {plain[2]:.0f} MB"
        )
        for table in (text, workbook):
            os.environ["STUDIO_HOME"] = str(folder / f"home-{table.name}")
            flags = ("--column", "question", "--out", folder / f"out{table.suffix}")
            ours = measure(server, size, *STUDIO, "batch", project, table, *flags)
            parts = zip(ours, plain, ("s", "s of processor", "MB"), strict=True)
            print(
                f"  {table.suffix}:",
                ", ".join(f"{a:.1f} {unit} ({a / b:.2f}×)" for a, b, unit in parts),
                flush=True,
            )


def time_action(name, action, is_done=lambda: True):
    from PySide6.QtCore import QEventLoop, QTimer

    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), is_done() and loop.quit()))
    used = time.process_time()
    action()
    timer.start()
    loop.exec()
    timer.stop()
    stall = max(later - earlier for earlier, later in pairwise(ticks))
    used = time.process_time() - used
    print(f"{name}: {ticks[-1] - ticks[0]:.2f} s, {used:.2f} s of processor, longest stall {stall:.2f} s")


def in_the_window(folder, server):
    from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QWidget

    from studio.runtime.home import Home
    from studio.runtime.runs import Runtime
    from studio.ui.batch.install import set_up_batch
    from studio.ui.window import Window

    sys.setswitchinterval(0.0005)
    QApplication([])
    os.environ["STUDIO_HOME"] = str(folder / "home")
    project, (table, _) = written(folder, asker(server)), tables(folder, SIZES[-1])

    def named(name, kind=QWidget):
        found = window.findChildren(kind)
        return next((one for one in found if name in (one.accessibleName(), one.property("text"))), None)

    for is_first in (True, False):
        with Runtime(Home.find()) as runtime:
            window = Window(runtime)
            window.show()
            time_action("Opening the project", lambda window=window: window.files.open_at_start(project))
            if is_first:
                time_action(
                    "  choosing the table",
                    lambda window=window: set_up_batch(window, table),
                    lambda: named("Run the batch"),
                )
                time_action(
                    "  starting", named("Run the batch", QPushButton).click, lambda: named("Running", QLabel)
                )
                state = named("Running", QLabel)
                time_action("  all rows", lambda: None, lambda state=state: state.text() == "Finished")
                time_action("  sorting them", lambda: named("Rows").sort_by(3))
            else:
                time_action(
                    "  History",
                    lambda window=window: window.show_page("History"),
                    lambda: named("No runs yet", QLabel),
                )
                time_action(
                    "  Batch",
                    lambda window=window: window.show_page("Batch"),
                    lambda: named("Past batches").count(),
                )
                time_action(
                    "  the batch", lambda: named("Past batches").setCurrentRow(0), lambda: named("Rows")
                )
            window.close()


def main():
    with tempfile.TemporaryDirectory() as folder, ModelServer(lambda _: ANSWER) as server:
        (in_the_window if sys.argv[1:] == ["window"] else in_a_terminal)(Path(folder), server)


if __name__ == "__main__":
    main()
