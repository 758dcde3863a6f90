"""How a query was called by a reference, who is unknown, and whether the groups replicate."""

from collections.abc import Iterator

import pandas as pd

from ... import get, results
from ...mapping.messages import describe_adaptation
from ...results import slots
from ...stats.numerals import ALPHA
from ..analysis import Analysis, Claim, Summary
from ..blocks import P_VALUE, Block, Column, Table, count, listing, p_value, percent, plural, two_places
from ..study import Study

METHODS = (
    "The samples were called by a reference. A shift between the two was estimated by mixing the reference's "
    "groups in the query's proportions, and removed if the features were then correlated as in the "
    "reference. A sample is unknown if it lies farther from its group than the reference's held-out samples "
    "do. A group replicates if its markers vary together more than they do within the reference's groups "
    "(Bonferroni over the omics)."
)


def _keys(study: Study) -> list[str]:
    """Not of release 0.1.0, which kept no reasons, nor of a subset or of edited calls."""
    found = results.find(study.data, study.groupby, results.Classification)
    has_reasons = slots.unknown_column(study.groupby) in study.data.obs
    return (
        [study.groupby]
        if found and has_reasons and found.grouping.is_whole and not found.grouping.is_changed
        else []
    )


def _result(study: Study) -> results.Classification:
    return results.read(study.data, study.groupby, results.Classification)


def _claims(study: Study) -> Iterator[Claim]:
    result, unknown, n = _result(study), get.unknowns(study.data, study.groupby), len(study.groups)
    assert result.adaptation is not None
    reasons = listing(f"{size:,} {reason}" for reason, size in unknown["reason"].value_counts().items())
    evidence = [
        f"Unknown: {reasons}." if len(unknown) else "",
        result.cause or "",
    ]
    yield (
        f"The reference gave {n - len(unknown):,} of the {plural(n, 'sample')} a call.",
        " ".join(filter(None, [*evidence, *describe_adaptation(result.adaptation)])),
    )
    if len(markers := get.replication(study.data, study.groupby).dropna(subset="p_value")):
        yield _markers(study, markers, 0 if result.shared is None else int(result.shared.sum()))
    if result.risks is not None and study.has(results.Survival):
        yield from _survival(study)


def _markers(study: Study, markers: pd.DataFrame, n_shared: int) -> Claim:
    tests = markers.groupby("group", observed=True)["p_value"]
    failing = tests.min().index[tests.min() * tests.size() > ALPHA]
    return (
        f"The reference's markers replicate in {len(tests) - len(failing)} of "
        f"{plural(len(tests), study.group)} tested.",
        f"That takes p ≤ {ALPHA} against one group with the same correlations between features."
        + f" It is not shown for {listing(failing)}." * bool(len(failing))
        + f" Left out, as in the reference too: {plural(n_shared, 'sample')}." * bool(n_shared),
    )


def _survival(study: Study) -> Iterator[Claim]:
    for test in (
        get.replication(study.data, study.groupby, of="survival").dropna(subset="p_value").itertuples()
    ):
        verdict = (
            "does not clearly replicate"
            if test.p_value > ALPHA
            else "replicates"
            if test.hazard_ratio > 1
            else "is reversed"
        )
        yield (
            f"The {study.group}s' order of survival {verdict}.",
            f"Where the hazard doubles in the reference, it is {two_places(test.hazard_ratio)} times as high "
            f"here (95% interval {two_places(test.low)} to {two_places(test.high)}; "
            f"p: {p_value(test.p_value)}).",
        )


def _summary(study: Study) -> Iterator[Summary]:
    if (column := slots.probability_column(study.groupby)) in study.data.obs:
        means = study.data.obs[column].groupby(study.groups, observed=True).mean()
        yield Summary("Probability", means, two_places, "Probability is the mean over a group's calls.")


def _blocks(study: Study) -> Iterator[Block]:
    unknown = get.unknowns(study.data, study.groupby)
    if len(unknown):
        columns = [
            Column("Reason", "reason"),
            Column("Nearest", "nearest"),
            Column("Second", "second"),
            Column("Least alike in", "omic"),
        ]
        caption = "Unknown samples: new ones are unlike every group, and others lie between two."
        sizes = unknown.fillna("").value_counts().reset_index(name="n")
        yield Table(caption, [*columns, Column("Samples", "n", count)], sizes, folded=len(sizes) > 10)
    if len(markers := get.replication(study.data, study.groupby)):
        columns = [
            Column(study.group.capitalize(), "group"),
            Column("Omic", "omic"),
            Column("Samples tested", "n_samples", count),
            Column("Markers", "n_markers", count),
            Column("Same direction", "same_direction", percent),
            Column("Relative effect", "relative_effect", two_places),
            P_VALUE,
        ]
        caption = (
            "The reference's strongest markers in these samples. A relative effect of 1 is as large as there."
        )
        yield Table(caption, columns, markers, study.colors, folded=len(markers) > 20)


ANALYSIS = Analysis(
    title="Calls",
    keys=_keys,
    claims=_claims,
    summary=_summary,
    blocks=_blocks,
    methods=lambda study: [METHODS],
)
