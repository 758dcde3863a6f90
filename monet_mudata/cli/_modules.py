"""Modules as the terminal shows them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import monet_mudata as mm

if TYPE_CHECKING:
    from mudata import MuData


def print_modules(mdata: MuData, key: str, axis: str = "obs") -> None:
    """One line a module, with its size and the omics that it covers, and one for the lonely."""
    modules = mm.get.modules(mdata, key)
    labels = getattr(mdata, axis)[key]
    if axis == "var":  # a feature has a row in each omic that measures it
        labels = labels[~labels.index.duplicated()]
    print(f"{'Module':<8}{'Size':>9}  Omics")
    for module, size, omics in modules[["size", "omics"]].itertuples():
        print(f"{module:<8}{size:>9,}  {omics}")
    print(f"{'lonely':<8}{labels.isna().sum():>9,}")
