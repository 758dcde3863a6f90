"""Modules as the terminal shows them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import monet_mudata as mm

if TYPE_CHECKING:
    from mudata import MuData


def print_modules(mdata: MuData, key: str) -> None:
    """One line a module, with its size, its verdict and the omics that it covers, and one for the lonely."""
    from .. import results

    modules = mm.get.modules(mdata, key)
    print(f"{'Module':<8}{'Size':>9}  {'Verdict':<11}Omics")
    for module, row in modules.iterrows():
        print(f"{module:<8}{row['size']:>9,}  {row.get('verdict', '-'):<11}{row['omics']}")
    n_lonely = results.read(mdata, key, results.MonetResult).params["n_samples"] - modules["size"].sum()
    print(f"{'lonely':<8}{n_lonely:>9,}")


def print_levels(mdata: MuData, key: str) -> None:
    """One line a level, with what speaks for it."""
    print(f"{'Level':<8}{'Modules':>9}{'Stability':>11}{'Separation':>12}{'With a gap':>12}")
    for level in mm.get.level_evidence(mdata, key).itertuples():
        evidence = f"{level.stability:>11.2f}{level.separation:>12.1f}{level.gap_share:>12.0%}"
        print(f"{level.level:<8}{level.n_modules:>9}{evidence}{'  default' * level.is_default}")
    print()
