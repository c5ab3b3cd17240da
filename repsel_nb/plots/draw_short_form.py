"""R² against the length of a short form, drawn with matplotlib."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..shortening import ShortForm
from ..wording import counted
from .palette import PALETTE


def draw_short_form(form: ShortForm, ax: Axes) -> Axes:
    """The cross-validated curve, with the form's own length marked."""
    curve, k = form.curve, len(form.questions)
    ax.plot(curve.index, curve, marker=".", color=PALETTE[0], clip_on=False)
    label = f"{counted(k, 'question')}: R² {form.r2:.2f}"
    ax.plot(k, form.r2, "o", markersize=9, color=PALETTE[1], label=label, clip_on=False)
    ax.set(xlabel="questions asked", ylabel="R² of the total, cross-validated")
    ax.set(title="How well a short form predicts the whole test", ylim=(min(curve.min(), 0), 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", alpha=0.3)
    ax.legend(loc="lower right", frameon=False)
    return ax
