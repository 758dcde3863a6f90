"""Precision, recall and F1 from confusion counts, whose last column is samples without a call."""

import numpy as np
import pandas as pd


def group_scores(confusion: np.ndarray, groups: pd.Index) -> pd.DataFrame:
    """A row a group. A score is NaN where nothing defines it, such as recall without any member."""
    right, called = pd.Series(confusion.diagonal()), confusion.sum(axis=0)[:-1]
    support = confusion.sum(axis=1)
    scores = {"precision": right / called, "recall": right / support, "f1": 2 * right / (called + support)}
    return pd.DataFrame({"group": pd.Categorical(groups, categories=groups), **scores, "support": support})


def fold_scores(confusions: np.ndarray, groups: pd.Index) -> pd.DataFrame:
    """A row for each fold (from 1) and group."""
    tables = {fold: group_scores(counts, groups) for fold, counts in enumerate(confusions, 1)}
    return pd.concat(tables, names=["fold"]).reset_index("fold").reset_index(drop=True)


def summary(confusions: np.ndarray) -> dict[str, float]:
    """Scores of all folds' calls together, and how much the weighted F1 varies between folds."""
    pooled = confusions.sum(axis=0)
    return {
        "weighted_f1": _mean_f1(pooled),
        "weighted_f1_sd": float(np.std([_mean_f1(counts) for counts in confusions], ddof=1)),
        "macro_f1": _mean_f1(pooled, weighted=False),
        "accuracy": float(pooled.trace() / pooled.sum()),
    }


def chance(confusions: np.ndarray) -> float:
    """The weighted F1 of random calls in the groups' own proportions."""
    support = confusions.sum(axis=(0, 2))
    return float(np.sum((support / support.sum()) ** 2))


def kappa(confusions: np.ndarray) -> float:
    """Cohen's kappa: accuracy from 0, that of calls that ignore the samples, to 1."""
    shares = confusions.sum(axis=0) / confusions.sum()
    by_chance = shares.sum(axis=1) @ shares.sum(axis=0)[:-1]
    return float((shares.trace() - by_chance) / (1 - by_chance))


def _mean_f1(confusion: np.ndarray, weighted: bool = True) -> float:
    """Over the groups that have members."""
    scores = group_scores(confusion, pd.RangeIndex(len(confusion))).query("support > 0")
    return float(np.average(scores["f1"], weights=scores["support"] if weighted else None))
