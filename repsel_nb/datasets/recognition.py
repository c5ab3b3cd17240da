"""The first paper's two classification sets: USPS digits and ISOLET spoken letters."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import ncompress
import numpy as np

from .downloads import DownloadError, fetch, stand_in


class Split(NamedTuple):
    """Feature rows in [-1, 1] and their integer classes, in the published split."""

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def load_usps() -> Split:
    """Handwritten digits 0 to 9 from US mail: 7,291 to train and 2,007 to test.

    A row is a 16 × 16 grey image. From LeCun et al. (1990), as distributed by Hastie, Tibshirani
    and Friedman, who state no licence. Downloaded on first use.
    """
    if archive := stand_in("zip.train.gz"):
        return _read_stand_in(archive)
    train, test = (np.loadtxt(fetch(name)) for name in ("zip.train.gz", "zip.test.gz"))
    return Split(train[:, 1:], train[:, 0].astype(int), test[:, 1:], test[:, 0].astype(int))


def load_isolet() -> Split:
    """Spoken letters, 1 for A to 26 for Z: 6,238 to train and 1,559 to test, with 617 features.

    From Cole and Fanty, UCI data set 54. Downloaded on first use. The training rows are sorted by
    letter and then by their features, since published copies differ in their order.
    """
    archive = stand_in("isolet.zip")
    split = _read_stand_in(archive) if archive else _read_isolet(fetch("isolet.zip"))
    order = np.lexsort([*split.X_train.T[::-1], split.y_train])
    return split._replace(X_train=split.X_train[order], y_train=split.y_train[order])


def _read_isolet(path: Path) -> Split:
    with zipfile.ZipFile(path) as archive:
        train, test = (
            np.loadtxt(io.BytesIO(ncompress.decompress(archive.read(name))), delimiter=",")
            for name in ("isolet1+2+3+4.data.Z", "isolet5.data.Z")
        )
    return Split(train[:, :-1], train[:, -1].astype(int), test[:, :-1], test[:, -1].astype(int))


def _read_stand_in(path: Path) -> Split:
    """An .npz with Split's four arrays, the features stored as whole multiples of 1 / `scale`."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return Split(
                arrays["X_train"] / arrays["scale"],
                arrays["y_train"].astype(int),
                arrays["X_test"] / arrays["scale"],
                arrays["y_test"].astype(int),
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise DownloadError(
            f"{path} is damaged ({error}). Replace it, or remove it to download the data afresh."
        ) from error
