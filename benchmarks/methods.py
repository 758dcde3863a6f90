"""The methods that are compared, each from the values as stored to its answer.

Peers get the preparation of their tutorials, timed as the package's own is, and only the samples that have
every omic, since most need them all. No method is told the number of groups.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from features import tensor

import monet_mudata as mm

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData
    from mudata import MuData

RANK = 30
IMML_RESTARTS = 2  # with its default of 15 it seldom ends within the time limit
RESOLUTION = 0.5  # Leiden's default of 1 splits cell types, and scores lower
LARGEST_PANEL = 300  # counts of fewer features are taken for antibodies
N_VARIABLE = 2_000
N_COMPONENTS = 30


def complete_samples(mdata: MuData) -> pd.Index:
    return reduce(lambda names, omic: names[names.isin(omic.obs_names)], mdata.mod.values(), mdata.obs_names)


def monet(mdata: MuData) -> pd.Series:
    mm.tl.monet(mdata, key_added="benchmarked")
    return mdata.obs["benchmarked"]


def snfpy(mdata: MuData) -> np.ndarray:
    import snf
    from sklearn.cluster import spectral_clustering

    n_neighbours = max(5, mdata.n_obs // 10)
    affinities = snf.make_affinity([_z_scores(omic) for omic in mdata.mod.values()], K=n_neighbours)
    fused = snf.snf(affinities, K=n_neighbours)
    n_clusters = snf.get_n_clusters(fused, range(2, min(16, mdata.n_obs - 1)))[0]
    return spectral_clustering(fused, n_clusters=n_clusters, random_state=0)


def imml(mdata: MuData) -> np.ndarray:
    import pandas as pd
    from imml.cluster import MONET

    omics = [pd.DataFrame(_z_scores(omic)) for omic in mdata.mod.values()]
    return MONET(num_repeats=IMML_RESTARTS, random_state=0, n_jobs=-1).fit_predict(omics)


def muon(mdata: MuData) -> np.ndarray:
    import muon as mu
    import scanpy as sc
    from anndata import AnnData
    from mudata import MuData

    embedded = MuData({name: AnnData(_embedding(omic)) for name, omic in mdata.mod.items()})
    for omic in embedded.mod.values():
        sc.pp.neighbors(omic, use_rep="X")
    mu.pp.neighbors(embedded)
    return _leiden(AnnData(obs=embedded.obs[[]]), adjacency=embedded.obsp["connectivities"])


def scanpy(mdata: MuData) -> np.ndarray:
    import scanpy as sc
    from anndata import AnnData

    embeddings = [_embedding(omic) for omic in mdata.mod.values()]
    joined = AnnData(np.hstack([each / np.sqrt(each.var(axis=0).sum()) for each in embeddings]))
    sc.pp.neighbors(joined, use_rep="X")
    return _leiden(joined)


def regions(mdata: MuData) -> pd.Series:
    mm.tl.monet(mdata, spatial_key="spatial", key_added="benchmarked")
    return mdata.obs["benchmarked"]


def banksy(mdata: MuData) -> np.ndarray:
    """Its settings for domains, and the same Leiden as the other peers, which is quicker than its own."""
    import scanpy as sc
    from anndata import AnnData
    from banksy.embed_banksy import generate_banksy_matrix
    from banksy.initialize_banksy import initialize_banksy

    cells = AnnData(_dense(mdata["rna"].X), obsm={"spatial": mdata.obsm["spatial"]})
    cells.obs[["x", "y"]] = cells.obsm["spatial"]
    sc.pp.normalize_total(cells)
    no_plots = dict.fromkeys(("plt_edge_hist", "plt_nbr_weights", "plt_theta"), False)
    weights = initialize_banksy(cells, ("x", "y", "spatial"), max_m=1, **no_plots)
    joined = generate_banksy_matrix(cells, weights, [0.8], max_m=1, verbose=False)[1]
    sc.pp.pca(joined, n_comps=20)
    sc.pp.neighbors(joined, n_neighbors=50, use_rep="X_pca")
    return _leiden(joined)


def nonnegative_cp(mdata: MuData) -> Any:
    return mm.nonnegative_cp(tensor(mdata), RANK)


def tensorly(mdata: MuData, n_iterations: int = 100) -> Any:
    """The solver and the number of iterations of the MONTI paper."""
    from tensorly.decomposition import non_negative_parafac

    return non_negative_parafac(tensor(mdata), RANK, n_iter_max=n_iterations, init="random", random_state=0)


def _leiden(adata: AnnData, **options: Any) -> np.ndarray:
    import scanpy as sc

    sc.tl.leiden(adata, resolution=RESOLUTION, flavor="igraph", n_iterations=2, **options)
    return adata.obs["leiden"].to_numpy()


def _dense(values: Any) -> np.ndarray:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values, dtype=float)


def _is_unlogged(omic: AnnData) -> bool:
    sample = _dense(omic.X[:200])
    whole = np.array_equal(sample, sample.round())
    return bool(np.nanmin(sample) >= 0 and np.nanmax(sample) > (2 if whole else 100))


def _z_scores(omic: AnnData) -> np.ndarray:
    from sklearn.preprocessing import StandardScaler

    values = np.log1p(_dense(omic.X)) if _is_unlogged(omic) else _dense(omic.X)
    return np.nan_to_num(StandardScaler().fit_transform(values))


def _embedding(omic: AnnData) -> np.ndarray:
    import scanpy as sc
    from anndata import AnnData

    if "X_pca" in omic.obsm:
        return np.asarray(omic.obsm["X_pca"], dtype=np.float32)
    if not _is_unlogged(omic):
        prepared = AnnData(_z_scores(omic))
    elif omic.n_vars <= LARGEST_PANEL:
        logs = np.log1p(_dense(omic.X))
        prepared = AnnData(logs - logs.mean(axis=1, keepdims=True))
    else:
        prepared = AnnData(omic.X.astype(np.float32))
        sc.pp.normalize_total(prepared, target_sum=1e4)
        sc.pp.log1p(prepared)
        if prepared.n_vars > N_VARIABLE:
            sc.pp.highly_variable_genes(prepared, n_top_genes=N_VARIABLE, subset=True)
    sc.pp.pca(prepared, n_comps=min(N_COMPONENTS, min(prepared.shape) - 1))
    return prepared.obsm["X_pca"]


def _compiling(method: Callable[[MuData], object]) -> Callable[[MuData], None]:
    """A warm-up that also compiles the approximate search, which scanpy uses only on many cells."""

    def warm_up(mdata: MuData) -> None:
        import scanpy as sc
        from anndata import AnnData

        method(mdata[:500].copy())
        points = np.random.default_rng(0).random((500, 10), dtype=np.float32)
        sc.pp.neighbors(AnnData(points), transformer="pynndescent")

    return warm_up


def _start_imml(mdata: MuData) -> None:
    """Start its worker processes, and have them import it."""
    from imml.cluster import MONET
    from joblib import Parallel, cpu_count, delayed

    Parallel(n_jobs=-1)(delayed(MONET)() for _ in range(cpu_count()))


@dataclass(frozen=True)
class Method:
    title: str
    run: Callable[[MuData], Any]
    warm_up: Callable[[MuData], object]
    packages: tuple[str, ...] = ()  # that a peer needs, its own first
    samples: range = range(10**9)  # what it is meant for


FEW, MANY = range(20, 2_500), range(1_000, 10**9)
METHODS = {
    "monet": Method("monet_mudata", monet, monet),
    "snfpy": Method("snfpy", snfpy, lambda mdata: snfpy(mdata[:50].copy()), ("snfpy",), FEW),
    "imml": Method(f"iMML's MONET, {IMML_RESTARTS} restarts", imml, _start_imml, ("imml",), FEW),
    "muon": Method("muon's WNN + Leiden", muon, _compiling(muon), ("muon", "igraph"), MANY),
    "scanpy": Method("scanpy's Leiden", scanpy, _compiling(scanpy), ("scanpy", "igraph"), MANY),
    "regions": Method("monet_mudata", regions, regions),
    "pybanksy": Method("BANKSY", banksy, _compiling(banksy), ("pybanksy", "igraph")),
    "nonnegative_cp": Method("monet_mudata", nonnegative_cp, nonnegative_cp),
    "tensorly": Method("tensorly", tensorly, lambda mdata: tensorly(mdata, 1), ("tensorly",)),
}
PEERS = [name for name, method in METHODS.items() if method.packages]
DECOMPOSITIONS = ("nonnegative_cp", "tensorly")
REGIONS = ("regions", "pybanksy")
