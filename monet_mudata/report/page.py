"""Run the analyses that a report shows, and write the page."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from importlib.resources import files
from pathlib import Path

import jinja2
import joblib
import pandas as pd

from .. import io, results
from .._runtime.docs import documented
from .._runtime.messages import logger
from .._runtime.options import as_list
from .._runtime.seeds import Seed, as_seed
from ..inputs.columns import EventValue, is_continuous
from ..inputs.donors import SampleKey
from ..inputs.reading import Data, modalities, read_column
from ..stats.enrichment import GeneSets
from .analyses import ANALYSES
from .analysis import Analysis
from .blocks import Column, Section, Table, listing, plural
from .methods import methods
from .study import Request, Study, default_grouping
from .workbook import require_workbook, write_workbook


@documented
def write_report(
    data: Data,
    path: str | os.PathLike[str],
    *,
    groupby: str | None = None,
    time: str | None = None,
    event: str | None = None,
    event_value: EventValue = None,
    covariates: str | Sequence[str] | None = None,
    strata: str | Sequence[str] | None = None,
    interaction: str | None = None,
    max_time: float | None = None,
    clinical: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    mutations: str | None = None,
    sample_key: SampleKey = None,
    condition: str | None = None,
    gene_sets: GeneSets | None = None,
    n_resamples: int | None = None,
    title: str | None = None,
    workbook: str | os.PathLike[str] | None = None,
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
    time, event, event_value, strata, interaction, max_time
        For survival: see `mm.tl.survival`.
    covariates
        `obs` columns for which survival, the clinical tests and the tests of `condition` are adjusted.
    clinical
        The `obs` columns to test against the groups: see `mm.tl.clinical`.
    categorical
        Those of `clinical`, `covariates` and `strata` whose numbers are labels, not amounts.
    mutations
        An omic of mutations to test.
    condition
        An `obs` column of donors' conditions, to test against the groups' shares and each group's features.
    gene_sets
        Gene sets to look for among the markers: see `mm.tl.enrichment`.
    n_resamples
        The number of reruns of MONET that measure stability: see `mm.tl.stability`. By default a stored
        result is shown, or else there are 10 reruns for adaptive modules of up to 1,000 samples.
    title
        The page's heading.
    workbook
        An `.xlsx` file to write too, with the tables behind the page: see `mm.write_workbook`.
    overwrite
        Whether an existing file may be replaced.

    Returns
    -------
    None. Only the files are written.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so its name must end in .html: {path}")
    io.require_writable(path, overwrite=overwrite)
    if workbook is not None:
        require_workbook(workbook, overwrite)
    has_details = interaction or as_list(strata) or event_value is not None or max_time is not None
    if (time is None) != (event is None) or (time is None and has_details):
        raise ValueError("Survival needs both `time` and `event`.")
    if as_list(covariates) and not (time or as_list(clinical) or mutations or condition):
        raise ValueError("`covariates` need a test: both `time` and `event`, `clinical` or `condition`.")
    modalities(data)
    data = results.upgraded_copy(data)
    request = Request(
        time=time,
        event=event,
        event_value=event_value,
        covariates=as_list(covariates),
        strata=as_list(strata),
        interaction=interaction,
        max_time=max_time,
        clinical=as_list(clinical),
        categorical=as_list(categorical),
        mutations=mutations,
        sample_key=sample_key,
        condition=condition,
        gene_sets=gene_sets,
        n_resamples=n_resamples,
        seed=as_seed(rng),
        n_jobs=n_jobs,
    )
    study = Study(data, default_grouping(data) if groupby is None else groupby, request)
    if study.groupby in data.obs and is_continuous(data.obs[study.groupby], 3):  # a page is about groups
        data.obs[study.groupby] = data.obs[study.groupby].astype("category")
    for column in [
        *filter(None, [time, event, interaction, sample_key or None, condition]),
        *request.covariates,
        *request.strata,
        *request.clinical,
    ]:
        read_column(data, column)
    if not study.of_samples and (time or request.clinical or mutations or sample_key):
        raise ValueError(f"{study.groupby!r} groups features, which have no survival or clinical data.")

    with nullcontext() if n_jobs is None else joblib.parallel_config(n_jobs=n_jobs):
        for analysis in ANALYSES:
            analysis.run(study)
    page = _render(study, title)
    with io.atomic_write(path, overwrite=overwrite) as draft:
        draft.write_text(page, encoding="utf-8")
        if workbook is not None:
            write_workbook(data, workbook, overwrite=overwrite)
    logger.info(f"Wrote {path}")


def _render(study: Study, title: str | None) -> str:
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    omics = modalities(study.data)
    own_title = "Multi-omic modules" if study.group == "module" else f"Groups by {study.groupby}"
    shown = [analysis for analysis in ANALYSES if analysis.is_always_shown or analysis.keys(study)]
    sections = [
        Section(analysis.title.format(Group=study.group.capitalize()), blocks)
        for analysis in shown
        if (blocks := list(analysis.blocks(study)))
    ]
    return template.render(
        title=title or own_title,
        subtitle=f"{plural(study.data.n_obs, 'sample')}, {plural(len(omics), 'omic')}: {listing(omics)}",
        findings=[claim for analysis in shown for claim in analysis.claims(study)],
        overview=_overview(study, shown) if study.colors else None,
        sections=[*sections, methods(study, shown)],
        references=[analysis.reference for analysis in shown if analysis.reference],
    ).lstrip()


def _overview(study: Study, shown: Sequence[Analysis]) -> Table:
    """A row for each group, with what is known about it."""
    parts = [part for analysis in shown for part in analysis.summary(study)]
    table = pd.DataFrame({"group": list(study.colors)})
    columns = [Column(study.group.capitalize(), "group")]
    for place, part in enumerate(parts):
        table[str(place)] = part.values.reindex(list(study.colors)).to_numpy()
        columns.append(Column(part.heading, str(place), part.write))
    caption = " ".join(dict.fromkeys(part.note for part in parts if part.note))
    return Table(caption, columns, table, study.colors)
