"""Calls, probabilities and unknowns from the groups' models in all omics, calibrated on held-out samples."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..groups.calibration import fit_sharpness, softmax
from ..groups.factor_model import Distances, GroupModel
from ..groups.folds import deal
from .limits import MOST_DEVIATIONS, Limits, statistics
from .markers import Markers

REASONS = ("new", "between", "not measured")
KNOWN, NEW, BETWEEN, NOT_MEASURED = -1, 0, 1, 2

N_FOLDS = 4
ENOUGH_HELD_OUT = 1000
MISLABELLED_SHARE = 0.002  # calibration forgives this many
MOST_SHARPNESS = np.exp(0.5)
LEAST_MIXED = 0.3  # of the lesser group, in a sample that is between two


class Part(NamedTuple):
    """Those of some samples that have an omic."""

    at: np.ndarray  # their places among the samples
    values: np.ndarray


class Evidence(NamedTuple):
    at: np.ndarray
    distances: Distances


class Verdict(NamedTuple):
    probabilities: np.ndarray  # samples x groups; NaN without any omic
    reasons: np.ndarray  # KNOWN, or a place in REASONS
    nearest: np.ndarray  # the likeliest group; -1 without any omic
    rivals: np.ndarray  # the second likeliest
    omics: np.ndarray  # the place of the omic in which a sample fits its nearest group least
    misfits: np.ndarray  # its deviations from the group there; infinite if it is noise

    @classmethod
    def of_nothing(cls, n_samples: int, n_groups: int) -> "Verdict":
        chances = np.full((n_samples, n_groups), np.nan, np.float32)
        reasons = np.full(n_samples, NOT_MEASURED)
        nearest, rivals, omics = np.full((3, n_samples), -1, np.int32)
        return cls(chances, reasons, nearest, rivals, omics, np.zeros(n_samples, np.float32))

    def among(self, n_groups: int) -> "Verdict":
        """For the first groups only. A sample of any other is new to them."""
        nearest, rivals = (np.where(each < n_groups, each, -1) for each in (self.nearest, self.rivals))
        return self._replace(
            probabilities=self.probabilities[:, :n_groups],
            reasons=np.where(self.nearest < n_groups, self.reasons, NEW),
            nearest=nearest,
            rivals=rivals,
        )


def likeliest_two(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first is -1 where there are no probabilities."""
    ranked = np.nan_to_num(probabilities)
    nearest = ranked.argmax(axis=1)
    ranked[np.arange(len(ranked)), nearest] = -1
    return np.where(np.isnan(probabilities[:, 0]), -1, nearest), ranked.argmax(axis=1)


@dataclass(frozen=True)
class OmicModel:
    groups: GroupModel
    limits: Limits
    markers: Markers
    sharpness: np.ndarray  # scales the log likelihoods: when the omic is alone, and beside all others


def log_odds(model: GroupModel, distances: Distances, sharpness: np.ndarray | float = 1.0) -> np.ndarray:
    """Against the likeliest group. One that the omic does not know stands where its samples at large do."""
    is_known, scores = model.counts > 0, model.log_density(model.unbiased(distances)) * sharpness
    scores = scores - scores.max(axis=1, where=is_known, initial=-np.inf, keepdims=True)
    if not is_known.all():
        scores[:, ~is_known] = np.log(np.exp(scores[:, is_known]).mean(axis=1, keepdims=True))
    return scores


@dataclass(frozen=True)
class Classifier:
    omics: dict[str, OmicModel]
    log_priors: np.ndarray

    @classmethod
    def fit(cls, parts: Mapping[str, Part], codes: np.ndarray, sizes: np.ndarray) -> "Classifier":
        """From some of the reference's samples. `sizes` are the groups' in the whole of it."""
        count = len(sizes)
        # Half way to equal priors: a query's composition is related to the reference's, but not the same.
        log_priors = (np.log(np.maximum(sizes, 1)) / 2).astype(np.float32)
        folds = deal(codes, np.arange(len(codes)), N_FOLDS, 0)
        n_folds = min(-(-ENOUGH_HELD_OUT * N_FOLDS // max(len(codes), 1)), N_FOLDS)
        omics, scores = {}, []
        for name, part in parts.items():
            if not part.values.size:  # a constant omic has no features left
                continue
            if np.count_nonzero((groups := GroupModel.fit(part.values, codes[part.at], count)).counts):
                held_out, limits = _held_out(part, codes, folds, n_folds, count)
                own = codes[part.at]
                markers = Markers.of(groups, (part.values - groups.means[own])[groups.counts[own] > 0])
                omics[name] = OmicModel(groups, limits, markers, np.ones(2))
                scores.append(held_out[folds < n_folds])
        if not omics:
            return cls({}, log_priors)
        stacked, own = np.array(scores), codes[folds < n_folds]
        calibrate = partial(
            fit_sharpness, codes=own, log_priors=log_priors, most=MOST_SHARPNESS, forgiven=MISLABELLED_SHARE
        )
        alone = np.concatenate([calibrate(each[None], expected=np.exp(-1)) for each in stacked])
        together = calibrate(stacked, expected=alone) if len(alone) > 1 else alone
        fitted = zip(omics.items(), alone, together, strict=True)
        return cls(
            {name: replace(omic, sharpness=np.array(both)) for (name, omic), *both in fitted}, log_priors
        )

    @property
    def is_known(self) -> np.ndarray:
        """Per group: whether any omic has a model of it."""
        return sum((omic.groups.counts for omic in self.omics.values()), np.zeros(len(self.log_priors))) > 0

    def without(self, is_absent: Mapping[str, np.ndarray]) -> "Classifier":
        """The classifier of a query that lacks these features."""
        omics = dict(self.omics)
        for name in self.omics.keys() & is_absent:
            left = (omic := omics[name]).groups.without(is_absent[name])
            omics[name] = replace(omic, groups=left, limits=omic.limits.without(omic.groups, left))
        return replace(self, omics=omics)

    def memberships(self, parts: Mapping[str, Part], n_samples: int) -> dict[str, np.ndarray]:
        """By omic, samples x groups: 1 for the likeliest by all omics, of the groups that this one knows."""
        models = {name: self.omics[name].groups for name in parts}
        evidence = {
            name: Evidence(at, models[name].distances(values)) for name, (at, values) in parts.items()
        }
        chances = self.probabilities(evidence, n_samples)
        marks = np.eye(len(self.log_priors), dtype=np.float32)
        return {
            name: marks[(chances[at] * (models[name].counts > 0)).argmax(axis=1)]
            for name, (at, _) in parts.items()
        }

    def _sharpnesses(self, evidence: Mapping[str, Evidence], n_samples: int) -> dict[str, np.ndarray]:
        """Omics repeat each other, so each counts for less the more of them a sample has."""
        n_omics = sum(np.bincount(each.at, minlength=n_samples) for each in evidence.values())
        company = (np.asarray(n_omics) - 1) / max(len(self.omics) - 1, 1)
        return {
            name: np.interp(company[each.at], [0, 1], self.omics[name].sharpness).astype(np.float32)[:, None]
            for name, each in evidence.items()
        }

    def probabilities(self, evidence: Mapping[str, Evidence], n_samples: int) -> np.ndarray:
        """Samples x groups. A group that none of a sample's omics knows is out of the question."""
        scores = np.tile(self.log_priors, (n_samples, 1))
        is_possible = np.zeros(scores.shape, bool)
        for name, sharpness in self._sharpnesses(evidence, n_samples).items():
            at, distances = evidence[name]
            scores[at] += log_odds(self.omics[name].groups, distances, sharpness)
            is_possible[at] |= self.omics[name].groups.counts > 0
        found = softmax(np.where(is_possible, scores, np.float32(-1e30)), axis=1)
        found[~is_possible.any(axis=1)] = np.nan
        return found

    def judge(
        self, evidence: Mapping[str, Evidence], n_samples: int, allowances: Mapping[str, np.ndarray]
    ) -> Verdict:
        """For `allowances` see `Limits.allowance`."""
        if not evidence:
            return Verdict.of_nothing(n_samples, len(self.log_priors))
        probabilities = self.probabilities(evidence, n_samples)
        nearest, rivals = likeliest_two(probabilities)
        misfits = np.full((2, len(self.omics), n_samples), -np.inf, np.float32)
        leads = np.zeros((n_samples, max(each.distances.to_others.shape[1] for each in evidence.values())))
        for name, (at, distances) in evidence.items():
            omic, own = self.omics[name], nearest[at]
            is_used = omic.groups.counts[own] > 0
            found = _misfits(omic, distances, own, rivals[at], allowances.get(name))
            misfits[:, list(self.omics).index(name), at] = np.where(is_used, found, -np.inf)
            if distances.to_others.size:
                to_own = omic.groups.unbiased(distances)[np.arange(len(at)), own, None]
                gains = omic.groups.log_density(distances.to_others) - omic.groups.log_density(to_own)
                leads[at] += np.nan_to_num(gains) * is_used[:, None]
        from_group, from_mixture = misfits.max(axis=1) > MOST_DEVIATIONS
        is_new = (from_group & from_mixture) | (leads > 0).any(axis=1)
        reasons = np.select([nearest < 0, is_new, from_group], [NOT_MEASURED, NEW, BETWEEN], KNOWN)
        worst = misfits[0].argmax(axis=0), misfits[0].max(axis=0)
        return Verdict(probabilities, reasons, nearest, rivals, *worst)

    def write(self) -> dict[str, Any]:
        omics = {
            name: asdict(omic.groups)
            | asdict(omic.limits)
            | {"sharpness": omic.sharpness, "markers": omic.markers._asdict()}
            for name, omic in self.omics.items()
        }
        return {"omics": omics, "log_priors": self.log_priors}

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Classifier":
        omics = {}
        for name, arrays in sorted(stored["omics"].items()):
            groups = GroupModel(*(arrays[each.name] for each in fields(GroupModel)))
            markers = Markers(**arrays["markers"]) if "markers" in arrays else Markers.of(groups)
            # Format 2 has no markers, and no limit on the lean.
            never = np.full(len(groups.counts), 1e9)
            limits = Limits(*(np.c_[arrays[part], never][:, :4] for part in ("typical", "spreads")))
            omics[name] = OmicModel(groups, limits, markers, arrays["sharpness"])
        return cls(omics, stored["log_priors"])


def _misfits(
    omic: OmicModel, distances: Distances, own: np.ndarray, rivals: np.ndarray, allowance: np.ndarray | None
) -> np.ndarray:
    """2 x samples: deviations from the sample's group, and from the nearest mixture of it and its rival."""
    groups, rows = omic.groups, np.arange(len(own))
    near, far = distances.within_span[rows, own], distances.within_span[rows, rivals]
    apart = groups.between[own, rivals]
    mixed = np.clip((near - far + apart) / (2 * apart + 1e-9), 0, 1) * (groups.counts[rivals] > 0)
    mixed *= mixed >= LEAST_MIXED
    (from_group, lean), (from_mixture, _) = (
        omic.limits.misfits(groups, statistics(groups, distances, own, nearer), own, allowance)
        for nearer in (0, mixed * (near - far + apart - mixed * apart))
    )
    return np.stack([np.where(mixed > 0, np.maximum(from_group, lean), from_group), from_mixture])


def _held_out(
    part: Part, codes: np.ndarray, folds: np.ndarray, n_folds: int, count: int
) -> tuple[np.ndarray, Limits]:
    """Every sample's log likelihoods by a model that never saw it (0 where there is none), and the limits."""
    scores, found, owners = np.zeros((len(codes), count), np.float32), [np.empty((0, 4))], [codes[:0]]
    for fold in range(n_folds):
        is_held = folds[part.at] == fold
        model = GroupModel.fit(part.values[~is_held], codes[part.at[~is_held]], count)
        is_held &= model.counts[codes[part.at]] > 0
        if is_held.any():
            distances, own = model.distances(part.values[is_held]), codes[part.at[is_held]]
            scores[part.at[is_held]] = log_odds(model, distances)
            found.append(statistics(model, distances, own))
            owners.append(own)
    return scores, Limits.fit(np.vstack(found), np.concatenate(owners), count)
