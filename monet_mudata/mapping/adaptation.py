"""What one batch of a query needs before it can be judged, estimated on some of its samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..omics.clr import as_counts
from ..omics.imputation import fill_gaps
from ..omics.matching import in_reference_order
from ..omics.matrix import Block, dense, feature_moments, take_columns
from ..omics.projection import Projection, is_measured
from .classifier import Classifier, Part
from .clusters import NEW_SHARE, NEW_SHARE_IF_SHIFTED, cluster_query, new_clusters
from .limits import statistics, varies_like_noise
from .shifts import Shift, could_be_new_kind, estimate_shifts, matched_to, varies_like_one_group

FEWEST_TO_ADAPT = 10
# A feature is zero-filled if the reference's samples would all be zero in it with less than this chance.
CHANCE_OF_ZEROS = 1e-5
LEAST_SEPARATION_LEFT = 0.5
LEVELS_LEFT_BY_CENTRING = 0.1  # of the deviation of the features' means in the reference


class Pilot(NamedTuple):
    """Some samples of a batch, in one omic."""

    at: np.ndarray  # their places among the batch's pilot samples
    block: Block  # as the query has it
    columns: np.ndarray  # for each of the reference's features, its column in the block or -1


@dataclass(frozen=True)
class Adaptation:
    classifier: Classifier  # without the absent features
    projections: dict[str, Projection]  # which remove the shifts
    columns: dict[str, np.ndarray]  # also -1 for a zero-filled feature
    estimated: list[str] = field(default_factory=list)  # the omics with enough samples for what follows
    shifts: dict[str, Shift] = field(default_factory=dict)
    lacks_markers: bool = False  # the absent features are most of what tells some two groups apart
    noisy: list[str] = field(default_factory=list)  # omics whose shift was left in, as they look like noise
    is_in_doubt: bool = False  # a shift was left in, as it may be a new kind of sample
    is_centred: bool = False  # it is of one group, and centring has erased which
    new_means: dict[str, np.ndarray] = field(default_factory=dict)  # of the query's clusters that are new
    allowances: dict[str, np.ndarray] = field(default_factory=dict)  # see `Classifier.judge`

    def is_absent(self, omic: str) -> np.ndarray:
        """Of the features that the reference uses."""
        return self.columns[omic][self.projections[omic].scaling.kept] < 0

    def parts(self, pilots: Mapping[str, Pilot]) -> dict[str, Part]:
        """As the classifier takes them. They are dense, so many batches' must not be kept."""
        found = {
            name: standardised(self.projections[name], pilots[name]._replace(columns=self.columns[name]))
            for name in self.estimated
        }
        return {name: part for name, part in found.items() if len(part.at)}


def adapt_to(
    classifier: Classifier,
    projections: Mapping[str, Projection],
    pilots: Mapping[str, Pilot],
    adapt: bool | None,
) -> Adaptation:
    """With `adapt` None a shift is removed unless it could be a new kind of sample; with False never."""
    pilots = {name: _without_zero_filled(projections[name], pilot) for name, pilot in pilots.items()}
    found = _unshifted(classifier, projections, pilots)
    modelled = {name: pilot for name, pilot in pilots.items() if name in classifier.omics}
    given = {name: _unclipped(projections[name], pilot) for name, pilot in modelled.items()}
    given = {name: part for name, part in given.items() if _has_enough_samples(part)}
    if not given:
        return found
    n_samples = max(pilot.at.max() + 1 for pilot in modelled.values())
    clusters = cluster_query(found.classifier, given, n_samples)
    if adapt is not False:
        found = _shifted(found, given, clusters, is_forced=adapt is True)
    found = replace(found, estimated=list(given))
    del given  # dense, like the parts that follow
    return _with_new_clusters(found, found.parts(pilots), clusters)


def standardised(projection: Projection, pilot: Pilot) -> Part:
    """Dense, and measured from the reference's centre."""
    rows, block, _, is_wild = projection.standardise(in_reference_order(pilot.block, pilot.columns))
    return Part(pilot.at[rows[~is_wild]], dense(block)[~is_wild] - projection.centre)


def _unshifted(
    classifier: Classifier, projections: Mapping[str, Projection], pilots: Mapping[str, Pilot]
) -> Adaptation:
    """The reference without the features that the batch lacks."""
    columns = {name: pilot.columns for name, pilot in pilots.items()}
    found = Adaptation(classifier, {name: projections[name] for name in pilots}, columns)
    left = classifier.without({name: found.is_absent(name) for name in pilots})
    return replace(found, classifier=left, lacks_markers=_lacks_markers(classifier, left))


def _has_enough_samples(part: Part) -> bool:
    """Copies of one sample would pass its noise off as a shift."""
    return len({hash(row.tobytes()) for row in part.values}) >= FEWEST_TO_ADAPT


def _shifted(found: Adaptation, parts: dict[str, Part], clusters: np.ndarray, is_forced: bool) -> Adaptation:
    """With its shifts removed, but for those that would make noise or a new kind look like a group."""
    classifier, projections = found.classifier, found.projections
    # An added constant and a factor, as they move standardised values.
    units = {
        name: np.stack([1 / projections[name].scaling.spreads, projections[name].centre]) for name in parts
    }
    shifts = estimate_shifts(classifier, parts, units, clusters)
    if is_forced or not shifts:
        return _with_shifts(found, shifts)
    noisy = [name for name in shifts if varies_like_noise(classifier.omics[name].groups, parts[name].values)]
    is_centred = all(_is_centred(projections[name], found.is_absent(name), parts[name]) for name in parts)
    if is_centred and varies_like_one_group(classifier, parts):
        return replace(_with_shifts(found, shifts), is_centred=True)
    if not noisy and could_be_new_kind(classifier, parts, units, shifts):
        return replace(found, is_in_doubt=True)
    return _with_shifts(
        replace(found, noisy=noisy), {name: shifts[name] for name in shifts if name not in noisy}
    )


def _is_centred(projection: Projection, is_absent: np.ndarray, part: Part) -> bool:
    """Whether the features all have one mean, which the reference's do not."""
    means = (part.values.mean(axis=0) + projection.centre) * projection.scaling.spreads
    found, usual = (each[~is_absent].std() for each in (means, projection.scaling.means))
    return bool(found < LEVELS_LEFT_BY_CENTRING * usual)


def _lacks_markers(whole: Classifier, left: Classifier) -> bool:
    return any(
        (left.omics[name].groups.between < LEAST_SEPARATION_LEFT * omic.groups.between - 1).any()
        for name, omic in whole.omics.items()
    )


def _without_zero_filled(projection: Projection, pilot: Pilot) -> Pilot:
    scaling, scale = projection.scaling, projection.normalisation.scale
    if scale.kind == "binary" or projection.recipe == "embedding":
        return pilot
    present = np.flatnonzero(pilot.columns[scaling.kept] >= 0)
    means, variances = feature_moments(take_columns(pilot.block, pilot.columns[scaling.kept[present]]))
    # By Cauchy and Schwarz, at most this share of a feature is zero. Centred values are hardly ever.
    zeros = 0.1 if scale.is_signed else scaling.spreads**2 / (scaling.spreads**2 + scaling.means**2)
    is_unlikely = np.broadcast_to(zeros, scaling.means.shape)[present] ** len(pilot.at) < CHANCE_OF_ZEROS
    columns = pilot.columns.copy()
    filled = present[(means == 0) & (variances == 0) & is_unlikely]
    # Samples without any value are another matter, which the preparation deals with.
    columns[scaling.kept[filled if len(filled) < len(present) else []]] = -1
    return pilot._replace(columns=columns)


def _unclipped(projection: Projection, pilot: Pilot) -> Part:
    """Like `standardised`, but the caps move with each feature's mean, or they would hide a large shift."""
    normalisation, scaling = projection.normalisation, projection.scaling
    block = as_counts(in_reference_order(pilot.block, pilot.columns), projection.clr_divisors)
    block, is_wild = normalisation.gap_rules.apply(block)
    rows = np.flatnonzero(is_measured(block, projection.recipe) & ~is_wild)
    values = dense(take_columns(normalisation.rescale(block[rows]), scaling.kept))
    means, variances = (each.astype(np.float32) for each in feature_moments(values))
    means = np.where(pilot.columns[scaling.kept] < 0, scaling.means, means)
    values -= means
    widening = max(float(np.median(np.sqrt(variances) / scaling.spreads)), 1)
    floors, ceilings = ((cap - scaling.means) * widening for cap in (scaling.floors, scaling.ceilings))
    np.clip(values, floors, ceilings, values)
    values /= scaling.spreads
    fill_gaps(values, np.zeros(len(means), np.float32), projection.factors, projection.gap_offsets)
    values += means / scaling.spreads - projection.centre
    return Part(pilot.at[rows], values)


def _with_shifts(found: Adaptation, shifts: dict[str, Shift]) -> Adaptation:
    shifts = {name: shift for name, shift in shifts.items() if shift.is_clear}
    moved = {
        name: found.projections[name].shifted(shift.scale, shift.offset) for name, shift in shifts.items()
    }
    matched = matched_to(found.classifier, shifts)
    return replace(found, classifier=matched, projections=found.projections | moved, shifts=shifts)


def _with_new_clusters(found: Adaptation, parts: Mapping[str, Part], clusters: np.ndarray) -> Adaptation:
    classifier = found.classifier
    memberships = classifier.memberships(parts, clusters.shape[1])
    least_share = NEW_SHARE_IF_SHIFTED if found.shifts else NEW_SHARE
    new = clusters[new_clusters(classifier, parts, memberships, clusters, least_share)]
    means, allowances = {}, {}
    for name, (at, values) in parts.items():
        omic, members = classifier.omics[name], new[:, at]
        sizes = members.sum(axis=1, keepdims=True)
        means[name] = np.where(sizes > 0, members @ values / np.maximum(sizes, 1), np.nan).astype(np.float32)
        if found.shifts and (is_known := ~members.any(axis=0)).any():
            own = memberships[name][is_known].argmax(axis=1)
            distances = omic.groups.distances(values[is_known])
            within = distances.within_span[np.arange(len(own)), own]
            allowances[name] = omic.limits.allowance(
                omic.groups, statistics(omic.groups, distances, within), own
            )
    return replace(found, new_means=means, allowances=allowances)
