"""`plot`, the static picture of any result."""

from typing import Any

from matplotlib.axes import Axes

from ..sec import SECFit
from ..selection import KPath, LambdaPath, Selection
from ..selection.theorems import thresholds_of
from ..shortening import ShortForm
from .draw_counts import draw_counts
from .draw_path import draw_path
from .draw_selection import draw_images, draw_points, draw_z, images_size, points_size
from .draw_short_form import draw_short_form
from .groups import read_groups
from .images import Images
from .layout import place_items
from .points_scene import points_scene
from .sec_graph import draw_sec
from .z_scene import z_scene

KINDS = ("points", "Z", "images")


def plot(
    result: Selection | LambdaPath | KPath | SECFit | ShortForm,
    *,
    kind: str | None = None,
    coords: Any = None,
    images: Any = None,
    groups: Any = None,
    side: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a selection, a path, an SEC fit or a short form with matplotlib, and return the Axes.

    A selection's radius is drawn on maps and on 2-D data. A λ path is drawn as the count against
    λ, with its thresholds and the ranges over which the chosen set stays the same, and a k path as
    the cost against k. An SEC fit is drawn as a graph of clusters, and a short form as R² against
    the number of questions. For a picture that follows a slider, use `explore` or `explore_sec`.

    Parameters
    ----------
    kind : {"points", "Z", "images"}, optional
        For a selection: points in the colour of their representative; Z ordered into blocks; or
        the representatives' images. By default "images" if there are any, else "points".
    coords : array of shape (items, 2), optional
        Where the points go. By default, a map for "geo", the first two principal components of
        rows of numbers, or else the classical scaling of the dissimilarities. For candidates ×
        targets: the targets' places, or a pair (the candidates', the targets').
    images : array of shape (rows, height, width[, 3 or 4]), or a list of images or files, optional
        One per row. Flattened square grey images are accepted too.
    groups : one label per item, or a column's name, optional
        Known classes. They colour the points or an SEC graph, give Z its blocks, and add
        Theorem 2's thresholds to a path.
    side : {"rows", "columns"}, optional
        For an SEC fit; by default the columns, if they were fitted.
    ax : Axes, optional
        By default those of a new figure.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.plot(rs.select([0, 1, 2, 10, 11, 12], metric="euclidean", k=2)).get_title()
    '2 representatives for 6 points'
    """
    if isinstance(result, SECFit):
        _refuse_unused("an SEC fit", kind=kind, coords=coords, images=images)
        return draw_sec(result, ax or _new_axes(9, 7), side=side, groups=groups)
    unused = {"kind": kind, "coords": coords, "images": images, "groups": groups, "side": side}
    if isinstance(result, KPath):
        _refuse_unused("a k path", **unused)
        return draw_counts(result, ax or _new_axes(6, 3.6))
    if isinstance(result, ShortForm):
        _refuse_unused("a short form", **unused)
        return draw_short_form(result, ax or _new_axes(6, 3.6))
    if isinstance(result, LambdaPath):
        _refuse_unused("a path", kind=kind, coords=coords, images=images, side=side)
        groups = result._session.problem.source.column(groups, "groups")
        thresholds = (
            result.thresholds
            if groups is None
            else thresholds_of(result._session, result._request.q, groups)
        )
        return draw_path(result, thresholds, ax or _new_axes(7, 3.6))
    if not isinstance(result, Selection):
        advice = " Pass its .selection." if hasattr(result, "selection") else ""
        raise TypeError(
            "plot draws what select, cover, a path, fit_sec or shorten returns, not "
            f"{type(result).__name__}.{advice}"
        )
    _refuse_unused("a selection", side=side)
    kind = kind or ("points" if images is None else "images")
    if kind not in KINDS:
        raise ValueError(f'kind must be "points", "Z" or "images", not {kind!r}.')
    source = result.source
    classes = read_groups(groups, source)
    if kind == "Z":
        return draw_z(z_scene(result, classes), ax or _new_axes(5, 5))
    pictures = None if images is None else Images(images, source)
    if kind == "points":
        scene = points_scene(result, place_items(source, coords))
        return draw_points(
            scene, ax or _new_axes(*points_size(scene.layout)), groups=classes, images=pictures
        )
    if pictures is None:
        raise ValueError('kind="images" needs images, one for each row.')
    return draw_images(result, pictures, ax or _new_axes(*images_size(result, pictures)))


def _refuse_unused(what: str, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"{name} has no meaning in the picture of {what}. Leave it out.")


def _new_axes(width: float, height: float) -> Axes:
    import matplotlib.pyplot as plt  # Only here, since widgets draw from other threads.

    return plt.subplots(figsize=(width, height), layout="constrained")[1]
