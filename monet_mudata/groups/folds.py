"""Samples dealt into folds."""

import numpy as np


def deal(
    codes: np.ndarray, units: np.ndarray, n_folds: int, seed: int, is_dealt: np.ndarray | bool = True
) -> np.ndarray:
    """Each sample's fold, or -1 if its unit has no sample that `is_dealt` and in a group.

    `units` number the donors, or else the samples, and stay whole. Each group's are dealt in turn, so that
    even a small one is spread; a donor goes with its commonest group.
    """
    is_labelled = (codes >= 0) & (units >= 0)
    counts = np.zeros((units.max(initial=0) + 1, codes.max(initial=0) + 1), np.int32)
    np.add.at(counts, (units[is_labelled], codes[is_labelled]), 1)
    shuffled = np.random.default_rng(seed).permutation(np.unique(units[is_labelled & is_dealt]))
    turns = np.full(len(counts) + 1, -1)
    turns[shuffled[np.argsort(counts[shuffled].argmax(axis=1), kind="stable")]] = (
        np.arange(len(shuffled)) % n_folds
    )
    return turns[units]
