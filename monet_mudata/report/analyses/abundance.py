"""How a condition changes the groups' shares, and the features in each group."""

from collections.abc import Iterator
from typing import Any

from ... import get, pl, results, tl
from ..._runtime.messages import logger
from ...inputs.reading import has_column
from ...stats.design import NothingToTest
from ...stats.numerals import ALPHA, number, percent
from ..analysis import Analysis, Claim
from ..blocks import P_VALUE, Q_VALUE, Block, Column, Table, count, design_sentence, figure, listing
from ..study import Study

FEATURES_LISTED = 5
METHODS = (
    "The number of a donor's rows in each group got a negative binomial quasi-likelihood test, against the "
    "groups that change least."
)


def _run(study: Study) -> None:
    """With the reference and the design that the user last chose for this condition."""
    asked = study.request
    if not study.is_comparable or asked.condition is None:
        return
    design: dict[str, Any] = {}
    if (
        study.has(results.Abundance)
        and (stored := study.read(results.Abundance)).params["condition"] == asked.condition
    ):
        design = stored.design | {"reference": stored.params.get("reference")}
    design |= {"sample_key": asked.sample_key} if asked.sample_key is not None else {}
    design |= (
        {"covariates": [name for name in asked.covariates if name != asked.condition]}
        if asked.covariates
        else {}
    )
    tl.abundance(study.data, study.groupby, condition=asked.condition, **design)
    params = study.read(results.Abundance).params
    design |= {"sample_key": params["sample_key"], "reference": params.get("reference")}
    try:
        tl.markers(
            study.data, asked.condition, within=study.groupby, key_added=_features_key(study), **design
        )
    except NothingToTest as error:
        logger.warning(f"The report has no features that change with {asked.condition!r}. {error}")


def _features_key(study: Study) -> str:
    return f"{study.groupby}_condition_markers"


def _claim(study: Study) -> Claim:
    params, tests = study.read(results.Abundance).params, get.abundance(study.data, study.groupby)
    clear = tests[tests["q_value"] <= ALPHA]
    unit = f"Each donor of “{params['sample_key']}” counts once."
    if clear.empty:
        return f"No {study.group}'s share clearly differs with “{params['condition']}”.", unit
    shares = " ({} in {}, against {} in {})" * ("reference" in params)
    changes = (
        f"{test.group} {'grows' if test.log2_fold_change > 0 else 'shrinks'}"
        + shares.format(
            percent(test.share), test.condition, percent(test.share_reference), params.get("reference")
        )
        for test in clear.itertuples()
    )
    return (
        f"The share of {listing(clear['group'].unique(), 5)} differs with “{params['condition']}”.",
        f"Against the {study.group}s that change least: {listing(changes, 3)}. {unit}",
    )


def _blocks(study: Study) -> Iterator[Block]:
    params = study.read(results.Abundance).params
    if all(has_column(study.data, params[name]) for name in ("condition", "sample_key")):
        caption = f"A dot is a donor. A star marks a change at q ≤ {ALPHA}."
        yield figure(caption, pl.abundance, study.data, study.groupby)
    reference = params.get("reference")
    change = Column("Log2 fold change" + " a unit" * (reference is None), "log2_fold_change", number)
    columns = [
        Column(study.group.capitalize(), "group"),
        Column("Condition", "condition"),
        Column("Donors", "n_condition", count),
        Column("Share", "share", percent),
        Column(f"Donors in {reference}", "n_reference", count),
        Column(f"Share in {reference}", "share_reference", percent),
    ][: 6 if reference else 4]
    caption = f"Mean shares over donors. A change is judged against the {study.group}s that change least."
    yield Table(
        caption, [*columns, change, P_VALUE, Q_VALUE], get.abundance(study.data, study.groupby), study.colors
    )
    if found := results.find(study.data, _features_key(study), results.Markers):
        clear = found.table[found.table["q_value"] <= ALPHA].sort_values(["within", "p_value"])
        caption = (
            f"The clearest of {len(clear):,} changes of features within a {study.group}, at q ≤ {ALPHA}."
        )
        columns = [Column(study.group.capitalize(), "within"), Column("Condition", "group")]
        columns += [Column("Omic", "omic"), Column("Feature", "feature"), change, Q_VALUE]
        shown = clear.groupby("within", observed=True).head(FEATURES_LISTED)
        yield (
            Table(caption, columns, shown, study.colors)
            if len(shown)
            else f"No feature clearly changes within a {study.group}."
        )


ANALYSIS = Analysis(
    title="Abundance",
    run=_run,
    keys=lambda study: study.keys(results.Abundance),
    claims=lambda study: [_claim(study)],
    blocks=_blocks,
    methods=lambda study: [METHODS + design_sentence(study.read(results.Abundance).params)],
    has_q_values=True,
)
