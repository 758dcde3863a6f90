"""The matrices that explain a run's modules, without the batches and covariates that the run removed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..correction.features import without_effects
from ..inputs.design import with_design
from ..inputs.reading import Data, read_cohort
from ..omics.cohort import Cohort
from ..omics.matrix import Block, Omic
from ..omics.normalise import normalised_blocks
from ..results.groupings import read_groups
from ..results.inputs import Source
from ..results.store import monet_run


def corrected_like_run(data: Data, groupby: str, cohort: Cohort) -> Cohort:
    """The cohort as it is, unless the groups are the modules of a corrected run."""
    run = monet_run(data, groupby)
    if run is None or not (run.params.get("batch_key") or run.params.get("covariates")):
        return cohort
    groups, cohort = read_groups(data, groupby).cat.codes.to_numpy(), with_design(data, cohort, run.params)
    omics = {
        name: without_effects(omic, groups[cohort.positions[name]]) for name, omic in cohort.omics.items()
    }
    return replace(cohort, omics=omics)


def marker_values(
    data: Data, groupby: str, name: str, source: Source
) -> tuple[Omic, np.ndarray, Iterator[tuple[slice, Block]]]:
    """The omic, its rows' places in `obs`, and its values as markers are tested on them."""
    cohort = corrected_like_run(data, groupby, read_cohort(data, mods=name, layer=source.layer))
    omic = cohort.omics[name]
    return omic, cohort.positions[name], normalised_blocks(omic, None if source.preprocessing else "zscore")
