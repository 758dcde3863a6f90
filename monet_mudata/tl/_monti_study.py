"""What MONTI and its evaluations share: the omics and options, the folds, and the writing of a result."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from .. import results
from .._runtime.options import whole_number
from ..inputs.controls import default_omics
from ..inputs.donors import SampleKey
from ..inputs.reading import Data, PerOmicName, modalities, read_cohort
from ..monti import scores
from ..monti.estimator import Monti
from ..monti.fitting import measured_samples
from ..monti.gene_maps import respelt_maps
from ..monti.rank import rank_grid
from ..monti.validation import Folds, Outcome, Variant, cross_validate, make_folds
from ..results.groupings import groups_to_analyse
from ..results.ownership import require_other_key
from ..runs.corrected import corrected_like_run
from ..runs.design import donor_finder
from ..runs.matrices import layers_read

Mods = str | Sequence[str] | None


class Study:
    """The omics and options of one fit or evaluation, and where its result goes."""

    def __init__(
        self,
        kind: Any,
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
        gene_maps = respelt_maps(options.get("gene_maps"), modalities(data))
        self.estimator = Monti(**options | {"gene_maps": gene_maps})
        self.n_jobs = self.estimator.n_jobs
        self.plan, self.settings = self.estimator.prepare(self.cohort, strict=mods is not None)
        self.n_omics = measured_samples(self.cohort, self.plan.omics)
        self.inputs = layers_read(data, self.plan.omics, layer)

    @property
    def params(self) -> dict[str, Any]:
        settings = {"rng" if name == "seed" else name: value for name, value in asdict(self.settings).items()}
        return settings | {"sample_key": self.sample_key}

    def groups(self, groupby: str) -> pd.Series:
        """From here on the omics are corrected as they were in the run that made the groups."""
        require_other_key(groupby, self.key)
        self.cohort = corrected_like_run(self.target, groupby, self.cohort)
        return groups_to_analyse(self.target, groupby)

    def donors(self, groups: pd.Series) -> np.ndarray | None:
        if donors := donor_finder(self.target, self.asked_donors, str(groups.name)).donors_for(groups):
            self.sample_key = donors.column
        return donors.codes if donors else None

    def folds(self, groups: str | pd.Series, n_folds: int, least_omics: int = 1) -> Folds:
        labels = self.groups(groups) if isinstance(groups, str) else groups
        scorable, seed = self.n_omics >= least_omics, self.settings.seed
        return make_folds(self.cohort, pd.Categorical(labels), scorable, n_folds, seed, self.donors(labels))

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
        record = self.kind(scores=table, params=self.params | dict(params), inputs=self.inputs, **fields)
        results.write(self.target, self.key, record, columns=columns)
        return self.target if self.copy else table.copy()


def listed(values: Any, option: str) -> list[Any]:
    if not (distinct := list(dict.fromkeys([values] if np.isscalar(values) else values))):
        raise ValueError(f"`{option}` is empty.")
    return distinct
