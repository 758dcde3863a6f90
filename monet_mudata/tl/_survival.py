"""Survival of groups of patients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from .._runtime.options import as_list, number_in
from .._runtime.seeds import Seed, as_seed
from ..inputs.columns import (
    MOST_NUMBERED_CATEGORIES,
    EventValue,
    as_follow_up,
    as_numbers,
    describe_events,
    is_continuous,
)
from ..inputs.donors import Donors, SampleKey
from ..inputs.reading import Data, has_column, read_column, read_variables
from ..results.groupings import compared_groups
from ..runs.design import donor_finder
from ..stats.cox import cox_model, interaction_model
from ..stats.numerals import describe_p, p_value
from ..stats.permutation import benjamini_hochberg
from ..stats.survival import log_rank_test, pairwise_log_rank

FEWEST_EVENTS_A_TERM = 5


@documented
def survival(
    data: Data,
    groupby: str = "monet",
    *,
    time: str,
    event: str,
    event_value: EventValue = None,
    covariates: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    strata: str | Sequence[str] | None = None,
    interaction: str | None = None,
    max_time: float | None = None,
    sample_key: SampleKey = None,
    n_permutations: int | None = None,
    rng: Seed = 0,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Compare survival between groups: Kaplan-Meier curves, permutation log-rank tests and a Cox model.

    Samples without a group, a time, an event or a stratum are left out. Those that lack a covariate are left
    out of the Cox model alone. With donors, each counts once, and one whose rows lie in several groups is
    left out.

    Parameters
    ----------
    groupby
        The column of groups, or a score. A score is one continuous term of the Cox model, and has no curves.
    time
        The `obs` column with the time to the event or to the last follow-up.
    event
        The `obs` column that says whether the event happened: 0/1, booleans, or words such as
        Alive/Dead. A coding that could be read both ways is an error, as is 0/1 in a column named like
        `censored`, `disease_free` or `overall_survival`. The log says how the values were read.
    event_value
        The value or values of `event` that mean an event. All others are censored.
    covariates
        `obs` columns for the Cox model to adjust for, such as age and stage.
    categorical
        The columns whose numbers are labels, not amounts.
    strata
        `obs` columns of labels, such as stage or hospital. The log-rank tests and the Cox model compare
        the groups only within each combination of them. The curves stay pooled.
    interaction
        A further covariate, such as the treatment, whose effect may differ between the groups.
    max_time
        End the follow-up at this time, in the unit of `time`: anyone followed for longer is censored there.
    n_permutations
        The most permutations to draw; by default 100,000, and fewer above about 5,000 samples.
        Drawing stops sooner once the p-values are precise.
    key_added
        The key in `uns`; by default `"<groupby>_survival"`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the tables `"overall"`, `"groups"` and
    `"pairs"` (see `mm.get.survival`), `"cox"` and `"interaction"` (`mm.get.cox`) and `"proportional_hazards"`
    (`mm.get.proportional_hazards`). Each sample's follow-up goes to `obsm`, for `mm.get.follow_up` and
    `mm.get.kaplan_meier`.
    """
    key = results.Survival.key_for(groupby, key_added)
    data = results.claim(data, key, results.Survival, copy=copy)
    seed, covariates, categorical = as_seed(rng), as_list(covariates), as_list(categorical)
    covariates = [name for name in covariates if name != interaction] + as_list(interaction)
    if misused := {groupby, time, event}.intersection(covariates):
        raise ValueError(f"{min(misused)!r} is already in the model, and cannot also be a covariate.")
    strata = as_list(strata)
    if misused := {groupby, time, event, *covariates}.intersection(strata):
        raise ValueError(f"{min(misused)!r} is already in the model, and cannot also be among the `strata`.")
    if max_time is not None and max_time != np.inf:
        number_in(max_time, "max_time", 0, above=True)
    is_score = (
        groupby not in categorical and has_column(data, groupby) and is_continuous(read_column(data, groupby))
    )
    groups = as_numbers(read_column(data, groupby)) if is_score else compared_groups(data, groupby)
    follow_up = as_follow_up(read_column(data, time), read_column(data, event), event_value)
    logger.info(describe_events(read_column(data, event), follow_up["event"]))
    layers, stratum = _strata(data, strata, categorical)
    used = (groups.notna() & follow_up.notna().all(axis=1)).to_numpy() & (stratum >= 0)
    adjustments = read_variables(data, covariates, categorical)
    times_given = follow_up["time"].rename(time)
    if donors := donor_finder(data, sample_key, groupby).donors_for(times_given):
        used = _one_row_each(
            donors, used, groups, [times_given, follow_up["event"].rename(event), *adjustments, *layers]
        )
    if max_time is not None:
        follow_up.loc[follow_up["time"] > max_time] = float(max_time), 0.0
    groups, stratum = groups[used] if is_score else groups[used].cat.remove_unused_categories(), stratum[used]
    times, events = follow_up[used].to_numpy().T
    if groups.nunique() < 2:
        raise ValueError(
            f"Fewer than two groups of {groupby!r} have a sample with both {time!r} and {event!r}."
        )
    if not events.any():
        by = "" if max_time is None else f" by `max_time` {max_time:g}"
        raise ValueError(
            f"No sample in a group has an event in {event!r}{by}, so there is nothing to compare."
        )
    if not is_score:
        _require_shared_strata(groups, stratum)

    adjusted_for = {values.name: values[used] for values in adjustments}
    variables = pd.DataFrame({groupby: groups, **adjusted_for})
    complete = variables.notna().all(axis=1).to_numpy()
    model = times[complete], events[complete], variables[complete], stratum[complete]
    terms, cox_test, trends = cox_model(*model)
    effects, interaction_test = (None, {}) if interaction is None else interaction_model(*model)
    if covariates and cox_test["cox_events"] < FEWEST_EVENTS_A_TERM * len(terms):
        logger.warning(
            f"The Cox model is rough: it has {len(terms)} terms for {cox_test['cox_events']} events."
        )

    if is_score:
        overall = pd.DataFrame(
            [{name.removeprefix("cox_"): cox_test[name] for name in cox_test if "cox" in name}]
        )
        per_group = pairs = pd.DataFrame(columns=["group", "versus"], dtype=object)
        said = f"{groupby!r} as a continuous score: Cox p = {p_value(cox_test['cox_p_value'])}"
    else:
        codes, generator = groups.cat.codes.to_numpy(), np.random.default_rng(seed)
        tests = pd.DataFrame(
            log_rank_test(times, events, codes, n_permutations, generator, stratum, "Permutations")
        )
        overall, per_group = (
            tests[:1].drop(columns="expected"),
            tests[1:].assign(q_value=benjamini_hochberg(tests["p_value"][1:])),
        )
        per_group.insert(0, "group", list(groups.cat.categories))
        pairs = pairwise_log_rank(times, events, groups.array, n_permutations, seed, stratum)
        said = f"{len(per_group)} groups: log-rank {describe_p(tests.iloc[0])} by permutation"
    params = {
        "groupby": groupby,
        "continuous": is_score or None,
        "interaction": interaction,
        "time": time,
        "event": event,
        "event_value": None if event_value is None else list(map(str, np.atleast_1d(event_value))),
        "covariates": covariates,
        "categorical": categorical,
        "strata": strata,
        "max_time": max_time,
        "sample_key": donors.column if donors else sample_key,
        "n_permutations": n_permutations,
        "rng": seed,
    }
    record = results.Survival(
        overall=overall.assign(**cox_test, **interaction_test),
        groups=per_group,
        pairs=pairs,
        interaction=effects,
        cox=terms,
        proportional_hazards=trends,
        follow_up=np.where(used[:, None], follow_up.to_numpy(), np.nan),
        params=params,
    )
    results.write(data, key, record)
    logger.info(
        f"Survival by {said}, from {used.sum():,} of {len(used):,} samples with {int(events.sum()):,} events."
    )
    return data if copy else None


def _strata(data: Data, columns: list[str], categorical: list[str]) -> tuple[list[pd.Series], np.ndarray]:
    """The columns, and a code for each sample's combination of them: -1 if it lacks one."""
    layers = read_variables(data, columns, categorical)
    for values in layers:
        if values.dtype == float and values.nunique() > MOST_NUMBERED_CATEGORIES:
            raise ValueError(
                f"{values.name!r} holds amounts, not strata. Give it among the `covariates` or, if its "
                "numbers are labels, in `categorical` too."
            )
    if not layers:
        return [], np.zeros(data.n_obs, dtype=int)
    return layers, layers[0].groupby(layers, observed=True).ngroup().fillna(-1).to_numpy(dtype=int)


def _require_shared_strata(groups: pd.Series, stratum: np.ndarray) -> None:
    """Groups can be compared only if strata link them all, directly or through others."""
    holds = sp.csr_array((np.ones(len(groups)), (groups.cat.codes, stratum)))
    n_parts, part = sp.csgraph.connected_components(holds @ holds.T)
    if n_parts > 1:
        apart = groups.cat.categories[part == np.bincount(part).argmin()]
        raise ValueError(
            f"No stratum holds both {examples(apart)} and another group, so they cannot be compared within "
            "strata. Choose fewer or coarser `strata`."
        )


def _one_row_each(
    donors: Donors, used: np.ndarray, groups: pd.Series, columns: list[pd.Series]
) -> np.ndarray:
    """Of the `used` rows, the first by name of each donor that is in one group."""
    for values in columns:
        if (donors.distinct(values) > 1).any():
            raise ValueError(
                f"{values.name!r} varies within a donor of {donors.column!r}. Give each one value."
            )
    n_groups = donors.distinct(groups.where(used))
    if n_split := np.count_nonzero(n_groups > 1):
        split = f"{n_split:,} donors of {donors.column!r} have rows in several groups"
        if n_split > np.count_nonzero(n_groups == 1):
            raise ValueError(f"{split}, so the groups have no survival of their own. See mm.tl.abundance.")
        logger.warning(f"{split}, and are left out.")
    rows = np.flatnonzero(used & np.append(n_groups == 1, False)[donors.codes])
    rows = rows[groups.index[rows].argsort()]
    return np.isin(np.arange(len(used)), rows[np.unique(donors.codes[rows], return_index=True)[1]])
