"""The design matrix of a test: what is tested, what is adjusted for, and whether they can be told apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import pinvh


class NothingToTest(ValueError):
    """No feature can be compared between the groups."""


class Contrast(NamedTuple):
    group: int
    rest: list[int]  # empty for a trend


@dataclass(frozen=True)
class Layout:
    """The rows of a test."""

    tested: np.ndarray  # the groups' codes, or the floats of a trend
    terms: Mapping[str, sp.csr_matrix] = field(default_factory=dict)  # by column: indicators, or a z-score
    donors: np.ndarray | None = None
    optional: frozenset[str] = (
        frozenset()
    )  # the terms that are dropped, not refused, if they cannot be fitted

    def __getitem__(self, rows: np.ndarray) -> "Layout":
        terms = {name: term[rows] for name, term in self.terms.items()}
        donors = None if self.donors is None else self.donors[rows]
        return replace(self, tested=self.tested[rows], terms=terms, donors=donors)

    @property
    def is_trend(self) -> bool:
        return self.tested.dtype.kind == "f"

    @property
    def codes(self) -> np.ndarray:
        return np.zeros(len(self.tested), int) if self.is_trend else self.tested

    def sides(self, contrast: Contrast) -> tuple[np.ndarray, "Layout"]:
        """The rows of a contrast, and their layout with 1 for the group and 0 for the rest."""
        used = np.flatnonzero(np.isin(self.codes, [contrast.group, *contrast.rest]))
        tested = self.tested if self.is_trend else (self.tested == contrast.group).astype(int)
        return used, replace(self, tested=tested)[used]

    def columns(self, n_groups: int) -> sp.csr_matrix:
        """Rows x what is tested."""
        if self.is_trend:
            return sp.csr_matrix(self.tested[:, None] - self.tested.mean())
        return indicators(self.tested, n_groups)

    def nuisance(self) -> sp.csr_matrix:
        """Rows x all else: a mean for each donor, or else one for all, and the terms."""
        blocks = np.zeros(len(self.tested), int) if self.donors is None else self.donors
        return sp.hstack([indicators(blocks), *self.terms.values()], format="csr")

    def estimable(self) -> "Layout":
        """With the terms that leave something of what is tested, and a degree of freedom for the error."""
        layout, tested = replace(self, terms={}), self.columns(self.codes.max() + 1)
        for name in sorted(self.terms, key=self.optional.__contains__):
            wider = replace(layout, terms={**layout.terms, name: self.terms[name]})
            design = sp.hstack([tested, wider.nuisance()])
            left, _, rank = partial_out((design.T @ design).toarray(), tested.shape[1])
            if (left > 0).any() and rank + 1 < len(self.tested):
                layout = wider
            elif name not in self.optional:
                fault = (
                    "leaves no degree of freedom" if (left > 0).any() else "is confounded with what is tested"
                )
                given = f", given {', '.join(map(repr, layout.terms))}" * bool(layout.terms)
                raise NothingToTest(f"{name!r} {fault}{given}, so the design cannot be estimated.")
        return layout


def indicators(codes: np.ndarray, count: int | None = None) -> sp.csr_matrix:
    """Rows x codes, with an empty row for -1."""
    rows, count = np.flatnonzero(codes >= 0), count or codes.max(initial=0) + 1
    return sp.csr_matrix((np.ones(len(rows)), (rows, codes[rows])), (len(codes), count))


def as_term(values: pd.Series) -> sp.csr_matrix:
    """An indicator for each label, or a z-score. A row without a value stores nothing."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return indicators(values.cat.codes.to_numpy(int))
    term = indicators(np.where(values.notna(), 0, -1))
    term.data = ((values - values.mean()) / values.std()).fillna(0).to_numpy()[values.notna()]
    return term


def has_terms(terms: Mapping[str, sp.csr_matrix], among: np.ndarray) -> np.ndarray:
    return np.all([among, *(term.getnnz(axis=1) > 0 for term in terms.values())], axis=0)


def partial_out(products: np.ndarray, n_tested: int) -> tuple[np.ndarray, np.ndarray, int]:
    """From a design's cross-products: the sums of squares that the later columns leave of the first
    `n_tested`, and those later columns' inverse and rank."""
    inverse, rank = pinvh(products[n_tested:, n_tested:], rtol=1e-10, return_rank=True)
    shared, own = products[n_tested:, :n_tested], products.diagonal()[:n_tested]
    left = own - (shared * (inverse @ shared)).sum(axis=0)
    return np.where(left > 1e-8 * own, left, 0), inverse, rank
