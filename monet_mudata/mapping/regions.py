"""A new section's regions, from the calls of its single samples."""

import numpy as np

from ..correction.smoothing import tissue_of
from ..groups.potts import refine
from ..omics.cohort import Cohort
from .classifier import BETWEEN, KNOWN, Verdict, likeliest_two

LEAST_PROBABILITY = 1e-4  # so that one odd cell does not decide for its neighbourhood


def call_regions(
    verdict: Verdict, log_priors: np.ndarray, cohort: Cohort, size: int, n_jobs: int | None
) -> Verdict:
    """A sample between two regions follows its neighbours. One of a new kind stays unknown."""
    tissue = tissue_of(cohort, np.arange(len(cohort.samples)), n_jobs)
    assert tissue is not None
    tissue, has = tissue._replace(size=size), np.isin(verdict.reasons, (KNOWN, BETWEEN))
    own = np.log(np.nan_to_num(verdict.probabilities) + LEAST_PROBABILITY)
    own -= log_priors[: own.shape[1]]
    found = refine(tissue, own, np.where(has, tissue.means(own, has).argmax(axis=1), -1), 0)
    found = np.where(has[:, None], found, verdict.probabilities)
    return Verdict(found, np.where(has, KNOWN, verdict.reasons), *likeliest_two(found), *verdict[4:])
