"""The checks of options' values. Each refusal names the option."""

import math
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any


def whole_number(value: Any, option: str, least: int = 1) -> int:
    """`value` as an int. R and JSON hand over 5.0 for 5."""
    if not _is_number(value) or value % 1 or value < least:
        raise ValueError(f"`{option}` must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def number_in(
    value: Any,
    option: str,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    above: bool = False,
    below: bool = False,
) -> float:
    """`value` as a finite float from `low` (excluded if `above`) to `high` (excluded if `below`)."""
    excluded = [low] * above + [high] * below
    if not _is_number(value) or not low <= value <= high or value in excluded:
        bounds = {"above" if above else "at least": low, "below" if below else "at most": high}
        wanted = " and ".join(f"{word} {bound}" for word, bound in bounds.items() if math.isfinite(bound))
        raise ValueError(f"`{option}` must be {wanted or 'a number'}, not {value!r}.")
    return float(value)


def one_of(value: Any, option: str, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise ValueError(f"`{option}` must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def as_list(names: str | Iterable[str] | None) -> list[str]:
    """An option that takes one name or several, without repeats."""
    return [names] if isinstance(names, str) else list(dict.fromkeys([] if names is None else names))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
