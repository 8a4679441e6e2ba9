"""The worker pool. Jobs run in processes because threads cannot be killed and FLINT's precision is global."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from dataclasses import dataclass

import psutil

MAX_WORKER_COUNT = 4
POLL_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True)
class RequestLimits:
    """The time and memory limits of one request."""

    timeout_seconds: float
    memory_megabytes: float


class WorkerPool:
    """Keeps a spare worker started, since a cancelled request kills its own and start-up takes a second."""

    def __init__(self, limits: RequestLimits) -> None:
        self.limits = limits
        self._idle_workers: list[Process] = []
        self._busy_workers: set[Process] = set()
        self._spare_worker: asyncio.Task[Process] | None = None
        self._is_closed = False
        self._worker_semaphore = asyncio.Semaphore(MAX_WORKER_COUNT)

    async def prestart_workers(self) -> None:
        self._idle_workers.append(await self._start_worker())
        self._spare_worker = asyncio.create_task(self._start_worker())

    async def run_job(self, job: str, body: bytes) -> bytes:
        """Run `job` in a worker and return its response. Raise EOFError if the worker dies.

        The worker is killed on cancellation, and when it exceeds a limit.
        """
        async with asyncio.timeout(self.limits.timeout_seconds), self._worker_semaphore:
            worker = await self._acquire_worker()
            self._busy_workers.add(worker)
            try:
                if self._is_closed:
                    raise EOFError
                response = await self._await_with_memory_limit(
                    worker, asyncio.create_task(_send_request(worker, job, body))
                )
            except BaseException:
                await _stop_worker(worker)
                raise
            finally:
                self._busy_workers.remove(worker)
            # Memory that a worker has kept must not count against the next request.
            if _measure_rss_megabytes(worker) > self.limits.memory_megabytes / 2:
                await _stop_worker(worker)
            else:
                self._idle_workers.append(worker)
            return response

    async def close(self) -> None:
        self._is_closed = True
        for worker in self._busy_workers:
            _kill_process_tree(worker)
        if (spare_worker := self._spare_worker) is not None:
            self._spare_worker = None
            await _stop_worker(await spare_worker)
        while self._idle_workers:
            await _stop_worker(self._idle_workers.pop())

    async def _acquire_worker(self) -> Process:
        while (spare_worker := self._spare_worker) is not None:
            if self._idle_workers:
                worker = self._idle_workers.pop()
            else:
                self._spare_worker = asyncio.create_task(self._start_worker())
                worker = await spare_worker
            if worker.returncode is None:
                return worker
        raise EOFError

    async def _await_with_memory_limit(self, worker: Process, task: asyncio.Task[bytes]) -> bytes:
        """Await `task`, and raise MemoryError if the resident memory of `worker` exceeds the limit.

        This polls because OS limits count address space, of which BLAS reserves gigabytes that it never uses.
        """
        try:
            while not (await asyncio.wait([task], timeout=POLL_INTERVAL_SECONDS))[0]:
                if _measure_rss_megabytes(worker) > self.limits.memory_megabytes:
                    raise MemoryError
            return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _start_worker(self) -> Process:
        # -P keeps the working directory, and any numpy.py in it, off the import path.
        arguments = ["-P", "-m", "exactstat.web.worker", str(self.limits.timeout_seconds)]
        return await asyncio.create_subprocess_exec(sys.executable, *arguments, stdin=PIPE, stdout=PIPE)


async def _send_request(worker: Process, job: str, body: bytes) -> bytes:
    assert worker.stdin is not None and worker.stdout is not None
    with suppress(ConnectionError):  # A dead worker is detected by EOF on its stdout.
        worker.stdin.write(f"{job} {len(body)}\n".encode() + body)
        await worker.stdin.drain()
    return await worker.stdout.readexactly(int(await worker.stdout.readuntil()))


def _get_process_tree(worker: Process) -> list[psutil.Process]:
    """Return the process of `worker` and all its descendants."""
    if worker.returncode is not None:
        return []
    with suppress(psutil.Error):
        process = psutil.Process(worker.pid)
        return [process, *process.children(recursive=True)]
    return []


def _measure_rss_megabytes(worker: Process) -> float:
    rss_bytes = 0
    for process in _get_process_tree(worker):
        with suppress(psutil.Error):
            rss_bytes += process.memory_info().rss
    return rss_bytes / 1e6


def _kill_process_tree(worker: Process) -> None:
    for process in _get_process_tree(worker):
        with suppress(psutil.Error):
            process.kill()


async def _stop_worker(worker: Process) -> None:
    _kill_process_tree(worker)
    await worker.communicate()
