"""Every table of every stored result, in one Excel workbook."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from .. import __version__, get, io, results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from ..inputs.reading import Data, modalities
from ..results import slots
from ..stats.numerals import ALPHA
from .analyses.swaps import quick_swaps
from .options import options_table

ROWS_A_SHEET = 1_000_000
KINDS = (
    results.MonetResult,
    results.Classification,
    results.Levels,
    results.Clinical,
    results.Survival,
    results.Abundance,
    results.Markers,
    results.Enrichment,
    results.Experiment,
    results.MontiResult,
    results.MontiEvaluation,
    results.Panel,
)

Sheet = tuple[str, str, pd.DataFrame]  # its name, what it holds, and the table


@documented
def write_workbook(
    data: Data, path: str | os.PathLike[str], *, max_q: float | None = ALPHA, overwrite: bool = False
) -> None:
    """Write the tables of all stored results to one Excel workbook, a sheet each.

    The first sheet says what the others hold, and the last gives the options. Text stays text: `SEPT2` is
    no date, and `=1+1` no formula. Results that are out of date are left out. Unlike the report, the
    workbook names the samples.

    Parameters
    ----------
    path
        The `.xlsx` file to write.
    max_q
        The largest q-value of a marker or gene set; `None` for all.
    overwrite
        Whether an existing file may be replaced.

    Returns
    -------
    None. Only the file is written.
    """
    require_workbook(path, overwrite)
    modalities(data)
    data = results.upgraded_copy(data)
    found = {key: results.find(data, key, kind) for kind in KINDS for key in results.keys_of(data, kind)}
    current = {key: result for key, result in found.items() if result is not None}
    if not current:
        raise ValueError("There is no result to write, or none about the present groups. Run mm.tl.monet.")
    if stale := [key for key in found if key not in current or current[key].grouping.outdated]:
        logger.warning(f"Left out of the workbook, as out of date: {examples(stale, 10)}.")
    sheets, contents, seen = {}, [], Counter[str]()
    for key, result in current.items():
        tables = [] if result.grouping.outdated else list(_sheets(data, key, result, max_q))
        if not result.grouping.is_whole:
            whose = f". Computed on {result.grouping.n_samples:,} samples, before some were removed or added"
            tables = [(name, about + whose, table) for name, about, table in tables]
        for name, about, table in [*tables, *_per_sample(data, key, result)]:
            for start in range(0, len(table), ROWS_A_SHEET):
                seen[name] += 1
                sheet = f"{name} {seen[name]}" if seen[name] > 1 else name
                sheets[sheet] = table.iloc[start : start + ROWS_A_SHEET]
                contents.append((sheet, key, len(sheets[sheet]), about + ", continued" * (start > 0)))
    options = options_table(data, list(current))
    contents.append(
        ("Options", "", len(options), f"Each result's options. Written by monet-mudata {__version__}")
    )
    first = pd.DataFrame(contents, columns=["sheet", "result", "rows", "holds"])
    io.write_sheets({"Contents": first, **sheets, "Options": options}, path, overwrite=overwrite)
    logger.info(f"Wrote {path}")


def require_workbook(path: str | os.PathLike[str], overwrite: bool) -> None:
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"The workbook is an Excel file, so its name must end in .xlsx: {path}")
    io.require_writable(path, overwrite=overwrite)


def _sheets(data: Data, key: str, result: results.Record, max_q: float | None) -> Iterator[Sheet]:
    own: dict[str, Any] = {"data": data, "key": key}
    up_to = "" if max_q is None else f", at q ≤ {max_q:g}"
    match result:
        case results.MonetResult():
            yield "Modules", "Each module's verdict and its reason, size and omics", get.modules(**own)
            if result.aucs is not None:
                yield "Separation", "How well each omic alone parts the modules", get.separation(**own)
            if result.confounding is not None:
                yield "Confounding", "Whether modules follow technical columns", get.confounding(**own)
            if len(swaps := quick_swaps(data, key)):
                yield "Swaps", "Profiles that seem to be another sample's", swaps
        case results.Classification() if result.adaptation is not None:
            yield "Unknowns", "Why each sample without a call has none", get.unknowns(**own)
            yield "Replication", "Whether the reference's markers hold here", get.replication(**own)
            yield "Adaptation", "The shifts removed, and the features left out", result.adaptation
        case results.Levels():
            of = data, result.groupby
            yield "Levels", "Each level's evidence; null_ is a copy without groups", get.level_evidence(*of)
            yield "Level modules", "Each level's modules", get.level_evidence(*of, per_module=True)
            yield "Level members", "Each sample's module in each level", get.levels(*of)
        case results.Clinical():
            if result.characteristics is not None:
                about = "Counts with shares of the known values, or medians with quartiles"
                yield "Characteristics", about, get.characteristics(**own)
            yield "Clinical tests", "Each variable across all groups", get.clinical(**own)
            yield "Clinical by group", "Each group against the rest", get.clinical(**own, per_group=True)
        case results.Survival():
            yield "Survival", "The log-rank and Cox tests of all groups", get.survival(**own)
            yield "Cox", "Hazard ratios with 95% intervals", get.cox(**own)
            if result.interaction is not None:
                yield "Cox by group", "The interaction's effect in each group", get.cox(**own, per_group=True)
            if result.proportional_hazards is not None:
                about = "Whether hazard ratios change with time; the last row is for all"
                yield "Proportional hazards", about, get.proportional_hazards(**own)
            if not result.params.get("continuous"):
                yield "Survival by group", "Each group against the rest", get.survival(**own, per_group=True)
                if result.pairs is not None:
                    yield "Survival by pair", "Pairwise log-rank tests", get.survival(**own, pairwise=True)
                yield "Kaplan-Meier", "The curves with 95% intervals", get.kaplan_meier(**own)
        case results.Abundance():
            yield "Abundance", "The groups' shares by condition", get.abundance(**own)
        case results.Markers():
            yield "Markers", f"Raised and lowered features{up_to}", get.markers(**own, max_q=max_q)
        case results.Enrichment():
            yield "Gene sets", f"Gene sets that stand out{up_to}", get.enrichment(**own, max_q=max_q)
        case results.Stability():
            yield (
                "Stability",
                "Stability, AUC and markers; null_ is a copy without groups",
                get.stability(**own),
            )
        case results.CrossValidation():
            yield "Cross-validation", "Agreement with each fold left out", get.cross_validation(**own)
        case results.OmicDropping():
            yield "Omic dropping", "Agreement after samples lost an omic", get.omic_dropping(**own)
        case results.Panel():
            yield "Panel", "The features of a small assay", get.panel(**own)
            yield "Panel accuracy", "Held-out accuracy at each size", get.panel(**own, of="accuracy")
        case results.MontiResult():
            yield "MONTI genes", "Each group's feature genes", get.feature_genes(**own)
        case results.MontiEvaluation():
            yield "MONTI scores", f"The scores of {result.METHOD}", get.monti_scores(**own)
    if isinstance(result, results.MontiCV):
        yield "MONTI confusion", "Given groups by cross-validated calls", get.monti_confusion(**own)


def _per_sample(data: Data, key: str, result: results.Record) -> Iterator[Sheet]:
    stored = data.uns[key]
    axis = slots.axis_of(stored)
    if len(slots.owned(stored, axis)) and not isinstance(result, results.Levels):
        yield "Assignments", "What the result says of each sample or feature", get.assignments(data, key)
    if slots.call_matrix(key) in slots.owned(stored, f"{axis}m"):
        yield "Omic calls", "The module that each omic alone points to", get.omic_calls(data, key)
