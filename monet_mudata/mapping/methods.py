"""What MONET and MONTI each make of mapped samples."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..correction.chain import Chain
from ..monet.embedding import embed
from ..monet.model import place
from ..monet.placement import Placement
from ..monti.gene_level import GeneLevel
from ..monti.model import MontiModel, calls
from ..monti.model import Placement as MontiPlacement
from ..omics.cohort import Cohort
from ..omics.matching import match_features
from ..omics.matrix import Omic
from ..omics.projection import Projection
from ..omics.scales import Scale
from ..omics.space import Space, View
from ..omics.stored import read_projection
from ..search.state import LONELY
from .classifier import BETWEEN, KNOWN, NOT_MEASURED, Verdict
from .genes import adapted_model, as_genes, gene_projection
from .query import Mapped


class Calls(NamedTuple):
    codes: np.ndarray  # -1 where there is no call
    verdict: Verdict  # with a reason for exactly those
    placement: Placement | MontiPlacement


class Method(ABC):
    """How a stored fit reads an omic, and what it makes of the mapped samples."""

    name: ClassVar[str]

    @abstractmethod
    def expects(self, omic: str) -> tuple[np.ndarray, Scale]:
        """The features that it was fitted on, and their scale."""

    @abstractmethod
    def projection(self, omic: Omic) -> Projection:
        """What standardises the `features` of the reference's omic."""

    def features(self, omic: Omic) -> Omic:
        return omic

    def covers(self) -> dict[str, np.ndarray]:
        """By omic, the groups that it is used for; by default all."""
        return {}

    def onward(self) -> dict[str, Projection] | None:
        """See `map_query`."""
        return None

    @abstractmethod
    def embed(self, cohort: Cohort, mapped: Mapped, n_jobs: int | None) -> np.ndarray | None: ...

    @abstractmethod
    def call(self, cohort: Cohort, mapped: Mapped, n_jobs: int | None) -> Calls:
        """The fit's own groups."""


@dataclass(frozen=True)
class Modules(Method):
    model: Mapping[str, Any]
    rep_projections: Mapping[str, Mapping[str, Any]]  # as stored: from X into the embeddings that it reads

    name = "monet"

    @cached_property
    def projections(self) -> dict[str, Projection]:
        return {
            name: read_projection(each)
            for name, each in {**self.model["projections"], **self.rep_projections}.items()
        }

    def expects(self, omic: str) -> tuple[np.ndarray, Scale]:
        return self.projections[omic].features, self.projections[omic].normalisation.scale

    def projection(self, omic: Omic) -> Projection:
        return self.projections[omic.name]

    def covers(self) -> dict[str, np.ndarray]:
        return dict(zip(self.model["omics"], np.asarray(self.model["covers"], dtype=bool), strict=True))

    def onward(self) -> dict[str, Projection]:
        return {name: read_projection(self.model["projections"][name]) for name in self.rep_projections}

    def _views(self, cohort: Cohort, mapped: Mapped, n_jobs: int | None) -> list[View]:
        omics = dict(cohort.omics)
        for name, omic in cohort.omics.items():
            is_shifted = mapped.marked([batch for batch in mapped.batches if name in batch.adaptation.shifts])
            # A batch that has lost its own shift must not lose the reference's too.
            batches = {column: labels.copy() for column, labels in omic.terms.batches.items()}
            for labels in batches.values():
                labels[is_shifted[cohort.positions[name]]] = np.nan
            omics[name] = replace(omic, terms=replace(omic.terms, batches=batches))
        return Chain.read(self.model).transform(cohort.with_omics(omics), n_jobs, mapped.coordinates)

    def embed(self, cohort: Cohort, mapped: Mapped, n_jobs: int | None) -> np.ndarray | None:
        if "embedding" not in self.model:
            return None
        n = len(cohort.samples)
        return embed(self.model["embedding"], Space.of(self._views(cohort, mapped, n_jobs), n), np.arange(n))

    def call(self, cohort: Cohort, mapped: Mapped, n_jobs: int | None) -> Calls:
        placement = place(self.model, self._views(cohort, mapped, n_jobs), len(cohort.samples), n_jobs)
        verdict, codes = mapped.verdict, placement.labels.copy()
        # Gains would rest on guesses of the absent markers. The classifier does without them.
        lacks = mapped.marked([batch for batch in mapped.batches if batch.adaptation.lacks_markers])
        if (lacks := lacks & (verdict.reasons == KNOWN)).any():
            codes[lacks] = verdict.nearest[lacks]
        codes, verdict = reconciled(codes, mapped, placement.nearest != LONELY)
        verdict = verdict._replace(nearest=np.where(mapped.is_judged, verdict.nearest, placement.nearest))
        evidence = placement.evidence
        if evidence is not None:
            chances = evidence.probability
            if lacks.any():
                chances[lacks] = verdict.probabilities[lacks].max(axis=1)
            evidence = evidence._replace(probability=np.where(codes < 0, np.nan, chances))
        return Calls(codes, verdict, placement.with_labels(codes, evidence))


@dataclass(frozen=True)
class Subtypes(Method):
    model: MontiModel

    name = "monti"

    @cached_property
    def levels(self) -> dict[str, GeneLevel]:
        return {level.name: level for level in self.model.scaler.levels}

    def expects(self, omic: str) -> tuple[np.ndarray, Scale]:
        return self.levels[omic].features, self.levels[omic].scale

    def projection(self, omic: Omic) -> Projection:
        return gene_projection(self.levels[omic.name], self.features(omic))

    def features(self, omic: Omic) -> Omic:
        level = self.levels[omic.name]
        match_features(omic, level.features, np.arange(len(level.features)))
        return as_genes(level, omic)

    def _place(self, cohort: Cohort, mapped: Mapped, n_jobs: int | None) -> MontiPlacement:
        placed = self.model.room_for(len(cohort.samples))
        for batch in mapped.batches:
            model = adapted_model(self.model, mapped.projections, batch.adaptation)
            model.fill(placed, cohort, batch.samples, n_jobs)
        return placed

    def embed(self, cohort: Cohort, mapped: Mapped, n_jobs: int | None) -> np.ndarray:
        return self._place(cohort, mapped, n_jobs).factors

    def call(self, cohort: Cohort, mapped: Mapped, n_jobs: int | None) -> Calls:
        placed = self._place(cohort, mapped, n_jobs)
        called = calls(placed.probabilities)
        codes, verdict = reconciled(called, mapped, called >= 0)
        return Calls(codes, verdict, placed)


def reconciled(codes: np.ndarray, mapped: Mapped, is_measured: np.ndarray) -> tuple[np.ndarray, Verdict]:
    """A method's calls without the samples that the classifier does not know, and a reason for every gap."""
    # It cannot object to a group that it has no model of.
    is_checked = mapped.is_judged & np.append(mapped.is_known, True)[codes]
    reasons = np.where(is_checked, mapped.verdict.reasons, KNOWN)
    reasons[(codes < 0) & (reasons == KNOWN)] = BETWEEN
    reasons[~is_measured] = NOT_MEASURED
    return np.where(reasons == KNOWN, codes, -1), mapped.verdict._replace(reasons=reasons)
