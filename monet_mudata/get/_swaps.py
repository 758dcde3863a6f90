"""Profiles that seem to be another sample's."""

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.parallel import one_blas_thread
from ..inputs.reading import Data
from ..omics.space import Space
from ..runs.refitting import restore
from ..stats.swaps import FEWEST_SHARED, find_swaps

MOST_SAMPLES = 3000


@documented
def swaps(data: Data, key: str = "monet") -> pd.DataFrame:
    """The profiles that seem to be another sample's, in a cohort of up to 3,000.

    Each omic is predicted from the others, free of the run's batches, and its profiles are dealt to the
    samples that they fit best. Where the omics say little about each other, swaps go unseen.

    Parameters
    ----------
    data
        An object on which :func:`monet_mudata.tl.monet` was run, with its matrices.

    Returns
    -------
    pandas.DataFrame
        A row for each such profile: its ``sample`` and ``omic``, the ``partner`` whose
        other omics it fits, if any, and the ``log_ratio`` of its likelihoods there and where it is. A sample
        with only two omics has a row for each, with ``is_ambiguous``: either may be the swapped one.
    """
    params = results.read(data, key, results.MonetResult).params
    if params["axis"] != "obs" or params["weighting"] == "precomputed":
        raise ValueError(f"Swaps are sought in a run on samples and their features, unlike {key!r}.")
    estimator, cohort = restore(data, key)
    if (n := len(cohort.samples)) > MOST_SAMPLES:
        raise ValueError(
            f"Swaps are sought among at most {MOST_SAMPLES:,} samples, not {n:,}, as every pair is compared. "
            "Run each site or plate on its own. For cells, see mm.get.omic_calls."
        )
    with one_blas_thread:
        # An outlier has no place on the components, and so says nothing of whose it is.
        points = {name: own[own.any(axis=1)] for name, own in estimator.embed(cohort).items()}
        points = {name: own for name, own in points.items() if len(own) >= FEWEST_SHARED}
        measured = np.array([cohort.samples.isin(own.index) for own in points.values()]).reshape(-1, n).T
        if (measured.sum(axis=1) > 1).sum() < FEWEST_SHARED:
            raise ValueError(
                f"Finding swaps takes {FEWEST_SHARED} samples with two omics; {key!r} has fewer."
            )
        filled = [own.reindex(cohort.samples, fill_value=0).to_numpy() for own in points.values()]
        table = find_swaps(Space(filled, np.zeros(measured.shape), measured)).reset_index(drop=True)
    names = np.array([*cohort.samples, None], object)
    return table.assign(
        sample=names[table["sample"]],
        omic=np.array(list(points), object)[table["omic"]],
        partner=names[table["partner"]],
        is_ambiguous=table["sample"].duplicated(keep=False),
    )
