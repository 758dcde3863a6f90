"""Markers of a condition within 20 modules should take at most twice as long as the modules' own markers.

python benchmarks/within.py [CELLS]      by default 100,000 cells
"""

import sys
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

import monet_mudata as mm

N_MODULES, N_DONORS, MOST_TIMES = 20, 24, 2


def main(n_cells: int = 100_000) -> int:
    mdata, rng = mm.datasets.simulated_cells(n_cells, n_genes=2_000), np.random.default_rng(0)
    donors = rng.integers(N_DONORS, size=n_cells)
    columns = {"module": rng.integers(N_MODULES, size=n_cells), "donor": donors, "condition": donors % 2}
    for name, codes in columns.items():
        mdata.obs[name] = pd.Categorical(codes)

    def seconds(groupby: str, **options: Any) -> float:
        start = perf_counter()
        mm.tl.markers(mdata, groupby, **options)
        return perf_counter() - start

    plain = min(seconds("module") for _ in range(2))
    within = min(seconds("condition", sample_key="donor", within="module") for _ in range(2))
    print(
        f"{n_cells:,} cells: markers {plain:.2f} s, within modules {within:.2f} s, {within / plain:.2f} times"
    )
    return int(within > MOST_TIMES * plain)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
