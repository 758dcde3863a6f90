"""How well MONTI calls held-out samples, from all omics and from each subset of them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from ..inputs.donors import SampleKey
from ..inputs.reading import Data, PerOmicName
from ..monti import scores
from ..monti.validation import Variant, omic_subsets
from ..omics.cohort import require_known
from ..results import slots
from ._monti_study import Mods, Study, listed


@documented
def monti_cv(
    data: Data,
    groupby: str,
    *,
    n_folds: int = 10,
    sample_key: SampleKey = None,
    mods: Mods = None,
    layer: PerOmicName = None,
    key_added: str = "monti_cv",
    copy: bool = False,
    **options: Any,
) -> pd.DataFrame | Data:
    """Measure MONTI's accuracy by stratified cross-validation.

    Normalisation, decomposition, selection and classifier are all fitted inside each fold. If the
    groups were themselves found in these omics, as MONET's are, a high score shows that the feature
    genes capture them, not that they are real.

    Parameters
    ----------
    groupby
        The column of `obs` with the groups. Unlabelled samples only take part in the decompositions.
    n_folds
        The number of folds. A group with fewer samples than this is held out one sample at a time.
        A donor's rows stay in one fold, so there are no more folds than donors.
    mods, layer
        As in :func:`monti`.
    **options
        Those of :class:`monet_mudata.Monti`, such as `gene_maps`, `rank`, `alpha`, `rng` and `n_jobs`.

    Returns
    -------
    pandas.DataFrame
        A row for each `fold` and `group`, with `precision`, `recall`, `f1` and `support`. Also writes:

        `obs["monti_cv"]`
            Each labelled sample's call while it was held out.
        `uns["monti_cv"]`
            `scores` (the table), `summary` (F1 and accuracy over all folds), `confusion`, `groups`, `params`.
    """
    study = Study(results.MontiCV, data, sample_key, mods, layer, key_added, copy, options)
    folds = study.folds(groupby, n_folds)
    [outcome] = study.run(folds)
    confusions = folds.confusion(outcome.calls)
    summary = scores.summary(confusions)
    is_found = groupby in slots.owners(data, "obs")
    logger.info(
        f"Cross-validated calls of {confusions.sum():,} samples: weighted F1 {summary['weighted_f1']:.3f} "
        f"(chance {scores.chance(confusions):.3f}), macro F1 {summary['macro_f1']:.3f}."
        + " The groups were found in these samples, so this does not show that they are real."
        * is_found
    )
    return study.finish(
        scores.fold_scores(confusions, folds.groups),
        {"groupby": groupby, "n_folds": folds.count},
        {key_added: pd.Categorical.from_codes(outcome.calls, folds.groups)},
        summary=summary,
        confusion=confusions.sum(axis=0),
        groups=slots.text(folds.groups),
    )


@documented
def monti_omic_subsets(
    data: Data,
    groupby: str,
    *,
    subsets: Sequence[str | Sequence[str]] | None = None,
    n_folds: int = 5,
    sample_key: SampleKey = None,
    mods: Mods = None,
    layer: PerOmicName = None,
    key_added: str = "monti_omic_subsets",
    copy: bool = False,
    **options: Any,
) -> pd.DataFrame | Data:
    """Compare how well each subset of the omics calls the groups.

    All subsets have the same genes and folds, and are scored on the samples that have every omic.

    Parameters
    ----------
    data, groupby, n_folds, mods, layer, key_added, copy
        As in :func:`monti_cv`.
    subsets
        Lists of omics. By default every subset of up to four omics; of more, each omic alone,
        all but each, and all.

    Returns
    -------
    pandas.DataFrame
        A row a subset: `omics`, `n_omics`, `weighted_f1`, `weighted_f1_sd` (between folds), `macro_f1`,
        `accuracy` and the mean number of feature `genes`. Also in `uns["monti_omic_subsets"]["scores"]`.
    """
    study = Study(results.MontiOmicSubsets, data, sample_key, mods, layer, key_added, copy, options)
    omics = study.plan.omics
    chosen = omic_subsets(omics) if subsets is None else [listed(each, "subsets") for each in subsets]
    require_known(listed([name for subset in chosen for name in subset], "subsets"), omics, "subsets")
    if not (study.n_omics == len(omics)).any():
        raise ValueError(
            f"No sample has all of {examples(omics, 10)} to compare them on. Choose fewer with `mods`."
        )
    folds = study.folds(groupby, n_folds, least_omics=len(omics))
    table = study.compare(folds, [Variant(study.plan.only(subset), [study.settings]) for subset in chosen])
    table.insert(0, "omics", [" + ".join(subset) for subset in chosen])
    table.insert(1, "n_omics", [len(subset) for subset in chosen])
    best = table.loc[table["weighted_f1"].idxmax()]
    logger.info(
        f"Of {len(table)} subsets, {best['omics']} calls best: weighted F1 {best['weighted_f1']:.3f}."
    )
    params = {"groupby": groupby, "n_folds": folds.count, "n_scored": int((folds.fold >= 0).sum())}
    return study.finish(table, params)
