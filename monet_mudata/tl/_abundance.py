"""The groups' shares between conditions."""

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from ..inputs.columns import as_categories
from ..inputs.reading import Data, read_column
from ..inputs.strata import read_batches
from ..results.groupings import compared_groups
from ..runs.design import donor_finder
from ..stats.abundance import compare_shares
from ..stats.markers import FEWEST_VALUES
from ..stats.numerals import ALPHA
from ..stats.permutation import benjamini_hochberg


@documented
def abundance(
    data: Data,
    groupby: str = "monet",
    *,
    sample_key: str,
    condition: str,
    reference: str | None = None,
    batch_key: str | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Compare each group's share of a donor's cells between conditions, with the donor as the unit.

    The arcsines of the shares' roots get the more cautious of Student's and Welch's t-tests, or the paired
    test if the donors were measured under both conditions. Lonely cells are left out. Shares sum to one, so
    when one group grows the others shrink.

    Parameters
    ----------
    sample_key
        The `obs` column of donors.
    condition
        The `obs` column of conditions, each of which needs three donors.
    reference
        The condition that the others are compared with; by default the first.
    batch_key
        The `obs` column of batches, within which the donors are compared. The shares stay as observed.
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
    groups, conditions = compared_groups(data, groupby), as_categories(read_column(data, condition))
    names, levels = groups.cat.categories, conditions.cat.categories
    if (donors := donor_finder(data, sample_key or False, groupby).donors_for()) is None:
        raise ValueError("Shares are compared between donors: name their column with `sample_key`.")
    if len(levels) < 2:
        raise ValueError(f"A comparison needs two conditions, but {condition!r} has {len(levels)}.")
    reference = levels[0] if reference is None else str(reference)
    if reference not in levels:
        raise ValueError(f"The reference {reference!r} is not among the conditions {examples(levels, 20)}.")

    batches = None if batch_key is None else read_batches(data, batch_key, conditions, donors)
    codes = np.stack([conditions.cat.codes, donors.codes, groups.cat.codes])
    counts = np.zeros((len(levels), len(donors.names), len(names)))
    np.add.at(counts, tuple(codes[:, (codes >= 0).all(axis=0)]), 1)
    by_level = dict(zip(levels, counts, strict=True))
    tests = {
        level: compare_shares(by_level[level], by_level[reference], batches)
        for level in levels.drop(reference)
    }
    if untested := [level for level, table in tests.items() if table.empty]:
        too_few = (
            f"{examples(untested)} cannot be compared with {reference!r}: that takes {FEWEST_VALUES} donors "
            f"of {sample_key!r} on either side, whose shares vary"
            + ("." if batch_key is None else f", in batches of {batch_key!r} that hold both.")
        )
        if len(untested) == len(tests):
            raise ValueError(too_few)
        logger.warning(too_few)
    table = pd.concat(tests, names=["condition", "group"]).reset_index()
    table = table.assign(group=names[table["group"]], q_value=benjamini_hochberg(table["p_value"]))
    params = {
        "groupby": groupby,
        "sample_key": sample_key,
        "condition": condition,
        "reference": reference,
        "batch_key": batch_key,
    }
    results.write(data, key, results.Abundance(table=table, params=params))
    logger.info(
        f"{table['group'][table['q_value'] <= ALPHA].nunique()} of {len(names)} groups have another share "
        f"than in {reference!r}, at q ≤ {ALPHA}."
    )
    return data if copy else None
