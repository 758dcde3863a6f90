"""Kaplan-Meier curves and permutation log-rank tests."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy import special

from .._runtime.compiled import kernel
from .._runtime.parallel import run_tasks
from .permutation import benjamini_hochberg, permutation_limit, permutation_test, shuffles

Z_95 = float(special.ndtri(0.975))
VALUES_A_TASK = 2**18


def _risk_sets(time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct times, each sample's place among them, and the numbers at risk and of events."""
    times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    return times, place, leaving[::-1].cumsum()[::-1], np.bincount(place, event).astype(np.int64)


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> pd.DataFrame:
    """The curve at each distinct time, with Greenwood's 95% interval on the log scale."""
    times, place, at_risk, events = _risk_sets(time, event)
    survival = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.exp(Z_95 * np.sqrt(np.cumsum(events / at_risk / (at_risk - events))))
        spread[survival == 0] = np.nan
    return pd.DataFrame(
        {
            "time": times,
            "at_risk": at_risk,
            "events": events,
            "censored": np.bincount(place) - events,
            "survival": survival,
            "low": survival / spread,
            "high": np.minimum(survival * spread, 1),
        }
    )


def curves_by_group(time: np.ndarray, event: np.ndarray, groups: pd.Categorical) -> pd.DataFrame:
    """The curves one after another. A sample without a group or a time is left out."""
    members = {name: (groups.codes == code) & ~np.isnan(time) for code, name in enumerate(groups.categories)}
    curves = {name: kaplan_meier(time[own], event[own]) for name, own in members.items()}
    table = pd.concat(curves, names=["group"]).reset_index("group").reset_index(drop=True)
    return table.astype({"group": object})


def median_survival(curve: pd.DataFrame) -> float:
    """When the curve reaches one half (the middle, if it rests there); NaN if it never does."""
    reached = curve["time"][curve["survival"] <= 0.5 + 1e-9]
    passed = curve["time"][curve["survival"] < 0.5 - 1e-9]
    return float(reached.min() if passed.empty else (reached.min() + passed.min()) / 2)


class LogRank:
    """The log-rank statistics of any assignment of fixed follow-up to groups.

    Sums over event times are turned into running sums over samples, so that one assignment
    costs samples x groups. Samples must be in order of stratum, and then of time.
    """

    def __init__(self, time: np.ndarray, event: np.ndarray, strata: np.ndarray, n_groups: int) -> None:
        self.n_groups = n_groups
        self.bounds = np.r_[np.unique(strata, return_index=True)[1], len(strata)]
        self.spans = [slice(start, stop) for start, stop in pairwise(self.bounds)]
        self.excess, self.linear, self.quadratic = np.empty((3, len(time)))
        for span in self.spans:
            _, place, at_risk, events = _risk_sets(time[span], event[span])
            variance = events * (at_risk - events) / np.maximum(at_risk - 1, 1)
            self.excess[span] = event[span] - np.cumsum(events / at_risk)[place]
            self.linear[span] = np.cumsum(variance / at_risk)[place]
            self.quadratic[span] = np.cumsum(variance / at_risk / at_risk)[place]

    def moments(self, assignments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Observed less expected events by group, and their covariance, for each row of group codes."""
        excess = np.zeros((len(assignments), self.n_groups))
        half = np.zeros((len(assignments), self.n_groups, self.n_groups))
        _accumulate(
            assignments,
            self.bounds,
            self.excess,
            self.linear,
            self.quadratic,
            excess,
            half,
            np.empty(self.n_groups),
        )
        return excess, half + half.transpose(0, 2, 1)

    def statistics(self, assignments: np.ndarray) -> np.ndarray:
        """The chi-square of all groups, then that of each group against the rest."""
        excess, covariance = self.moments(assignments)
        # The covariance is singular, but the excess lies in its range: a tiny ridge gives the pseudo-inverse.
        covariance += 1e-11 * (1 + self.linear.max() * len(self.linear)) * np.eye(self.n_groups)
        overall = (excess * np.linalg.solve(covariance, excess[..., None])[..., 0]).sum(axis=1)
        return np.column_stack([overall, excess**2 / np.diagonal(covariance, axis1=1, axis2=2)])


@kernel
def _accumulate(
    assignments: np.ndarray,
    bounds: np.ndarray,
    sample_excess: np.ndarray,
    linear: np.ndarray,
    quadratic: np.ndarray,
    excess: np.ndarray,
    half: np.ndarray,
    later: np.ndarray,
) -> None:
    for row in range(len(assignments)):
        for stratum in range(len(bounds) - 1):
            later.fill(0.0)
            for sample in range(bounds[stratum + 1] - 1, bounds[stratum] - 1, -1):
                group, overlap = assignments[row, sample], quadratic[sample]
                excess[row, group] += sample_excess[sample]
                half[row, group, group] += (linear[sample] - overlap) / 2
                # Two samples are at risk together until the earlier one leaves.
                for other in range(len(later)):
                    half[row, group, other] -= overlap * later[other]
                    later[other] += other == group  # a lone write here would stall the next vector read


def log_rank_test(
    time: np.ndarray,
    event: np.ndarray,
    codes: np.ndarray,
    n_permutations: int | None,
    rng: np.random.Generator,
    strata: np.ndarray | None = None,
    label: str | None = None,
) -> dict[str, np.ndarray]:
    """Columns with one row for all groups together, then one for each group against the rest.

    `codes` are 0, 1, ... with no empty group. Each permutation gets its own variance, which
    keeps the test close to its level when groups are censored differently. With `strata`, a code for
    each sample, groups are compared and permuted within each.
    """
    strata = np.zeros(len(time), dtype=int) if strata is None else strata
    # A full ordering makes the result independent of the order of the samples.
    order = np.lexsort((codes, event, time, strata))
    time, event, codes = time[order], event[order], codes[order].astype(np.uint32)
    n_groups = int(codes.max()) + 1
    log_rank = LogRank(time, event, strata[order], n_groups)
    (excess,), (covariance,) = log_rank.moments(codes[None])
    observed = log_rank.statistics(codes[None])[0]
    events = np.bincount(codes, event)
    df = np.r_[max(1, np.linalg.matrix_rank(covariance, tol=1e-8)), np.ones(n_groups, dtype=int)]
    cost = len(codes) + n_groups**2

    def permuted(count: int, rng: np.random.Generator) -> np.ndarray:
        return log_rank.statistics(np.hstack([shuffles(codes[s], count, rng) for s in log_rank.spans]))

    def draw(count: int) -> np.ndarray:
        parts = np.array_split(range(count), min(count, -(-count * cost // VALUES_A_TASK)))
        tasks = list(zip(map(len, parts), rng.spawn(len(parts)), strict=True))
        return np.vstack(run_tasks(lambda task: permuted(*task), tasks, local=True))

    return {
        "n": np.r_[len(codes), np.bincount(codes)],
        "events": np.r_[events.sum(), events].astype(np.int64),
        "expected": np.r_[events.sum(), events - excess],
        "statistic": observed,
        "df": df,
        **permutation_test(observed, draw, permutation_limit(n_permutations, cost), cost, label),
        "p_asymptotic": special.chdtrc(df, observed),
    }


def pairwise_log_rank(
    time: np.ndarray,
    event: np.ndarray,
    groups: pd.Categorical,
    n_permutations: int | None,
    seed: int,
    strata: np.ndarray,
) -> pd.DataFrame:
    """A row for each pair of groups, tested without the others' samples."""
    codes, names = groups.codes, groups.categories
    if n_permutations is None:  # all pairs together then cost a quarter of the test of all groups
        overall = permutation_limit(None, len(codes) + len(names) ** 2)
        n_permutations = max(999, overall // (4 * (len(names) - 1)))

    def row(pair: tuple[int, int]) -> dict[str, object]:
        own, rng = (codes == pair[0]) | (codes == pair[1]), np.random.default_rng(seed)
        sides = (codes[own] == pair[1]).astype(int)
        test = log_rank_test(time[own], event[own], sides, n_permutations, rng, strata[own])
        found = {name: values[0] for name, values in test.items() if name != "expected"}
        # Two groups that no event finds at risk together say nothing about each other.
        if not _meet(time[own], event[own], sides, strata[own]):
            found |= dict.fromkeys(["p_value", "p_low", "p_high", "p_asymptotic"], np.nan)
        return {"group": names[pair[0]], "versus": names[pair[1]]} | found

    pairs = list(combinations(range(len(names)), 2))
    table = pd.DataFrame(run_tasks(row, pairs, label="Pairs of groups", local=True))
    return table.assign(q_value=benjamini_hochberg(table["p_value"]))


def _meet(time: np.ndarray, event: np.ndarray, sides: np.ndarray, strata: np.ndarray) -> bool:
    last = np.full((strata.max() + 1, 2), -np.inf)
    np.maximum.at(last, (strata, sides), time)
    return bool(event[time <= last.min(axis=1)[strata]].any())
