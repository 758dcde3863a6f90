"""How a clustering changes when samples or omics are taken away.

Labels are 0, 1, ..., and -1 for a lonely sample. `estimator` is cloned for each run, and has
`fit(cohort)`, `labels_` and `predict(cohort)`.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone

from .._runtime.messages import progress
from .._runtime.seeds import draw_seeds
from ..groups.folds import deal
from ..omics.cohort import Cohort

# Hennig's (2007) readings of the Jaccard index.
RECOVERED = 0.75
DISSOLVED = 0.5
NO_PROOF = "Cuts through one cloud can score as well, so only a gap shows that a module is a group."


def span(values: pd.Series, form: str = ".2f") -> str:
    return " to ".join(dict.fromkeys(format(value, form) for value in (values.min(), values.max())))


def beside_copy(table: pd.DataFrame) -> str:
    """The table of `mm.get.stability` in words. Older ones lack all but `jaccard`."""
    forms = {
        "jaccard": ("a stability of {}", ".2f"),
        "auc": ("an AUC of {}", ".2f"),
        "markers": ("{} markers", ",.0f"),
    }
    own, null = (
        [
            words.format(span(table[prefix + name], form))
            for name, (words, form) in forms.items()
            if prefix + name in table and table[prefix + name].count()
        ]
        for prefix in ("", "null_")
    )
    copy = f" Those of a copy of the data without groups have {', '.join(null)}." * bool(null)
    return f"The modules have {', '.join(own)}.{copy}"


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The adjusted Rand index, with each lonely sample a cluster of its own."""
    if len(first) < 2:
        return np.nan
    # scikit-learn takes 3 ms to check its input, which was half the time of mm.tl.levels.
    both = (first >= 0) & (second >= 0)
    shared = _pairs(first[both].astype(np.int64) * (second.max() + 1) + second[both])
    one, other = _pairs(first[first >= 0]), _pairs(second[second >= 0])
    if shared == one == other:
        return 1.0
    expected = one * other / math.comb(len(first), 2)
    return (shared - expected) / ((one + other) / 2 - expected)


def _pairs(labels: np.ndarray) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def ambiguous_share(labels: np.ndarray) -> float:
    """PAC, from resamples x samples: the share of pairs that are together in 10% to 90% of their draws."""
    is_drawn = (labels[:, :, None] >= 0) & (labels[:, None] >= 0)
    drawn, together = is_drawn.sum(axis=0), (is_drawn & (labels[:, :, None] == labels[:, None])).sum(axis=0)
    counts = np.triu(drawn > 1, 1)
    return np.mean(abs(together[counts] / drawn[counts] - 0.5) < 0.4 - 1e-9) if counts.any() else np.nan


def _accuracy(truth: np.ndarray, labels: np.ndarray) -> float:
    """Agreement over the samples whose truth is known."""
    return agreement(truth[truth >= 0], labels[truth >= 0])


def _refit(estimator: Any, cohort: Cohort, seed: int) -> Any:
    # A seed for each run, so that the method's own randomness counts against its stability.
    return clone(estimator).set_params(rng=seed).fit(cohort)


def match_modules(labels: np.ndarray, found: np.ndarray, n_modules: int) -> tuple[np.ndarray, np.ndarray]:
    """Each module's best Jaccard index with a module in `found`, and whether each sample kept its place.

    A sample keeps its place if it stays lonely, or is in its module's partner when the modules are
    paired one to one. A module with no sample here has NaN.
    """
    shared = np.zeros((n_modules + 1, found.max() + 2))
    np.add.at(shared, (labels, found), 1)  # -1 puts the lonely last
    sizes = shared.sum(axis=1)
    jaccard = (shared / np.maximum(sizes[:, None] + shared.sum(axis=0) - shared, 1))[:-1, :-1]
    partner = np.r_[np.full(n_modules, -2), -1]
    modules, partners = linear_sum_assignment(jaccard, maximize=True)
    partner[modules] = partners
    return np.where(sizes[:-1] > 0, jaccard.max(axis=1, initial=0), np.nan), partner[labels] == found


def resample(
    estimator: Any,
    cohort: Cohort,
    labels: np.ndarray,
    n_resamples: int,
    fraction: float,
    seed: int,
    units: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Refit on random subsets of the `units`, which give each sample's donor or else its own number.

    Returns the resamples x modules Jaccard indices, the share of its resamples in which each sample
    kept its place, and each resample's adjusted Rand index.
    """
    rng, n, n_units = np.random.default_rng(seed), len(labels), units.max() + 1
    jaccard, rand_index = [], []
    kept_place, drawn = np.zeros((2, n))
    for run_seed in progress(draw_seeds(rng, n_resamples), "Resamples"):
        keep = rng.permutation(n_units)[units] < np.clip(round(fraction * n_units), 1, n_units - 1)
        found = _refit(estimator, cohort.subset(keep), run_seed).labels_
        best, stayed = match_modules(labels[keep], found, labels.max() + 1)
        jaccard.append(best)
        rand_index.append(agreement(labels[keep], found))
        kept_place[keep] += stayed
        drawn += keep
    return np.array(jaccard), kept_place / np.where(drawn > 0, drawn, np.nan), np.array(rand_index)


def cross_validate(
    estimator: Any,
    cohort: Cohort,
    labels: np.ndarray,
    truth: np.ndarray | None,
    n_folds: int,
    seed: int,
    units: np.ndarray,
) -> pd.DataFrame:
    """The MONET paper's classification experiment: refit without each fold, then classify the fold."""
    rng = np.random.default_rng(seed)
    folds = deal(labels + 1, units, n_folds, seed)  # the lonely are dealt as one more group
    rows = []
    for fold, run_seed in enumerate(progress(draw_seeds(rng, n_folds), "Folds")):
        train = folds != fold
        model = _refit(estimator, cohort.subset(train), run_seed)
        found = np.full(len(labels), -1)
        found[train] = model.labels_
        if found.max() >= 0:
            found[~train] = model.predict(cohort.subset(~train))
        row = {
            "fold": fold + 1,
            "n_modules": found.max() + 1,
            "stability": agreement(labels[train], found[train]),
            "rfc": agreement(labels, found),
            "unclassified": np.mean(found[~train] < 0),
        }
        if truth is not None:
            row |= {
                "pre_accuracy": _accuracy(truth[train], found[train]),
                "post_accuracy": _accuracy(truth, found),
            }
        rows.append(row)
    return pd.DataFrame(rows)


def choose_losses(
    measured: np.ndarray, fraction: float, independent: bool, rng: np.random.Generator
) -> np.ndarray:
    """Which entries of the samples x omics table `measured` to remove. No sample loses its last omic."""
    n_omics = measured.shape[1]
    lost = np.zeros_like(measured)
    if independent:
        for omic in rng.permutation(n_omics):
            able = np.flatnonzero(measured[:, omic] & ((measured & ~lost).sum(axis=1) > 1))
            lost[rng.permutation(able)[: round(fraction * measured[:, omic].sum())], omic] = True
        return lost
    able = rng.permutation(np.flatnonzero(measured.sum(axis=1) > 1))
    chosen = able[: round(fraction * len(able))]
    # Omics take turns, which gives equal groups; a sample that lacks the omic loses a random other one.
    preference = rng.random((len(chosen), n_omics)) + 1
    preference[np.arange(len(chosen)), np.arange(len(chosen)) % n_omics] = 3
    lost[chosen, (preference * measured[chosen]).argmax(axis=1)] = True
    return lost


def drop_omics(
    estimator: Any,
    cohort: Cohort,
    labels: np.ndarray,
    truth: np.ndarray | None,
    n_repeats: int,
    fraction: float,
    independent: bool,
    seed: int,
) -> pd.DataFrame:
    """The MONET paper's partial-data experiment: refit after some samples lose an omic."""
    rng = np.random.default_rng(seed)
    measured = np.zeros((len(labels), len(cohort.omics)), dtype=bool)
    for column, at in enumerate(cohort.positions.values()):
        measured[at, column] = True
    if measured.sum(axis=1).max() < 2:
        raise ValueError("No sample has two omics, so none can lose one.")
    rows, order = [], cohort.order
    for repeat, run_seed in enumerate(progress(draw_seeds(rng, n_repeats), "Repeats")):
        losses = choose_losses(measured[order], fraction, independent, rng)[np.argsort(order)]
        lost = dict(zip(cohort.omics, losses.T, strict=True))
        left = {name: np.flatnonzero(~lost[name][at]) for name, at in cohort.positions.items()}
        omics = {name: cohort.omics[name].subset(kept) for name, kept in left.items() if len(kept)}
        found = _refit(estimator, Cohort(cohort.samples, omics), run_seed).labels_
        for name, among in [("", np.ones(len(labels), dtype=bool)), *lost.items()]:
            row = {
                "repeat": repeat + 1,
                "omic": name,
                "n": among.sum(),
                "ari": agreement(labels[among], found[among]),
            }
            rows.append(row if truth is None else row | {"accuracy": _accuracy(truth[among], found[among])})
    return pd.DataFrame(rows)
