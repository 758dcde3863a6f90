"""How a query was called by a reference, who is unknown, and whether the groups replicate."""

from collections.abc import Iterator

import pandas as pd

from ... import get, results
from ...mapping.account import describe_adaptation
from ...results import slots
from ...stats.numerals import ALPHA
from ..analysis import Analysis, Claim, Summary
from ..blocks import Block, Column, Table, count, listing, p_value, percent, plural, two_places
from ..study import Study

REPLICATING_SHARE = 0.8
METHODS = (
    "The samples were called by a reference. A shift between the two was estimated by mixing the reference's "
    "groups in the query's proportions, and matching each feature's mean and spread. A sample got no call if "
    "it lay farther from its group than the reference's own held-out samples do. Each group's markers in the "
    "reference were tested on calls that were made without them."
)


def _keys(study: Study) -> list[str]:
    """Not of release 0.1.0, which kept no reasons, nor once the calls have been edited."""
    found = results.find(study.data, study.groupby, results.Classification)
    has_reasons = slots.unknown_column(study.groupby) in study.data.obs
    return [study.groupby] if found and has_reasons and not found.grouping.is_changed else []


def _result(study: Study) -> results.Classification:
    return results.read(study.data, study.groupby, results.Classification)


def _claims(study: Study) -> Iterator[Claim]:
    result, unknown, n = _result(study), get.unknowns(study.data, study.groupby), len(study.groups)
    assert result.adaptation is not None
    reasons = listing(f"{size:,} {reason}" for reason, size in unknown["reason"].value_counts().items())
    evidence = [
        f"Without a call: {reasons}." if len(unknown) else "",
        (result.cause or "") * result.grouping.is_whole,
    ]
    yield (
        f"The reference gave {n - len(unknown):,} of the {plural(n, 'sample')} a call.",
        " ".join(filter(None, [*evidence, *describe_adaptation(result.adaptation)])),
    )
    if len(markers := get.replication(study.data, study.groupby)):
        yield _markers(study, markers)
    if result.risks is not None and study.has(results.Survival):
        yield from _survival(study)


def _markers(study: Study, markers: pd.DataFrame) -> Claim:
    agreeing = (
        (markers["same_direction"] * markers["n_markers"]).groupby(markers["group"], observed=True).sum()
    )
    shares = agreeing / markers.groupby("group", observed=True)["n_markers"].sum()
    failing = shares.index[shares < REPLICATING_SHARE]
    return (
        f"The reference's markers replicate in {len(shares) - len(failing)} of "
        f"{plural(len(shares), study.group)} tested.",
        f"That takes {percent(REPLICATING_SHARE)} of them to differ in the same direction, where half "
        "would by chance." + (f" Fewer do in {listing(failing)}." if len(failing) else ""),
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
        caption = "Samples without a call: new ones are unlike every group, and others lie between two."
        sizes = unknown.fillna("").value_counts().reset_index(name="n")
        yield Table(caption, [*columns, Column("Samples", "n", count)], sizes, folded=len(sizes) > 10)
    else:
        yield "Every sample got a call."
    if len(markers := get.replication(study.data, study.groupby)):
        columns = [
            Column(study.group.capitalize(), "group"),
            Column("Omic", "omic"),
            Column("Samples tested", "n_samples", count),
            Column("Markers", "n_markers", count),
            Column("Same direction", "same_direction", percent),
            Column("Relative effect", "relative_effect", two_places),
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
