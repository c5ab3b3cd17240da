"""The number of representatives against λ, drawn with matplotlib."""

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from ..selection import LambdaPath, Thresholds
from .marks import threshold_marks
from .palette import PALETTE

_MARK_STYLES = {
    "min": (PALETTE[2], "--"),
    "c": (PALETTE[3], "-."),
    "block": (PALETTE[3], ":"),
    "max": (PALETTE[5], "--"),
    "single": (PALETTE[5], ":"),
}


def draw_path(path: LambdaPath, thresholds: Thresholds, ax: Axes) -> Axes:
    """The counts, the thresholds near them, and the widest plateaus."""
    lams, counts = path.lams, path.counts
    ax.plot(lams, counts, marker=".", markersize=4, color=PALETTE[0], drawstyle="steps-mid")
    ax.set(xscale="log", yscale="log", xlabel="λ", ylabel="representatives")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if counts.max() < 500 else (1,)))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.spines[["top", "right"]].set_visible(False)

    for plateau in path.shaded_plateaus():
        low, high = max(plateau.low, lams[0]), min(plateau.high, lams[-1])
        count = len(plateau.representatives)
        ax.axvspan(low, high, color=PALETTE[0], alpha=0.1, linewidth=0)
        middle = (low * high) ** 0.5, count
        ax.annotate(f"{count:,}", middle, (0, 5), textcoords="offset points", ha="center")

    marks = [m for m in threshold_marks(thresholds) if lams[0] / 10 <= m.lam <= lams[-1] * 10]
    for mark in marks:
        color, dashes = _MARK_STYLES[mark.name]
        label = rf"$\lambda_\mathrm{{{mark.name}}}$ = {mark.lam:.4g} ({mark.source})"
        ax.axvline(mark.lam, color=color, linestyle=dashes, linewidth=1.3, label=label)
    if marks:
        ax.legend(loc="lower left", fontsize="small", framealpha=0.9, edgecolor="none")
    return ax
