"""The matrices that explain a run's modules, without the batches and covariates that the run removed."""

from ..correction.features import without_effects
from ..inputs.reading import Data, read_cohort
from ..omics.cohort import Cohort
from ..omics.normalise import Normalisation, normalisation_of
from ..results.groupings import read_groups
from ..results.inputs import Source
from ..results.store import monet_run


def corrected_like_run(data: Data, groupby: str, cohort: Cohort) -> Cohort:
    """The cohort as it is, unless the groups are the modules of a corrected run."""
    if (run := monet_run(data, groupby)) is None or not run.design.removed():
        return cohort
    groups, cohort = read_groups(data, groupby).cat.codes.to_numpy(), run.design.applied(data, cohort)
    return cohort.with_omics(
        {name: without_effects(omic, groups[cohort.positions[name]]) for name, omic in cohort.omics.items()}
    )


def normalised_like_run(data: Data, groupby: str, name: str, source: Source) -> tuple[Cohort, Normalisation]:
    """One omic, corrected as above, free of depth and logged where its values call for it; and how."""
    cohort = read_cohort(data, mods=name, layer=source.layer)
    normalisation = normalisation_of(cohort.omics[name], None if source.preprocessing else "zscore")
    corrected = corrected_like_run(data, groupby, cohort).omics[name]
    return cohort.with_omics({name: normalisation.of(corrected)}), normalisation
