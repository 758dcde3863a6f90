"""Numbers as text, for tables, figures and sentences. Rounding never contradicts a verdict."""

from itertools import count

import numpy as np
import pandas as pd

ALPHA = 0.05  # the level of every verdict
CLEAR_AUC, POOR_AUC = 0.9, 0.7


def rounded(value: float, digits: int, style: str, *limits: float) -> str:
    """With these digits, or as many more as keep the value on its side of each limit: 0.749, not 0.75."""
    texts = (f"{value:z.{more}{style}}" for more in count(digits))
    sides = np.sign(np.subtract(value, limits))
    return next(t for t in texts if np.array_equal(np.sign(np.subtract(float(t), limits)), sides, True))


def number(value: float) -> str:
    """Three significant digits, and all digits of a large number."""
    if np.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def two_places(value: float, *limits: float) -> str:
    return rounded(value, 2, "f", *limits)


def ratio(value: float) -> str:
    """One that is above or below 1 is never written as 1."""
    return f"{value:.2g}" if value < 0.1 else two_places(value, 1) if value < 100 else number(value)


def percent(share: float) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def p_value(value: float) -> str:
    return "<1e-300" if value < 1e-300 else rounded(value, 2, "g", ALPHA)


def permutation_p(test: pd.Series) -> str:
    """Of a row of `permutation_test`. If no permutation was as extreme, p may be smaller still."""
    return "≤ " * bool(test["p_low"] == 0) + p_value(test["p_value"])


def describe_p(test: pd.Series) -> str:
    """The same for a sentence: "p = 0.03" or "p ≤ 1e-05"."""
    text = permutation_p(test)
    return f"p {text}" if text.startswith("≤") else f"p = {text}"
