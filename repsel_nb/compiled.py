"""The one way this package compiles a numerical kernel.

The two classes extend ones in `numba.core`, which is not numba's stable interface.
tests/stress/test_compilation.py shows whether a new release still suits them.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. The other fast-math flags assume that no value is
# infinite, and a forbidden pair is.
_VECTORISE = {"reassoc", "nsz", "contract"}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL while running.

    Kernels never use numba's own threads, which are unsafe after a fork or when two callers
    enter at once; Python threads spread the work instead. With NUMBA_DISABLE_JIT=1 they stay
    Python, for a debugger.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    options = {"nopython": True, "nogil": True, "fastmath": _VECTORISE, "error_model": "numpy"}
    compiled = _Interruptible(function, targetoptions=options)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


class _Interruptible(CPUDispatcher):
    """What `numba.njit` returns, except that Ctrl-C is a KeyboardInterrupt and does no harm."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except SystemError as error:  # numba's report of an interrupt while it returns arrays.
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    def compile(self, signature: Any) -> Any:
        # Inside the compiler an interrupt is lost, or breaks numba until Python restarts. Only
        # the main thread is ever interrupted, so another compiles, and finishes regardless.
        if threading.current_thread() is not threading.main_thread():
            return super().compile(signature)
        pool = ThreadPoolExecutor(1)
        compiling = pool.submit(super().compile, signature)
        pool.shutdown(wait=False)
        while not compiling.done():
            wait([compiling], timeout=0.1)
        return compiling.result()

    def enable_caching(self) -> None:
        self._cache = _ForgivingCache(self.py_func)


class _ForgivingCache(FunctionCache):
    """numba's cache, where a damaged file or a full disk costs only another compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            self._forget()
            return None
        # Two processes that save different signatures at once can pick the same file name.
        return found if found and found.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()  # The index is written first, and may now name an older version's file.

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()
