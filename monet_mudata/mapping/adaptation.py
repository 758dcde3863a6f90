"""What one batch of a query needs before it can be judged, estimated on some of its samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..omics.clr import as_counts
from ..omics.imputation import fill_gaps
from ..omics.matching import in_reference_order
from ..omics.matrix import Block, dense, feature_moments, stored_values, take_columns, totals, with_values
from ..omics.projection import Projection, is_measured
from .agreement import ALIKE, UNLIKE, agreement, shows_groups
from .classifier import Classifier, Part
from .clusters import cluster_query, new_clusters, votes_of
from .limits import statistics
from .shifts import Shift, estimate_shifts, has_shift, matched_to

FEWEST_TO_ADAPT = 10
# A feature is zero-filled if the reference's samples would all be zero in it with less than this chance.
CHANCE_OF_ZEROS = 1e-5
CLEARLY_BETTER = 0.1  # in agreement
ONE_GROUP = (
    "The query is shifted or centred on itself, and varies like a single group. Its values cannot tell which "
    "group that is, or whether the reference has it."
)
UNEARNED = (
    "The query's features are not correlated enough as in the reference, so no shift was removed. It may be "
    "another tissue, or mostly a kind that the reference lacks."
)


class Raw(NamedTuple):
    """Those of some samples that have an omic."""

    at: np.ndarray  # their places among the samples
    block: Block  # as the query has it
    columns: np.ndarray  # for each of the reference's features, its column in the block or -1


@dataclass(frozen=True)
class Adaptation:
    classifier: Classifier  # without the absent features
    projections: dict[str, Projection]  # which remove the shifts
    columns: dict[str, np.ndarray]  # also -1 for a zero-filled feature
    shifts: dict[str, Shift] = field(default_factory=dict)
    unlike: list[str] = field(default_factory=list)  # omics that vary quite otherwise, and have no say
    doubt: str | None = None  # why its shift is not settled
    new_means: dict[str, np.ndarray] = field(default_factory=dict)  # of the query's clusters that are new
    allowances: dict[str, np.ndarray] = field(default_factory=dict)  # see `Classifier.judge`

    @classmethod
    def unshifted(
        cls, classifier: Classifier, projections: Mapping[str, Projection], columns: dict[str, np.ndarray]
    ) -> "Adaptation":
        found = cls(classifier, dict(projections), columns)
        return replace(
            found, classifier=classifier.without({name: found.is_absent(name) for name in columns})
        )

    def is_absent(self, omic: str) -> np.ndarray:
        """Of the features that the reference uses."""
        return self.columns[omic][self.projections[omic].scaling.kept] < 0

    def parts(self, raws: Mapping[str, Raw]) -> dict[str, Part]:
        """As the classifier takes them. They are dense, so many batches' must not be kept."""
        found = {
            name: standardised(self.projections[name], raw._replace(columns=self.columns[name]))
            for name, raw in raws.items()
            if name in self.classifier.omics and name not in self.unlike
        }
        return {name: part for name, part in found.items() if len(part.at)}


class _Attempt(NamedTuple):
    agreement: float
    adaptation: Adaptation
    by_omic: dict[str, float]


def adapt_to(
    classifier: Classifier, projections: Mapping[str, Projection], raws: Mapping[str, Raw], adapt: bool | None
) -> Adaptation:
    """With `adapt` None a shift is removed if the query then agrees with the reference; with False never."""
    raws = {name: _without_zero_filled(projections[name], raw) for name, raw in raws.items()}
    found = Adaptation.unshifted(classifier, projections, {name: raw.columns for name, raw in raws.items()})
    given = {name: _unclipped(projections[name], raws[name]) for name in classifier.omics if name in raws}
    for name in list(given):  # copies of one sample would pass its noise off as a shift
        if len({hash(row.tobytes()) for row in given[name].values}) < FEWEST_TO_ADAPT:
            del given[name]
    if not given:
        return found
    classifier, raws = found.classifier, {name: raws[name] for name in given}
    clusters = cluster_query(classifier, given, max(raw.at.max() + 1 for raw in raws.values()))
    is_shifted = adapt is not False and has_shift(classifier, given, clusters)
    is_centred = any(_is_centred(found, *each) for each in given.items())
    # An added constant and a factor, as they move standardised values.
    units = {
        name: np.stack([1 / projections[name].scaling.spreads, projections[name].centre]) for name in given
    }
    if adapt is False or not (is_shifted or is_centred):
        return _with_shifts(found, {}, raws, clusters)[0]

    def attempt(shifts: dict[str, Shift], clusters: np.ndarray) -> _Attempt:
        return _assessed(*_with_shifts(found, shifts, raws, clusters))

    best = attempt(estimate_shifts(classifier, given, clusters, units) if is_shifted else {}, clusters)
    if is_shifted and best.agreement < 1 - CLEARLY_BETTER and shows_groups(classifier, given):
        # A new kind may have outvoted the groups. Or means cannot be trusted, not even to show new kinds.
        voted = estimate_shifts(classifier, given, clusters, units, votes_of(classifier, given, clusters))
        noisy = estimate_shifts(classifier, given, clusters, None)
        others = attempt(voted, clusters), attempt(noisy, clusters[:0])
        best = max([best, *others], key=lambda each: each.agreement + CLEARLY_BETTER * (each is best))
    if adapt:
        return replace(best.adaptation, doubt=None)
    by_omic = best.by_omic
    if best.agreement < ALIKE:
        best = attempt({}, clusters)
    is_earned = best.agreement >= ALIKE
    least = ALIKE if is_centred and not is_earned else UNLIKE  # centring cannot be left in
    unlike = [name for name, own in best.by_omic.items() if max(own, by_omic.get(name, 0)) < least]
    return replace(best.adaptation, unlike=unlike, doubt=best.adaptation.doubt if is_earned else UNEARNED)


def standardised(projection: Projection, raw: Raw) -> Part:
    """Dense, and measured from the reference's centre."""
    rows, block, _, is_outlier = projection.standardise(in_reference_order(raw.block, raw.columns))
    return Part(raw.at[rows[~is_outlier]], dense(block)[~is_outlier] - projection.centre)


def among(parts: Mapping[str, Part], is_chosen: np.ndarray) -> dict[str, Part]:
    """Some samples, in the omics that enough of them have."""
    found = {name: Part(at[is_chosen[at]], values[is_chosen[at]]) for name, (at, values) in parts.items()}
    return {name: part for name, part in found.items() if len(part.at) >= FEWEST_TO_ADAPT}


def _assessed(found: Adaptation, parts: Mapping[str, Part], is_new: np.ndarray) -> _Attempt:
    """By its best omic, without new kinds; but any kind fits one group, once the others are called new."""
    classifier, known = found.classifier, among(parts, ~is_new)
    if not (has_groups := shows_groups(classifier, known)):
        known = among(parts, np.ones_like(is_new))
    memberships = classifier.memberships(known, len(is_new))
    by_omic = {
        name: agreement(classifier.omics[name].groups, values, memberships[name].mean(axis=0), has_groups)
        for name, (_, values) in known.items()
    }
    best = max(by_omic.values(), default=0) * (has_groups or is_new.mean() < 0.2)
    return _Attempt(best, replace(found, doubt=None if has_groups else ONE_GROUP), by_omic)


def _is_centred(found: Adaptation, name: str, part: Part) -> bool:
    """Whether the features' means are far more alike than chance would leave them."""
    projection, is_present = found.projections[name], ~found.is_absent(name)
    values = ((part.values + projection.centre) * projection.scaling.spreads)[:, is_present]
    return bool(values.mean(axis=0).var() * len(values) < 0.1 * values.var(axis=0).mean())


def _without_zero_filled(projection: Projection, raw: Raw) -> Raw:
    scaling, scale = projection.scaling, projection.normalisation.scale
    if scale.kind == "binary" or projection.recipe == "embedding":
        return raw
    present = np.flatnonzero(raw.columns[scaling.kept] >= 0)
    means, variances = feature_moments(block := take_columns(raw.block, raw.columns[scaling.kept[present]]))
    is_missing = totals(with_values(block, np.isnan(stored_values(block))), 0) == len(raw.at)
    # By Cauchy and Schwarz, at most this share of a feature is zero. Centred values are hardly ever.
    zeros = 0.1 if scale.is_signed else scaling.spreads**2 / (scaling.spreads**2 + scaling.means**2)
    is_unlikely = np.broadcast_to(zeros, scaling.means.shape)[present] ** len(raw.at) < CHANCE_OF_ZEROS
    columns = raw.columns.copy()
    filled = present[is_missing | ((means == 0) & (variances == 0) & is_unlikely)]
    # Samples without any value are another matter, which the preparation deals with.
    columns[scaling.kept[filled if len(filled) < len(present) else []]] = -1
    return raw._replace(columns=columns)


def _unclipped(projection: Projection, raw: Raw) -> Part:
    """Like `standardised`, but the caps move with each feature's mean, or they would hide a large shift."""
    normalisation, scaling = projection.normalisation, projection.scaling
    block = as_counts(in_reference_order(raw.block, raw.columns), projection.clr_divisors)
    block, is_outlier = normalisation.gap_rules.apply(block)
    rows = np.flatnonzero(is_measured(block, projection.recipe) & ~is_outlier)
    values = dense(take_columns(normalisation.rescale(block[rows]), scaling.kept))
    means, variances = (each.astype(np.float32) for each in feature_moments(values))
    means = np.where(raw.columns[scaling.kept] < 0, scaling.means, means)
    values -= means
    widening = max(float(np.median(np.sqrt(variances) / scaling.spreads)), 1)
    floors, ceilings = ((cap - scaling.means) * widening for cap in (scaling.floors, scaling.ceilings))
    np.clip(values, floors, ceilings, values)
    values /= scaling.spreads
    fill_gaps(values, np.zeros(len(means), np.float32), projection.factors, projection.gap_offsets)
    values += means / scaling.spreads - projection.centre
    return Part(raw.at[rows], values)


def _with_shifts(
    found: Adaptation, shifts: dict[str, Shift], raws: Mapping[str, Raw], clusters: np.ndarray
) -> tuple[Adaptation, dict[str, Part], np.ndarray]:
    """The adaptation that removes them, the samples under it, and which of those are in new clusters."""
    moved = {name: found.projections[name].shifted(each.scale, each.offset) for name, each in shifts.items()}
    classifier = matched_to(found.classifier, shifts)
    found = replace(found, classifier=classifier, projections=found.projections | moved, shifts=shifts)
    memberships = classifier.memberships(parts := found.parts(raws), clusters.shape[1])
    new = clusters[new_clusters(classifier, parts, memberships, clusters, bool(shifts))]
    means, allowances = {}, {}
    for name, (at, values) in parts.items():
        omic, members = classifier.omics[name], new[:, at]
        sizes = members.sum(axis=1, keepdims=True)
        means[name] = np.where(sizes > 0, members @ values / np.maximum(sizes, 1), np.nan).astype(np.float32)
        if shifts and (is_known := ~members.any(axis=0)).any():
            own = memberships[name][is_known].argmax(axis=1)
            allowances[name] = omic.limits.allowance(
                statistics(omic.groups, omic.groups.distances(values[is_known]), own), own
            )
    return replace(found, new_means=means, allowances=allowances), parts, new.any(axis=0)
