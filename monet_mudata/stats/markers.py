"""Tested features as a table of markers."""

from typing import Literal

import numpy as np
import pandas as pd

from .linear import Estimates
from .numerals import ALPHA
from .permutation import benjamini_hochberg

Alternative = Literal["two-sided", "greater", "less"]


def mirrored(test: Estimates) -> Estimates:
    """The same test, seen from the other side."""
    pairs = [("higher", "lower"), *((f"{name}_group", f"{name}_rest") for name in ("mean", "nonzero", "n"))]
    other = dict(pairs) | {second: first for first, second in pairs}
    return {
        name: -values if name in ("statistic", "change") else test[other.get(name, name)]
        for name, values in test.items()
    }


def p_values(test: Estimates, alternative: Alternative = "two-sided") -> np.ndarray:
    two_sided = np.minimum(1, 2 * np.minimum(test["higher"], test["lower"]))
    return {"two-sided": two_sided, "greater": test["higher"], "less": test["lower"]}[alternative]


def marker_table(test: Estimates, alternative: Alternative, base: float, is_centred: bool) -> pd.DataFrame:
    """A row for each feature that was tested, by falling effect, with the significant at the two ends.

    `base` is that of the values' logarithm, NaN if it is not known.
    """
    features = np.flatnonzero(~np.isnan(test["statistic"]))
    test = {name: values[features] for name, values in test.items()}
    means = np.array([test["mean_group"], test["mean_rest"]])
    # From means of log(1 + x), as scanpy takes it. Centred logs have no zero, and are only subtracted.
    logs = means * np.log(base) if is_centred else np.log(np.expm1(means.clip(0) * np.log(base)) + 1e-9)
    difference, p_value = means[0] - means[1], p_values(test, alternative)
    effect, q_value = difference / test["deviation"], benjamini_hochberg(p_value)
    columns = {"effect": effect, "difference": difference}
    columns["log2_fold_change"] = test.get("change", logs[0] - logs[1]) / np.log(2)
    names = ("auc", "mean_group", "mean_rest", "nonzero_group", "nonzero_rest", "statistic")
    table = pd.DataFrame(columns | {name: test[name] for name in names}, dtype=np.float32)
    table = table.assign(p_value=p_value, q_value=q_value, position=features.astype(np.int32))
    table = table.assign(
        **{name: test[name].astype(np.int32) for name in ("n_group", "n_rest") if name in test}
    )
    # Ranking by p would put features that are high everywhere before those particular to a small group.
    return table.iloc[np.lexsort((-effect, -np.sign(difference) * (q_value <= ALPHA)))]
