"""A run within some groups: who takes part, and everyone's labels afterwards."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .columns import as_text
from .reading import Axis, Data, read_column

RestrictTo = Sequence[str | Sequence[str]] | None


def read_restriction(data: Data, restrict_to: RestrictTo, axis: Axis) -> tuple[list[str], np.ndarray | None]:
    """The column followed by its chosen groups, and which rows of `obs` are in those."""
    if restrict_to is None:
        return [], None
    if isinstance(restrict_to, str) or len(restrict_to) < 2 or not isinstance(restrict_to[0], str):
        raise TypeError("`restrict_to` takes a column and its groups, as in ('monet', ['M1', 'M2']).")
    if axis != "obs":
        raise ValueError("`restrict_to` chooses samples, so it cannot be combined with axis='var'.")
    column, *asked = [str(name) for part in restrict_to for name in np.ravel(part)]
    labels = _labels(data, column)
    if (unknown := [name for name in asked if name not in labels.cat.categories]) or not asked:
        named, known = examples(unknown) or "no group", examples(labels.cat.categories, 20)
        raise ValueError(f"`restrict_to` names {named}, but {column!r} has {known}.")
    return [column, *asked], labels.isin(asked).to_numpy()


def nested_labels(data: Data, restriction: Sequence[str], inner: pd.Categorical) -> pd.Categorical:
    """The outer groups, with those that were divided replaced by names such as "M1,M2"."""
    column, *groups = restriction
    outer = _labels(data, column).cat.remove_categories(list(set(groups))).cat
    pieces = [f"{'+'.join(groups)},{name}" for name in inner.categories]
    codes = np.where(inner.codes < 0, outer.codes, inner.codes.astype(int) + len(outer.categories))
    places, names = pd.factorize(np.array([*outer.categories, *pieces], dtype=object))
    return pd.Categorical.from_codes(np.append(places, -1)[codes], pd.Index(names, dtype=object))


def _labels(data: Data, column: str) -> pd.Series:
    return as_text(read_column(data, column)).cat.remove_unused_categories()
