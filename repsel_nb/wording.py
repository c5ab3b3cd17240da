"""Counts and shares in the words of summaries and messages."""

import math
from decimal import ROUND_CEILING, Context


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Rounded up, so that "within" stays true: one digit below 0.1%, and two from there."""
    rounding = Context(prec=1 if share < 1e-3 else 2, rounding=ROUND_CEILING)
    return f"{rounding.create_decimal(f'{100 * share:.9g}'):f}%"


def figure(value: float, spread: float = math.inf) -> str:
    """Three digits, or as many more as tell apart values that differ by `spread`."""
    size = min(abs(value), 10 * spread)
    if not 1e-4 < size < 1e15:
        return f"{value:.3g}"
    decimals = max(2 - math.floor(math.log10(size)), 0)
    text = f"{value:{',' if abs(value) >= 1e4 else ''}.{decimals}f}"  # A year has no comma.
    return text.rstrip("0").rstrip(".") if decimals else text


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
