"""A worker process: `python -m exactstat.web.worker SECONDS` handles requests sequentially.

A request is a line with the job name and the body length, followed by the body. A response is a line with its
length, followed by JSON.
"""

import faulthandler
import gc
import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import BinaryIO

# The server kills a worker at the timeout. If the server has died, the worker exits this much later.
GRACE_SECONDS = 5

# A large result is many objects and little garbage, so frequent collections would only cost time.
GC_THRESHOLD = 100_000

# These load on first use, which would add a second to that request.
PRELOADED_MODULE_NAMES = ("sympy", "exactstat.render.plotting", "matplotlib.backends.backend_svg")

INTERNAL_ERROR_MESSAGE = "Internal error in exactstat. The traceback is in the terminal that runs the server."


def main(timeout_seconds: float) -> None:
    # Ctrl+C signals the whole process group, and only the server handles it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(GC_THRESHOLD)
    with (
        open(os.dup(0), "rb") as requests,
        open(os.dup(1), "wb") as responses,
        open(os.devnull, "r+b") as null_device,
    ):
        # Redirect stdin and stdout, so that libraries and subprocesses cannot corrupt the protocol.
        os.dup2(null_device.fileno(), 0)
        os.dup2(null_device.fileno(), 1)
        from exactstat.web.responses import build_response

        for job, body in _iterate_requests(requests):
            faulthandler.dump_traceback_later(timeout_seconds + GRACE_SECONDS, exit=True, file=null_device)
            try:
                response = json.dumps(build_response(job, body)).encode()
            except Exception:
                traceback.print_exc()
                response = json.dumps({"error": INTERNAL_ERROR_MESSAGE, "field": ""}).encode()
            faulthandler.cancel_dump_traceback_later()
            responses.write(b"%d\n%b" % (len(response), response))
            responses.flush()


def _iterate_requests(stream: BinaryIO) -> Iterator[tuple[str, bytes]]:
    """Yield each request's job and body. While none is waiting, import `PRELOADED_MODULE_NAMES`."""
    queue: SimpleQueue[tuple[str, bytes] | None] = SimpleQueue()

    def read_requests() -> None:
        for line in stream:
            job, length = line.decode().split()
            queue.put((job, stream.read(int(length))))
        queue.put(None)

    threading.Thread(target=read_requests, daemon=True).start()
    module_names = list(PRELOADED_MODULE_NAMES)
    while True:
        while module_names and queue.empty():
            with suppress(ImportError):
                import_module(module_names.pop(0))
        if (request := queue.get()) is None:
            return
        yield request


if __name__ == "__main__":
    main(float(sys.argv[1]))
