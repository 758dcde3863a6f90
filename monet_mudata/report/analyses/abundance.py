"""Whether the groups' shares differ between conditions."""

from collections.abc import Iterator

from ... import get, results, tl
from ...stats.numerals import ALPHA
from ..analysis import Analysis, Claim
from ..blocks import P_VALUE, Q_VALUE, Block, Column, Table, count, listing, percent, within_batches
from ..study import Study

METHODS = (
    "Each group's share of a donor's rows was compared between conditions, as the arcsine of its root, by "
    "the more cautious of Student's and Welch's t-tests, or by the paired test for donors under both."
)


def _run(study: Study) -> None:
    """With the reference and the batches that the user last chose for this condition."""
    asked = study.request
    if not study.is_comparable or asked.condition is None or not isinstance(asked.sample_key, str):
        return
    stored = study.read(results.Abundance).params if study.has(results.Abundance) else {}
    chosen = stored if stored.get("condition") == asked.condition else {}
    tl.abundance(
        study.data,
        study.groupby,
        sample_key=asked.sample_key,
        condition=asked.condition,
        reference=chosen.get("reference"),
        batch_key=chosen.get("batch_key"),
    )


def _claim(study: Study) -> Claim:
    params, tests = study.read(results.Abundance).params, get.abundance(study.data, study.groupby)
    clear = tests[tests["q_value"] <= ALPHA]
    unit = f"Each donor of “{params['sample_key']}” counts once."
    if clear.empty:
        return f"No {study.group}'s share clearly differs with “{params['condition']}”.", unit
    changes = (
        f"{test.group} is {percent(test.share)} in {test.condition} against {percent(test.share_reference)}"
        for test in clear.itertuples()
    )
    return (
        f"The share of {listing(clear['group'].unique(), 5)} differs with “{params['condition']}”.",
        f"Compared with {params['reference']}: {listing(changes, 3)}. {unit}",
    )


def _blocks(study: Study) -> Iterator[Block]:
    reference = study.read(results.Abundance).params["reference"]
    columns = [
        Column(study.group.capitalize(), "group"),
        Column("Condition", "condition"),
        Column("Donors", "n_condition", count),
        Column("Share", "share", percent),
        Column(f"Donors in {reference}", "n_reference", count),
        Column(f"Share in {reference}", "share_reference", percent),
        P_VALUE,
        Q_VALUE,
    ]
    caption = f"Mean shares over donors. When one {study.group} grows, the others' shares shrink."
    yield Table(caption, columns, get.abundance(study.data, study.groupby), study.colors)


ANALYSIS = Analysis(
    title="Abundance",
    run=_run,
    keys=lambda study: study.keys(results.Abundance),
    claims=lambda study: [_claim(study)],
    blocks=_blocks,
    methods=lambda study: [METHODS + within_batches(study.read(results.Abundance).params)],
    has_q_values=True,
)
