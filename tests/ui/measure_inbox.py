"""What looking for requests costs while nothing happens: python -m tests.ui.measure_inbox [WAITING]"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEventLoop, QTimer

from studio.runtime.history import new_run_id
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.ui.approvals.answers import Answers
from studio.ui.approvals.lookout import Lookout
from tests.support.teams import decided, node, project, settled, start, team

ENDED_RUNS = 1000


def idle(seconds):
    loop = QEventLoop()
    QTimer.singleShot(seconds * 1000, loop.quit)
    loop.exec()


def measure(home, waiting):
    gate = project(team({"gate": node("approval")}, "ask > gate > answer"))
    with Runtime(home) as runtime:
        settled(asking := start(runtime, gate))
        decided(ended := start(runtime, gate), {"approved": True})
    for run in [asking] * (waiting - 1) + [ended] * (ENDED_RUNS - 1):
        shutil.copytree(run.folder, home.runs / new_run_id())
    application = QCoreApplication([])
    with Runtime(home) as runtime:
        lookout = Lookout(application, runtime, Answers(application, lambda run: False))
        idle(8)
        began = time.process_time()
        idle(30)
        print(f"{len(lookout.requests)} waiting: {(time.process_time() - began) / 30:.2%} of a core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Home(Path(folder)), int(sys.argv[1]) if sys.argv[1:] else 10)
