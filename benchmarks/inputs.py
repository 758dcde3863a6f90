"""Make the inputs, or describe a user's: `inputs.py make KIND SIZE...` or `inputs.py describe FILE`.

Each input is a folder with `data.h5mu`, whose labels are in `obs["truth"]`. Simulations also hold the
results that later steps start from, and cohorts have their tables, gene sets and coordinates beside them.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from features import OUTCOME, TABLES
from methods import complete_samples
from mudata import MuData
from worker import record

import monet_mudata as mm

GENES = pd.Index([f"gene{number}" for number in range(400)])
N_SUBTYPES = 4
N_PROGRAMMES = 8
PROBES_PER_PATIENT = 200  # so that the promoter map's input grows with the others


def cohort(n: int, rng: np.random.Generator) -> MuData:
    """Patients of four subtypes, in three omics that also share continuous gene programmes."""
    subtype: np.ndarray = np.arange(n) % N_SUBTYPES
    obs = pd.DataFrame(
        {
            "truth": pd.Categorical.from_codes(subtype, list("ABCD")),
            "time": rng.exponential(1_000 / (1 + subtype)),
            "event": rng.binomial(1, 0.6, n),
            "age": rng.normal(60, 10, n),
            "stage": pd.Categorical.from_codes(rng.integers(2, size=n), ["early", "late"]),
        },
        index=[f"patient{number}" for number in range(n)],
    )
    programmes = rng.normal(scale=0.4, size=(n, N_PROGRAMMES))[:, np.arange(len(GENES)) % N_PROGRAMMES]
    omics = {}
    for name in TABLES:
        raised = rng.random((N_SUBTYPES, len(GENES))) < 0.15
        values = np.maximum(rng.normal(5 + 1.2 * raised[subtype] + programmes), 0)
        omics[name] = AnnData(values.astype(np.float32), obs[[]], pd.DataFrame(index=GENES))
    mdata = MuData(omics)
    mdata.obs = obs
    return mdata


def tissue(n: int, rng: np.random.Generator) -> MuData:
    """One section of four bands, each of which favours its own cell types."""
    mdata = mm.datasets.simulated_cells(n, n_genes=300, depth=300, rng=n)
    band = np.where(rng.random(n) < 0.5, mdata.obs["cell_type"].cat.codes % 4, rng.integers(4, size=n))
    edges = np.r_[0, np.bincount(band).cumsum()] / n
    mdata = MuData({"rna": mdata["rna"]})
    mdata.obs["truth"] = pd.Categorical(band.astype(str))
    mdata.obsm["spatial"] = np.c_[rng.uniform(edges[band], edges[band + 1]), rng.random(n)]
    return mdata


def write_side_files(mdata: MuData, folder: Path, rng: np.random.Generator) -> None:
    for name, file in TABLES.items():
        mdata[name].to_df().T.to_csv(folder / file, sep="\t")
    mdata.obs.to_csv(folder / "clinical.csv")
    sets = ["\t".join([f"set{number}", "", *rng.choice(GENES, 30, replace=False)]) for number in range(500)]
    (folder / "sets.gmt").write_text("\n".join(sets))
    n_probes = PROBES_PER_PATIENT * mdata.n_obs
    _loci("probe", "pos", n_probes, rng).to_csv(folder / "probes.csv", index=False)
    genes = _loci("gene", "tss", n_probes // 20, rng)
    genes.assign(strand=rng.choice(["+", "-"], len(genes))).to_csv(folder / "genes.csv", index=False)


def _loci(what: str, position: str, n: int, rng: np.random.Generator) -> pd.DataFrame:
    names = [f"{what}{number}" for number in range(n)]
    return pd.DataFrame({what: names, "chrom": rng.integers(1, 23, n), position: rng.integers(1, 10**7, n)})


def make(kind: str, n: int) -> Path:
    folder = Path(f"{kind}{n}").resolve()
    folder.mkdir()
    if kind == "miniacc":
        mdata = mm.datasets.miniacc()
        mdata.obs["truth"] = mdata.obs["subtype"]
    elif kind == "digits":
        mdata = mm.datasets.digits()[::5].copy()
        mdata.obs["truth"] = mdata.obs["digit"]
    elif kind == "tissue":
        mdata = tissue(n, np.random.default_rng(n))
    elif kind == "cells":
        mdata = mm.datasets.simulated_cells(n, n_genes=1_000, depth=800, rng=n)
        mdata.obs["truth"] = mdata.obs["cell_type"]
        for column, count in {"donor": 12, "condition": 2, "batch": 3}.items():
            mdata.obs[column] = pd.Categorical([f"{column}{cell % count}" for cell in range(n)])
        mm.tl.monet(mdata)
    else:
        rng = np.random.default_rng(n)
        mdata = cohort(n, rng)
        write_side_files(mdata, folder, rng)
        mm.tl.monet(mdata)
        mm.tl.markers(mdata)
        mm.tl.survival(mdata, **OUTCOME)
        mm.tl.monti(mdata, "truth")
    mm.io.write_h5mu(mdata, folder / "data.h5mu")
    return folder / "data.h5mu"


def describe(path: Path) -> None:
    mdata = mm.io.read_h5mu(path)
    record(path=str(path), n_samples=mdata.n_obs, n_complete=len(complete_samples(mdata)))


if __name__ == "__main__":
    action, subject, *sizes = sys.argv[1:]
    for path in [make(subject, int(n)) for n in sizes] if action == "make" else [Path(subject)]:
        describe(path)
