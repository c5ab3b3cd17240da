"""Seeded points in the plane, for the first paper's synthetic experiments."""

import numpy as np


def make_two_clusters(
    separation: float = 6.0, *, size: int = 25, random_state: int | np.random.Generator = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Two unit Gaussian clusters side by side, as in Figures 1 and 3 of Elhamifar et al.

    Parameters
    ----------
    separation : float
        The distance between the centres, in standard deviations. With one seed, changing it only
        slides the clusters apart. From about 10 they usually satisfy Definition 1.
    size : int
        Points in each cluster.

    Returns
    -------
    points : array of shape (2 * size, 2)
    groups : array of shape (2 * size,)
        0 for the left cluster, which comes first, and 1 for the right.

    Examples
    --------
    >>> points, groups = make_two_clusters(separation=20, size=3)
    >>> (points[:, 0] > 0).tolist(), groups.tolist()
    ([False, False, False, True, True, True], [0, 0, 0, 1, 1, 1])
    """
    centres = np.array([[-0.5, 0], [0.5, 0]]) * separation
    return _gaussians(centres, size, np.random.default_rng(random_state))


def make_three_clusters(
    separation: float = 8.0,
    *,
    size: int = 40,
    scattered: int = 20,
    random_state: int | np.random.Generator = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Three unit Gaussian clusters and points scattered among them, as in their Figure 5.

    Parameters
    ----------
    separation : float
        The distance between any two centres, in standard deviations.
    size : int
        Points in each cluster.
    scattered : int
        Further points, uniform over the box that bounds the clusters.

    Returns
    -------
    points : array of shape (3 * size + scattered, 2)
    groups : array of shape (3 * size + scattered,)
        0, 1 and 2 for the clusters, then -1 for the scattered points.

    Examples
    --------
    >>> points, groups = make_three_clusters()
    >>> points.shape, int((groups == -1).sum())
    ((140, 2), 20)
    """
    generator = np.random.default_rng(random_state)
    centres = np.array([[-0.5, 0], [0.5, 0], [0, np.sqrt(3) / 2]]) * separation
    points, groups = _gaussians(centres, size, generator)
    strays = generator.uniform(points.min(axis=0), points.max(axis=0), size=(scattered, 2))
    return np.vstack([points, strays]), np.concatenate([groups, np.full(scattered, -1)])


def _gaussians(
    centres: np.ndarray, size: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    if size < 1:
        raise ValueError(f"size is the number of points in a cluster: at least 1, not {size}.")
    groups = np.repeat(np.arange(len(centres)), size)
    return centres[groups] + generator.standard_normal((len(groups), 2)), groups
