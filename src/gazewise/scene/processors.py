"""How PyTorch is run on this machine, by the network and by a detector."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

WORKERS = 2  # the same on every machine, since learning depends on how a batch is split

Given = TypeVar("Given")
Made = TypeVar("Made")


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """Threads that share out the cores and take whole batches.

    PyTorch's own threads split each layer and spin until all have finished it, so one busy process stalls them all.
    """
    threads = torch.get_num_threads()
    each = max(1, threads // WORKERS)
    pool = ThreadPoolExecutor(WORKERS, initializer=torch.set_num_threads, initargs=(each,))
    torch.set_num_threads(each)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def in_parallel(work: Callable[[Given], Made], items: Iterable[Given]) -> Iterator[Made]:
    """As `map`, by the workers. It reads only a few items ahead, so they may be the frames of a long video."""
    pending: deque[Future[Made]] = deque()
    with workers() as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * WORKERS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
