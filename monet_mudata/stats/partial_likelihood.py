"""Cox's partial likelihood with Efron's rule for ties, in sums that cost one pass over the samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd


class Likelihood(NamedTuple):
    """Scores and information are weighted by each of some values of the samples, at their times of event."""

    log: float
    scores: np.ndarray  # weightings x terms
    information: np.ndarray  # weightings x terms x terms


class RiskSets:
    """Of the samples of each stratum that has an event."""

    def __init__(self, time: np.ndarray, event: np.ndarray, strata: np.ndarray) -> None:
        members = (np.flatnonzero(strata == each) for each in np.unique(strata[event > 0]))
        self.strata = [_Stratum(rows, time[rows], event[rows] > 0) for rows in members]

    def likelihood(
        self, design: np.ndarray, coefficients: np.ndarray, weightings: Sequence[np.ndarray] = ()
    ) -> Likelihood:
        """The first weighting is by 1, which gives the model's own score and information."""
        weights = np.array([np.ones(len(design)), *weightings])
        parts = [
            each.likelihood(design[each.rows], coefficients, weights[:, each.rows]) for each in self.strata
        ]
        return Likelihood._make(np.sum(each, axis=0) for each in zip(*parts, strict=True))


class _Stratum:
    def __init__(self, rows: np.ndarray, time: np.ndarray, dies: np.ndarray) -> None:
        self.rows, self.dies, self.place = rows, dies, np.unique(time, return_inverse=True)[1]
        self.at = at = self.place[dies]
        # Efron's rule: the k-th of d tied events finds k / d of the tied gone.
        self.gone = pd.Series(at).groupby(at).cumcount().to_numpy() / np.bincount(at)[at]

    def likelihood(self, design: np.ndarray, coefficients: np.ndarray, weights: np.ndarray) -> Likelihood:
        dies, place, at, n_times = self.dies, self.place, self.at, self.place.max() + 1
        log_risk = design @ coefficients
        log_risk = np.maximum(log_risk - log_risk.max(), -600)
        risk = np.exp(log_risk)
        weighted = risk[:, None] * np.column_stack([np.ones(len(risk)), design])
        leaving, dying = np.zeros((2, n_times, weighted.shape[1]))
        np.add.at(leaving, place, weighted)
        np.add.at(dying, at, weighted[dies])
        sums = leaving[::-1].cumsum(axis=0)[::-1][at] - self.gone[:, None] * dying[at]
        means, information = sums[:, 1:] / sums[:, :1], []
        for own in weights[:, dies]:
            seen, missed = (np.bincount(at, own * part / sums[:, 0], n_times) for part in (1, self.gone))
            exposure = risk * (seen.cumsum()[place] - dies * missed[place])
            information.append((design.T * exposure) @ design - (means.T * own) @ means)
        log = (log_risk[dies] - np.log(sums[:, 0])).sum()
        return Likelihood(log, weights[:, dies] @ (design[dies] - means), np.array(information))
