"""A query's samples through the reference's preparation and classifier, a batch at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from .._runtime.deferred import Deferred, results
from .._runtime.parallel import run_tasks
from .._runtime.sampling import draw_evenly
from ..groups.factor_model import FEWEST_MEMBERS
from ..omics.cohort import Cohort
from ..omics.matching import in_reference_order, match_features
from ..omics.matrix import Omic, name_order, without
from ..omics.notes import name_outliers
from ..omics.projection import Coordinates, Projection
from .adaptation import Adaptation, Raw, adapt_to, standardised
from .agreement import shows_groups
from .classifier import KNOWN, NEW, NOT_MEASURED, Classifier, Evidence, Part, Verdict, likeliest_two

MOST_FITTED, MOST_ADAPTED_ON = 4000, 2000
MOST_VALUES = 2**26  # held densely, in one omic
FEWEST_ROWS = 1000
UNFITTED = -2  # as a code: in no group, and with no part in the reference's preparation


class Batch(NamedTuple):
    number: int  # from 1, among the column's values, whose names may be patients'; 0 for those pooled
    samples: np.ndarray  # ascending places in the cohort
    drawn: np.ndarray  # those of them that the adaptation was estimated on
    adaptation: Adaptation


@dataclass(frozen=True)
class Mapped:
    verdict: Verdict
    coordinates: dict[str, Coordinates]  # of the omics for which they were asked
    batches: list[Batch]
    is_left_out: np.ndarray  # per sample: whether it is like those that a restricted run left out
    read: Callable[[np.ndarray], dict[str, Raw]]  # any of the samples, again

    def marked(self, is_chosen: Callable[[Adaptation], object]) -> np.ndarray:
        """True for the samples of some batches."""
        marks = np.zeros(len(self.verdict.reasons), bool)
        for batch in self.batches:
            marks[batch.samples] = bool(is_chosen(batch.adaptation))
        return marks

    def settled(self, own: np.ndarray | None) -> Verdict:
        """The verdict under a method's `own` probabilities, where it has any, and the batches' doubts."""
        verdict = self.verdict
        if own is not None:
            has_own = ~np.isnan(own[:, 0])
            probabilities = np.where(has_own[:, None], own, verdict.probabilities)
            reasons = np.where(has_own & (verdict.reasons == NOT_MEASURED), KNOWN, verdict.reasons)
            verdict = Verdict(probabilities, reasons, *likeliest_two(probabilities), *verdict[4:])
        # Even odds that the shift is right. If it is not, the values say nothing.
        if (is_doubted := self.marked(lambda each: each.doubt)).any():
            halved = (verdict.probabilities + 1 / verdict.probabilities.shape[1]) / 2
            verdict = verdict._replace(
                probabilities=np.where(is_doubted[:, None], halved, verdict.probabilities)
            )
        return verdict


def fit_classifier(
    cohort: Cohort, projections: Mapping[str, Projection], codes: np.ndarray, count: int
) -> Classifier:
    """Of the reference's groups. A negative code is none."""
    reader, labelled = _Reader(cohort, projections), np.flatnonzero(codes >= 0)
    labelled = labelled[name_order(cohort.samples[labelled])]
    drawn = labelled[draw_evenly(codes[labelled], reader.affordable(MOST_FITTED))]
    parts = {}
    for name, raw in reader.read(drawn).items():
        n_fitted = int(np.count_nonzero(codes[cohort.positions[name]] != UNFITTED))
        parts[name] = _hiding_the_rest(standardised(projections[name], raw), codes[drawn], n_fitted)
    return Classifier.fit(parts, codes[drawn], np.bincount(codes[labelled], minlength=count))


def fit_restricted(
    cohort: Cohort,
    projections: Mapping[str, Projection],
    codes: np.ndarray,
    count: int,
    outer: np.ndarray,
    within: np.ndarray,
) -> Classifier:
    """Of a run `within` some `outer` groups. Other kinds of sample are added, or they would pass for a shift.

    An outer group that holds the run's own groups, such as a second cohort, is no other kind.
    """
    codes, reader, n_groups = np.where(within, codes, UNFITTED), _Reader(cohort, projections), count
    own = fit_classifier(cohort, projections, codes, count)
    for group in np.unique(outer[~within & (outer >= 0)]):
        raws = reader.read(reader.draw(members := np.flatnonzero(~within & (outer == group))))
        parts = {name: standardised(projections[name], raws[name]) for name in own.omics.keys() & raws}
        parts = {name: part for name, part in parts.items() if len(part.at) >= FEWEST_MEMBERS}
        if parts and not shows_groups(own, parts):
            codes[members], n_groups = n_groups, n_groups + 1
    return own if n_groups == count else fit_classifier(cohort, projections, codes, n_groups)


def _hiding_the_rest(part: Part, codes: np.ndarray, n_samples: int) -> Part:
    """The groups' means and the overall one give the mean of the rest, who must thus not be one or two."""
    own = codes[part.at]
    sizes = np.bincount(own, minlength=1)
    n_rest = n_samples - sizes[sizes >= FEWEST_MEMBERS].sum()
    if not 0 < n_rest < FEWEST_MEMBERS:
        return part
    spared = np.flatnonzero(own == sizes.argmax())[: FEWEST_MEMBERS - n_rest]
    return Part(*(np.delete(each, spared, axis=0) for each in part))


def map_query(
    cohort: Cohort,
    projections: Mapping[str, Projection],
    classifier: Classifier,
    batches: Mapping[int, np.ndarray],
    *,
    n_groups: int,
    adapt: bool | Literal["never"] | None,
    onward: Mapping[str, Projection] | None,
    n_jobs: int | None,
) -> Mapped:
    """`batches` hold every sample once. The classifier's groups beyond `n_groups` are never called.

    With `adapt` "never" no sample has a bearing on another, not even on finding new kinds.
    The samples also get coordinates, unless `onward` is None. It has the projections that take those further.
    """
    reader, n = _Reader(cohort, projections), len(cohort.samples)
    verdict = Verdict.of_nothing(n, len(classifier.log_priors))
    outputs = {name: _Output(omic, projections[name], onward) for name, omic in cohort.omics.items()}

    def adapted(number: int) -> Batch:
        drawn = reader.draw(samples := batches[number])
        if adapt == "never":
            return Batch(
                number, samples, drawn, Adaptation.unshifted(classifier, projections, reader.columns)
            )
        return Batch(number, samples, drawn, adapt_to(classifier, projections, reader.read(drawn), adapt))

    found = run_tasks(adapted, list(batches), n_jobs=n_jobs, label="Adapting batches", local=True)
    n_absent = max((np.count_nonzero(each < 0) for each in reader.columns.values()), default=0)  # held as NaN
    step = min([MOST_VALUES // max(4 * n_absent, 4096), *(x.step for x in cohort.omics.values())])
    tasks = [
        (b.samples[start : start + step], b.adaptation)
        for b in found
        for start in range(0, len(b.samples), step)
    ]
    work = [reader.deferred(samples, partial(_judge, len(samples), own, onward)) for samples, own in tasks]
    judged = results(work, n_jobs=n_jobs, label="Placing samples")
    for (samples, _), (own_verdict, placed) in zip(tasks, judged, strict=True):
        for whole, own in zip(verdict, own_verdict, strict=True):
            whole[samples] = own
        for name, (at, *rest) in placed.items():
            outputs[name].add(reader.rows[name][samples[at]], *rest)
    for name, output in outputs.items():
        name_outliers(cohort.omics[name], np.flatnonzero(output.is_outlier))
    coordinates = {name: output.coordinates() for name, output in outputs.items() if onward is not None}
    return Mapped(verdict.among(n_groups), coordinates, found, verdict.nearest >= n_groups, reader.read)


def _judge(
    n_samples: int, adaptation: Adaptation, onward: Mapping[str, Projection] | None, raws: dict[str, Raw]
) -> tuple[Verdict, dict[str, tuple[np.ndarray, ...]]]:
    """Also, by omic: the measured samples, the outliers among them, and any coordinates and residuals."""
    placed: dict[str, tuple[np.ndarray, ...]] = {}
    evidence, is_outlier = {}, np.zeros(n_samples, bool)
    for name, (at, block, columns) in raws.items():
        projection, columns = adaptation.projections[name], adaptation.columns.get(name, columns)
        part = projection.standardise(in_reference_order(block, columns))
        at = at[part.rows]
        placed[name] = (at, part.is_outlier)
        if onward is not None:
            found = projection.project(part, columns)
            placed[name] += (
                onward[name].project(onward[name].standardise(found[0])) if name in onward else found
            )
        if model := adaptation.classifier.omics.get(name):
            is_odd = part.is_outlier | (name in adaptation.unlike)
            usual, new_means = without(part.block, is_odd), adaptation.new_means.get(name)
            evidence[name] = Evidence(
                at[~is_odd], model.groups.distances(usual, projection.centre, new_means)
            )
            is_outlier[at[is_odd]] = True
    verdict = adaptation.classifier.judge(evidence, n_samples, adaptation.allowances)
    verdict.reasons[is_outlier & (verdict.reasons == NOT_MEASURED)] = NEW
    return verdict, placed


class _Output:
    """By an omic's own rows."""

    def __init__(self, omic: Omic, projection: Projection, onward: Mapping[str, Projection] | None) -> None:
        n, width = len(omic.samples), 0 if onward is None else onward.get(omic.name, projection).n_dimensions
        self.is_measured, self.is_outlier = np.zeros((2, n), bool)
        self.values, self.residuals = np.zeros((n, width), np.float32), np.zeros(n, np.float32)

    def add(self, rows: np.ndarray, is_outlier: np.ndarray, *coordinates: np.ndarray) -> None:
        self.is_measured[rows], self.is_outlier[rows] = True, is_outlier
        if coordinates:
            self.values[rows], self.residuals[rows] = coordinates

    def coordinates(self) -> Coordinates:
        kept = slice(None) if self.is_measured.all() else self.is_measured
        return Coordinates(np.flatnonzero(self.is_measured), self.values[kept], self.residuals[kept])


class _Reader:
    """Any of a cohort's samples, with the columns that match the reference's features."""

    def __init__(self, cohort: Cohort, projections: Mapping[str, Projection]) -> None:
        self.names, self.omics, self.rows, self.columns = cohort.samples, cohort.omics, {}, {}
        for name, omic in cohort.omics.items():
            self.columns[name] = match_features(omic, projections[name].features)
            self.rows[name] = np.full(len(cohort.samples), -1)
            self.rows[name][cohort.positions[name]] = np.arange(len(omic.samples))
        self.widest = max((len(projections[name].scaling.kept) for name in cohort.omics), default=1)

    def affordable(self, n_samples: int) -> int:
        return min(n_samples, max(MOST_VALUES // max(self.widest, 1), FEWEST_ROWS))

    def draw(self, samples: np.ndarray) -> np.ndarray:
        """Evenly among the sets of omics, so that one which few samples have is still seen."""
        samples, patterns = samples[name_order(self.names[samples])], np.zeros(len(samples))
        for place, rows in enumerate(self.rows.values()):
            patterns += (rows[samples] >= 0) * 2.0**place
        return samples[draw_evenly(patterns, self.affordable(MOST_ADAPTED_ON))]

    def read(self, samples: np.ndarray) -> dict[str, Raw]:
        """Of the omics that any of them has. Rows are in the order of `samples`."""
        return self.deferred(samples, dict).result()

    def deferred(self, samples: np.ndarray, task: Callable[[dict[str, Raw]], object]) -> Deferred:
        """The `task` of what `read` would return."""
        raws = {}
        for name, omic in self.omics.items():
            rows = self.rows[name][samples]
            if len(at := np.flatnonzero(rows >= 0)):
                raws[name] = Deferred(partial(Raw, at, columns=self.columns[name]), omic.deferred(rows[at]))
        names = list(raws)
        return Deferred(lambda *read: task(dict(zip(names, read, strict=True))), *raws.values())
