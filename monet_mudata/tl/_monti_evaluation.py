"""How well MONTI calls held-out samples, and the comparisons built on that."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import results
from .._runtime.messages import examples, logger
from .._runtime.options import number_in, whole_number
from .._surface.bystanders import default_omics
from .._surface.docs import documented
from .._surface.donors import Design, SampleKey
from .._surface.reading import Data, PerOmicName, read_cohort
from ..monti import scores
from ..monti.estimator import Monti
from ..monti.fitting import measured_samples
from ..monti.rank import rank_evidence, rank_grid, suggest_ranks
from ..monti.screen import large_groups, unfit_reason
from ..monti.selection import Penalty
from ..monti.validation import Folds, Outcome, Variant, cross_validate, grid, make_folds, omic_subsets
from ..omics.cohort import require_known
from ..results import slots
from ..results.corrected import corrected_like_run
from ..results.groupings import groups_to_analyse, read_groups
from ..results.inputs import layers_read
from ..results.monti import setting_params
from ..results.ownership import require_other_key

Mods = str | Sequence[str] | None

SEARCHED_ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1)


class _Study:
    """The omics and options of one evaluation, and where its result goes."""

    def __init__(
        self,
        kind: type[results.MontiEvaluation],
        data: Data,
        sample_key: SampleKey,
        mods: Mods,
        layer: PerOmicName,
        key: str,
        copy: bool,
        options: dict[str, Any],
    ) -> None:
        self.target, self.key, self.copy = results.claim(data, key, kind, copy=copy), key, copy
        self.kind, self.design, self.sample_key = kind, Design(data, sample_key), sample_key
        self.cohort = read_cohort(data, mods=default_omics(data, mods), layer=layer)
        estimator = Monti(**options)
        self.n_jobs = estimator.n_jobs
        self.plan, self.settings = estimator._prepare(self.cohort, strict=mods is not None)
        self.n_omics = measured_samples(self.cohort, self.plan.omics)
        self.inputs = layers_read(data, self.plan.omics, layer)

    def folds(self, groupby: str, n_folds: int, least_omics: int = 1) -> Folds:
        require_other_key(groupby, self.key)
        self.cohort = corrected_like_run(self.target, groupby, self.cohort)
        return self.deal(groups_to_analyse(self.target, groupby), n_folds, least_omics)

    def deal(self, groups: pd.Series, n_folds: int, least_omics: int = 1) -> Folds:
        codes, scorable = None, self.n_omics >= least_omics
        if donors := self.design.donors_for(groups):
            codes, self.sample_key = donors.codes, donors.column
        return make_folds(self.cohort, pd.Categorical(groups), scorable, n_folds, self.settings.seed, codes)

    def run(self, folds: Folds, variants: Sequence[Variant] | None = None) -> list[Outcome]:
        return cross_validate(
            self.cohort, folds, variants or [Variant(self.plan, [self.settings])], self.n_jobs
        )

    def compare(self, folds: Folds, variants: Sequence[Variant] | None = None) -> pd.DataFrame:
        """A row of scores for each of the variants' settings."""
        outcomes = self.run(folds, variants)
        return pd.DataFrame(
            scores.summary(folds.confusion(each.calls)) | {"genes": each.n_genes} for each in outcomes
        )

    def ranks(self, asked: int | Sequence[int] | None) -> list[int]:
        if asked is not None:
            return sorted({whole_number(rank, "ranks") for rank in _listed(asked, "ranks")})
        n_samples = min(int(np.count_nonzero(self.n_omics)), self.settings.max_samples)
        return (
            [self.settings.rank] if self.settings.rank else rank_grid(n_samples, len(self.plan.links.genes))
        )

    def finish(
        self,
        table: pd.DataFrame,
        params: Mapping[str, Any],
        columns: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> pd.DataFrame | Data:
        params = setting_params(self.settings) | dict(params) | {"sample_key": self.sample_key}
        record = self.kind(scores=table, params=params, inputs=self.inputs, **fields)
        results.write(self.target, self.key, record, columns=columns)
        return self.target if self.copy else table.copy()


def _listed(values: Any, option: str) -> list[Any]:
    listed = list(dict.fromkeys([values] if np.isscalar(values) else values))
    if not listed:
        raise ValueError(f"`{option}` is empty.")
    return listed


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
    study = _Study(results.MontiCV, data, sample_key, mods, layer, key_added, copy, options)
    folds = study.folds(groupby, n_folds)
    [outcome] = study.run(folds)
    confusions = folds.confusion(outcome.calls)
    summary = scores.summary(confusions)
    logger.info(
        f"Held-out calls of {confusions.sum():,} samples: weighted F1 {summary['weighted_f1']:.3f} "
        f"(chance {scores.chance(confusions):.3f}), macro F1 {summary['macro_f1']:.3f}."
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
    study = _Study(results.MontiOmicSubsets, data, sample_key, mods, layer, key_added, copy, options)
    omics = study.plan.omics
    chosen = omic_subsets(omics) if subsets is None else [_listed(each, "subsets") for each in subsets]
    require_known(_listed([name for subset in chosen for name in subset], "subsets"), omics, "subsets")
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
    study = _Study(results.MontiSearch, data, sample_key, mods, layer, key_added, copy, options)
    alphas = options.get("alpha", SEARCHED_ALPHAS) if alphas is None else alphas
    penalties = study.settings.penalty if penalties is None else penalties
    variants = grid(
        study.plan,
        study.settings,
        study.ranks(ranks),
        _listed(alphas, "alphas"),
        _listed(penalties, "penalties"),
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
    study = _Study(results.MontiScreen, data, sample_key, mods, layer, key_added, copy, options)
    limits = (whole_number(max_groups, "max_groups", 2), number_in(max_share, "max_share", 0, 1, above=True))
    min_size = whole_number(min_size, "min_size", 2)
    candidates = results.users_columns(data) if columns is None else _listed(columns, "columns")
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
        folds = study.deal(pd.Series(groups, name=column), n_folds)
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
    study = _Study(results.MontiRank, data, sample_key, mods, layer, key_added, copy, options)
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
