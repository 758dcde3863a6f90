"""Survival of groups of patients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import results
from .._runtime.messages import logger
from .._runtime.options import as_list
from .._runtime.seeds import Seed, as_seed
from .._surface.docs import documented
from .._surface.donors import Design, Donors, SampleKey
from .._surface.reading import Data, read_column, read_variables
from ..results.groupings import compared_groups
from ..stats.columns import EventValue, as_follow_up, describe_events
from ..stats.cox import cox_model
from ..stats.permutation import benjamini_hochberg, describe_p
from ..stats.survival import log_rank_test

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
    sample_key: SampleKey = None,
    n_permutations: int | None = None,
    rng: Seed = 0,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Compare survival between groups: Kaplan-Meier curves, permutation log-rank tests and a Cox model.

    Samples without a group, a time or an event are left out. Those that lack a covariate are left
    out of the Cox model alone. With donors, each counts once, and one whose rows lie in several groups is
    left out.

    Parameters
    ----------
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
        Covariates whose numbers are labels, not amounts.
    n_permutations
        The most permutations to draw; by default 100,000, and fewer above about 5,000 samples.
        Drawing stops sooner once the p-values are precise.
    key_added
        The key in `uns`; by default `"<groupby>_survival"`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the tables `"overall"` and `"groups"`
    (see `mm.get.survival`) and `"cox"` (`mm.get.cox`). Each sample's follow-up goes to `obsm`, from which
    `mm.get.kaplan_meier` gives the curves.
    """
    key = results.Survival.key_for(groupby, key_added)
    data = results.claim(data, key, results.Survival, copy=copy)
    seed, covariates, categorical = as_seed(rng), as_list(covariates), as_list(categorical)
    if misused := {groupby, time, event}.intersection(covariates):
        raise ValueError(f"{min(misused)!r} is already in the model, and cannot also be a covariate.")
    groups = compared_groups(data, groupby)
    follow_up = as_follow_up(read_column(data, time), read_column(data, event), event_value)
    logger.info(describe_events(read_column(data, event), follow_up["event"]))
    used = (groups.notna() & follow_up.notna().all(axis=1)).to_numpy()
    adjustments = read_variables(data, covariates, categorical)
    times_given = follow_up["time"].rename(time)
    if donors := Design(data, sample_key).donors_for(times_given):
        used = _one_row_each(
            donors, used, groups, [times_given, follow_up["event"].rename(event), *adjustments]
        )
    groups = groups[used].cat.remove_unused_categories()
    times, events = follow_up[used].to_numpy().T
    names, codes = groups.cat.categories, groups.cat.codes.to_numpy()
    if len(names) < 2:
        raise ValueError(
            f"Fewer than two groups of {groupby!r} have a sample with both {time!r} and {event!r}."
        )
    if not events.any():
        raise ValueError(f"No sample in a group has an event in {event!r}, so there is nothing to compare.")

    adjusted_for = {values.name: values[used] for values in adjustments}
    variables = pd.DataFrame({groupby: groups, **adjusted_for})
    complete = variables.notna().all(axis=1).to_numpy()
    terms, cox_test = cox_model(times[complete], events[complete], variables[complete])
    if covariates and cox_test["cox_events"] < FEWEST_EVENTS_A_TERM * len(terms):
        logger.warning(
            f"The Cox model is rough: it has {len(terms)} terms for {cox_test['cox_events']} events."
        )

    tests = log_rank_test(times, events, codes, n_permutations, np.random.default_rng(seed))
    per_group = tests[1:].assign(q_value=benjamini_hochberg(tests["p_value"][1:]))
    per_group.insert(0, "group", list(names))
    params = {
        "groupby": groupby,
        "time": time,
        "event": event,
        "event_value": None if event_value is None else list(map(str, np.atleast_1d(event_value))),
        "covariates": covariates,
        "categorical": categorical,
        "sample_key": donors.column if donors else sample_key,
        "n_permutations": n_permutations,
        "rng": seed,
    }
    record = results.Survival(
        overall=tests[:1].drop(columns="expected").assign(**cox_test),
        groups=per_group,
        cox=terms,
        follow_up=np.where(used[:, None], follow_up.to_numpy(), np.nan),
        params=params,
    )
    results.write(data, key, record)
    logger.info(
        f"Survival of {len(names)} groups: log-rank {describe_p(tests.iloc[0])} by permutation, from "
        f"{used.sum():,} of {len(used):,} samples with {int(events.sum()):,} events."
    )
    return data if copy else None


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
