"""Small cohorts with planted groups, for the tests of findings, figures and the report."""

import warnings

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from mudata import MuData


def planted_cohort(n=90, names=("A", "B", "C"), seed=0):
    """Group k is raised in genes 10k to 10k + 9 and in protein k; the first group dies early, is older and
    has gene m0 mutated. Protein lacks the first 9 samples, and the last 6 samples have no group.
    """
    rng = np.random.default_rng(seed)
    k = len(names)
    codes = np.arange(n) % k
    samples = pd.Index([f"s{i}" for i in range(n)])

    def omic(values, prefix, rows=slice(None)):
        var = pd.DataFrame(index=[f"{prefix}{j}" for j in range(values.shape[1])])
        return AnnData(values[rows], obs=pd.DataFrame(index=samples[rows]), var=var)

    rates = 5 * (1 + 3 * (np.arange(10 * k + 600) // 10 == codes[:, None])) * rng.uniform(0.5, 2, (n, 1))
    protein = rng.normal(size=(n, k + 9)) + 4 * (np.arange(k + 9) == codes[:, None])
    mutations = rng.random((n, 6)) < 0.2
    mutations[:, 0] = rng.random(n) < np.where(codes == 0, 0.8, 0.05)
    omics = {
        "rna": omic(sp.csr_matrix(rng.poisson(rates).astype(np.float32)), "g"),
        "protein": omic(protein, "p", slice(9, None)),
        "mutations": omic(mutations.astype(np.float32), "m"),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        mdata = MuData(omics)
    obs = pd.DataFrame(
        {
            "group": pd.Categorical.from_codes(np.where(np.arange(n) < n - 6, codes, -1), list(names)),
            "time": rng.exponential(np.where(codes == 0, 100, 600)).round(),
            "event": (rng.random(n) < 0.75).astype(int),
            "age": rng.normal(np.where(codes == 0, 70, 55), 8).round(),
            "sex": rng.choice(["f", "m"], n),
        },
        index=samples,
    )
    for name, values in obs.items():
        mdata.obs[name] = values
    return mdata
