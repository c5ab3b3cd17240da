"""Great-circle distances between latitudes and longitudes."""

import numpy as np

from ..arrays import Floats
from .base import Spatial

EARTH_RADIUS = 6371.0088  # The mean radius, in kilometres.


class GreatCircle(Spatial):
    """Points are places in three dimensions, where neither pole nor date line is special."""

    pair_work = 15.0
    radius: float

    def __init__(self, *, in_degrees: bool) -> None:
        """From degrees to kilometres on Earth, or from radians to radians."""
        self.in_degrees = in_degrees
        self.radius, self.unit = (EARTH_RADIUS, "km") if in_degrees else (1.0, "radians")

    def degrees(self, features: Floats) -> Floats:
        return features if self.in_degrees else np.degrees(features)

    def prepare(self, features: Floats) -> Floats:
        from scipy.special import cosdg, sindg  # Exact at right angles, so 180° is −180°.

        latitude, longitude = self.degrees(features).T
        ring = cosdg(latitude)
        axes = [ring * cosdg(longitude), ring * sindg(longitude), sindg(latitude)]
        return self.radius * np.column_stack(axes)

    def coordinates(self, points: Floats) -> Floats:
        return points

    def points_at(self, coordinates: Floats) -> Floats:
        """The places on the surface above these."""
        norms = np.linalg.norm(coordinates, axis=1, keepdims=True)
        directions = np.where(norms > 0, coordinates, [0.0, 0.0, 1.0])
        return self.radius * directions / np.where(norms > 0, norms, 1.0)

    def between(self, rows: Floats, targets: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        # The chords to a target and to its antipode meet at a right angle. Unlike the haversine
        # formula, their ratio keeps its digits at every distance.
        return 2 * self.radius * np.arctan2(cdist(rows, targets), cdist(-rows, targets))

    def farthest(self, rows: Floats, targets: Floats) -> Floats:
        return np.minimum(super().farthest(rows, targets), np.pi * self.radius) * (1 + 1e-12)
