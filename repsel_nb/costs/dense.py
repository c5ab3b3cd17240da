"""Dissimilarities in an array, read where it lies."""

import zlib
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from .base import Costs, Tile, read_only

# An array of another type or layout is converted once if it has at most this many entries,
# and tile by tile on every pass if it is larger.
COPY_LIMIT = 9_000_000
# A matrix that must outlive edits is copied up to this size, and checksummed beyond it.
DETACHED_BYTES = 290_000_000


class DenseCosts(Costs):
    is_exact = True

    def __init__(self, matrix: Floats) -> None:
        if matrix.dtype.kind == "f":
            self.resolution = max(self.resolution, float(np.finfo(matrix.dtype).eps))
        if matrix.size <= COPY_LIMIT and not _is_native(matrix):
            matrix = np.ascontiguousarray(matrix, dtype=np.float64)
        self.matrix = read_only(matrix)
        self.shape = matrix.shape
        self._is_detached = False
        self._checksum: int | None = None

    def detach(self) -> None:
        if self._is_detached:
            return
        self._is_detached = True
        if self.matrix.nbytes <= DETACHED_BYTES:
            self.matrix = read_only(self.matrix.copy(order="K"))
        else:
            self._checksum = _checksum(self.matrix)

    def check_unchanged(self) -> None:
        if self._checksum is not None and self._checksum != _checksum(self.matrix):
            raise ValueError(
                "The matrix was changed after it was passed in, and at "
                f"{self.matrix.nbytes / 1e6:,.0f} MB it was too large to copy. Make the call "
                "again, and pass data.copy() if you mean to go on changing it."
            )

    def block(self, rows: Ints, targets: Ints | slice = slice(None)) -> Floats:
        index = (rows, targets) if isinstance(targets, slice) else np.ix_(rows, targets)
        return self.matrix[index].astype(np.float64, copy=False)

    def pairs(self, rows: Ints, targets: Ints) -> Floats:
        return self.matrix[rows, targets].astype(np.float64)

    def tiles(self, rows: Ints) -> Iterator[Tile]:
        if _is_native(self.matrix):
            yield Tile(self.matrix, rows, slice(0, None), slice(0, None))
        else:
            yield from super().tiles(rows)


def _is_native(matrix: Floats) -> bool:
    """Whether the kernels can read it as it is."""
    return bool(matrix.flags.c_contiguous) and matrix.dtype in (np.float32, np.float64)


def _checksum(matrix: Floats) -> int:
    checksum = 0
    for line in matrix.T if matrix.flags.f_contiguous else matrix:
        checksum = zlib.crc32(np.ascontiguousarray(line).data, checksum)
    return checksum
