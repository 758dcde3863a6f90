"""Stored findings as tidy tables."""

from collections.abc import Sequence
from typing import TypeVar

import pandas as pd

from .. import results
from .._runtime.docs import documented, documented_for_run
from .._runtime.messages import examples
from .._runtime.options import as_list, number_in, whole_number
from ..inputs.reading import Data

R = TypeVar("R", bound=results.Record)
Names = str | Sequence[str] | None


def _read(data: Data, groupby: str, key: str | None, kind: type[R]) -> R:
    return results.read(data, kind.key_for(groupby, key), kind)


@documented
def survival(
    data: Data,
    groupby: str = "monet",
    *,
    per_group: bool = False,
    pairwise: bool = False,
    key: str | None = None,
) -> pd.DataFrame:
    """The log-rank tests of `mm.tl.survival`.

    Parameters
    ----------
    per_group
        A row for each group against the rest, in place of one row for all groups.
    pairwise
        A row for each pair of groups, tested without the others.

    Returns
    -------
    `n`, `events`, `statistic`, `df`, the permutation `p_value` with its 95% interval `p_low` to `p_high`,
    `n_permutations` and `p_asymptotic`. The overall row adds the Cox model's likelihood-ratio test of the
    groups given the covariates: `cox_n`, `cox_events`, `cox_statistic`, `cox_df` and `cox_p_value`; Harrell's
    `c_index` of that model and `c_index_covariates` of the covariates alone; and any `interaction_statistic`,
    `interaction_df` and `interaction_p_value`. For a score, `p_value` is the Cox model's.
    A group's row adds `group`, its `expected` events, its `median` survival and `q_value`. After a subset, a
    group that has lost samples has no median. A pair's row adds `group`, `versus` and `q_value`.
    """
    result = _read(data, groupby, key, results.Survival)
    if pairwise and per_group:
        raise ValueError("Choose one of `per_group` and `pairwise`.")
    if pairwise or per_group:
        result.require_groups()
    if pairwise:
        return result.part("pairs")
    return (result.by_group() if per_group else result.overall).reset_index(drop=True)


@documented
def kaplan_meier(data: Data, groupby: str = "monet", *, key: str | None = None) -> pd.DataFrame:
    """The curves of `mm.tl.survival`.

    Returns
    -------
    A row for each `group` and `time`: `at_risk`, `events`, `censored`, and `survival` with its 95%
    interval `low` to `high`. After a subset, the curves are those of the remaining samples.
    """
    return _read(data, groupby, key, results.Survival).kaplan_meier().reset_index(drop=True)


@documented
def follow_up(data: Data, groupby: str = "monet", *, key: str | None = None) -> pd.DataFrame:
    """The samples that `mm.tl.survival` compared, as it read them, for a model or a figure of your own.

    Returns
    -------
    A row for each sample, or for one sample of each donor: `group`, `time` and `event` (1 or 0), after any
    `max_time`.
    """
    return _read(data, groupby, key, results.Survival).samples().rename_axis("sample")


@documented
def cox(
    data: Data, groupby: str = "monet", *, per_group: bool = False, key: str | None = None
) -> pd.DataFrame:
    """The Cox model of `mm.tl.survival`.

    Parameters
    ----------
    per_group
        The effect of its `interaction` in each `group`. For a score, how that effect changes for each unit.

    Returns
    -------
    A row for each term: `variable`, its `level` and `reference` level (empty for a number), `coefficient`,
    `standard_error`, `hazard_ratio` with its 95% interval `low` to `high`, and Wald's `p_value`.
    A level without events has a hazard ratio of 0, with no interval or p-value.
    """
    result = _read(data, groupby, key, results.Survival)
    if per_group and result.interaction is None:
        raise ValueError("For effects in each group, run mm.tl.survival with `interaction`.")
    return result.part("interaction" if per_group else "cox")


@documented
def proportional_hazards(data: Data, groupby: str = "monet", *, key: str | None = None) -> pd.DataFrame:
    """Whether the hazard ratios of `mm.tl.survival` change with time, as R's `cox.zph` tests it.

    Returns
    -------
    A row for each `variable` of the Cox model, and a last one, with an empty name, for all together:
    `statistic`, `df` and `p_value`. If that is small, the hazard ratio is only an average over time.
    """
    return _read(data, groupby, key, results.Survival).part("proportional_hazards")


@documented
def clinical(
    data: Data, groupby: str = "monet", *, per_group: bool = False, key: str | None = None
) -> pd.DataFrame:
    """The tests of `mm.tl.clinical`, smallest p-value first.

    Parameters
    ----------
    per_group
        A row for each variable and group against the rest, in place of one for each variable.

    Returns
    -------
    `variable`, `source` ("obs" or the omic of mutations), `test`, `n`, `effect` (Cramér's V or epsilon, from
    0 to 1), `statistic`, `df`, the permutation `p_value` with its 95% interval `p_low` to `p_high`,
    `n_permutations`, `p_asymptotic` and `q_value`. A group's row adds `group`, `in_group` and `in_rest`:
    medians, or the shares of the `level` that the group has most in excess (of 1, for 0/1 data).
    Where `sample_key` names a column, `n` counts its donors, and there is no `p_asymptotic`. Covariates
    and the mutation burden, which has a row of its own, change the test and not the effect.
    """
    result = _read(data, groupby, key, results.Clinical)
    table = result.groups if per_group else result.overall
    return table.sort_values(["p_value", "p_asymptotic"], ignore_index=True)


@documented
def abundance(data: Data, groupby: str = "monet", *, key: str | None = None) -> pd.DataFrame:
    """The tests of `mm.tl.abundance`.

    Returns
    -------
    A row for each `condition` but the reference, and each `group`: the donors `n_condition` and
    `n_reference`, their mean `share` and `share_reference`, the `log2_fold_change` against the groups that
    change least, `statistic`, `p_value` and `q_value`. A trend has one row a group, with the change a unit.
    """
    return _read(data, groupby, key, results.Abundance).part("table")


@documented
def markers(
    data: Data,
    groupby: str = "monet",
    *,
    groups: Names = None,
    mods: Names = None,
    within: Names = None,
    max_q: float | None = None,
    n_top: int | None = None,
    key: str | None = None,
) -> pd.DataFrame:
    """The features tested by `mm.tl.markers`: in each group and omic, from most raised to most lowered.

    The order is by effect, with the features at q ≤ 0.05 at the two ends.

    Parameters
    ----------
    groups, mods, within
        Keep only these groups, these omics, or the tests within these groups of the option `within`.
    max_q
        Keep only features with at most this q-value.
    n_top
        Keep only this many raised features for each group and omic.

    Returns
    -------
    `group`, `omic`, `feature`, `effect` (Cohen's d), the `difference` of `mean_group` and `mean_rest` on the
    normalised scale, the `log2_fold_change` (missing if the values' logarithm is not known), the `auc` of the
    feature alone, the shares `nonzero_group` and `nonzero_rest`, the t `statistic`, `p_value`, `q_value`,
    and the feature's `position` in its omic, counted from 0. With donors, all but `auc` is about them, and
    `n_group` and `n_rest` count them. `within` comes first, if given. A trend's changes are per unit.
    """
    table = _chosen(
        _read(data, groupby, key, results.Markers).table, max_q, group=groups, omic=mods, within=within
    )
    return _first(table if n_top is None else table[table["difference"] > 0], n_top)


@documented
def enrichment(
    data: Data,
    groupby: str = "monet",
    *,
    max_q: float | None = None,
    n_top: int | None = None,
    key: str | None = None,
) -> pd.DataFrame:
    """The gene sets of `mm.tl.enrichment` for each group, best first.

    Parameters
    ----------
    max_q
        Keep only sets with at most this q-value.
    n_top
        Keep only this many sets for each group and omic.

    Returns
    -------
    `group`, `omic`, `gene_set`, its `direction`, `statistic`, the `inflation` of its variance by
    correlation, `p_value` and `q_value`. The `n_genes` markers in that direction, or a module's genes, have
    an `overlap` with its `set_size` of `n_measured` genes, a `fold_enrichment`, and the shared `genes`.
    """
    return _first(_chosen(_read(data, groupby, key, results.Enrichment).table, max_q), n_top)


def _chosen(table: pd.DataFrame, max_q: float | None, **chosen: Names) -> pd.DataFrame:
    for column, names in chosen.items():
        if names is not None:
            if column not in table:
                raise ValueError(f"These markers were not tested with `{column}`.")
            known, asked = table[column].cat.categories, [str(name) for name in as_list(names)]
            if unknown := [name for name in asked if name not in known]:
                raise ValueError(f"There is no {column} {examples(unknown)} among {examples(known, 20)}.")
            table = table[table[column].isin(asked)]
    return table if max_q is None else table[table["q_value"] <= number_in(max_q, "max_q", 0)]


def _first(table: pd.DataFrame, n_top: int | None) -> pd.DataFrame:
    if n_top is not None:
        table = table.groupby(list(table.filter(["within", "group", "omic"])), observed=True).head(
            whole_number(n_top, "n_top", 0)
        )
    return table.reset_index(drop=True)


@documented_for_run
def stability(data: Data, groupby: str = "monet", *, key: str | None = None) -> pd.DataFrame:
    """How well each module returned in the resamples of `mm.tl.stability`.

    Returns
    -------
    A row for each module: `group`, `size`, the mean `jaccard` index with its best match and the lowest,
    `jaccard_min`, and the shares of resamples in which it was `recovered` (0.75 or more) or `dissolved`
    (0.5 or less); its best omic's `auc` against the rest, and its raised `markers` among up to 3,000 samples.
    `null_jaccard`, `null_auc` and `null_markers` are those of the module of the same rank in size in a copy
    of the data without groups. Each sample's stability is in `obs`.
    """
    return _read(data, groupby, key, results.Stability).part("groups")


@documented_for_run
def cross_validation(data: Data, groupby: str = "monet", *, key: str | None = None) -> pd.DataFrame:
    """The folds of `mm.tl.cross_validate`.

    Returns
    -------
    A row for each `fold`: `n_modules`, `stability`, `rfc` (the Rand index following classification) and the
    share of held-out samples left `unclassified`; with a truth, also `pre_accuracy` and `post_accuracy`.
    """
    return _read(data, groupby, key, results.CrossValidation).part("table")


@documented_for_run
def omic_dropping(data: Data, groupby: str = "monet", *, key: str | None = None) -> pd.DataFrame:
    """The repeats of `mm.tl.drop_omics`.

    Returns
    -------
    For each `repeat`, a row for all samples (`omic` is empty) and one for the samples that lost each `omic`:
    their number `n`, and their `ari` with the modules of the full data; with a truth, also `accuracy`.
    """
    return _read(data, groupby, key, results.OmicDropping).part("table")
