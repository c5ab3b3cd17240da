"""The edge of what each representative reaches, where the picture shows true distances."""

import numpy as np

from ..arrays import Floats
from ..metrics.sphere import GreatCircle
from ..selection import Selection
from .layout import Layout

# More outlines than this would hide the points.
MAX_OUTLINES = 400
# A multiple of 8, so that the corners of a square and of a diamond are among them.
ANGLES = np.linspace(0, 2 * np.pi, 96 + 1)
# Per metric, its norm and the power of that norm which it is.
NORMS = {"euclidean": (2, 1), "sqeuclidean": (2, 2), "cityblock": (1, 1), "chebyshev": (np.inf, 1)}


def outlines_of(selection: Selection, layout: Layout) -> Floats | None:
    """Representatives × points × 2, in the layout's units. A line breaks at NaN."""
    reader, radius, rows = selection.source.reader, selection.radius, selection.representatives
    if not (reader and layout.is_to_scale and (radius or 0) > 0 and len(rows) <= MAX_OUTLINES):
        return None
    assert radius is not None
    centres = layout.xy[layout.first_row + rows]
    if isinstance(reader.metric, GreatCircle):
        arc = radius / reader.metric.radius
        return _on_map(centres, arc, layout.east_scale or 1.0) if arc < np.pi else None
    if reader.name not in NORMS:
        return None
    norm, power = NORMS[reader.name]
    directions = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    directions /= np.linalg.norm(directions, norm, axis=1, keepdims=True)
    return centres[:, None] + radius ** (1 / power) * directions


def _on_map(centres: Floats, arc: float, east_scale: float) -> Floats:
    """Where one arrives after `arc` radians on each bearing, by the spherical law of cosines."""
    sin, cos = np.sin(np.radians(centres[:, 1:])), np.cos(np.radians(centres[:, 1:]))
    north = sin * np.cos(arc) + cos * np.sin(arc) * np.cos(ANGLES)
    east = np.arctan2(
        np.sin(arc) * np.sin(ANGLES), cos * np.cos(arc) - sin * np.sin(arc) * np.cos(ANGLES)
    )
    east[:, 1:][np.abs(np.diff(east)) > np.pi] = np.nan  # It passes behind a pole.
    x = centres[:, :1] + east_scale * np.degrees(east)
    return np.stack([x, np.degrees(np.arcsin(north.clip(-1, 1)))], axis=-1)
