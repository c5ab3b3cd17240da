"""The cost against the number of representatives, drawn with matplotlib."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..selection import KPath
from .palette import LINE, PALETTE


def draw_counts(path: KPath, ax: Axes) -> Axes:
    """Each cost with its bound, and the suggested count."""
    table, unit = path.to_frame(), path.selections[0].source.unit
    ax.plot(table.objective, marker="o", markersize=4, color=PALETTE[0], label="cost")
    ax.plot(table.lower_bound, ls="--", lw=1, color=PALETTE[1], label="lower bound")
    if path.suggested is not None:
        words = "suggested" if path.is_clear else "no clear plateau; the widest"
        color, dashes = (PALETTE[2], "-") if path.is_clear else (LINE, ":")
        ax.axvline(
            path.suggested, zorder=0, label=f"{words}: k = {path.suggested}", color=color, ls=dashes
        )
    ax.set(xlabel="representatives, k", ylabel=f"total cost ({unit})" if unit else "total cost")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return ax
