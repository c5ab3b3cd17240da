"""The one way this package compiles a numerical kernel."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. The other fast-math flags assume that no value is
# infinite, and a forbidden pair is.
_OPTIONS: Any = {"fastmath": {"reassoc", "nsz", "contract"}, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL while running.

    numba renews the cache only when the kernel's own file changes, so a kernel must take
    whatever another file defines as an argument.

    Kernels never use numba's own threads, which are unsafe after a fork or when two callers
    enter at once; Python threads spread the work instead. With NUMBA_DISABLE_JIT=1 they stay
    Python, for a debugger.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    compile_for = functools.cache(functools.partial(_compiled, function))
    by_kinds: dict[Any, Any] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        kinds = _kinds(arguments)
        if not (compiled := by_kinds.get(kinds)):
            signature = tuple(map(numba.typeof, arguments))
            compiled = by_kinds[kinds] = _undisturbed(compile_for, signature)
        try:
            return compiled(*arguments)
        except SystemError as error:  # numba's report of an interrupt while it returns arrays.
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    # Lets one kernel call another.
    overload(call, jit_options=_OPTIONS, strict=False)(lambda *_: function)
    return cast(Function, call)


def _kinds(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Tells argument types apart, in a fraction of the time of `numba.typeof`."""
    kinds: list[Any] = []
    for value in values:
        if type(value) is np.ndarray:
            kinds += value.dtype, value.flags.num
        else:
            kinds.append(_kinds(value) if isinstance(value, tuple) else type(value))
    return tuple(kinds)


def _undisturbed(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """Inside the compiler an interrupt is lost, or breaks numba until Python restarts. Only the
    main thread is ever interrupted, so another compiles, and finishes regardless."""
    if threading.current_thread() is not threading.main_thread():
        return compile_for(signature)
    pool = ThreadPoolExecutor(1)
    compiling = pool.submit(compile_for, signature)
    pool.shutdown(wait=False)
    while not compiling.done():
        wait([compiling], timeout=0.1)
    return compiling.result()


def _compiled(function: Callable[..., Any], signature: Any) -> Any:
    """A damaged cache is deleted and written again, and one that cannot be written is not used."""
    for _ in range(2):
        try:
            cached = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
        except RuntimeError:  # No folder is writable.
            break
        with suppress(Exception):  # Unpickling a damaged file can raise anything.
            cached.compile(signature)
            # Two processes that save different signatures at once can pick the same file name.
            if cached.signatures == [signature]:
                return cached
        for file in Path(cached.stats.cache_path).glob(f"*.{function.__name__}-*.nb[ic]"):
            with suppress(OSError):
                file.unlink()
    uncached = numba.njit(nogil=True, **_OPTIONS)(function)
    uncached.compile(signature)
    return uncached
