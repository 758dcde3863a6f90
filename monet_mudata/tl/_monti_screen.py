"""Which columns of `obs` MONTI can call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import logger
from .._runtime.options import number_in, whole_number
from ..inputs.donors import SampleKey
from ..inputs.reading import Data, PerOmicName
from ..monti import scores
from ..monti.screen import large_groups, unfit_reason
from ..results import slots
from ..results.groupings import read_groups
from ._monti_study import Mods, Study, listed


@documented
def monti_screen(
    data: Data,
    columns: str | Sequence[str] | None = None,
    *,
    max_groups: int = 4,
    min_size: int = 10,
    max_share: float = 0.9,
    n_folds: int = 5,
    sample_key: SampleKey = None,
    mods: Mods = None,
    layer: PerOmicName = None,
    key_added: str = "monti_screen",
    copy: bool = False,
    **options: Any,
) -> pd.DataFrame | Data:
    """Find which clinical attributes the omics explain, by cross-validating MONTI on each.

    Parameters
    ----------
    data, n_folds, mods, layer, key_added, copy
        As in :func:`monti_cv`.
    columns
        Columns of `obs`. By default all but those that this package wrote.
    max_groups
        Skip an attribute with more groups than this, unless it is named in `columns`.
    min_size
        Treat the samples of a smaller group as unlabelled.
    max_share
        Skip an attribute whose largest group holds more than this share, unless it is named in `columns`.

    Returns
    -------
    pandas.DataFrame
        A row an `attribute`, best explained first: `groups`, `samples`, the scores of
        :func:`monti_omic_subsets`, the weighted F1 of calls by `chance`, and Cohen's `kappa` (0 is chance,
        1 is perfect). Also in `uns["monti_screen"]["scores"]`, beside `skipped`, with each reason.
    """
    study = Study(results.MontiScreen, data, sample_key, mods, layer, key_added, copy, options)
    limits = (whole_number(max_groups, "max_groups", 2), number_in(max_share, "max_share", 0, 1, above=True))
    min_size = whole_number(min_size, "min_size", 2)
    candidates = results.users_columns(data) if columns is None else listed(columns, "columns")
    attributes, skipped = {}, {}
    for column in candidates:
        labels = pd.Categorical(read_groups(data, column))
        groups = large_groups(labels, study.n_omics > 0, min_size)
        if reason := unfit_reason(labels, groups, min_size, *(limits if columns is None else (np.inf, 1.0))):
            skipped[column] = reason
        else:
            attributes[column] = groups
    reasons = "; ".join(f"{column!r} has {reason}" for column, reason in list(skipped.items())[:10])
    if not attributes:
        raise ValueError(f"No column of obs can be screened: {reasons or 'there is none'}.")
    if skipped:
        (logger.info if columns is None else logger.warning)(f"Skipped {len(skipped)} columns: {reasons}.")
    rows = []
    for column, groups in attributes.items():
        folds = study.folds(pd.Series(groups, name=column), n_folds)
        [outcome] = study.run(folds)
        counts = folds.confusion(outcome.calls)
        sizes = {"attribute": column, "groups": len(folds.groups), "samples": int(counts.sum())}
        against_chance = {
            "genes": outcome.n_genes,
            "chance": scores.chance(counts),
            "kappa": scores.kappa(counts),
        }
        rows.append(sizes | scores.summary(counts) | against_chance)
    table = pd.DataFrame(rows).sort_values("kappa", ascending=False, kind="stable", ignore_index=True)
    logger.info(f"Of {len(table)} attributes, {table['attribute'][0]!r} is explained best.")
    left_out = {"attribute": slots.text(skipped), "reason": slots.text(skipped.values())}
    params = {"n_folds": int(n_folds), "max_groups": limits[0], "max_share": limits[1], "min_size": min_size}
    return study.finish(table, params, skipped=left_out)
