"""The figures and tables of each analysis."""

from collections.abc import Iterator

import pandas as pd

from .. import get, pl
from .._surface import slots
from ..monet.options import CUSTOM
from ..stats.permutation import ALPHA, describe_p
from ..stats.stability import RECOVERED
from ..tl._findings import finding_key
from .blocks import (
    Block,
    Column,
    Section,
    Table,
    count,
    figure,
    listing,
    number,
    p_value,
    percent,
    two_places,
)
from .study import Study
from .summary import describe_trait

MOST_ROWS = 200
MARKERS_LISTED = 10
GENE_SETS_LISTED = 5
Q_VALUE = Column("q", "q_value", p_value)
P_VALUE = Column("p", "p_value", p_value)
PERMUTATION_P = Column("p", "p", str)


def sections(study: Study) -> list[Section]:
    """Those that have something to show."""
    writers = {
        f"{study.group.capitalize()}s": _groups,
        "Stability": _stability,
        "Survival": _survival,
        "Annotations": _clinical,
        "Markers": _markers,
        "Gene sets": _enrichment,
    }
    return [Section(title, blocks) for title, write in writers.items() if (blocks := list(write(study)))]


def _groups(study: Study) -> Iterator[Block]:
    of = study.data, study.groupby
    yield figure(
        f"Each omic on a plane: a dot is a {study.member}, and similar ones lie close together. "
        "The sizes of islands and the distances between them mean little.",
        pl.embedding,
        *of,
        legend=False,
        key_of=study.legend,
    )
    if study.monet is None or not study.colors:
        return
    yield figure(
        f"The omics that each module covers. An edge weight is positive if two {study.member}s are alike in "
        "an omic, and a module covers the omics where its mean weight is positive.",
        pl.coverage,
        *of,
    )
    yield figure(
        f"How strongly each {study.member} belongs to its module, by omic. Boxes are filled where the module "
        "covers the omic, and whiskers span the middle 90%.",
        pl.scores,
        *of,
    )
    if study.monet[slots.PARAMS]["weighting"] != CUSTOM:  # a function's weights cannot be rebuilt
        yield figure(
            f"The edge weights between {study.member}s, sorted by module: red pairs are alike, blue pairs "
            "are not. A module is outlined where it covers the omic. Large modules are thinned to fit. The "
            "weights show where a module holds together; the embeddings show which omic parts two modules.",
            pl.graph,
            *of,
        )
    modules = study.monet[slots.MODULES].reset_index(names="group")
    columns = [
        Column("Module", "group"),
        Column("Size", "size", count),
        Column("Weight", "weight", number),
        P_VALUE,
    ]
    yield Table("Module weights and p-values", columns, modules, study.colors, folded=True)


def _stability(study: Study) -> Iterator[Block]:
    of = study.data, study.groupby
    if study.has("stability"):
        yield figure(
            "MONET rerun on random subsets. The Jaccard index is a module's overlap with its best match in a "
            f"rerun; a mean of {RECOVERED} (dashed) or more counts as stable.",
            pl.stability,
            *of,
            key=finding_key(study.groupby, "stability"),
        )
        columns = [
            Column("Module", "group"),
            Column("Mean Jaccard", "jaccard", two_places),
            Column("Lowest", "jaccard_min", two_places),
            Column("Recovered", "recovered", percent),
            Column("Dissolved", "dissolved", percent),
        ]
        yield Table("Stability of each module", columns, get.stability(*of), study.colors, folded=True)
    captions = {
        "cross_validate": "Agreement with the modules when each fold is left out (stability) and then "
        "classified (RFC). PreCA and postCA, if shown, are the same against known labels.",
        "drop_omics": "Agreement with the modules after some samples lost an omic: among all samples, "
        "and among those that lost each.",
    }
    for method, caption in captions.items():
        if study.has(method):
            yield figure(caption, pl.stability, *of, key=finding_key(study.groupby, method))


def _survival(study: Study) -> Iterator[Block]:
    if not study.has("survival"):
        return
    of = study.data, study.groupby
    yield figure(
        "Kaplan-Meier curves. A tick marks the end of a follow-up without an event.", pl.survival, *of
    )
    columns = [
        Column(study.group.capitalize(), "group"),
        Column("Samples", "n", count),
        Column("Events", "events", count),
        Column("Expected", "expected", number),
        Column("Median time", "median", number),
        PERMUTATION_P,
        Q_VALUE,
    ]
    caption = f"Each {study.group} against the rest. There is no median if the curve stays above one half."
    yield Table(caption, columns, _with_p(get.survival(*of, per_group=True)), study.colors)

    test, terms = get.survival(*of).iloc[0], get.cox(*of)
    versus = terms["variable"] + ": " + terms["level"] + " against " + terms["reference"]
    terms["term"] = versus.where(terms["level"] != "", terms["variable"] + ", per unit")
    terms["interval"] = [
        "" if pd.isna(low) else f"{number(low)} to {number(high)}"
        for low, high in terms[["low", "high"]].to_numpy()
    ]
    columns = [
        Column("Term", "term"),
        Column("Hazard ratio", "hazard_ratio", number),
        Column("95% interval", "interval", str),
        P_VALUE,
    ]
    caption = (
        f"Cox model of {count(test['cox_n'])} samples with {count(test['cox_events'])} events. "
        f"Likelihood-ratio test of the {study.group}s: p = {p_value(test['cox_p_value'])}."
    )
    yield Table(caption, columns, terms, folded="covariates" not in study.finding("survival")[slots.PARAMS])


def _with_p(tests: pd.DataFrame) -> pd.DataFrame:
    """With a column "p" that shows a bound as a bound."""
    words = ["" if pd.isna(test["p_value"]) else describe_p(test) for _, test in tests.iterrows()]
    return tests.assign(p=[text.removeprefix("p ").removeprefix("= ") for text in words])


def _clinical(study: Study) -> Iterator[Block]:
    if not study.has("clinical"):
        return
    tests = get.clinical(study.data, study.groupby)
    columns = [
        Column("Variable", "variable"),
        *([Column("From", "source")] if (tests["source"] != "obs").any() else []),
        Column("Test", "test"),
        Column("Samples", "n", count),
        Column("Effect", "effect", two_places),
        PERMUTATION_P,
        Q_VALUE,
    ]
    caption = (
        f"Each variable across all {study.group}s. The effect runs from 0 (no link) to 1.{_cut(tests, 25)}"
    )
    yield Table(caption, columns, _with_p(tests.head(25)))

    clear = get.clinical(study.data, study.groupby, per_group=True).query(f"q_value <= {ALPHA}")
    if len(clear):
        shown = _with_p(clear.head(MOST_ROWS))
        shown["trait"] = [describe_trait(test) for test in shown.itertuples()]
        shown = shown.sort_values(
            "group", key=lambda names: names.map(list(study.colors).index), kind="stable"
        )
        columns = [
            Column(study.group.capitalize(), "group"),
            Column("Against the rest", "trait"),
            PERMUTATION_P,
            Q_VALUE,
        ]
        caption = f"Where a {study.group} differs from the rest at q ≤ {ALPHA}.{_cut(clear, MOST_ROWS)}"
        yield Table(caption, columns, shown, study.colors, folded=len(shown) > 20)


def _cut(table: pd.DataFrame, most: int) -> str:
    return f" These are the strongest {most} of {len(table):,}." if len(table) > most else ""


def _markers(study: Study) -> Iterator[Block]:
    if not study.has("markers"):
        return
    best = get.markers(study.data, study.groupby, max_q=ALPHA, n_top=MARKERS_LISTED)
    if best.empty:
        return
    yield (
        f"A marker is higher in one {study.group} than in the rest, at q ≤ {ALPHA}. P-values are optimistic "
        f"when the {study.group}s were found in the same data: they rank the features, and do not prove that "
        f"the {study.group}s are real."
    )
    yield figure(
        f"The strongest markers (rows; the dot gives their {study.group}) in each sample (columns). "
        f"Large {study.group}s are thinned to fit, and grey is missing.",
        pl.markers,
        study.data,
        study.groupby,
    )
    columns = [
        Column(study.group.capitalize(), "group"),
        Column("Feature", "feature"),
        Column("Cohen's d", "effect", two_places),
        Column("Mean", "mean_group", number),
        Column("Mean of the rest", "mean_rest", number),
        Q_VALUE,
    ]
    for omic, rows in best.groupby("omic", observed=True):
        caption = f"Up to {MARKERS_LISTED} markers of each {study.group} in {omic}"
        yield Table(caption, columns, rows, study.colors, folded=True)


def _enrichment(study: Study) -> Iterator[Block]:
    if not study.has("enrichment"):
        return
    best = get.enrichment(study.data, study.groupby, max_q=ALPHA, n_top=GENE_SETS_LISTED)
    if best.empty:
        return
    columns = [
        Column(study.group.capitalize(), "group"),
        Column("Omic", "omic"),
        Column("Gene set", "gene_set"),
        Column("Shared", "overlap", count),
        Column("Set size", "set_size", count),
        Column("Fold", "fold_enrichment", number),
        Q_VALUE,
        Column("Genes", "genes"),
    ]
    best["genes"] = [listing(genes.split(", "), 6) for genes in best["genes"]]
    caption = f"Up to {GENE_SETS_LISTED} gene sets for each {study.group} and omic, at q ≤ {ALPHA}."
    yield Table(caption, columns, best, study.colors, folded=len(best) > 40)
