"""What each omic says about the finished modules, from discriminants that never saw the sample they judge."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from .._runtime.compiled import kernel
from .._runtime.parallel import run_tasks
from .._runtime.sampling import draw_evenly
from ..groups.calibration import log_sum, softmax
from ..groups.discriminant import Discriminant, score_each
from ..groups.gaps import gap_p_values, has_most_omics
from ..groups.splits import splits_of
from ..omics.space import Space
from ..search.state import LONELY

# The prior share of samples that are half one module and half another: doublets, mixtures and swaps.
MIXED_SHARE = 0.05
# An omic conflicts with the others if its values are this much likelier to be a random other sample's.
CONFLICT_ODDS = 100
# The modules' shares are estimated from this many samples, in this many steps.
MOST_COUNTED = 2000
N_STEPS = 10
N_MIXTURE_STEPS = 50


class SampleEvidence(NamedTuple):
    probability: np.ndarray  # of the sample's module; NaN if it is lonely
    calls: np.ndarray  # samples x omics: the omic's most probable module; LONELY if it has nothing to say
    conflicts: np.ndarray


class ModuleEvidence(NamedTuple):
    separations: np.ndarray  # modules x modules, with NaN on the diagonal
    gaps: np.ndarray  # likewise, as p-values
    p_confirmed: np.ndarray
    aucs: np.ndarray  # omics x modules x modules; the diagonal is against all the rest

    # A module stands apart only if it does so from every other, so its least favourable figure counts.
    @property
    def separation(self) -> np.ndarray:
        return np.fmin.reduce(self.separations)

    @property
    def p_gap(self) -> np.ndarray:
        return np.nan_to_num(np.fmax.reduce(self.gaps), nan=1)


class Assessor(NamedTuple):
    """One discriminant of the modules an omic."""

    models: Sequence[Discriminant]
    shares: np.ndarray  # per module
    mixed_share: float = MIXED_SHARE
    conflict_odds: float = CONFLICT_ODDS
    overlaps: np.ndarray | None = None  # modules x modules: the factor on their log odds, at most 1

    def with_fitted_shares(self, space: Space, labels: np.ndarray, own: np.ndarray) -> "Assessor":
        """With the shares under which the samples are likeliest (by EM).

        The modules' sizes will not do: samples that lack the omic which parts two all go to the larger.
        """
        grouped = np.flatnonzero(labels != LONELY)
        drawn = grouped[draw_evenly(labels[grouped], MOST_COUNTED)]
        weights = (self.shares / np.bincount(labels[drawn]))[labels[drawn]]
        odds, shares = self._by_omic(space[drawn], own[drawn])[0].sum(axis=0), self.shares
        for _ in range(N_STEPS):
            shares = softmax(odds + np.log(shares)[:, None]) @ weights
        return self._replace(shares=shares)

    def with_fitted_overlaps(self, space: Space, labels: np.ndarray) -> "Assessor":
        """Modules have sharp borders even where types overlap, and omics that share a factor count it twice.

        So each pair's log odds are scaled to those of two Gaussians, fitted to them without the labels.
        """
        odds, weights, _ = self._by_omic(space, labels)
        is_richest, odds = has_most_omics((weights > 0).sum(axis=0), labels), odds.sum(axis=0).astype(float)
        overlaps = np.ones((len(odds), len(odds)), np.float32)
        members = [np.flatnonzero(is_richest & (labels == module)) for module in range(len(odds))]
        for one, other in combinations(np.unique(labels), 2):
            rows = np.concatenate([members[one], members[other]])
            slope = _mixture_slope(odds[one, rows] - odds[other, rows], len(members[one]))
            overlaps[one, other] = overlaps[other, one] = slope
        return self._replace(overlaps=overlaps)

    def write(self, omics: Sequence[str]) -> dict[str, Any]:
        stored = {name: part for name, part in self._asdict().items() if part is not None}
        stored["omics"] = {name: each.write() for name, each in zip(omics, stored.pop("models"), strict=True)}
        return stored

    @classmethod
    def read(cls, stored: Mapping[str, Any], omics: Sequence[str]) -> "Assessor":
        parts = {name: stored[name] for name in cls._fields if name in stored}
        parts["shares"] = np.asarray(stored["shares"])
        return cls([Discriminant.read(stored["omics"][name]) for name in omics], **parts)

    def assess_samples(
        self, space: Space, labels: np.ndarray, own: np.ndarray, n_jobs: int | None
    ) -> SampleEvidence:
        """`own` is the module that each sample was fitted in, if it was."""
        parts = run_tasks(
            lambda block: self._assess(space[block], labels[block], own[block]),
            space.blocks(),
            n_jobs=n_jobs,
            local=True,
        )
        return SampleEvidence(*map(np.concatenate, zip(*parts, strict=True)))

    def _by_omic(self, space: Space, own: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each omic's log odds (omics x modules x samples), its weight (omics x samples), and its calls."""
        odds, weights = score_each(self.models, space, own)[0], space.measured.T.astype(np.float32)
        calls = np.full(space.measured.shape, LONELY, np.int16)
        for omic, model in enumerate(self.models):
            typicality = model.typicality(space.points[omic], space.residuals[:, omic])
            weights[omic] *= typicality * (model.sharpness > 0)
            scores = np.float32(model.sharpness) * odds[omic]
            weighed = scores + model.log_shares
            calls[:, omic] = np.where(weights[omic] > 0, weighed.argmax(axis=0), LONELY)
            # Against the omic's samples at large, so that a module which it does not know stands at 0.
            odds[omic] = (scores - log_sum(weighed)) * (model.shares > 0) * weights[omic]
        return odds, weights, calls

    def _assess(self, space: Space, labels: np.ndarray, own: np.ndarray) -> SampleEvidence:
        odds, weights, calls = self._by_omic(space, own)
        log_shares = np.log(self.shares).astype(np.float32)[:, None]
        joint = odds.sum(axis=0) + log_shares
        conflicts = np.zeros(len(space), bool)
        for own_odds in odds if len(odds) > 1 else ():
            conflicts |= log_sum(joint) - log_sum(joint - own_odds) < -np.log(self.conflict_odds)
        probability = self._probability(joint - log_shares, weights, labels)
        return SampleEvidence(np.where(labels == LONELY, np.nan, probability), calls, conflicts)

    def _probability(self, odds: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Beside the modules stands a mixture of the sample's own and its best rival, which counts half."""
        samples, log_shares = np.arange(len(labels)), np.log(self.shares).astype(np.float32)
        factors = (
            np.ones_like(odds) if self.overlaps is None else np.asarray(self.overlaps, np.float32)[:, labels]
        )
        joint = factors * (odds - odds[labels, samples]) + log_shares[:, None]
        own, joint[labels, samples] = log_shares[labels], -np.inf
        rivals = joint.argmax(axis=0)
        mixed = (own + joint[rivals, samples]) / 2 + np.log(self.mixed_share)
        for model, weight in zip(self.models, weights * factors[rivals, samples], strict=True):
            knows = (model.counts[labels] > 0) & (model.counts[rivals] > 0)
            mixed += model.sharpness * weight * knows * model.between[labels, rivals] / 8
        shares = softmax(np.stack([own, mixed, log_sum(joint)]))
        return shares[0] + shares[1] / 2

    def assess_modules(self, space: Space, labels: np.ndarray) -> ModuleEvidence:
        """From the samples that the discriminants were fitted on."""
        scores, is_fitted = score_each(self.models, space, labels)
        is_used = np.array([[model.sharpness > 0] for model in self.models])
        splits = splits_of(scores, is_fitted & is_used, labels)
        gaps = gap_p_values(space.only(np.flatnonzero(is_used)), labels, splits)
        aucs = [
            _aucs(_tie_copies(omic_scores[:, has], points[has]), labels[has], model)
            for omic_scores, points, has, model in zip(
                scores, space.points, space.measured.T, self.models, strict=True
            )
        ]
        p_confirmed = np.nan_to_num(special.ndtr(-np.fmin.reduce(splits.confirmation)), nan=1)
        return ModuleEvidence(splits.separation, gaps, p_confirmed, np.array(aucs))


@kernel
def _mixture_slope(odds: np.ndarray, n_first: int) -> float:
    """Of the log odds of two Gaussians of one width, fitted by EM from the first `n_first` and the rest."""
    n, slope = len(odds), 1.0
    share = first = mean = square = 0.0  # `first` is the first Gaussian's part of the mean
    for at in range(n):
        share += (at < n_first) / n
        first += (at < n_first) * odds[at] / n
        mean += odds[at] / n
        square += odds[at] ** 2 / n
    for _ in range(N_MIXTURE_STEPS):
        if not 1e-9 < share < 1 - 1e-9:
            break
        high, low = first / share, (mean - first) / (1 - share)
        slope = (high - low) / (max(square - share * high**2 - (1 - share) * low**2, 0.0) + 1e-9)
        if slope * (high - low) > 100:  # ten deviations apart, where nothing overlaps
            return 1.0
        against, share, first = (1 - share) / share, 0.0, 0.0
        for value in odds:
            part = 1 / (1 + against * math.exp(min(slope * ((high + low) / 2 - value), 50.0))) / n
            share += part
            first += part * value
    return min(max(slope, 0.0), 1.0)


def _tie_copies(scores: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Identical samples get one score. Left out of different modules, they would differ by their labels."""
    keys = points.astype(float) @ np.sqrt(np.arange(2, points.shape[1] + 2))
    _, first, copies = np.unique(keys.round(9), return_index=True, return_inverse=True)
    return scores if len(first) == len(copies) else scores[:, first[copies]]


def _aucs(scores: np.ndarray, labels: np.ndarray, model: Discriminant) -> np.ndarray:
    """Per pair, the chance that a member of one scores higher for it than a member of the other."""
    found = np.full((len(scores), len(scores)), np.nan, np.float32)
    known = np.flatnonzero(model.counts)
    if len(known) < 2:
        return found
    order = np.argsort(labels, kind="stable")
    # In double precision, or adding the shares would make and break ties.
    scores, labels = scores.take(order, axis=1).astype(float), labels[order]
    starts, samples = labels.searchsorted(np.arange(len(scores) + 1)), np.arange(len(labels))
    leads, weighed = scores[labels, samples] - scores, scores + model.log_shares
    first = weighed.argmax(axis=0)
    weighed[first, samples] = -np.inf
    second = weighed.argmax(axis=0)
    for one in known:
        inside, rivals = slice(starts[one], starts[one + 1]), np.where(first == one, second, first)
        odds = scores[one] - scores[rivals, samples] - model.log_shares[rivals, 0]
        found[one, one] = _auc(np.sort(odds[inside]), np.sort(np.delete(odds, inside)))
        leads[one:, inside] *= -1  # so that each pair is scored for the later of its two
        leads[:, inside].sort()
    _fill_pairs(leads, starts, known, found)
    return found


@kernel
def _fill_pairs(leads: np.ndarray, starts: np.ndarray, known: np.ndarray, found: np.ndarray) -> None:
    """`leads` holds each sample's log odds between its own module and each other, sorted within modules."""
    for one in known:
        for other in known:
            if other < one:
                higher = leads[other, starts[one] : starts[one + 1]]
                lower = leads[one, starts[other] : starts[other + 1]]
                found[one, other] = found[other, one] = _auc(higher, lower)


@kernel
def _auc(higher: np.ndarray, lower: np.ndarray) -> float:
    """Of two sorted arrays. Ties count half."""
    below = not_above = total = 0
    for value in higher:
        while below < len(lower) and lower[below] < value:
            below += 1
        while not_above < len(lower) and lower[not_above] <= value:
            not_above += 1
        total += below + not_above
    return total / (2 * len(higher) * len(lower))
