"""Tests with the donor as the unit: its summed counts, or else its mean, on each side of a contrast."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .counts import count_tests
from .design import Contrast, Layout, NothingToTest, indicators
from .linear import FEWEST_VALUES, Estimates, linear_test, tails
from .sums import Sums

HALF_A_DONOR = 10  # rows; this only decides whether to pair


def merge_rows(layout: Layout, sizes: np.ndarray | None = None) -> tuple[np.ndarray, Layout, np.ndarray]:
    """Each row's unit, one for each donor and tested value; the units, with their rows' mean terms; and
    their sizes."""
    assert layout.donors is not None
    values, codes = np.unique(layout.tested, return_inverse=True)
    keys, codes = np.unique(layout.donors * len(values) + codes, return_inverse=True)
    sizes = np.ones(len(codes)) if sizes is None else sizes
    totals = np.bincount(codes, sizes)
    means = indicators(codes).multiply((sizes / totals[codes])[:, None]).T.tocsr()
    terms = {name: means @ term for name, term in layout.terms.items()}
    return codes, Layout(values[keys % len(values)], terms, keys // len(values), layout.optional), totals


def arrange(units: Layout, sizes: np.ndarray, contrast: Contrast) -> tuple[sp.csr_matrix, Layout, np.ndarray]:
    """The units of one test: a matrix that sums them from `units`, their layout, and their donors.

    Donors are compared with themselves, or else with each other on the side where most of their rows are,
    whichever tells more. A few mislabelled rows thus make no pairs.
    """
    used, layout = units.sides(contrast)
    codes, layout, sizes = merge_rows(layout, sizes[used])
    table = pd.DataFrame(
        {"donor": layout.donors, "x": layout.tested, "weight": sizes / (sizes + HALF_A_DONOR)}
    )
    major = table.groupby("donor")["weight"].idxmax().to_numpy(int)
    repeated = np.flatnonzero(table.duplicated("donor", keep=False))
    is_paired = _information(table.iloc[repeated]) > _information(table.iloc[major].assign(donor=0))
    kept = repeated if is_paired else major
    layout, donors = layout[kept], table["donor"].to_numpy()[kept]
    fewest = len(kept) - 1 if layout.is_trend else np.bincount(layout.tested, minlength=2).min()
    if min(fewest, len(set(donors)), len(set(layout.tested))) < FEWEST_VALUES:
        raise NothingToTest(f"That takes {FEWEST_VALUES} donors on each side, or 3 for a trend.")
    members = (indicators(used, len(units.tested)).T @ indicators(codes)).T.tocsr()[kept]
    blocks = np.unique(donors, return_inverse=True)[1] if is_paired else None
    return members, replace(layout, donors=blocks).estimable(), donors


def _information(units: pd.DataFrame) -> float:
    """The weighted sum of squares of what is tested, within donors."""
    sums = units.assign(x=units["x"] * units["weight"]).groupby("donor").transform("sum")
    return float(units["weight"] @ (units["x"] - sums["x"] / sums["weight"]) ** 2)


def donor_test(sums: Sums, layout: Layout, are_counts: bool) -> Estimates:
    """From the sums of the units that `arrange` gave."""
    test = _of_counts(sums, layout) if are_counts else _of_means(sums, layout)
    ours = layout.codes == (not layout.is_trend)
    for name, side in (("group", ours), ("rest", ours if layout.is_trend else ~ours)):
        n = np.count_nonzero(sums.count[side], axis=0)
        test[f"n_{name}"] = n
        test[f"nonzero_{name}"] = np.nansum(sums.nonzero[side] / sums.count[side], axis=0) / n
        test["statistic"] = np.where(n < FEWEST_VALUES, np.nan, test["statistic"])
    return test


def _of_means(sums: Sums, layout: Layout) -> Estimates:
    """A donor's mean varies as donors do, and by its rows' variance over their number."""
    sizes, codes, sides = sums.count.max(axis=1), layout.codes, indicators(layout.codes).T
    of_rows = sums.scatter.sum(axis=0) / np.maximum((sums.count - 1).clip(0).sum(axis=0), 1)
    # The ratio of the two, by an analysis of variance, in the typical feature.
    between = (sums.merged(sides).scatter.sum(axis=0) - sums.scatter.sum(axis=0))[of_rows > 0]
    typical = np.median(between / of_rows[of_rows > 0]) if len(between) else np.inf
    excess = max(typical - len(sizes) + sides.shape[0], 0)
    ratio = excess / (sizes.sum() - (sides @ sizes**2 / (sides @ sizes)).sum())
    weights = 1 / (min(ratio, 1e12) + 1 / sizes.clip(1))
    weights *= (np.bincount(codes) / (sides @ weights))[codes]
    # The error is at least what the rows' scatter implies, or a sparse feature would be lower in every
    # small group, which is all zeros in each donor.
    centred = layout.tested - np.average(layout.tested, weights=weights)
    least = of_rows * ((weights * centred) ** 2 / sizes.clip(1)).sum() / (weights @ centred**2) ** 2
    return linear_test([(slice(None), np.where(sums.count > 0, sums.mean, np.nan))], layout, weights, least)


def _of_counts(sums: Sums, layout: Layout) -> Estimates:
    """Means are log(1 + the fitted count in a typical row). The donors' deviation is on that scale."""
    found = np.flatnonzero(sums.total.any(axis=0))
    if len(found) < 2:
        raise NothingToTest("Fewer than two features were counted.")
    counts, rows = (np.ascontiguousarray(part[:, found].T) for part in (sums.total.clip(0), sums.count))
    change, statistic, df, exposure = count_tests(counts, rows, layout).values()
    tested, n = layout.tested - layout.is_trend * layout.tested.mean(), len(layout.tested)
    folds, shares = np.exp(np.outer(change, tested).clip(-30, 30)), exposure / exposure.sum(axis=1)[:, None]
    rate = counts.sum(axis=1) / (exposure * folds).sum(axis=1)
    residuals = np.log1p(counts / exposure) - np.log1p(rate[:, None] * folds)
    deviation = np.sqrt(np.nansum(shares * residuals**2, axis=1) * n / (n - 2))
    test = tails(statistic, df) | {
        "mean_group": np.log1p(rate * np.exp(change.clip(-30, 30))),
        "mean_rest": np.log1p(rate),
    }
    test |= {"change": change, "deviation": deviation / (tested.std() if layout.is_trend else 1)}
    estimates = np.full((len(test), sums.total.shape[1]), np.nan)
    estimates[:, found] = list(test.values())
    return dict(zip(test, estimates, strict=True))
