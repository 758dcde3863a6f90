"""Which rows come from one donor, and so are not independent."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger
from .columns import as_categories
from .names import bare, looks_like
from .reading import Data, all_columns, read_column

SampleKey = str | Literal[False] | None

# Under any other name, donors must be too many and too large for the classes of a clinical column,
FEWEST_DONORS, FEWEST_ROWS = 6, 50
# and unlike cell types they must explain little of the groups. Between these shares, either is possible.
BY_DONORS, BY_TYPES = 0.2, 0.5


class Donors(NamedTuple):
    column: str
    codes: np.ndarray  # for each row of obs; -1 if its donor is unknown
    names: pd.Index  # sorted, so that no result depends on the order of the rows

    def distinct(self, values: pd.Series) -> np.ndarray:
        """How many different values each donor's rows have."""
        counts = pd.Series(values.array).groupby(self.codes).nunique()
        return counts.reindex(range(len(self.names)), fill_value=0).to_numpy()


def read_donors(data: Data, column: str) -> Donors:
    labels = as_categories(read_column(data, column))
    labels = labels.cat.reorder_categories(labels.cat.categories.sort_values())
    return Donors(column, labels.cat.codes.to_numpy(int), labels.cat.categories)


class DonorFinder:
    """The donors that `sample_key` names. If it is None, they are looked for among the columns of `obs`.

    `modules` are the columns that MONET made, which tell donors from cell types.
    """

    def __init__(self, data: Data, sample_key: SampleKey, modules: Sequence[str]) -> None:
        if not (sample_key in (None, False) or isinstance(sample_key, str)):
            raise TypeError(f"`sample_key` must name a column of obs, or be False, not {sample_key!r}.")
        self.data, self.is_given, self._logged = data, isinstance(sample_key, str), set[str]()
        self._modules = modules
        self._columns = all_columns(data) if sample_key is None else []
        if isinstance(sample_key, str):
            self.candidates = [read_donors(data, sample_key)]
            if len(self.candidates[0].names) < 2:
                raise ValueError(f"`sample_key` is {sample_key!r}, which holds fewer than two donors.")
            return
        found = [read_donors(data, column) for column in self._columns if looks_like(column, "donor")]
        self.candidates = _ranked(
            each for each in found if 1 < len(each.names) < np.count_nonzero(each.codes >= 0)
        )

    def donors_for(self, *tested: pd.Series, may_vary: bool = False) -> Donors | None:
        """The given donors, or else those within which one of these columns is constant, or `may_vary`.

        Of several columns, the last holds the groups.
        """
        for donors in self.candidates:
            others = (values for values in tested if bare(str(values.name)) != bare(donors.column))
            if self.is_given or any(_describes_donors(donors, values) for values in others):
                return self._logging(self._owners(donors, tested))
        for values in tested:
            if values.name not in self._modules and (unnamed := self._by_structure(values, tested[-1])):
                return self._logging(unnamed)
        named = (
            each for each in self.candidates if may_vary and bare(each.column) != bare(str(tested[0].name))
        )
        return next(map(self._logging, named), None)

    def _owners(self, samples: Donors, tested: Sequence[pd.Series]) -> Donors:
        """The patients, if these are several samples of each."""
        names = [bare(str(values.name)) for values in tested]
        labels = pd.Series(samples.codes, name="").where(samples.codes >= 0)
        for column in all_columns(self.data) if not looks_like(samples.column, "individual") else ():
            if looks_like(column, "individual") and bare(column) not in names:
                owners = read_donors(self.data, column)
                codes = pd.Series(owners.codes)
                is_nested = (codes.groupby(labels).nunique() == 1).all() and codes[labels.notna()].min() >= 0
                if is_nested and 1 < len(owners.names) < len(samples.names):
                    if column not in self._logged:
                        logger.info(f"{samples.column!r} holds several samples of each of {column!r}.")
                    return owners
        return samples

    @cached_property
    def _unnamed(self) -> list[Donors]:
        """The columns that could hold donors, going by the number and sizes of their values."""
        found = []
        for column in self._columns if self.data.n_obs >= FEWEST_DONORS * FEWEST_ROWS / 2 else ():
            values = read_column(self.data, column)
            if pd.api.types.infer_dtype(values) in ("string", "categorical"):
                sizes = values.value_counts(sort=False).loc[lambda sizes: sizes > 0]
                if len(sizes) >= FEWEST_DONORS and sizes.median() >= FEWEST_ROWS:
                    found.append(read_donors(self.data, column))
        return _ranked(found)

    def _by_structure(self, values: pd.Series, groups: pd.Series) -> Donors | None:
        """A column that holds `values` constant, and whose own values each spread over groups and modules."""
        if not (nested := [each for each in self._unnamed if is_finer(each, values)]):
            return None
        crossed = [] if groups is values else [groups]
        crossed += [each for key in self._modules if (each := read_column(self.data, key)).nunique() > 1]
        shares = [max((_explained(by, each) for by in crossed), default=BY_DONORS) for each in nested]
        if donors := [each for each, share in zip(nested, shares, strict=True) if share < BY_DONORS]:
            return donors[0]
        if unclear := [each.column for each, share in zip(nested, shares, strict=True) if share < BY_TYPES]:
            logger.warning(
                f"{values.name!r} is constant within {examples(unclear)}. If those are donors, name them "
                "with `sample_key`: as it is, every row counts."
            )
        return None

    def _logging(self, donors: Donors) -> Donors:
        if donors.column not in self._logged:
            self._logged.add(donors.column)
            unknown = np.count_nonzero(donors.codes < 0)
            logger.info(
                f"Counting the {len(donors.names):,} donors in {donors.column!r}, not their rows."
                + (f" {unknown:,} rows have no donor, and are left out." if unknown else "")
                + (
                    ""
                    if self.is_given
                    else " Name others with `sample_key`, or set it to False to count rows."
                )
            )
        return donors


def _ranked(found: Iterable[Donors]) -> list[Donors]:
    """First the column that knows most rows, and of a patient and their samples the patient."""
    return sorted(found, key=lambda each: ((each.codes < 0).sum(), len(each.names)))


def is_finer(donors: Donors, values: pd.Series) -> bool:
    """Each donor may have a number of their own, but labels of their own are the donors by another name."""
    is_shared = values.dtype.kind in "iuf" or values.nunique() < len(donors.names)
    return (
        is_shared
        and values.nunique() > 1
        and bare(str(values.name)) != bare(donors.column)
        and _describes_donors(donors, values)
    )


def _explained(groups: pd.Series, donors: Donors) -> float:
    """Goodman and Kruskal's tau: 1 if each donor lies in one group, 0 if all have the same shares."""
    codes = pd.factorize(groups)[0]
    counts = np.zeros((len(donors.names) + 1, codes.max() + 2))
    np.add.at(counts, (donors.codes, codes), 1)
    counts = counts[:-1, :-1] / max(counts[:-1, :-1].sum(), 1)  # -1 puts the unknown last
    by_chance = (counts.sum(axis=0) ** 2).sum()
    given_donor = (counts**2 / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)).sum()
    return (given_donor - by_chance) / (1 - by_chance) if 0 < by_chance < 1 else 1.0


def _describes_donors(donors: Donors, values: pd.Series) -> bool:
    owners = donors.codes[values.notna().to_numpy() & (donors.codes >= 0)]
    return len(np.unique(owners)) < len(owners) and donors.distinct(values).max() == 1
