"""The real `studio serve`, with one more thread, which answers each line of input with the counts."""

import json
import os
import signal
import sys
import threading

from studio.cli import main
from tests.campaigns.soak.counting import counts


def _answer():
    while os.read(0, 1024):
        print(json.dumps(counts()), flush=True)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_answer, daemon=True).start()
    sys.exit(main(["serve", *sys.argv[1:]]))
