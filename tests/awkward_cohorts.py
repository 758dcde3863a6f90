"""Small cohorts with three clear groups, for tests that spoil them."""

import re

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score


def group_of(samples):
    return [int(re.search(r"\d+", name)[0]) % 3 for name in samples]


def frame(n=60, n_genes=30, seed=0, first=0):
    samples = [f"s{number}" for number in range(first, first + n)]
    raised = np.arange(n_genes) % 3 == np.array(group_of(samples), dtype=int)[:, None]
    return pd.DataFrame(np.random.default_rng(seed).normal(3 * raised), samples).add_prefix("g")


def cohort(**frames):
    """Omics `rna` and `protein` with the same genes, unless replaced, or left out by None."""
    frames = {"rna": frame(), "protein": frame(seed=1)} | frames
    omics = {
        name: ad.AnnData(table.to_numpy(copy=True), table[[]], pd.DataFrame(index=table.columns))
        for name, table in frames.items()
        if table is not None
    }
    mdata = md.MuData(omics)
    mdata.obs["subtype"] = pd.Categorical([f"T{group}" for group in group_of(mdata.obs_names)])
    return mdata


def agreement(mdata, key="monet"):
    return adjusted_rand_score(group_of(mdata.obs_names), mdata.obs[key].cat.codes)
