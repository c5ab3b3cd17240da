"""The files that loaders download, and the cache that keeps them."""

import os
from pathlib import Path
from typing import NamedTuple

import pooch


class DownloadError(OSError):
    """A data file is neither intact in the cache nor obtainable from its address."""


class Download(NamedTuple):
    folder_url: str
    sha256: str
    # An archive of the parsed arrays, which a cache may hold in this file's place.
    stand_in: str | None = None


_EDMDATA = (
    "https://raw.githubusercontent.com/tmsalab/edmdata/"
    "3c0036e4a665b61adde011aac2215b62bd5da33d/data/"
)
_HASTIE = "https://hastie.su.domains/ElemStatLearn/datasets/"
_UCI = "https://archive.ics.uci.edu/static/public/54/"

SOURCES = {
    "items_ecpe.rda": Download(
        _EDMDATA, "fdebe15c7440af6830bd443d444a2ab5d91997fdbe2984c16403e13e9396a41b"
    ),
    "items_fractions.rda": Download(
        _EDMDATA, "005be5da5d33d39252a7be42c1057936e2d8145535973ed2382476288692ee83"
    ),
    "items_pisa12_us_math.rda": Download(
        _EDMDATA, "debc6e7e9b55ae3901b64953ba1cf59de4544704c13c01a08d529e1aad387387"
    ),
    "qmatrix_ecpe.rda": Download(
        _EDMDATA, "897159ab8fb7a1e3bed54dd8b32ed2777088e70d2299eae1bd70d154269d409d"
    ),
    "qmatrix_fractions.rda": Download(
        _EDMDATA, "9453dd8885ec738564259be4d30ceaf45723a77be9a885d7dc2a116a25b56314"
    ),
    "zip.train.gz": Download(
        _HASTIE, "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16", "usps.npz"
    ),
    "zip.test.gz": Download(
        _HASTIE, "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f", "usps.npz"
    ),
    "isolet.zip": Download(
        _UCI, "fe2e0d45f1057d112e051d309070992fc178e7f6922cc7b4e8b2bd310303a053", "isolet.npz"
    ),
}


def cache_folder() -> Path:
    """Where downloads are kept: the folder named by REPSEL_DATA, or the user's cache folder."""
    return Path(os.environ.get("REPSEL_DATA") or pooch.os_cache("repsel_nb")).expanduser()


def stand_in(name: str) -> Path | None:
    """The archive that the cache holds in place of the download `name`, if any."""
    archive = SOURCES[name].stand_in
    if archive and (cache_folder() / archive).exists():
        return cache_folder() / archive
    return None


def fetch(name: str) -> Path:
    """The cached file `name`, downloaded first unless it is there with the right checksum."""
    source, folder = SOURCES[name], cache_folder()
    url = source.folder_url + name
    try:
        return Path(pooch.retrieve(url, f"sha256:{source.sha256}", fname=name, path=folder))
    except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError.
        state = "has the wrong checksum" if os.path.exists(folder / name) else "is missing"
        raise DownloadError(
            f"{name} {state} in the data cache, and downloading it failed. Save {url} as "
            f"{folder / name} (SHA-256 {source.sha256}), or set REPSEL_DATA to a folder that "
            f"holds it or can be written to. The cause: {error}"
        ) from error


def download_all() -> Path:
    """Fill the cache, so that every loader works offline afterwards, and return its folder."""
    for name in SOURCES:
        if not stand_in(name):
            fetch(name)
    return cache_folder()
