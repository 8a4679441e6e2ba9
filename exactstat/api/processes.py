"""Apply a function in worker processes.

`multiprocessing` would import the caller's main module in each worker, and so run a script that has no main
guard again. These workers import this module alone.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

# A worker's caches live as long as its item, so frequent collections would traverse them and free little.
GC_THRESHOLD = 1_000_000


@dataclass(frozen=True)
class WorkerExit:
    """The result of an item whose worker exited with `status` before it replied."""

    status: int


def map_in_processes[T, R](
    function: Callable[[T], R],
    items: Sequence[T],
    worker_count: int,
    on_result: Callable[[T, R | WorkerExit], None],
) -> None:
    """Call `on_result` in this thread as each item completes. No worker outlives the call."""
    pending_items = list(reversed(items))
    replies = SimpleQueue[tuple[subprocess.Popen[bytes], T, Any]]()
    workers: list[subprocess.Popen[bytes]] = []

    def exchange_messages(worker: subprocess.Popen[bytes], item: T) -> None:
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(pickle.dumps((function, item)))
            worker.stdin.flush()
            result = pickle.load(worker.stdout)
        except Exception:  # Any failure must still produce a reply, or the caller would wait forever.
            worker.kill()
            result = WorkerExit(worker.wait())
        replies.put((worker, item, result))

    def submit_item(worker: subprocess.Popen[bytes] | None) -> None:
        if worker is None or worker.poll() is not None:
            workers.append(worker := _start_worker())
        Thread(target=exchange_messages, args=(worker, pending_items.pop()), daemon=True).start()

    try:
        for _ in range(min(worker_count, len(items))):
            submit_item(None)
        for _ in items:
            worker, item, result = _wait_for_reply(replies)
            if pending_items:
                submit_item(worker)
            on_result(item, result)
    finally:
        for worker in workers:
            worker.kill()
        for worker in workers:
            # Leaving the context closes the pipes and waits for the process.
            with suppress(OSError), worker:
                pass


def _wait_for_reply[T](replies: SimpleQueue[T]) -> T:
    while True:
        # On Windows, Ctrl-C does not interrupt a wait that has no timeout.
        with suppress(Empty):
            return replies.get(timeout=0.5)


def _start_worker() -> subprocess.Popen[bytes]:
    """Start a worker. -P prevents imports from the working directory, and a new process group shields it
    from Ctrl-C.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve_requests; serve_requests()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(_list_import_paths())},
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _list_import_paths() -> list[str]:
    """Return `sys.path`, with the directory of this package in case a relative entry led to it."""
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return [*filter(os.path.isabs, sys.path), package_parent]


def serve_requests() -> None:
    requests = SimpleQueue[tuple[Callable[[Any], Any], Any]]()

    def read_requests() -> None:
        # The pipe closes when the parent ends, even by a signal, and the work in progress is abandoned.
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(1)

    gc.set_threshold(GC_THRESHOLD)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    Thread(target=read_requests, daemon=True).start()
    while True:
        function, item = requests.get()
        pickle.dump(function(item), replies)
        replies.flush()
