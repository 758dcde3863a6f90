"""Refusals of bad option values, by the option's name."""

from collections.abc import Collection
from numbers import Real
from typing import Any


def whole_number(value: Any, option: str, least: int = 1) -> int:
    """`value` as an int. R and JSON hand over 5.0 for 5."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not (value % 1 == 0 and float(value) >= least)
    ):
        raise ValueError(f"`{option}` must be a whole number of at least {least}, not {value!r}.")
    return int(float(value))


def number_in(value: Any, option: str, low: float, high: float, *, above: bool = False) -> float:
    """`value` as a float from `low` (excluded if `above`) to `high`."""
    if not isinstance(value, Real) or not low <= float(value) <= high or (above and value == low):
        upper = "" if high == float("inf") else f" and at most {high}"
        raise ValueError(
            f"`{option}` must be {'above' if above else 'at least'} {low}{upper}, not {value!r}."
        )
    return float(value)


def one_of(value: Any, option: str, choices: Collection[Any]) -> None:
    if value not in choices:
        raise ValueError(f"`{option}` must be one of {', '.join(map(repr, choices))}, not {value!r}.")
