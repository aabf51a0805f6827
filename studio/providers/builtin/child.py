"""The model's own process: llama.cpp's server, for as long as the app holds this process's stdin open.

It reads one line of JSON settings, and writes one line with its address once the model is loaded.
It runs as a script and imports nothing from the app.
"""

import json
import os
import sys
import threading

CONTEXT_TOKENS = 8192


def main() -> None:
    settings = json.loads(sys.stdin.buffer.readline())

    # Whatever llama.cpp prints joins its log, and cannot be taken for the address.
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    # On Windows, a pending read of stdin itself can block the loading of a library.
    leash = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    import xllamacpp

    watcher = threading.Thread(target=_end_with_the_app, args=(leash,), daemon=True)
    watcher.start()

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = 1  # Errors only: the log must not hold what was asked.
    params.n_parallel = 1
    params.n_ctx = CONTEXT_TOKENS
    params.cache_ram_mib = 256
    params.warmup = False
    # By default it takes a final assistant message for the start of its own answer.
    params.prefill_assistant = False
    # Small models go round in circles without a push, and lose the thread when sampled hot.
    params.sampling.temp = 0.3
    params.sampling.penalty_repeat = 1.05

    server = xllamacpp.Server(params)
    print(server.listening_address, file=report, flush=True)
    watcher.join()


def _end_with_the_app(leash: int) -> None:
    # The system closes the pipe however the app ends, on every platform.
    while os.read(leash, 1024):
        pass
    os._exit(0)


if __name__ == "__main__":
    main()
