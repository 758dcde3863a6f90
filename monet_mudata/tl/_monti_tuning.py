"""Evidence for MONTI's rank and penalty."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import logger
from .._runtime.options import whole_number
from ..inputs.donors import SampleKey
from ..inputs.reading import Data, PerOmicName
from ..monti.rank import rank_evidence, suggest_ranks
from ..monti.selection import Penalty
from ..monti.validation import grid
from ._monti_study import Mods, Study, listed

SEARCHED_ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1)


@documented
def monti_search(
    data: Data,
    groupby: str,
    *,
    ranks: int | Sequence[int] | None = None,
    alphas: float | Sequence[float] | None = None,
    penalties: Penalty | Sequence[Penalty] | None = None,
    n_folds: int = 5,
    sample_key: SampleKey = None,
    mods: Mods = None,
    layer: PerOmicName = None,
    key_added: str = "monti_search",
    copy: bool = False,
    **options: Any,
) -> pd.DataFrame | Data:
    """Cross-validate every combination of rank, penalty and alpha.

    The best of many scores is optimistic: report the accuracy of its settings from other samples.

    Parameters
    ----------
    data, groupby, n_folds, mods, layer, key_added, copy
        As in :func:`monti_cv`.
    ranks
        By default up to six, from a tenth of the default rank to twice it.
    alphas
        By default 0.001, 0.003, 0.01, 0.03 and 0.1.
    penalties
        `"l1"` (the default), `"l2"` or both.

    Returns
    -------
    pandas.DataFrame
        A row a combination: `rank`, `penalty`, `alpha` and the scores of :func:`monti_omic_subsets`.
        Also in `uns["monti_search"]["scores"]`, beside `best`, which holds options for :func:`monti`.
    """
    study = Study(results.MontiSearch, data, sample_key, mods, layer, key_added, copy, options)
    alphas = options.get("alpha", SEARCHED_ALPHAS) if alphas is None else alphas
    penalties = study.settings.penalty if penalties is None else penalties
    variants = grid(
        study.plan,
        study.settings,
        study.ranks(ranks),
        listed(alphas, "alphas"),
        listed(penalties, "penalties"),
    )
    folds = study.folds(groupby, n_folds)
    tried = [
        {"rank": each.rank, "penalty": each.penalty, "alpha": float(each.alpha)}
        for variant in variants
        for each in variant.settings
    ]
    table = pd.DataFrame(tried).join(study.compare(folds, variants))
    best = tried[table["weighted_f1"].argmax()]
    logger.info(f"The best of {len(table)} settings is {best}: weighted F1 {table['weighted_f1'].max():.3f}.")
    return study.finish(table, {"groupby": groupby, "n_folds": folds.count}, best=best)


@documented
def monti_rank(
    data: Data,
    groupby: str | None = None,
    *,
    ranks: int | Sequence[int] | None = None,
    n_runs: int = 5,
    n_folds: int = 5,
    sample_key: SampleKey = None,
    mods: Mods = None,
    layer: PerOmicName = None,
    key_added: str = "monti_rank",
    copy: bool = False,
    **options: Any,
) -> pd.DataFrame | Data:
    """Gather evidence for the rank.

    `dispersion` is the paper's measure: 1 if random starts always cluster the samples alike, for
    each omic alone and for the tensor. `held_out_error` is the relative error on tensor entries that
    were hidden from the fit, a fifth at a time. `weighted_f1` is the score of :func:`monti_cv`.

    Parameters
    ----------
    data, n_folds, mods, layer, key_added, copy
        As in :func:`monti_cv`.
    groupby
        The column of `obs` with the groups. Without it there is no `weighted_f1`.
    ranks
        By default up to six, from a tenth of the default rank to twice it.
    n_runs
        The number of random starts that the dispersion compares.

    Returns
    -------
    pandas.DataFrame
        The columns `measure`, `omics`, `rank` and `value`. Also in `uns["monti_rank"]["scores"]`, beside
        `best`: by measure, the rank at the dispersion's elbow, of the lowest error and of the highest F1.
    """
    study = Study(results.MontiRank, data, sample_key, mods, layer, key_added, copy, options)
    tried, settings = study.ranks(ranks), study.settings
    params: dict[str, Any] = {"n_runs": whole_number(n_runs, "n_runs", 2)}
    folds = None if groupby is None else study.folds(groupby, n_folds)
    table = rank_evidence(study.cohort, study.plan, settings, tried, params["n_runs"], study.n_jobs)
    if folds is not None:
        f1 = study.compare(folds, grid(study.plan, settings, tried, [settings.alpha], [settings.penalty]))
        calls = table.tail(len(tried)).assign(measure="weighted_f1", value=f1["weighted_f1"].to_numpy())
        table = pd.concat([table, calls], ignore_index=True)
        params |= {"groupby": groupby, "n_folds": folds.count}
    best = suggest_ranks(table)
    logger.info(f"Suggested ranks: {', '.join(f'{rank} by {measure}' for measure, rank in best.items())}.")
    return study.finish(table, params, best=best)
