"""Running independent jobs here, on all cores, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import TypeVar

from gazewise.core.errors import InputError, needs_extra

Job = TypeVar("Job")
Result = TypeVar("Result")

_CONNECT_S = 10
_THREAD_LIMITS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def on_cores(work: Callable[[Job], Result], jobs: Sequence[Job], processes: int) -> Iterator[tuple[Job, Result | None]]:
    """Each job with its result, as they finish. The result is None where the job's process died."""
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    waiting = deque(jobs)
    limits = dict.fromkeys(_THREAD_LIMITS, str(max(1, cpu_count() // processes)))
    while waiting:
        pool = ProcessPoolExecutor(processes, env=limits, initializer=_follow_parent, initargs=(os.getpid(),))
        running: dict[Future[Result], Job] = {}
        try:
            while waiting or running:
                while waiting and len(running) < processes:
                    future = pool.submit(work, waiting[0])
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    result = future.result()
                    yield running.pop(future), result
        except BrokenExecutor:
            # One death takes the whole pool down, so each job that was running gets another try alone.
            for job in running.values():
                yield from on_cores(work, [job], 1) if processes > 1 else [(job, None)]
        finally:
            pool.shutdown(kill_workers=bool(running))


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # on Windows a launcher stands between the two
        threading.Thread(target=watch, daemon=True).start()


def on_cluster(work: Callable[[Job], Result], jobs: Sequence[Job], address: str) -> Iterator[tuple[Job, Result | None]]:
    """The same on a Dask cluster, whose workers must have gazewise and see the same files."""
    with needs_extra("cluster"):
        import distributed

    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}); check the address") from None
    with client:
        futures = dict(zip(client.map(work, jobs, pure=False), jobs, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except distributed.KilledWorker:
                yield futures[future], None
            except Exception as error:  # the cluster's own, which come in many types
                raise InputError(
                    f"the cluster could not run a job ({type(error).__name__}: {error}); "
                    "check that its scheduler and workers are up and have this version of gazewise"
                ) from None
