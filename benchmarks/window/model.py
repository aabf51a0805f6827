"""A model on loopback that streams word by word. It serves until its input is closed."""

import sys
import threading
import time

from tests.support.model_server import DONE, ModelServer, Raw, delta
from tests.support.teams import system

AGENTS, WORDS, WORDS_A_SECOND = 50, 250, 50


def _words(agent):
    return [f"{' ' * bool(at)}word{agent}x{at}" for at in range(WORDS)]


def answer_of(agent):
    return "".join(_words(agent))


def main():
    everybody = threading.Barrier(AGENTS)

    def stream(agent):
        everybody.wait()
        began = time.monotonic()
        for at, word in enumerate(_words(agent)):
            time.sleep(max(0, began + at / WORDS_A_SECOND - time.monotonic()))
            yield delta(content=word)
        yield from (delta("stop"), DONE)

    with ModelServer(lambda body: Raw(stream(system(body)))) as server:
        print(server.url, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
