"""Precision, recall and F1 from confusion counts, whose last column is samples without a call."""

import numpy as np
import pandas as pd
from sklearn import metrics


def group_scores(confusion: np.ndarray, groups: pd.Index) -> pd.DataFrame:
    """A row a group. A score is NaN where nothing defines it, such as recall without any member."""
    true, called, counts = _as_pairs(confusion)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        true, called, labels=np.arange(len(groups)), average=None, sample_weight=counts, zero_division=np.nan
    )
    scores = {"precision": precision, "recall": recall, "f1": f1, "support": confusion.sum(axis=1)}
    return pd.DataFrame({"group": pd.Categorical(groups, categories=groups), **scores})


def fold_scores(confusions: np.ndarray, groups: pd.Index) -> pd.DataFrame:
    """A row for each fold (from 1) and group."""
    tables = {fold: group_scores(counts, groups) for fold, counts in enumerate(confusions, 1)}
    return pd.concat(tables, names=["fold"]).reset_index("fold").reset_index(drop=True)


def summary(confusions: np.ndarray) -> dict[str, float]:
    """Scores of all folds' calls together, and how much the weighted F1 varies between folds."""
    pooled = confusions.sum(axis=0)
    return {
        "weighted_f1": _mean_f1(pooled, "weighted"),
        "weighted_f1_sd": float(np.std([_mean_f1(counts, "weighted") for counts in confusions], ddof=1)),
        "macro_f1": _mean_f1(pooled, "macro"),
        "accuracy": float(pooled.trace() / pooled.sum()),
    }


def chance(confusions: np.ndarray) -> float:
    """The weighted F1 of random calls in the groups' own proportions."""
    support = confusions.sum(axis=(0, 2))
    return float(np.sum((support / support.sum()) ** 2))


def kappa(confusions: np.ndarray) -> float:
    """Cohen's kappa: accuracy from 0, that of calls that ignore the samples, to 1."""
    true, called, counts = _as_pairs(confusions.sum(axis=0))
    return float(metrics.cohen_kappa_score(true, called, sample_weight=counts))


def _mean_f1(confusion: np.ndarray, average: str) -> float:
    """Over the groups that have members."""
    true, called, counts = _as_pairs(confusion)
    return float(
        metrics.f1_score(true, called, labels=np.unique(true), average=average, sample_weight=counts)
    )


def _as_pairs(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true and the called group of each cell that holds samples, and how many."""
    true, called = np.nonzero(confusion)
    return true, called, confusion[true, called]
