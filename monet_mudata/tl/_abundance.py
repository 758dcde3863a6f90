"""The groups' shares between conditions."""

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import logger
from ..inputs.columns import as_variable
from ..inputs.design import Columns
from ..inputs.reading import Data, read_column
from ..omics.matrix import Omic
from ..results.groupings import compared_groups
from ..stats.design import indicators
from ..stats.markers import p_values
from ..stats.numerals import ALPHA
from ..stats.permutation import benjamini_hochberg
from ._comparison import Comparison

COLUMNS = {
    "n_group": "n_condition",
    "n_rest": "n_reference",
    "nonzero_group": "share",
    "nonzero_rest": "share_reference",
}


@documented
def abundance(
    data: Data,
    groupby: str = "monet",
    *,
    condition: str,
    sample_key: str | None = None,
    reference: str | None = None,
    batch_key: Columns = None,
    covariates: Columns = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Compare the groups' numbers of cells between conditions, with the donor as the unit.

    The numbers get the test that `mm.tl.markers` gives to summed counts. A change is judged against the
    groups that change least, so one that grows does not make the others shrink. Lonely cells are left out.

    Parameters
    ----------
    condition
        The `obs` column of conditions, each of which needs two donors. Numbers with more than two values are
        tested as a trend, unless one is the `reference`.
    sample_key
        The `obs` column of donors. By default the MONET run's, or one named or laid out like them.
    reference
        The condition that the others are compared with; by default the first.
    batch_key, covariates
        `obs` columns to adjust for, as in `mm.tl.markers`. The shares stay as observed.
    key_added
        The key in `uns`; by default `"<groupby>_abundance"`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the `"table"` (see `mm.get.abundance`).
    """
    key = results.Abundance.key_for(groupby, key_added)
    data = results.claim(data, key, results.Abundance, copy=copy)
    if len({groupby, sample_key, condition}) < 3:
        raise ValueError("`groupby`, `sample_key` and `condition` must be three different columns.")
    groups, conditions = (
        compared_groups(data, groupby),
        as_variable(read_column(data, condition), reference is not None),
    )
    if conditions.nunique() < 2:
        raise ValueError(f"A comparison needs two conditions, but {condition!r} has {conditions.nunique()}.")
    if reference is None and conditions.dtype != float:
        reference = conditions.cat.categories[0]
    comparison = Comparison(
        data,
        conditions,
        [groupby],
        reference=reference,
        sample_key=sample_key,
        batch_key=batch_key,
        covariates=covariates,
    )
    if comparison.donors is None:
        raise ValueError("Shares are compared between donors: name their column with `sample_key`.")

    names, (layout, is_complete) = groups.cat.categories, comparison.layout()
    cells = Omic(groupby, indicators(groups.cat.codes.to_numpy(), len(names)), data.obs_names, names)
    tables = []
    for level, test in comparison.tests(
        cells, layout, np.flatnonzero(is_complete & groups.notna()), True
    ).items():
        table = pd.DataFrame({"condition": comparison.names[level], "group": names})
        table = table.assign(**{new: test[name] for name, new in COLUMNS.items()})
        is_absent = (table[["share", "share_reference"]] == 0).any(axis=1)
        table["log2_fold_change"] = np.where(
            is_absent, np.copysign(np.inf, test["change"]), test["change"] / np.log(2)
        )
        tables.append(table.assign(statistic=test["statistic"], p_value=p_values(test)).dropna())
    params = comparison.conclude(bool(tables)) | {"groupby": groupby, "condition": condition}
    table = pd.concat(tables).assign(q_value=lambda table: benjamini_hochberg(table["p_value"]))
    results.write(data, key, results.Abundance(table=table, params=params))
    n_changed = table["group"][table["q_value"] <= ALPHA].nunique()
    logger.info(f"{n_changed} of {len(names)} groups change with {condition!r}, at q ≤ {ALPHA}.")
    return data if copy else None
