"""Omics with known groups, and omics with none."""

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import adjusted_rand_score


def blobs(groups, n_features=60, seed=0, spread=1.2):
    rng = np.random.default_rng(seed)
    centres = rng.normal(scale=spread, size=(groups.max() + 1, n_features))
    return centres[groups] + rng.normal(size=(len(groups), n_features))


def correlated_noise(n, n_features=80, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 4)) @ rng.normal(size=(4, n_features)) + rng.normal(size=(n, n_features))


def as_mudata(**matrices):
    def omic(name, values):
        samples = pd.DataFrame(index=[f"s{i}" for i in range(values.shape[0])])
        return ad.AnnData(values, samples, pd.DataFrame(index=[f"{name}{i}" for i in range(values.shape[1])]))

    return md.MuData({name: omic(name, values) for name, values in matrices.items()})


def subset(mdata, names):
    return md.MuData({name: x[x.obs_names.isin(names)].copy() for name, x in mdata.mod.items()})


def ari(groups, labels):
    """Each lonely sample counts as a group of its own."""
    labels = labels.cat.codes.to_numpy(dtype=int) if isinstance(labels, pd.Series) else labels
    return adjusted_rand_score(groups, np.where(labels < 0, len(labels) + np.arange(len(labels)), labels))


def holds_level(p_values):
    return np.sum(np.asarray(p_values) <= 0.05) <= stats.binom.ppf(0.995, len(p_values), 0.05)
