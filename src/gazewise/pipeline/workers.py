"""Running independent jobs here, on all cores, or on a Dask cluster."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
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

    waiting = dict(enumerate(jobs))
    while waiting:
        limits = dict.fromkeys(_THREAD_LIMITS, str(max(1, cpu_count() // processes)))
        pool = ProcessPoolExecutor(processes, env=limits)
        try:
            for index, result in _finished(pool, work, waiting):
                yield waiting.pop(index), result
        except BrokenExecutor:
            # A death takes the whole pool down. With one process, the job to blame is the first still waiting.
            if processes == 1:
                yield waiting.pop(min(waiting)), None
            processes = math.ceil(processes / 2)
        finally:
            pool.shutdown(kill_workers=bool(waiting))


def _finished(pool: Executor, work: Callable[[Job], Result], jobs: dict[int, Job]) -> Iterator[tuple[int, Result]]:
    futures = {pool.submit(work, job): index for index, job in jobs.items()}
    for future in as_completed(futures):
        if future.exception() is None:
            yield futures[future], future.result()
    for future in futures:
        future.result()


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
