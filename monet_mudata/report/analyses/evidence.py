"""Whether the modules are apart, which omic parts them, and how sure each sample is."""

from collections.abc import Iterator

import pandas as pd

from ... import get, pl
from ...results import slots
from ...stats.numerals import CLEAR_AUC, POOR_AUC
from ..analysis import Analysis, Claim, Summary
from ..blocks import Block, Column, Table, count, figure, listing, p_value, percent, plural, two_places
from ..study import Study

SURE = 0.9
DIP = 3.46


def _is_known(study: Study) -> bool:
    return study.monet is not None and study.monet.aucs is not None and bool(study.colors)


def _modules(study: Study) -> pd.DataFrame:
    assert study.monet is not None
    return study.monet.modules.loc[list(study.colors)]


def _members(study: Study) -> pd.DataFrame:
    """Each sample's module, probability and conflict."""
    columns = [study.groupby, slots.probability_column(study.groupby), slots.conflict_column(study.groupby)]
    own = get.assignments(study.data, study.groupby)[columns]
    own = own.set_axis(["group", "probability", "conflict"], axis=1)[~own.index.duplicated()]
    return own.assign(conflict=own["conflict"].fillna(False).astype(bool))


def _claims(study: Study) -> Iterator[Claim]:
    if not _is_known(study):
        return
    pairs = get.separation(study.data, study.groupby).query("is_pair")
    aucs = pairs.pivot_table("auc", ["module", "versus"], "omic", sort=False)
    lone = aucs[((aucs >= CLEAR_AUC).sum(axis=1) == 1) & ((aucs < POOR_AUC).sum(axis=1) == aucs.shape[1] - 1)]
    if aucs.shape[1] > 1 and len(lone):
        parts = [f"{one} from {other} ({row.idxmax()})" for (one, other), row in lone.iterrows()]
        yield (
            "Some modules differ in one omic only:",
            f"{listing(parts, 5)}. Its AUC is at least {CLEAR_AUC}, and no other reaches {POOR_AUC}.",
        )
    if n_conflicts := int(_members(study)["conflict"].sum()):
        # The page is made to be shared, so it names no sample.
        yield (
            f"The omics of {plural(n_conflicts, study.member)} conflict.",
            "One omic rules out the modules that the others point to."
            + " Check for swapped or mixed samples." * study.of_samples
            + f" The data's column “{slots.conflict_column(study.groupby)}” marks them.",
        )


def _summary(study: Study) -> Iterator[Summary]:
    if _is_known(study) and "verdict" in (modules := _modules(study)):
        yield Summary("Verdict", modules["verdict"])


def _blocks(study: Study) -> Iterator[Block]:
    if not _is_known(study):
        return
    assert study.monet is not None
    if not (verdicts := study.monet.verdicts()).empty:
        columns = [Column("Module", "group"), Column("Verdict", "verdict"), Column("Why", "reason")]
        yield Table("What each module is.", columns, verdicts.reset_index(names="group"), study.colors)
    yield figure(
        "How well each omic alone tells a module from each other one, and from all the rest. At an AUC of "
        f"0.5 it cannot, and at 1 it always does. Each {study.member} is scored by a fit without it. The "
        "modules were drawn in these omics, so slices of one cloud get a high AUC too.",
        pl.separation,
        study.data,
        study.groupby,
    )
    members = _members(study)
    sure = (members["probability"] >= SURE).groupby(members["group"], observed=True).mean()
    conflicts = members.groupby("group", observed=True)["conflict"].sum()
    yield Table(
        "The separation is from the nearest module, in deviations: the halves of one Gaussian cloud have "
        f"2.65, and those of a flat one {DIP}. The test of a gap allows for more where it is bent. "
        f"A {study.member} is sure if its probability is at least {SURE}.",
        [
            Column("Module", "group"),
            Column("Separation", "separation", lambda value: two_places(value, DIP)),
            Column("p, gap", "p_value", p_value),
            Column("Sure", "sure", percent),
            Column("Omics in conflict", "conflicts", count),
        ],
        _modules(study).assign(sure=sure, conflicts=conflicts).reset_index(names="group"),
        study.colors,
    )


ANALYSIS = Analysis(
    title="Evidence",
    is_always_shown=True,
    claims=_claims,
    summary=_summary,
    blocks=_blocks,
)
