"""What each module is: distinct, a slice of a continuum, a mixture of two others, or technical."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..groups.gaps import GAP_LEVEL
from ..inputs.confounders import Confounder
from ..monet.estimator import Monet
from ..monet.evidence import Assessor, ModuleEvidence
from ..monet.mixtures import find_blends, find_doublets
from ..monet.placement import Placement
from ..omics.cohort import Cohort
from ..stats.artefacts import batch_twins, explained_share, is_outlying
from ..weighting.clusters import CLEAR_GAP

# In a reason, {0} and so on stand for the modules, whose names may change.
DISTINCT = (
    "A gap parts it from every other type. The nearest is {{{other}}}, from which {omic} tells it best."
)
SLICE = "No gap parts it from {{{other}}}, so their border could lie elsewhere. They differ most in {omic}."
DOUBLETS = "Its cells are like sums of a cell of {{{0}}} and one of {{{1}}}. Remove them as doublets."
BLEND = "It lies half way between {{{0}}} and {{{1}}}, as doublets or mixed samples of them would."
DAMAGED = "Its median {name} is {own:.2g}, against {usual:.2g} in all samples. Remove damaged samples."
TECHNICAL = {
    "damage": "{name} explains how it differs from {{{other}}}. Remove damaged samples, and run again.",
    "depth": "It is shallower than {{{other}}}, and {name} explains how they differ. Remove shallow samples.",
    "quality": "{name} explains how it differs from {{{other}}}. If unwanted, pass it as a covariate.",
    "batch": "It shares no {name} with {{{other}}}. If those are batches, pass that column as the batch key.",
}


class Verdict(NamedTuple):
    verdict: str
    reason: str


def judge(
    estimator: Monet, cohort: Cohort, confounders: Sequence[Confounder], of_samples: bool
) -> tuple[Placement, list[Verdict]]:
    """The modules' verdicts, and the placement in which doublets have a low probability."""
    placement, evidence, mixtures = estimator.placement_, estimator.evidence_, {}
    if evidence is None or placement.evidence is None:
        return placement, []
    if of_samples and (
        doublets := find_doublets(
            cohort, estimator.model_, placement, evidence.separations > CLEAR_GAP, estimator.n_jobs
        )
    ):
        mixtures = {module: DOUBLETS.format(*parents) for module, parents in doublets.parents.items()}
        discounted = placement.evidence._replace(
            probability=placement.evidence.probability * doublets.discounts
        )
        placement = placement.with_labels(placement.labels, discounted)
    elif of_samples:
        assessor = Assessor.read(estimator.model_["assessor"], placement.omics)
        sizes = estimator.modules_["size"].to_numpy()
        blends = find_blends(assessor, sizes, evidence.gaps <= GAP_LEVEL)
        mixtures = {module: BLEND.format(*parents) for module, parents in blends.items()}
    technical = [each for each in confounders if each.kind]
    return placement, _verdicts(placement, evidence, mixtures, technical)


def _verdicts(
    placement: Placement,
    evidence: ModuleEvidence,
    mixtures: Mapping[int, str],
    confounders: Sequence[Confounder],
) -> list[Verdict]:
    """An artefact that touches a type does not make a slice of it, so those are judged first."""
    count = len(evidence.gaps)
    separations = np.nan_to_num(evidence.separations, nan=np.inf) + np.diag(np.full(count, np.inf))
    found = {module: Verdict("mixture", reason) for module, reason in mixtures.items()}
    to_types = np.where(np.isin(range(count), list(mixtures)), np.inf, separations)
    for confounder in confounders:
        for module, reason in _technical(placement, to_types, confounder):
            found.setdefault(module, Verdict("technical", reason))
    verdicts = []
    for module in range(count):
        other = _least(-np.nan_to_num(evidence.gaps[module], nan=-1), {module, *found})
        is_apart = evidence.gaps[module, other] <= GAP_LEVEL
        other = _least(separations[module], {module, *found}) if is_apart else other
        omic = _literal(placement.omics[np.nan_to_num(evidence.aucs[:, module, other]).argmax()])
        reason = (DISTINCT if is_apart else SLICE).format(other=other, omic=omic)
        verdicts.append(found.get(module, Verdict("distinct" if is_apart else "slice", reason)))
    return verdicts


def _least(values: np.ndarray, excluded: set[int]) -> int:
    """The place of the least value that is not excluded, or else of the least."""
    order = np.argsort(values, kind="stable")
    return int(next((place for place in order if place not in excluded), order[0]))


def _technical(
    placement: Placement, separations: np.ndarray, confounder: Confounder
) -> Iterator[tuple[int, str]]:
    """The modules that seem to be a neighbour but for this confounder, each with the reason."""
    assert placement.embedding is not None and confounder.kind is not None
    name, values, kind, labels = (
        _literal(confounder.name),
        confounder.values,
        confounder.kind,
        placement.labels,
    )
    if kind == "batch":
        twins = enumerate(batch_twins(labels, values.array, separations))
        yield from ((at, TECHNICAL[kind].format(name=name, other=twin)) for at, twin in twins if twin >= 0)
        return
    for module, distances in enumerate(separations):
        other = _least(distances, {module})
        rows = np.flatnonzero((labels == module) | (labels == other))
        is_own, numbers = labels[rows] == module, values.to_numpy()[rows]
        own, others = (pd.Series(numbers[side]).median() for side in (is_own, ~is_own))
        if kind == "damage" and is_outlying(own, values):
            yield module, DAMAGED.format(name=name, own=own, usual=values.median())
        is_worse = {"damage": own > others, "depth": own < others}.get(kind, True)
        numbers = np.log1p(numbers.clip(0)) if kind == "depth" else numbers
        if is_worse and explained_share(placement.embedding[rows], is_own, numbers) > 0.5:
            yield module, TECHNICAL[kind].format(name=name, other=other)


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
