"""Cross-validation in which every fitted step sees the training samples alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.messages import examples, logger
from .._runtime.options import whole_number
from .._runtime.parallel import run_tasks
from ..groups.folds import deal
from ..omics.cohort import Cohort
from .fitting import (
    Settings,
    default_rank,
    explain,
    factorise,
    require_fit_room,
    require_groups,
    tasks_at_once,
)
from .gene_tensor import TensorPlan
from .model import calls

MOST_OMICS_FOR_ALL_SUBSETS = 4


class Variant(NamedTuple):
    """One decomposition a fold, shared by several settings that differ only in their second phase."""

    plan: TensorPlan
    settings: Sequence[Settings]


class Outcome(NamedTuple):
    calls: np.ndarray  # for each sample; -1 if it was not held out, or got no call
    n_genes: float  # feature genes, averaged over the folds


@dataclass(frozen=True)
class Folds:
    """Each sample's group and fold. A sample of fold -1 is never scored."""

    groups: pd.Index
    codes: np.ndarray
    fold: np.ndarray
    withheld: np.ndarray  # the fold that does not train on it: its donor's, even if it is not scored

    @property
    def count(self) -> int:
        return int(self.fold.max()) + 1

    def confusion(self, called: np.ndarray) -> np.ndarray:
        """Folds x true groups x called groups, with a last column for samples without a call."""
        held_out = self.fold >= 0
        counts = np.zeros((self.count, len(self.groups), len(self.groups) + 1), np.int64)
        np.add.at(counts, (self.fold[held_out], self.codes[held_out], called[held_out]), 1)
        return counts


def make_folds(
    cohort: Cohort,
    groups: pd.Categorical,
    scorable: np.ndarray,
    n_folds: int,
    seed: int,
    donors: np.ndarray | None = None,
) -> Folds:
    """Folds of the labelled, `scorable` samples. `donors` has a code for each sample."""
    codes = np.asarray(groups.codes, dtype=np.intp)
    if donors is not None:
        codes = np.where(donors < 0, -1, codes)
    require_groups(np.where(scorable, codes, -1), groups.categories)
    dealt = np.flatnonzero(scorable & (codes >= 0))
    n_folds = whole_number(n_folds, "n_folds", least=2)
    if n_folds > len(dealt):
        raise ValueError(f"`n_folds` is {n_folds}, but only {len(dealt)} labelled samples can be held out.")
    withheld = deal(codes, units := units_of(cohort, donors), n_folds, seed, scorable)
    if withheld.max() < 1:
        raise ValueError("All labelled samples come from one donor, so none can be held out.")
    n_units = pd.Series(units).groupby(codes).nunique().reindex(range(len(groups.categories)))
    if len(single := groups.categories[(n_units == 1).to_numpy()]):
        logger.warning(
            f"A group of one {'sample' if donors is None else 'donor'} cannot be learnt while it is held "
            f"out, and scores 0: {examples(single)}."
        )
    return Folds(groups.categories, codes, np.where(scorable & (codes >= 0), withheld, -1), withheld)


def units_of(cohort: Cohort, donors: np.ndarray | None) -> np.ndarray:
    """What folds keep whole. Samples are numbered by name, so that their order changes nothing."""
    return cohort.samples.to_numpy(dtype=object).argsort().argsort() if donors is None else donors


def cross_validate(
    cohort: Cohort, folds: Folds, variants: Sequence[Variant], n_jobs: int | None
) -> list[Outcome]:
    """The out-of-fold calls for each of the settings of each variant, in that order."""
    tasks = list(product(variants, range(folds.count)))
    for plan, (settings, *_) in variants:
        n_samples, n_genes = min(len(cohort.samples), settings.max_samples), len(plan.links.genes)
        rank = settings.rank or default_rank(n_samples, n_genes, len(folds.groups))
        require_fit_room(
            (len(plan.omics), n_samples, n_genes), rank, settings, tasks_at_once(len(tasks), n_jobs)
        )
    on_disk = not all(
        isinstance(omic.values, np.ndarray) or sp.issparse(omic.values) for omic in cohort.omics.values()
    )
    results = iter(run_tasks(_run_fold, tasks, cohort, folds, n_jobs=n_jobs, label="Folds", local=on_disk))
    outcomes = []
    for _ in variants:
        for by_fold in zip(*(next(results) for _ in range(folds.count)), strict=True):
            called = np.full(len(folds.codes), -1)
            for fold, part in enumerate(by_fold):
                called[folds.fold == fold] = part.calls
            outcomes.append(Outcome(called, float(np.mean([part.n_genes for part in by_fold]))))
    return outcomes


def _run_fold(task: tuple[Variant, int], cohort: Cohort, folds: Folds) -> list[Outcome]:
    (plan, settings), fold = task
    held_out = folds.fold == fold
    trains = folds.withheld != fold
    codes = np.where(trains, folds.codes, -1)
    fitted = factorise(cohort, np.flatnonzero(trains), codes, plan, settings[0], n_jobs=1, label=None)
    perceptrons = [explain(fitted, codes, len(folds.groups), each).perceptron for each in settings]
    tensors = (
        fitted.scaler.transform(cohort, part) for part in fitted.scaler.chunks(np.flatnonzero(held_out))
    )
    called = np.hstack([[calls(each.probabilities(tensor)) for each in perceptrons] for tensor in tensors])
    return [Outcome(row, len(np.unique(each.genes))) for row, each in zip(called, perceptrons, strict=True)]


def grid(
    plan: TensorPlan, base: Settings, ranks: Sequence[int], alphas: Sequence[float], penalties: Sequence
) -> list[Variant]:
    pairs = list(product(penalties, alphas))
    return [Variant(plan, [replace(base, rank=rank, penalty=p, alpha=a) for p, a in pairs]) for rank in ranks]


def omic_subsets(omics: list[str]) -> list[list[str]]:
    """Every subset; of many omics, only each alone, all but each, and all."""
    total = len(omics)
    sizes = range(1, total + 1) if total <= MOST_OMICS_FOR_ALL_SUBSETS else (1, total - 1, total)
    return [list(subset) for size in sizes for subset in combinations(omics, size)]
