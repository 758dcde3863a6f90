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


@dataclass(frozen=True)
class MontiModel:
    scaler: GeneScaler
    basis: Basis
    perceptron: Perceptron

    def place(self, cohort: Cohort, n_jobs: int | None) -> Placement:
        """Factors and probabilities of every sample, a few samples at a time."""
        n_samples, widths = len(cohort.samples), (len(self.basis.typical), len(self.perceptron.output_bias))
        what = f"Keeping the factors and probabilities of {n_samples:,} samples"
        require_memory(4.0 * n_samples * sum(widths), what, "Use a lower `rank`, or fewer samples.")
        placed = Placement(*(np.empty((n_samples, width), np.float32) for width in widths))

        def fill(samples: np.ndarray) -> None:
            tensor = self.scaler.transform(cohort, samples)
            placed.factors[samples] = self.basis.project(tensor)
            placed.probabilities[samples] = self.perceptron.probabilities(tensor)

        run_tasks(
            fill, self.scaler.chunks(np.arange(n_samples)), n_jobs=n_jobs, label="Placing samples", local=True
        )
        return placed


def calls(probabilities: np.ndarray) -> np.ndarray:
    """The likeliest group of each sample, or -1 where there are no probabilities."""
    return np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))
