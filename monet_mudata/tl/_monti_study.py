"""What MONTI's evaluations share: the omics and options, the folds, and the writing of a result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import results
from .._runtime.options import whole_number
from ..inputs.controls import default_omics
from ..inputs.donors import SampleKey
from ..inputs.reading import Data, PerOmicName, read_cohort
from ..monti import scores
from ..monti.estimator import Monti
from ..monti.fitting import measured_samples
from ..monti.rank import rank_grid
from ..monti.validation import Folds, Outcome, Variant, cross_validate, make_folds
from ..results.groupings import groups_to_analyse
from ..results.monti import setting_params
from ..results.ownership import require_other_key
from ..runs.corrected import corrected_like_run
from ..runs.design import donor_finder
from ..runs.matrices import layers_read

Mods = str | Sequence[str] | None


class Study:
    """The omics and options of one evaluation, and where its result goes."""

    def __init__(
        self,
        kind: type[results.MontiEvaluation],
        data: Data,
        sample_key: SampleKey,
        mods: Mods,
        layer: PerOmicName,
        key: str,
        copy: bool,
        options: dict[str, Any],
    ) -> None:
        self.target, self.key, self.copy = results.claim(data, key, kind, copy=copy), key, copy
        self.kind, self.asked_donors, self.sample_key = kind, sample_key, sample_key
        self.cohort = read_cohort(data, mods=default_omics(data, mods), layer=layer)
        estimator = Monti(**options)
        self.n_jobs = estimator.n_jobs
        self.plan, self.settings = estimator.prepare(self.cohort, strict=mods is not None)
        self.n_omics = measured_samples(self.cohort, self.plan.omics)
        self.inputs = layers_read(data, self.plan.omics, layer)

    def folds(self, groupby: str, n_folds: int, least_omics: int = 1) -> Folds:
        require_other_key(groupby, self.key)
        self.cohort = corrected_like_run(self.target, groupby, self.cohort)
        return self.deal(groups_to_analyse(self.target, groupby), n_folds, least_omics)

    def deal(self, groups: pd.Series, n_folds: int, least_omics: int = 1) -> Folds:
        codes, scorable = None, self.n_omics >= least_omics
        if donors := donor_finder(self.target, self.asked_donors, str(groups.name)).donors_for(groups):
            codes, self.sample_key = donors.codes, donors.column
        return make_folds(self.cohort, pd.Categorical(groups), scorable, n_folds, self.settings.seed, codes)

    def run(self, folds: Folds, variants: Sequence[Variant] | None = None) -> list[Outcome]:
        return cross_validate(
            self.cohort, folds, variants or [Variant(self.plan, [self.settings])], self.n_jobs
        )

    def compare(self, folds: Folds, variants: Sequence[Variant] | None = None) -> pd.DataFrame:
        """A row of scores for each of the variants' settings."""
        outcomes = self.run(folds, variants)
        return pd.DataFrame(
            scores.summary(folds.confusion(each.calls)) | {"genes": each.n_genes} for each in outcomes
        )

    def ranks(self, asked: int | Sequence[int] | None) -> list[int]:
        if asked is not None:
            return sorted({whole_number(rank, "ranks") for rank in listed(asked, "ranks")})
        n_samples = min(int(np.count_nonzero(self.n_omics)), self.settings.max_samples)
        return (
            [self.settings.rank] if self.settings.rank else rank_grid(n_samples, len(self.plan.links.genes))
        )

    def finish(
        self,
        table: pd.DataFrame,
        params: Mapping[str, Any],
        columns: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> pd.DataFrame | Data:
        params = setting_params(self.settings) | dict(params) | {"sample_key": self.sample_key}
        record = self.kind(scores=table, params=params, inputs=self.inputs, **fields)
        results.write(self.target, self.key, record, columns=columns)
        return self.target if self.copy else table.copy()


def listed(values: Any, option: str) -> list[Any]:
    if not (distinct := list(dict.fromkeys([values] if np.isscalar(values) else values))):
        raise ValueError(f"`{option}` is empty.")
    return distinct
