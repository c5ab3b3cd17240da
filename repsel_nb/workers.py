"""Spreading independent work over this machine's cores, or over a joblib backend."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

_blas_lock = threading.Lock()


@cache
def core_count() -> int:
    """The cores that this process may use, a container's quota included."""
    import joblib

    return int(joblib.cpu_count())


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from starting threads of its own, which cost more than small products gain."""
    # The limit is process-wide: a second caller would save the first one's limit and restore it.
    if not _blas_lock.acquire(blocking=False):
        yield
        return
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _blas_lock.release()


def in_threads(function: Callable[[Any], Result], tasks: Sequence[Any]) -> Iterator[Result]:
    """`function` of each task, in order. For kernels over data that is already in memory."""
    if len(tasks) == 1 or core_count() == 1:
        yield from map(function, tasks)
        return
    # A pool per call survives forks, and joblib's would add 10 ms of polling to a 1 ms pass.
    pool = ThreadPoolExecutor(core_count())
    try:
        yield from pool.map(function, tasks)
    finally:
        pool.shutdown(cancel_futures=True)
