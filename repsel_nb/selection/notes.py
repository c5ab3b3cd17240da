"""What a summary says about how the data was read, so that a proof is not taken for more."""

import numpy as np
from scipy import sparse

from ..arrays import Ints
from ..inputs.numbers import listing, plain
from ..inputs.source import Source
from ..wording import counted

# Metrics in which a column counts by the size of its numbers.
SCALED_BY_UNITS = ("euclidean", "sqeuclidean", "nan_euclidean", "cityblock", "chebyshev", "cosine")
# The share of the variance from which one column is named. An array's columns more often share a
# unit, and then one of them may rightly be the widest by far.
DOMINANT_IN_TABLE, DOMINANT_IN_ARRAY = 0.95, 0.995
SAMPLE_ROWS = 5000


def notes_on_reading(source: Source, chosen: Ints) -> list[str]:
    reader, notes = source.reader, []
    if reader is None:
        return []
    for reason in dict.fromkeys(reader.left_out.values()):
        labels = [label for label, why in reader.left_out.items() if why == reason]
        notes.append(f"Not compared, being {reason}: {listing(labels)}.")
    if count := int(np.delete(source.incomplete_rows, chosen).sum()):
        notes.append(
            f'{counted(count, "row")} with blanks could not be chosen; under metric="gower" '
            "any row can."
        )
    if count := int(source.empty_targets.sum()):
        notes.append(f"{counted(count, 'target')} of nothing but blanks got no representative.")
    if reader.name in SCALED_BY_UNITS and (column := _dominant_column(source)) is not None:
        notes.append(
            f"Column {plain(reader.columns[column])!r} makes nearly all of these distances. If the "
            'columns have different units, use metric="gower".'
        )
    return notes


def _dominant_column(source: Source) -> int | None:
    features = source.features
    if sparse.issparse(features) or min(features.shape) < 2:
        return None
    sample = np.ma.masked_invalid(features[:: 1 + len(features) // SAMPLE_ROWS])
    variances = sample.var(axis=0).filled(0.0)
    share = DOMINANT_IN_TABLE if source.targets.is_table else DOMINANT_IN_ARRAY
    is_dominant = np.count_nonzero(variances) > 1 and variances.max() > share * variances.sum()
    return int(variances.argmax()) if is_dominant else None
