"""What a correction did to the modules: how well their batches mix, and how much it removed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._runtime.sampling import draw_evenly
from ..groups.neighbours import closest
from ..omics.space import View
from ..omics.terms import Terms

MOST_COMPARED = 5000
N_NEIGHBOURS = 15


class Mixing(NamedTuple):
    table: pd.DataFrame  # omic, variable, module (its place), mixing_before, mixing_after
    dominant: list[str]  # the columns whose batches differed by more than the modules do


class Uncorrected(NamedTuple):
    """Some of an omic's samples, before the correction."""

    rows: np.ndarray  # in its view
    values: np.ndarray
    terms: Terms

    @classmethod
    def of(cls, view: View, terms: Terms) -> "Uncorrected":
        rows = np.argsort(view.positions)
        rows = rows[draw_evenly(next(iter(terms.sorted().batches.values())).codes[rows], MOST_COMPARED)]
        return cls(rows, view.values[rows], terms[rows])


def measure_mixing(before: Mapping[str, Uncorrected], views: Sequence[View], labels: np.ndarray) -> Mixing:
    """`labels` are in the order of the views' positions."""
    rows, dominant = [], []
    for view in (view for view in views if view.name in before):
        drawn, values, terms = before[view.name]
        modules = labels[view.positions[drawn]]
        for name, batches in terms.batches.items():
            for module in np.unique(modules[modules >= 0]):
                inside = (modules == module) & (batches.codes >= 0)
                found = (mixing(each[inside], batches.codes[inside]) for each in (values, view.values[drawn]))
                rows.append((view.name, name, module, *found))
            if _displaces(values, batches.codes, modules):
                dominant.append(name)
    table = pd.DataFrame(rows, columns=["omic", "variable", "module", "mixing_before", "mixing_after"])
    return Mixing(table, list(dict.fromkeys(dominant)))


def mixing(points: np.ndarray, batches: np.ndarray) -> float:
    """Neighbours from other batches, over as many as chance gives: 1 if mixed, and 0 if apart."""
    sizes, n = np.bincount(batches), len(batches)
    if np.count_nonzero(sizes) < 2:
        return np.nan
    count = int(np.clip(n // np.count_nonzero(sizes) // 2, 1, N_NEIGHBOURS))
    neighbours = closest(points, points, count + 1)[:, 1:]
    return float((batches[neighbours] != batches[:, None]).mean() / (sizes @ (n - sizes) / n / (n - 1)))


def _displaces(points: np.ndarray, batches: np.ndarray, modules: np.ndarray) -> bool:
    """Whether the batches would be groups of their own, and further apart than the modules."""
    some = slice(None, None, 1 + len(points) // 1000)
    if not mixing(points[some], batches[some] + 1) < 0.5:
        return False
    table = pd.DataFrame(points)
    by_module, by_both = (table.groupby(by).transform("mean") for by in (modules, [modules, batches]))
    return bool((by_both - by_module).var().sum() > (by_module.var().sum()))
