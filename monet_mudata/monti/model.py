"""A fitted MONTI as plain arrays: all that new samples need."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._runtime.memory import require_memory
from .._runtime.parallel import run_tasks
from ..omics.cohort import Cohort
from .classifier import Perceptron
from .gene_tensor import GeneScaler
from .projection import Basis


class Placement(NamedTuple):
    factors: np.ndarray  # samples x features
    probabilities: np.ndarray  # samples x groups


class HeldOut(NamedTuple):
    """For the samples that a model was trained on, the classifiers that were not."""

    folds: np.ndarray  # per sample of the cohort; -1 if it has no label
    perceptrons: list[Perceptron | None]  # per fold; None if it leaves nothing to learn from

    def overwrite(self, probabilities: np.ndarray, tensor: np.ndarray, samples: np.ndarray) -> None:
        """The rows of the labelled ones among `samples`, whose tensor is given."""
        for fold, perceptron in enumerate(self.perceptrons):
            rows = self.folds[samples] == fold
            probabilities[rows] = np.nan if perceptron is None else perceptron.probabilities(tensor[:, rows])


@dataclass(frozen=True)
class MontiModel:
    scaler: GeneScaler
    basis: Basis
    perceptron: Perceptron

    def place(self, cohort: Cohort, n_jobs: int | None, held_out: HeldOut | None = None) -> Placement:
        """Factors and probabilities of every sample."""
        placed = self.room_for(len(cohort.samples))
        self.fill(placed, cohort, np.arange(len(cohort.samples)), n_jobs, held_out)
        return placed

    def room_for(self, n_samples: int) -> Placement:
        widths = len(self.basis.typical), len(self.perceptron.output_bias)
        what = f"Keeping the factors and probabilities of {n_samples:,} samples"
        require_memory(4.0 * n_samples * sum(widths), what, "Use a lower `rank`, or fewer samples.")
        return Placement(*(np.empty((n_samples, width), np.float32) for width in widths))

    def fill(
        self,
        placed: Placement,
        cohort: Cohort,
        samples: np.ndarray,
        n_jobs: int | None,
        held_out: HeldOut | None = None,
    ) -> None:
        """The rows of some samples, a few at a time."""

        def fill_chunk(chunk: np.ndarray) -> None:
            tensor = self.scaler.transform(cohort, chunk)
            placed.factors[chunk] = self.basis.project(tensor)
            probabilities = self.perceptron.probabilities(tensor)
            if held_out is not None:
                held_out.overwrite(probabilities, tensor, chunk)
            placed.probabilities[chunk] = probabilities

        run_tasks(fill_chunk, self.scaler.chunks(samples), n_jobs=n_jobs, label="Placing samples", local=True)


def calls(probabilities: np.ndarray) -> np.ndarray:
    """The likeliest group of each sample, or -1 where there are no probabilities."""
    return np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))
