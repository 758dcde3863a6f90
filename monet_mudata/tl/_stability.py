"""Whether MONET's modules return when samples or omics are taken away."""

from typing import Any

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented_for_run
from .._runtime.messages import logger
from .._runtime.options import number_in, whole_number
from .._runtime.seeds import Seed, as_seed
from ..inputs.donors import SampleKey
from ..inputs.reading import Data
from ..omics.cohort import Cohort
from ..results.groupings import grouped_members, grouping_axis
from ..runs.design import donor_finder, inherited_design
from ..runs.refitting import restore
from ..stats import stability as experiments
from ._null import beside_null, best_aucs


@documented_for_run
def stability(
    data: Data,
    groupby: str = "monet",
    *,
    n_resamples: int = 20,
    fraction: float = 0.8,
    sample_key: SampleKey = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Rerun MONET on random subsets of the samples, and see which modules and samples hold.

    Each rerun has the stored run's options and a seed of its own. Cuts through one cloud can be stable too,
    and have markers, so a Gaussian copy of the data is cut into as many modules, and measured alike.

    Parameters
    ----------
    n_resamples
        The number of reruns.
    fraction
        The share of the samples in each.
    sample_key
        An `obs` column of donors, to draw whole donors in place of samples. By default the run's own, if it
        was given one; `False` draws rows.
    key_added
        The key in `uns` and `obs`; by default `"<groupby>_stability"`.

    Returns
    -------
    The copy if `copy`, else None. Writes:

    `obs[key_added]`
        The share of a sample's resamples in which it stayed with its module or, if lonely, stayed lonely.
    `uns[key_added]`
        The tables `"groups"` (see `mm.get.stability`), `"table"` (each module's Jaccard index in each
        resample) and `"resamples"` (each resample's adjusted Rand index).
    """
    key, axis = results.Stability.key_for(groupby, key_added), grouping_axis(data, groupby)
    data = results.claim(data, key, results.Stability, copy=copy, axis=axis)
    number_in(fraction, "fraction", 0, 1, above=True, below=True)
    n_resamples = whole_number(n_resamples, "n_resamples", 1)
    seed = as_seed(rng)
    estimator, cohort, labels, names = _stored_run(data, groupby, n_jobs)
    sample_key = inherited_design(data, groupby).donors if sample_key is None else sample_key
    jaccard, kept_place, rand_index = experiments.resample(
        estimator, cohort, labels, n_resamples, fraction, seed, _units(data, groupby, sample_key, cohort)
    )
    resamples = pd.RangeIndex(1, n_resamples + 1, name="resample")
    matches = pd.DataFrame(jaccard, resamples, names)
    params = {
        "groupby": groupby,
        "n_resamples": n_resamples,
        "fraction": fraction,
        "sample_key": sample_key,
        "rng": seed,
    }
    aucs = pd.Series(dtype=float)
    if (run := results.monet_run(data, groupby)) and run.aucs and not run.grouping.is_changed:
        aucs = pd.Series(best_aucs(run.aucs.values(), len(run.modules)), run.modules.index)
    summary = pd.DataFrame(
        {
            "size": np.bincount(labels[labels >= 0]),
            "jaccard": matches.mean(),
            "jaccard_min": matches.min(),
            "recovered": (matches >= experiments.RECOVERED).sum() / matches.count(),
            "dissolved": (matches <= experiments.DISSOLVED).sum() / matches.count(),
            "auc": aucs.reindex(names),
        }
    )
    null = beside_null(data, groupby, estimator, cohort, labels, params).set_axis(names)
    summary = summary.join(null.reindex(columns=["markers", "null_jaccard", "null_auc", "null_markers"]))
    record = results.Stability(
        groups=summary.reset_index(names="group"),
        table=matches.melt(var_name="group", value_name="jaccard", ignore_index=False).reset_index(),
        resamples=pd.DataFrame({"resample": resamples, "ari": rand_index}),
        params=params,
    )
    per_sample = pd.Series(kept_place, cohort.samples).reindex(getattr(data, axis).index)
    results.write(data, key, record, columns={key: per_sample.to_numpy()}, axis=axis)
    logger.info(f"{experiments.beside_copy(summary)} {experiments.NO_PROOF}")
    return data if copy else None


@documented_for_run
def cross_validate(
    data: Data,
    groupby: str = "monet",
    *,
    n_folds: int = 10,
    sample_key: SampleKey = None,
    truth: str | None = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """The MONET paper's cross-validation: rerun without each fold, then classify the fold.

    A fold's stability is the adjusted Rand index between the stored modules and the rerun's, over the
    rerun's samples. Its Rand index following classification (RFC) is the same over all samples.

    Parameters
    ----------
    n_folds
        The number of folds.
    sample_key
        An `obs` column of donors, whose rows stay in one fold. By default as in :func:`stability`.
    truth
        An `obs` column of known labels, to measure accuracy before and after classification.
    key_added
        The key in `uns`; by default `"<groupby>_cross_validate"`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the `"table"`
    (see `mm.get.cross_validation`).
    """
    key, axis = results.CrossValidation.key_for(groupby, key_added), grouping_axis(data, groupby)
    data = results.claim(data, key, results.CrossValidation, copy=copy, axis=axis)
    n_folds = whole_number(n_folds, "n_folds", 2)
    seed = as_seed(rng)
    estimator, cohort, labels, _ = _stored_run(data, groupby, n_jobs)
    sample_key = inherited_design(data, groupby).donors if sample_key is None else sample_key
    units = _units(data, groupby, sample_key, cohort)
    if n_folds > (count := units.max() + 1):
        raise ValueError(
            f"n_folds is {n_folds}, but there are only {count} {'donors' if sample_key else 'samples'}."
        )
    table = experiments.cross_validate(
        estimator, cohort, labels, _truth(data, truth, cohort), n_folds, seed, units
    )
    params = {"groupby": groupby, "n_folds": n_folds, "sample_key": sample_key, "truth": truth, "rng": seed}
    results.write(data, key, results.CrossValidation(table=table, params=params), axis=axis)
    logger.info(
        f"Over {n_folds} folds: stability {table['stability'].mean():.2f}, RFC {table['rfc'].mean():.2f}."
    )
    return data if copy else None


@documented_for_run
def drop_omics(
    data: Data,
    groupby: str = "monet",
    *,
    fraction: float = 0.4,
    independent: bool = False,
    n_repeats: int = 10,
    truth: str | None = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """The MONET paper's partial-data experiment: take an omic from some samples, and rerun.

    No sample loses its last omic, and `data` itself loses nothing.

    Parameters
    ----------
    data
        A MuData with a result of `mm.tl.monet`.
    fraction
        The share of the samples with several omics that lose one, in equal groups by omic.
    independent
        Instead, take each omic from `fraction` of its samples, so that a sample may lose several.
    n_repeats
        The number of reruns.
    truth
        An `obs` column of known labels, to measure accuracy.
    key_added
        The key in `uns`; by default `"<groupby>_drop_omics"`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the `"table"` (see `mm.get.omic_dropping`).
    """
    key, axis = results.OmicDropping.key_for(groupby, key_added), grouping_axis(data, groupby)
    data = results.claim(data, key, results.OmicDropping, copy=copy, axis=axis)
    number_in(fraction, "fraction", 0, 1, above=True, below=True)
    n_repeats = whole_number(n_repeats, "n_repeats", 1)
    seed = as_seed(rng)
    estimator, cohort, labels, _ = _stored_run(data, groupby, n_jobs)
    known = _truth(data, truth, cohort)
    table = experiments.drop_omics(estimator, cohort, labels, known, n_repeats, fraction, independent, seed)
    params = {
        "groupby": groupby,
        "fraction": fraction,
        "independent": independent,
        "n_repeats": n_repeats,
        "truth": truth,
        "rng": seed,
    }
    results.write(data, key, results.OmicDropping(table=table, params=params), axis=axis)
    overall = table["ari"][table["omic"] == ""].mean()
    logger.info(f"With omics dropped, the modules agree with the stored ones at a mean ARI of {overall:.2f}.")
    return data if copy else None


def _stored_run(data: Data, key: str, n_jobs: int | None) -> tuple[Any, Cohort, np.ndarray, list[str]]:
    """The unfitted estimator, its cohort, the cohort's labels and the modules' names."""
    estimator, cohort = restore(data, key)
    groups = _over(cohort, grouped_members(data, key))
    if not groups.count():
        raise ValueError(f"{key!r} has no modules whose stability could be measured.")
    return (
        estimator.set_params(n_jobs=n_jobs),
        cohort,
        groups.cat.codes.to_numpy(int),
        list(groups.cat.categories),
    )


def _units(data: Data, key: str, sample_key: SampleKey, cohort: Cohort) -> np.ndarray:
    """What is drawn as a whole, numbered without gaps."""
    if (donors := donor_finder(data, sample_key or False, key).donors_for()) is None:
        return np.argsort(cohort.order)
    if grouping_axis(data, key) == "var":
        raise ValueError(f"{key!r} groups features, which have no donors. Leave out `sample_key`.")
    codes = donors.codes[data.obs_names.get_indexer(cohort.samples)]
    if (codes < 0).any():
        raise ValueError(f"Some samples have no donor in {sample_key!r}. Name one for each, or remove them.")
    return np.unique(codes, return_inverse=True)[1]


def _truth(data: Data, column: str | None, cohort: Cohort) -> np.ndarray | None:
    if column is None:
        return None
    return _over(cohort, grouped_members(data, column)).cat.codes.to_numpy(int)


def _over(cohort: Cohort, groups: pd.Series) -> pd.Series:
    return groups.reindex(cohort.samples).cat.remove_unused_categories()
