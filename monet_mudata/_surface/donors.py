"""Which rows come from one donor, and so are not independent."""

import re
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from .._runtime.messages import logger
from ..stats.columns import as_categories
from .reading import Data, modalities, read_column

SampleKey = str | Literal[False] | None

DONOR_NAME = re.compile(
    r"(donor|patient|subject|individual|participant|mouse|animal|sample|specimen)[ ._]?(id|name|barcode)?"
    r"|case[ ._]?id|orig[._]ident",
    re.IGNORECASE,
)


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


class Design:
    """The donors that `sample_key` names. If it is None, they are looked for among the columns of `obs`."""

    def __init__(self, data: Data, sample_key: SampleKey) -> None:
        if not (sample_key in (None, False) or isinstance(sample_key, str)):
            raise TypeError(f"`sample_key` must name a column of obs, or be False, not {sample_key!r}.")
        self.is_given, self._logged = isinstance(sample_key, str), set[str]()
        if isinstance(sample_key, str):
            self.candidates = [read_donors(data, sample_key)]
            if len(self.candidates[0].names) < 2:
                raise ValueError(f"`sample_key` is {sample_key!r}, which holds fewer than two donors.")
            return
        found = [read_donors(data, column) for column in _donor_columns(data) if sample_key is None]
        repeated = [each for each in found if 1 < len(each.names) < np.count_nonzero(each.codes >= 0)]
        # The column that knows most rows, and of a patient and their samples the patient.
        self.candidates = sorted(repeated, key=lambda each: ((each.codes < 0).sum(), len(each.names)))

    def donors_for(self, *tested: pd.Series) -> Donors | None:
        """The given donors, or else those within which one of these columns is constant."""
        for donors in self.candidates:
            others = (values for values in tested if _bare(str(values.name)) != _bare(donors.column))
            if self.is_given or any(_describes_donors(donors, values) for values in others):
                self._log(donors)
                return donors
        return None

    def _log(self, donors: Donors) -> None:
        if donors.column in self._logged:
            return
        self._logged.add(donors.column)
        unknown = np.count_nonzero(donors.codes < 0)
        logger.info(
            f"Counting the {len(donors.names):,} donors in {donors.column!r}, not their rows."
            + (f" {unknown:,} rows have no donor, and are left out." if unknown else "")
            + ("" if self.is_given else " Name others with `sample_key`, or set it to False to count rows.")
        )


def _describes_donors(donors: Donors, values: pd.Series) -> bool:
    owners = donors.codes[values.notna().to_numpy() & (donors.codes >= 0)]
    return len(np.unique(owners)) < len(owners) and donors.distinct(values).max() == 1


def _bare(column: str) -> str:
    return column.rpartition(":")[2]


def _donor_columns(data: Data) -> list[str]:
    own = [
        f"{name}:{column}"
        for name, omic in modalities(data).items()
        if omic is not data
        for column in omic.obs
    ]
    columns = dict.fromkeys(name for name in [*data.obs, *own] if isinstance(name, str))
    return [column for column in columns if DONOR_NAME.fullmatch(_bare(column))]
