"""A cohort in which each group has its own block of raised genes."""

import warnings

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd

BLOCK = 12


def planted_frames(seed=0, n_samples=90, n_groups=3, n_genes=60):
    """Two omics over the same genes, and the groups. Group k raises block k, most of all in omic k % 2."""
    rng = np.random.default_rng(seed)
    samples = pd.Index([f"s{seed}_{i:03}" for i in range(n_samples)])
    genes = pd.Index([f"G{i:03}" for i in range(n_genes)])
    codes = np.arange(n_samples) % n_groups
    raised = codes[:, None] == np.arange(n_genes) // BLOCK
    frames = {
        name: pd.DataFrame(
            raised * np.where(codes % 2 == k, 8, 3)[:, None] + rng.normal(size=raised.shape), samples, genes
        ).astype("float32")
        for k, name in enumerate(["rna", "cnv"])
    }
    return frames, pd.Series([f"type{code}" for code in codes], samples, dtype="category")


def block_of(group):
    start = BLOCK * int(group.removeprefix("type"))
    return {f"G{i:03}" for i in range(start, start + BLOCK)}


def as_mudata(frames, groups):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the omics share their feature names
        mdata = md.MuData({name: ad.AnnData(frame.copy()) for name, frame in frames.items()})
    mdata.obs["subtype"] = groups.reindex(mdata.obs_names)
    return mdata


def planted(seed=0, **sizes):
    return as_mudata(*planted_frames(seed, **sizes))
