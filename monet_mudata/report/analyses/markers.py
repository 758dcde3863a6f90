"""The features that mark each group."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ... import get, pl, results, tl
from ..._runtime.messages import logger
from ...inputs.reading import has_column
from ...stats.design import NothingToTest
from ...stats.numerals import ALPHA, number, two_places
from ..analysis import Analysis, Claim, Summary
from ..blocks import Q_VALUE, Block, Column, Figure, Table, design_sentence, figure, listing, plural
from ..study import Study

MARKERS_NAMED = 4
MARKERS_LISTED = 10
MOST_TRACKS = 6
EFFECTS = {"log2_fold_change": "Log2 fold change", "auc": "AUC"}
METHODS = (
    "Markers were tested by a linear model with moderated variances, as in limma (Fisher's exact test for "
    "0/1 data). Unless the options say otherwise, counts were first freed of sequencing depth, and unlogged "
    "values logged. Between donors, counts were instead summed, and got a negative binomial "
    "quasi-likelihood test, as in edgeR."
)


def _run(study: Study) -> None:
    """Each group against the rest, with the matrices and the test that the user last chose."""
    if not study.is_comparable:
        return
    options: dict[str, Any] = {}
    if study.has(results.Markers):
        stored = study.read(results.Markers)
        options = {
            "mods": list(stored.sources),
            "layer": {omic: source.layer for omic, source in stored.sources.items()},
            "normalise": {omic: bool(source.preprocessing) for omic, source in stored.sources.items()},
            "alternative": stored.params["alternative"].replace("less", "two-sided"),
            **stored.design,
        }
    if study.request.sample_key is not None:
        options["sample_key"] = study.request.sample_key
    # The page shows these markers alone, so whatever else has their key can go from the copy.
    study.data.uns.pop(results.Markers.key_for(study.groupby), None)
    try:
        tl.markers(study.data, study.groupby, **options)
    except NothingToTest as error:
        logger.warning(f"The report has no markers. {error}")


def _claim(study: Study) -> Claim:
    raised = get.markers(study.data, study.groupby, max_q=ALPHA).query("difference > 0")
    if raised.empty:
        return f"No single feature is clearly raised in a {study.group}.", ""
    by_omic = raised.groupby("omic", observed=True)["position"].nunique()
    bare = [group for group in study.colors if group not in set(raised["group"])]
    counts = (f"{plural(n, 'feature')} of {omic}" for omic, n in by_omic.items())
    evidence = f"Raised in at least one: {listing(counts)}."
    if np.size(study.read(results.Markers).params.get("circular", ())):
        evidence += (
            f" Cuts through one cloud have markers too, so they do not show that {study.group}s are real."
        )
    if not bare:
        return f"Every {study.group} has markers.", evidence
    return (
        f"{len(study.colors) - len(bare)} of {plural(len(study.colors), study.group)} have markers.",
        f"None is raised in {listing(bare)}. {evidence}",
    )


def _summary(study: Study) -> Iterator[Summary]:
    best = get.markers(study.data, study.groupby, max_q=ALPHA, n_top=MARKERS_NAMED)
    note = "Markers are the features that are highest against the rest, strongest first."
    by_omic = best["feature"].astype(str).groupby([best["group"].astype(str), best["omic"]], observed=True)
    lines = [(group, f"{omic}: {', '.join(features)}") for (group, omic), features in by_omic]
    if lines:
        yield Summary("Markers", pd.DataFrame(lines).groupby(0)[1].agg("\n".join), note=note)


def _blocks(study: Study) -> Iterator[Block]:
    best = get.markers(study.data, study.groupby, max_q=ALPHA, n_top=MARKERS_LISTED)
    if best.empty:
        return
    circular = listing(np.ravel(study.read(results.Markers).params.get("circular", ())))
    yield f"A marker is higher in one {study.group} than in the rest, at q ≤ {ALPHA}." + bool(circular) * (
        f" The {study.group}s were found in {circular}, so those p-values are optimistic: they rank the "
        f"features, and do not prove that the {study.group}s are real."
    )
    dots = f"The strongest markers. A dot's area is as in the legend, and its colour a {study.group}'s mean."
    yield figure(dots, pl.dotplot, study.data, study.groupby) if study.is_crowded else _heatmap(study)
    columns = [
        Column(study.group.capitalize(), "group"),
        Column("Feature", "feature"),
        Column("Cohen's d", "effect", two_places),
        *(Column(heading, name, two_places) for name, heading in EFFECTS.items() if best[name].notna().any()),
        Column("Mean", "mean_group", number),
        Column("Mean of the rest", "mean_rest", number),
        Q_VALUE,
    ]
    for omic, rows in best.groupby("omic", observed=True):
        caption = f"Up to {MARKERS_LISTED} markers of each {study.group} in {omic}"
        yield Table(caption, columns, rows, study.colors, folded=True)


def _heatmap(study: Study) -> Figure:
    """Under tracks of the annotations that differ between the groups."""
    tracks: dict[str, Any] = {}
    if study.has(results.Clinical):
        params = study.read(results.Clinical).params
        clear = get.clinical(study.data, study.groupby).query(f"q_value <= {ALPHA} and source == 'obs'")
        # A stored test outlives the columns that it was about.
        tracks["columns"] = [name for name in clear["variable"][:MOST_TRACKS] if has_column(study.data, name)]
        tracks["categorical"] = [name for name in params.get("categorical", ()) if name in tracks["columns"]]
    has_tracks = any(tracks.values())
    return figure(
        f"The strongest markers (rows; the dot gives their {study.group}) in each sample (columns)"
        f"{', under the annotations that differ most' * has_tracks}. Large {study.group}s are thinned to "
        "fit, and grey is missing.",
        pl.markers,
        study.data,
        study.groupby,
        apart=False,
        **tracks,
    )


ANALYSIS = Analysis(
    title="Markers",
    run=_run,
    keys=lambda study: study.keys(results.Markers),
    claims=lambda study: [_claim(study)],
    summary=_summary,
    blocks=_blocks,
    methods=lambda study: [METHODS + design_sentence(study.read(results.Markers).params)],
    has_q_values=True,
)
