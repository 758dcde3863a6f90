"""Subsamples that keep small groups."""

import numpy as np
import pandas as pd


def draw_evenly(codes: np.ndarray, most: int, seed: int = 0) -> np.ndarray:
    """The ascending places of at most `most` samples. Large groups are thinned, small ones kept whole."""
    if len(codes) <= most:
        return np.arange(len(codes))
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    turn = pd.Series(shuffled).groupby(codes[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:most]])
