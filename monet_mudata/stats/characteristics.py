"""A variable described in each group, as in a paper's table of patients."""

from typing import Any

import numpy as np
import pandas as pd

COLUMNS = ["level", "group", "n", "missing", "count", "share", "median", "lower_quartile", "upper_quartile"]


def describe_by_group(values: pd.Series, groups: pd.Series, donors: np.ndarray | None = None) -> pd.DataFrame:
    """Rows for all grouped samples (`group` is empty) and for each group: one a level, or one for numbers.

    With `donors`, a code for each sample, a donor counts once in each group that holds any of its samples.
    """
    codes = groups.cat.codes.to_numpy()
    codes = codes if donors is None else np.where(donors >= 0, codes, -1)
    is_label = isinstance(values.dtype, pd.CategoricalDtype)
    numbers = (values.cat.codes.where(values.notna()) if is_label else values).to_numpy(dtype=float)
    levels: Any = np.unique(numbers[(codes >= 0) & ~np.isnan(numbers)]).astype(int) if is_label else []
    rows = []
    for code, group in enumerate(["", *groups.cat.categories], start=-1):
        inside = codes >= 0 if code < 0 else codes == code
        own = numbers[inside]
        if donors is not None:
            own = pd.Series(own).groupby(donors[inside]).first().to_numpy()
        known = own[~np.isnan(own)]
        sizes = group, len(known), len(own) - len(known)
        for level in levels:
            count = np.count_nonzero(known == level)
            share = count / len(known) if len(known) else np.nan
            rows.append((values.cat.categories[level], *sizes, count, share, *[np.nan] * 3))
        if not len(levels):
            quartiles = np.quantile(known, [0.5, 0.25, 0.75]) if len(known) else [np.nan] * 3
            rows.append(("", *sizes, np.nan, np.nan, *quartiles))
    return pd.DataFrame(rows, columns=COLUMNS)
