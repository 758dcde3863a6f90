"""The groups' shares of each donor's rows, compared between conditions."""

import numpy as np
import pandas as pd

from .markers import Sums
from .pseudobulk import compare_donors

COLUMNS = ["n_condition", "n_reference", "share", "share_reference", "log2_fold_change", "statistic"]


def compare_shares(ours: np.ndarray, theirs: np.ndarray, batches: np.ndarray | None = None) -> pd.DataFrame:
    """From two donors x groups tables of counts. Indexed by group, without those that cannot be tested."""
    table = compare_donors(_stabilised(ours), _stabilised(theirs), "two-sided", batches).set_index("position")
    names = {"n_group": "n_condition", "n_rest": "n_reference"}
    table = table.rename(columns=names | {"nonzero_group": "share", "nonzero_rest": "share_reference"})
    with np.errstate(divide="ignore"):
        table["log2_fold_change"] = np.log2(table["share"]) - np.log2(table["share_reference"])
    return table[[*COLUMNS, "p_value"]].sort_index()


def _stabilised(counts: np.ndarray) -> Sums:
    """One value a donor: the arcsine of the share's root, whose variance does not follow its mean."""
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.maximum(totals, 1)
    values = np.arcsin(np.sqrt(shares))
    return Sums(np.broadcast_to(totals > 0, counts.shape).astype(float), values, values**2, shares)
