"""Nested levels as tables."""

import pandas as pd

from .. import results
from .._runtime.docs import documented_for_run
from ..inputs.reading import Data


@documented_for_run
def levels(data: Data, groupby: str = "monet") -> pd.DataFrame:
    """Each sample's module in each level of `mm.tl.levels`.

    Returns
    -------
    Samples x levels, from the coarsest, `L1`. Joined modules are named like `M1+M3` and pieces like `M1.2`.
    A lonely sample is missing.
    """
    result = results.read(data, results.Levels.key_for(groupby), results.Levels)
    columns = {
        level: pd.Categorical.from_codes(result.codes(level), pd.Index(names, dtype=object))
        for level, names in result.names.items()
    }
    return pd.DataFrame(columns, data.obs_names.rename("sample"))


@documented_for_run
def level_evidence(data: Data, groupby: str = "monet", *, per_module: bool = False) -> pd.DataFrame:
    """What speaks for each level of `mm.tl.levels`.

    Parameters
    ----------
    per_module
        A row for each module of each level, in place of one for each level.

    Returns
    -------
    `level`, `n_modules`, `is_default`, the modules' median `separation`, `gap_share` (with a gap at p ≤
    0.05), `stability` (the resamples' mean adjusted Rand index), `pac` (the share of pairs that are only
    sometimes together), `silhouette`, and `chosen` (the share of resamples whose own number of modules is
    nearest). The last four are repeated, after `null_`, for a copy without groups. A module's row has its
    `parent`, `size`, `stability` (mean Jaccard index), `separation`, the `p_value` of a gap, and in
    `auc_<omic>` how well that omic alone tells it from its parent's other pieces.
    """
    result = results.read(data, results.Levels.key_for(groupby), results.Levels)
    if not per_module:
        return result.part("table")
    names, table = list(result.names.values()), result.part("modules")
    above = zip([[""], *names], result.parents.values(), strict=False)
    table["parent"] = [options[parent] for options, parents in above for parent in parents]
    table.insert(1, "module", [name for level in names for name in level])
    return table
