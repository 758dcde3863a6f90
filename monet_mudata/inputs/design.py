"""A study's design: the columns of `obs` that hold each omic's batches and covariates, and the donors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger
from .._runtime.options import as_list
from ..omics.cohort import Cohort, per_omic
from ..omics.matrix import Omic
from ..omics.terms import Column, Terms
from .columns import MOST_NUMBERED_CATEGORIES, as_labels, as_numbers, as_variable
from .donors import DonorFinder, SampleKey
from .names import looks_like
from .reading import Data, has_column, modalities, read_column

Columns = str | Sequence[str] | Mapping[str, str | Sequence[str] | None] | None
ByOmic = Mapping[str, list[str]]

# Each role's option, under whose name it is stored too.
OPTIONS = {"batches": "batch_key", "covariates": "covariates", "protected": "protect"}


@dataclass(frozen=True)
class Design:
    """Names of columns. An omic without any in a role is absent from it."""

    batches: ByOmic = field(default_factory=dict)
    covariates: ByOmic = field(default_factory=dict)  # numbers: a covariate of labels is among the batches
    protected: ByOmic = field(default_factory=dict)
    donors: SampleKey = None

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> "Design":
        roles = {
            role: {omic: list(map(str, np.ravel(names))) for omic, names in params.get(option, {}).items()}
            for role, option in OPTIONS.items()
        }
        donors = params.get("sample_key")
        return cls(**roles, donors=donors if donors is None or isinstance(donors, str) else False)

    def to_params(self) -> dict[str, Any]:
        return {
            option: {omic: np.array(names, dtype=object) for omic, names in getattr(self, role).items()}
            for role, option in OPTIONS.items()
        } | {"sample_key": self.donors}

    def removed(self, omic: str | None = None) -> list[str]:
        """The covariates and batches of one omic, or of any."""
        roles = self.covariates, self.batches
        return as_list(name for role in roles for own in role if omic in (None, own) for name in role[own])

    def overridden(
        self,
        data: Data,
        omics: Iterable[str],
        *,
        batch_key: Columns = None,
        covariates: Columns = None,
        protect: Columns = None,
        sample_key: SampleKey = None,
    ) -> "Design":
        """For these omics, with each option that is not None in place of its role."""
        DonorFinder(data, sample_key or False, ())  # refuses a column that cannot hold donors
        omics, given, roles = list(omics), (batch_key, covariates, protect), []
        for (role, option), columns in zip(OPTIONS.items(), given, strict=True):
            chosen: Any = (
                getattr(self, role) if columns is None else per_omic(columns, modalities(data), option, None)
            )
            roles.append({omic: as_list(chosen.get(omic)) for omic in omics})
        batches, numbers, protected = roles
        is_amount: dict[str, bool] = {}
        for omic in omics:
            if both := [name for name in protected[omic] if name in batches[omic] + numbers[omic]]:
                raise ValueError(f"{examples(both)} cannot be both removed and protected.")
            for name in numbers[omic] if covariates is not None else ():
                if name not in is_amount:
                    is_amount[name] = _is_amount(omic_column(data, omic, name))
            labels = [name for name in numbers[omic] if not is_amount.get(name, True)]
            batches[omic] = as_list(labels + batches[omic])
            numbers[omic] = [name for name in numbers[omic] if name not in batches[omic]]
        batches, numbers, protected = ({omic: role[omic] for omic in omics if role[omic]} for role in roles)
        return Design(batches, numbers, protected, self.donors if sample_key is None else sample_key)

    def terms(self, data: Data, omic: Omic) -> Terms:
        def read(role: ByOmic) -> dict[str, pd.Series]:
            return {
                name: omic_column(data, omic.name, name, omic.samples) for name in role.get(omic.name, ())
            }

        return Terms(
            {name: as_labels(values).array for name, values in read(self.batches).items()},
            {name: as_numbers(values).to_numpy() for name, values in read(self.covariates).items()},
            {name: _as_column(values) for name, values in read(self.protected).items()},
        )

    def applied(self, data: Data, cohort: Cohort) -> Cohort:
        """The cohort whose omics carry their terms."""
        return cohort.with_omics(
            {name: replace(omic, terms=self.terms(data, omic)) for name, omic in cohort.omics.items()}
        )

    def named_in(self, data: Data) -> dict[str, pd.Series]:
        """The removed columns, each under its `full_name`."""
        return {
            full_name(data, omic, name): read(omic_column(data, omic, name))
            for role, read in ((self.covariates, as_numbers), (self.batches, as_labels))
            for omic, names in role.items()
            for name in names
            if has_omic_column(data, omic, name)
        }

    def present_in(self, data: Data) -> "Design":
        """What is to be removed from new samples, as far as they have the columns."""

        def present(role: ByOmic) -> ByOmic:
            return {
                omic: [name for name in names if has_omic_column(data, omic, name)]
                for omic, names in role.items()
            }

        return Design(present(self.batches), present(self.covariates))


def full_name(data: Data, omic: str, column: str) -> str:
    """The column of `obs`, or else the omic's own, such as "rna:batch"."""
    own = f"{omic}:{column}"
    return own if not has_column(data, column) and has_column(data, own) else column


def has_omic_column(data: Data, omic: str, column: str) -> bool:
    return has_column(data, full_name(data, omic, column))


def omic_column(data: Data, omic: str, column: str, samples: pd.Index | None = None) -> pd.Series:
    values = read_column(data, full_name(data, omic, column))
    return (values if samples is None or values.index.equals(samples) else values.reindex(samples)).rename(
        column
    )


def require_batches(cohort: Cohort, batch_key: Columns, covariates: Columns) -> None:
    """Of the columns that were given. Every sample needs a batch, while a gap in a covariate is its mean."""
    for omic in cohort.omics.values():
        batches, others = (
            as_list(each.get(omic.name) if isinstance(each, Mapping) else each)
            for each in (batch_key, covariates)
        )
        for name, labels in omic.terms.batches.items():
            if name in batches and labels.isna().any():
                raise ValueError(
                    f"Column {name!r} is missing for {examples(omic.samples[labels.isna()])}, which omic "
                    f"{omic.name!r} has. Give those samples a batch, if need be one of their own. A batch "
                    "called 'NA' may have been read as missing."
                )
            if name in batches + others and (count := len(labels.categories)) > len(labels) / 2:
                raise ValueError(
                    f"Column {name!r} has {count:,} values among {len(labels):,} samples, too many to be "
                    "batches. Pass a measurement with `covariates`."
                )


def _as_column(values: pd.Series) -> Column:
    variable = as_variable(values)
    return variable.array if isinstance(variable.dtype, pd.CategoricalDtype) else variable.to_numpy()


def _is_amount(covariate: pd.Series) -> bool:
    """Whether it is regressed out, rather than removed as batches are."""
    if not isinstance(numbers := _as_column(covariate), np.ndarray):
        return False
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if (distinct % 1).any():
        return True
    if looks_like(str(covariate.name), "batch", "donor"):
        logger.info(
            f"By its name, the numbers in {covariate.name!r} are taken for batches, as in `batch_key`."
        )
        return False
    if len(distinct) <= MOST_NUMBERED_CATEGORIES:
        logger.info(
            f"{covariate.name!r} is taken for an amount. If it numbers batches, pass it as `batch_key`."
        )
    return True
