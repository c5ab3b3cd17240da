"""Counts and shares in the words of summaries and messages."""

from decimal import ROUND_CEILING, Context


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Rounded up, so that "within" stays true: one digit below 0.1%, and two from there."""
    rounding = Context(prec=1 if share < 1e-3 else 2, rounding=ROUND_CEILING)
    return f"{rounding.create_decimal(f'{100 * share:.9g}'):f}%"
