"""Store a small result of each method in the current format, for tests/test_stored_results.py.

From the project's root:

    python scripts/stored_fixtures.py

Run it for each new `format_version`, and keep the earlier folders: they stand for users' files.
`--overwrite` is for a format that has not been released.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

import monet_mudata as mm
from monet_mudata.results.slots import FORMAT_VERSION

GENES = [f"gene{number}" for number in range(24)]
WEIGHTINGS = {"monet": "adaptive", "consensus": "consensus", "gmm": "gmm"}


def cohort(name: str, n: int, rng: np.random.Generator) -> MuData:
    """Three groups in counts and in continuous values; the first two samples lack an omic."""
    samples = [f"{name}{number}" for number in range(n)]
    group = np.arange(n) % 3
    raised = np.arange(len(GENES)) // 8 == group[:, None]
    rna = pd.DataFrame(rng.poisson(20 + 60 * raised), samples, GENES, dtype=np.float32)
    protein = pd.DataFrame(rng.normal(3 * raised), samples, GENES, dtype=np.float32)
    mdata = MuData({"rna": AnnData(rna), "protein": AnnData(protein[2:])})
    mdata.obs["subtype"] = pd.Categorical.from_codes(group, ["A", "B", "C"])
    mdata.obs["time"] = rng.exponential(100 * (1 + group)).round() + 1
    mdata.obs["event"] = (rng.random(n) < 0.7).astype(int)
    return mdata


def main(overwrite: bool) -> None:
    rng = np.random.default_rng(0)
    reference, query = cohort("known", 60, rng), cohort("new", 12, rng)
    for key, weighting in WEIGHTINGS.items():
        mm.tl.monet(reference, weighting=weighting, key_added=key)
    mm.tl.monti(reference, "subtype", rank=4)
    mm.tl.monti_cv(reference, "subtype", rank=4, n_folds=3)
    mm.tl.survival(reference, time="time", event="event", n_permutations=200)
    mm.tl.clinical(reference, columns=["subtype"], n_permutations=200)
    mm.tl.markers(reference)
    mm.tl.enrichment(reference, gene_sets={"first": GENES[:8], "second": GENES[8:16]})
    mm.tl.stability(reference, n_resamples=3)
    mm.tl.cross_validate(reference, n_folds=3)
    mm.tl.drop_omics(reference, n_repeats=2)
    for key in [*WEIGHTINGS, "monti"]:
        mm.tl.classify(query, reference, key=key)

    folder = Path("tests/stored") / f"version{FORMAT_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    mm.io.write_h5mu(reference, folder / "reference.h5mu", overwrite=overwrite)
    for key in ("monet", "monti"):
        mm.io.write_model(reference, folder / f"{key}_model.h5ad", key=key, overwrite=overwrite)
    mm.io.write_h5mu(query, folder / "classified.h5mu", overwrite=overwrite)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--overwrite", action="store_true")
    main(parser.parse_args().overwrite)
