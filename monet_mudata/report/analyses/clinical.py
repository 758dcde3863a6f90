"""Which annotations and mutations differ between the groups."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ... import get, pl, results, tl
from ...inputs.reading import modalities
from ...stats.numerals import ALPHA, describe_p, number, percent, two_places
from ..analysis import Analysis, Claim, Summary
from ..blocks import (
    PERMUTATION_P,
    Q_VALUE,
    Block,
    Column,
    Table,
    count,
    design_sentence,
    figure,
    listing,
    with_p,
)
from ..study import Study

MOST_ROWS = 200
MOST_DESCRIBED = 80  # rows
GROUPS_A_TABLE = 6
MOST_GENES = 15
METHODS = (
    "Labels and mutations were tested by chi-square and numbers by Kruskal-Wallis, both by permutation. "
    "The effect is Cramér's V or epsilon. Given covariates or the mutation burden, a variable of two values "
    "got the score test of logistic regression, and others had their residuals permuted."
)
BY_DONOR = " Where donors are named, each counted once, and whole donors were permuted."


def _run(study: Study) -> None:
    asked = study.request
    if study.is_comparable and (asked.clinical or asked.mutations is not None):
        tl.clinical(
            study.data,
            study.groupby,
            columns=asked.clinical,
            categorical=asked.categorical,
            mutations=asked.mutations,
            covariates=asked.covariates,
            sample_key=asked.sample_key,
            rng=asked.seed,
        )


def _claim(study: Study) -> Claim:
    tests = get.clinical(study.data, study.groupby)
    names = tests["variable"].where(~_are_mutations(tests), tests["variable"] + " mutation")
    differs, untested = tests["q_value"] <= ALPHA, tests["q_value"].isna()
    evidence = []
    if differs.any():
        strongest = tests["effect"][differs].idxmax()
        evidence.append(
            f"The link with {names[strongest]} is {tests['effect'][strongest]:.2f} on a scale of 0 to 1 "
            f"({describe_p(tests.loc[strongest])} by permutation)."
        )
    if len(others := names[~differs & ~untested]):
        evidence.append(f"No clear difference in {listing(others, 5)}.")
    if untested.any():
        evidence.append(f"Too few values to test {listing(names[untested], 5)}.")
    if not differs.any():
        return f"No tested annotation clearly differs between the {study.group}s.", " ".join(evidence)
    return f"The {study.group}s differ in {listing(names[differs], 5)}.", " ".join(evidence)


def _summary(study: Study) -> Iterator[Summary]:
    overall = get.clinical(study.data, study.groupby)
    differing = overall.loc[overall["q_value"] <= ALPHA, ["variable", "source"]].drop_duplicates()
    tests = get.clinical(study.data, study.groupby, per_group=True).merge(differing)
    clear = tests[tests["q_value"] <= ALPHA].sort_values("p_asymptotic").groupby("group").head(2)
    if len(clear):
        traits = pd.Series(map(_trait, clear.itertuples()), clear["group"])
        yield Summary("Stands out in", traits.groupby(level=0).agg("\n".join))


def _blocks(study: Study) -> Iterator[Block]:
    if study.read(results.Clinical).characteristics is not None:
        yield from _characteristics(study)
    tests = get.clinical(study.data, study.groupby)
    columns = [
        Column("Variable", "variable"),
        *([Column("From", "source")] if (tests["source"] != "obs").any() else []),
        Column("Test", "test"),
        Column("Samples or donors" if _counts_donors(tests) else "Samples", "n", count),
        *([Column("Donors from", "sample_key")] if _counts_donors(tests) else []),
        Column("Effect", "effect", two_places),
        PERMUTATION_P,
        Q_VALUE,
    ]
    caption = (
        f"Each variable across all {study.group}s. The effect runs from 0 (no link) to 1.{_cut(tests, 25)}"
    )
    yield Table(caption, columns, with_p(tests.head(25)))
    name = study.read(results.Clinical).params.get("mutations", "")
    omic, genes = modalities(study.data).get(name), tests["variable"][_are_mutations(tests)]
    # A stored test outlives the genes that it was about.
    if omic is not None and (genes := list(genes[genes.isin(omic.var_names)][:MOST_GENES])):
        caption = "Mutations in each sample (columns), for the genes with the smallest p-values first."
        yield figure(caption, pl.oncoprint, study.data, study.groupby, mutations=name, genes=genes)

    clear = get.clinical(study.data, study.groupby, per_group=True).query(f"q_value <= {ALPHA}")
    if len(clear):
        shown = with_p(clear.head(MOST_ROWS))
        shown["trait"] = [_trait(test) for test in shown.itertuples()]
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


def _characteristics(study: Study) -> Iterator[Block]:
    """The table of patients, in parts that fit the page. The tests have a table of their own."""
    table = get.characteristics(study.data, study.groupby)
    names, headings = [Column(name, name) for name in table.columns[:2]], table.columns[2:-2]
    # An empty cell repeats the one above, so it gets no dash for a missing value.
    shown = table.head(MOST_DESCRIBED).replace("", " ")
    cut = f" These are the first {MOST_DESCRIBED} rows of {len(table):,}." * (len(shown) < len(table))
    for start in range(0, len(headings), GROUPS_A_TABLE):
        part = [Column(name, name) for name in headings[start : start + GROUPS_A_TABLE]]
        caption = f"Counts with their shares of the known values, and medians with quartiles.{cut}"
        if start:
            caption = f"The same for {listing(column.name.rpartition(' (')[0] for column in part)}"
        yield Table(caption, [*names, *part], shown, folded=start > 0)


def _are_mutations(tests: pd.DataFrame) -> pd.Series:
    return (tests["source"] != "obs") & ~tests["test"].str.endswith("Kruskal-Wallis")


def _counts_donors(tests: pd.DataFrame) -> bool:
    return "sample_key" in tests and bool((tests["sample_key"] != "").any())


def _methods(study: Study) -> Iterator[Block]:
    result = study.read(results.Clinical)
    yield METHODS + BY_DONOR * _counts_donors(result.overall) + design_sentence(result.params)


def _trait(test: Any) -> str:
    if test.test.endswith("Kruskal-Wallis"):
        return f"{test.variable}: median {number(test.in_group)} against {number(test.in_rest)}"
    label = f"{test.variable}: {test.level}" if test.source == "obs" else f"{test.variable} mutation"
    among = f"over {test.n:,} donors" if getattr(test, "sample_key", "") else f"of {test.n:,}"
    return f"{label} ({percent(test.in_group)} {among}, against {percent(test.in_rest)})"


def _cut(table: pd.DataFrame, most: int) -> str:
    return f" These are the strongest {most} of {len(table):,}." if len(table) > most else ""


ANALYSIS = Analysis(
    title="Annotations",
    run=_run,
    keys=lambda study: study.keys(results.Clinical),
    claims=lambda study: [_claim(study)],
    summary=_summary,
    blocks=_blocks,
    methods=_methods,
    has_q_values=True,
)
