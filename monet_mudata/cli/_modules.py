"""Modules as the terminal shows them."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mudata import MuData


def print_modules(mdata: MuData, key: str, axis: str = "obs") -> None:
    """One line a module, with its size and the omics that it covers, and one for the lonely."""
    from .._surface import slots

    coverage = mdata.uns[key][slots.COVERAGE]
    labels = getattr(mdata, axis)[key]
    if axis == "var":  # a feature has a row in each omic that measures it
        labels = labels[~labels.index.duplicated()]
    sizes = labels.value_counts()
    print(f"{'Module':<8}{'Size':>9}  Omics")
    for module, covered in coverage.iterrows():
        print(f"{module:<8}{sizes[module]:>9,}  {', '.join(coverage.columns[covered])}")
    print(f"{'lonely':<8}{labels.isna().sum():>9,}")
