"""Names for the kinds of array that pass between modules."""

from typing import Any

from numpy.typing import NDArray

# The names tell the reader the element type; numpy's own annotations lose it too often to check.
Floats = NDArray[Any]
Ints = NDArray[Any]
Mask = NDArray[Any]
