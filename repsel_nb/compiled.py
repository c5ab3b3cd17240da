"""The one way this package compiles a numerical kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. The other fast-math flags assume that no value is
# infinite, and a forbidden pair is.
_VECTORISE = {"reassoc", "nsz", "contract"}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL while running.

    Kernels never use numba's own threads, which are unsafe after a fork or when two callers
    enter at once; Python threads spread the work instead.
    """
    compiled = numba.njit(function, nogil=True, fastmath=_VECTORISE, error_model="numpy")
    try:
        compiled.enable_caching()
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        pass
    return cast(Function, compiled)
