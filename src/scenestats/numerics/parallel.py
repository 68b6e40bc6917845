"""A thread pool over fixed blocks of work, whose size never changes a result."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

ParallelMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@contextmanager
def create_thread_pool() -> Iterator[ParallelMap]:
    """Yield an ordered ``map`` over a thread pool, with one BLAS thread for each worker."""
    # After freeing a block this large, glibc reuses the memory of smaller temporary arrays.
    # Until then it maps new pages for each one, which can double the time of a step.
    np.empty(32_000_000, np.uint8)
    blas = ThreadpoolController().select(user_api="blas")
    thread_count = get_thread_count(blas)
    with blas.limit(limits=1), ThreadPoolExecutor(thread_count) as pool:
        yield pool.map if thread_count > 1 else map


def get_thread_count(blas: ThreadpoolController) -> int:
    """Return the BLAS thread limit, which ``OMP_NUM_THREADS`` and ``threadpool_limits`` set.

    threadpoolctl does not detect Apple's Accelerate, so without a detected library the count is
    ``OMP_NUM_THREADS`` or the number of CPUs.
    """
    if limits := [library["num_threads"] for library in blas.info()]:
        return min(limits)
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return (int(requested) if requested.isdecimal() else 0) or os.cpu_count() or 1


def split_range(total: int, size: int) -> list[slice]:
    """Split ``range(total)`` into near-equal slices of at most ``size`` items."""
    count = -(-total // size)
    return [slice(total * i // count, total * (i + 1) // count) for i in range(count)]
