"""How each kind of reference reads an omic, and what it adds to the verdict of the groups' model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..correction.chain import Chain
from ..monet.embedding import embed
from ..monet.model import place
from ..monet.placement import Placement
from ..monti.gene_level import GeneLevel
from ..monti.model import MontiModel
from ..omics.cohort import Cohort
from ..omics.matching import LEAST_SHARE_PRESENT
from ..omics.matrix import Omic
from ..omics.normalise import Normalisation
from ..omics.prepare import prepare
from ..omics.projection import Projection
from ..omics.scales import Scale
from ..omics.scaling import fit_scaling
from ..omics.space import Space
from ..omics.stored import read_projection
from .adaptation import Adaptation
from .query import FEWEST_ROWS, Mapped


class Placed(NamedTuple):
    embedding: np.ndarray | None = None
    probabilities: np.ndarray | None = None  # of the method's own classifier; NaN where it cannot serve
    placement: Placement | None = None  # MONET's scores


@dataclass(frozen=True)
class Method:
    """The omics' own features, and nothing more."""

    projections: dict[str, Projection]  # of the omics that are mapped

    def expects(self, omic: str) -> tuple[np.ndarray, Scale]:
        """The features that it was fitted on, and their scale."""
        return self.projections[omic].features, self.projections[omic].normalisation.scale

    def features(self, omic: Omic) -> Omic:
        return omic

    def projection(self, omic: Omic) -> Projection:
        """What standardises the `features` of the reference's omic."""
        return self.projections.get(omic.name) or prepare(omic, None, reduce=False).projection

    def onward(self) -> dict[str, Projection] | None:
        """See `map_query`."""
        return None

    def place(self, cohort: Cohort, mapped: Mapped, has_own_groups: bool, n_jobs: int | None) -> Placed:
        return Placed()


@dataclass(frozen=True)
class Modules(Method):
    model: Mapping[str, Any]
    rep_projections: Mapping[str, Mapping[str, Any]]  # as stored: from X into the embeddings that it reads

    @classmethod
    def of(cls, model: Mapping[str, Any], rep_projections: Mapping[str, Mapping[str, Any]]) -> "Modules":
        stored = {**model["projections"], **rep_projections}
        return cls({name: read_projection(each) for name, each in stored.items()}, model, rep_projections)

    def onward(self) -> dict[str, Projection]:
        return {name: read_projection(self.model["projections"][name]) for name in self.rep_projections}

    def place(self, cohort: Cohort, mapped: Mapped, has_own_groups: bool, n_jobs: int | None) -> Placed:
        if not (has_own_groups or "embedding" in self.model):
            return Placed()
        omics, n = dict(cohort.omics), len(cohort.samples)
        for name, omic in cohort.omics.items():
            is_shifted = mapped.marked(lambda each, name=name: name in each.shifts)  # type: ignore[misc]
            # A batch that has lost its own shift must not lose the reference's too.
            batches = {column: labels.copy() for column, labels in omic.terms.batches.items()}
            for labels in batches.values():
                labels[is_shifted[cohort.positions[name]]] = np.nan
            omics[name] = replace(omic, terms=replace(omic.terms, batches=batches))
        views = Chain.read(self.model).transform(cohort.with_omics(omics), n_jobs, mapped.coordinates)
        if has_own_groups:
            return Placed(placement=place(self.model, views, n, n_jobs))
        return Placed(embed(self.model["embedding"], Space.of(views, n), np.arange(n)))


@dataclass(frozen=True)
class Subtypes(Method):
    """MONTI's omics are mapped as logged genes, before their quantiles and range are set."""

    model: MontiModel

    @cached_property
    def levels(self) -> dict[str, GeneLevel]:
        return {level.name: level for level in self.model.scaler.levels}

    def expects(self, omic: str) -> tuple[np.ndarray, Scale]:
        return self.levels[omic].features, self.levels[omic].scale

    def features(self, omic: Omic) -> Omic:
        """Genes, named by their places in the level. One without any of its features is absent."""
        level = self.levels[omic.name]
        features, genes = level.pairs.T
        present = np.unique(genes[pd.Index(level.features).isin(omic.features.astype(str))[features]])
        return level.genes_of(omic).only(present)

    def projection(self, omic: Omic) -> Projection:
        genes, normalisation = self.features(omic), Normalisation(self.levels[omic.name].scale, "zscore")
        values = genes.drawn(FEWEST_ROWS)
        scaling = fit_scaling(values, np.zeros(values.shape[0], bool), normalisation, select=False)[0]
        return Projection(genes.features.to_numpy(dtype=object), normalisation, scaling, scaling.centre)

    def place(self, cohort: Cohort, mapped: Mapped, has_own_groups: bool, n_jobs: int | None) -> Placed:
        placed = self.model.room_for(len(cohort.samples))
        for _, samples, _, adaptation in mapped.batches:
            levels = [self._adapted(level, adaptation) for level in self.levels.values()]
            model = replace(self.model, scaler=replace(self.model.scaler, levels=levels))
            model.fill(placed, cohort, samples, n_jobs)
            # The network cannot do without its inputs, as the groups' model can.
            absent = (adaptation.is_absent(name).mean() for name in adaptation.columns)
            if adaptation.unlike or max(absent, default=0) > 1 - LEAST_SHARE_PRESENT:
                placed.probabilities[samples] = np.nan
        return Placed(placed.factors, placed.probabilities if has_own_groups else None)

    def _adapted(self, level: GeneLevel, adaptation: Adaptation) -> GeneLevel:
        """The level that removes a batch's shift, and leaves out its zero-filled genes."""
        scale, offset = np.ones(len(level.genes), np.float32), np.zeros(len(level.genes), np.float32)
        if level.name in adaptation.columns:
            fitted, own = self.projections[level.name], adaptation.projections[level.name]
            genes, spreads = fitted.features[fitted.scaling.kept].astype(int), fitted.scaling.spreads
            scale[genes] = np.where(adaptation.is_absent(level.name), np.nan, spreads / own.scaling.spreads)
            offset[genes] = (fitted.centre - own.centre) * spreads
        return replace(level, shift=(scale, offset))
