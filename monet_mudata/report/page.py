"""Run the analyses that a report shows, and write the page."""

import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from .. import io, tl
from .._runtime.messages import logger
from .._runtime.seeds import Seed, as_seed
from .._surface import slots
from .._surface.reading import Data, modalities, read_column
from ..stats.columns import EventValue
from ..stats.markers import NothingToTest
from ..tl._enrichment import GeneSets
from ..tl._findings import INPUTS, as_list, finding_key, monet_params
from .blocks import listing, plural
from .methods import methods, references
from .sections import sections
from .study import Study, default_grouping, results_of, working_copy
from .summary import findings, overview

QUICK_SAMPLES = 1000
QUICK_RESAMPLES = 10


def write_report(
    data: Data,
    path: str | os.PathLike[str],
    *,
    groupby: str | None = None,
    time: str | None = None,
    event: str | None = None,
    event_value: EventValue = None,
    covariates: str | Sequence[str] | None = None,
    clinical: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    mutations: str | None = None,
    gene_sets: GeneSets | None = None,
    n_resamples: int | None = None,
    title: str | None = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    overwrite: bool = False,
) -> None:
    """Write one self-contained web page: the findings in words, figures and tables, and the methods.

    Markers are always computed. Any other analysis is run if its options are given, and otherwise
    shown if `data` holds its result for these groups, as is a result of MONTI.

    Parameters
    ----------
    data
        A MuData or AnnData. It is left as it is.
    path
        The `.html` file to write.
    groupby
        The column of groups. By default MONET's modules, or else the groups that MONTI was given.
    time, event, event_value, covariates
        For survival: see `mm.tl.survival`.
    clinical
        The `obs` columns to test against the groups: see `mm.tl.clinical`.
    categorical
        Those of `clinical` and `covariates` whose numbers are labels, not amounts.
    mutations
        An omic of mutations to test.
    gene_sets
        Gene sets to look for among the markers: see `mm.tl.enrichment`.
    n_resamples
        The number of reruns of MONET that measure stability: see `mm.tl.stability`. By default a stored
        result is shown, or else there are 10 reruns for adaptive modules of up to 1,000 samples.
    title
        The page's heading.
    rng
        The seed of the permutations and resamples.
    n_jobs
        The number of workers of each rerun; by default every core.
    overwrite
        Whether an existing file may be replaced.

    Returns
    -------
    None. Only the file is written.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so its name must end in .html: {path}")
    io.require_writable(path, overwrite=overwrite)
    if (time is None) != (event is None) or (
        time is None and (as_list(covariates) or event_value is not None)
    ):
        raise ValueError("Survival needs both `time` and `event`.")
    data, seed = working_copy(data), as_seed(rng)
    groupby = default_grouping(data) if groupby is None else groupby
    study = Study(data, groupby)
    columns = as_list(clinical)
    for column in [*as_list(time), *as_list(event), *as_list(covariates), *columns]:
        read_column(data, column)
    if not study.of_samples and (time or columns or mutations):
        raise ValueError(f"{groupby!r} groups features, which have no survival or clinical data.")

    if study.is_comparable:
        if time is not None and event is not None:
            tl.survival(
                data,
                groupby,
                time=time,
                event=event,
                event_value=event_value,
                covariates=covariates,
                categorical=categorical,
                rng=seed,
            )
        if columns or mutations is not None:
            tl.clinical(
                data, groupby, columns=columns, categorical=categorical, mutations=mutations, rng=seed
            )
        _find_markers(study)
    if gene_sets is not None and (study.has("markers") if study.of_samples else study.colors):
        tl.enrichment(data, groupby, gene_sets=gene_sets)
    if n_resamples is None and not study.has("stability") and _is_quick_to_rerun(study):
        n_resamples = QUICK_RESAMPLES
    if n_resamples and study.colors:
        tl.stability(data, groupby, n_resamples=n_resamples, rng=seed, n_jobs=n_jobs)

    page = _render(study, title)
    with io.atomic_write(path, overwrite=overwrite) as draft:
        draft.write_text(page, encoding="utf-8")
    logger.info(f"Wrote {path}")


def _is_quick_to_rerun(study: Study) -> bool:
    weighting = monet_params(study.data, study.groupby).get("weighting")
    return weighting == "adaptive" and len(study.groups) <= QUICK_SAMPLES


def _find_markers(study: Study) -> None:
    """Each group against the rest, with the matrices and the test that the user last chose."""
    options = {}
    if study.has("markers"):
        inputs = study.finding("markers")[INPUTS].set_index("omic")
        layers = {omic: layer or None for omic, layer in inputs["layer"].items()}
        options = {"mods": list(inputs.index), "layer": layers, "normalise": inputs["normalise"].to_dict()}
        options["alternative"] = study.finding("markers")[slots.PARAMS]["alternative"].replace(
            "less", "two-sided"
        )
    # The page shows these markers alone, so whatever else has their key can go from the copy.
    study.data.uns.pop(finding_key(study.groupby, "markers"), None)
    try:
        tl.markers(study.data, study.groupby, **options)
    except NothingToTest as error:
        logger.warning(f"The report has no markers. {error}")


def _render(study: Study, title: str | None) -> str:
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    omics = modalities(study.data)
    own_title = "Multi-omic modules" if study.group == "module" else f"Groups by {study.groupby}"
    claims, parts = findings(study), sections(study)
    if results_of(study.data, "monti") or results_of(study.data, "monti_cv"):
        from . import monti  # only now, as it loads tensorly

        claims, parts = claims + monti.findings(study.data), parts + monti.sections(study.data)
    return template.render(
        title=title or own_title,
        subtitle=f"{plural(study.data.n_obs, 'sample')}, {plural(len(omics), 'omic')}: {listing(omics)}",
        findings=claims,
        overview=overview(study) if study.colors else None,
        sections=[*parts, methods(study)],
        references=references(study),
    ).lstrip()
