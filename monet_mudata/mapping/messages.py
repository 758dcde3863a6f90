"""What was done to a query, and why its samples are unknown, as a table and in words."""

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .adaptation import FEWEST_TO_ADAPT, Adaptation
from .classifier import BETWEEN, NEW, NOT_MEASURED, Verdict
from .query import Mapped

COLUMNS = {"omic": object, "batch": int, "n_samples": int, "n_features": int, "n_absent": int}
UNCORRELATED = (
    "In {} the features are not correlated as in the reference: the samples may be another tissue, "
    "noise, or one group that was centred on itself, or the features' names may have been mixed up."
)


def adaptation_table(mapped: Mapped) -> pd.DataFrame:
    """`shift` is the median feature's, in standard deviations; NaN if none was removed."""
    rows = [
        (
            name,
            batch.number,
            len(batch.samples),
            len(is_absent := batch.adaptation.is_absent(name)),
            np.count_nonzero(is_absent),
            batch.adaptation.shifts[name].size if name in batch.adaptation.shifts else np.nan,
        )
        for batch in mapped.batches
        for name in batch.adaptation.columns
    ]
    return pd.DataFrame(rows, columns=[*COLUMNS, "shift"]).astype(COLUMNS | {"shift": float})


def describe_adaptation(table: pd.DataFrame) -> list[str]:
    """A sentence for each omic."""
    lines = []
    for name, rows in table.groupby("omic", sort=False, observed=True):
        shifts, most_absent = rows["shift"].dropna(), rows["n_absent"].max()
        where = f" from {len(shifts)} of {len(rows)} batches" if len(rows) > 1 else ""
        line = f"{name}: no shift was removed"
        if len(shifts):
            size = f"{shifts.median():.2g} standard deviations in the median feature"
            line = f"{name}: a shift was removed{where} ({size})"
        if most_absent:
            absent = f"{'up to ' * (len(rows) > 1)}{most_absent:,} of {rows['n_features'].max():,} features"
            line += f"; {absent} are absent or filled with zeros, and were left out"
        lines.append(f"{line}.")
    return lines


def likely_cause(mapped: Mapped, verdict: Verdict, omics: list[str], adapt: object) -> str | None:
    """Of calls that are in doubt; or else of a query in which most samples got none."""
    reasons, adaptations = verdict.reasons, [batch.adaptation for batch in mapped.batches]
    doubts = {batch.number: doubt for batch in mapped.batches if (doubt := _doubt(batch.adaptation))}
    if doubts:
        which = {
            doubt: examples(name for name in doubts if doubts[name] == doubt) for doubt in doubts.values()
        }
        causes = (
            f"Batch number {names}: " * (len(adaptations) > 1) + doubt for doubt, names in which.items()
        )
        return " ".join(
            [*causes, "If the samples are known to be of the reference's groups, pass adapt=True."]
        )
    if np.mean(reasons >= 0) <= 0.5:
        return None
    if not verdict.probabilities.shape[1]:
        return "The reference has no modules."
    if mapped.is_left_out.sum() > np.count_nonzero(reasons >= 0) / 2:
        return (
            "They are like the samples that the reference's run left out. To call them all the same, "
            "remove those samples from the reference."
        )
    commonest = np.bincount(reasons[reasons >= 0]).argmax()
    if commonest == NOT_MEASURED:
        return "They have no values in the omics that tell the groups apart."
    if commonest == BETWEEN:
        return "They lie between groups: they may be mixtures, or lack the features that part the groups."
    omic = omics[np.bincount(verdict.omics[reasons == NEW].clip(0)).argmax()]
    unlike = f"They are unlike the reference in {omic!r}"
    # A shift that is left in looks like noise, so it is named first.
    if adapt in (False, "never"):
        return f"{unlike}. A shift of batch or platform would do that: adapt=True removes it."
    if not any(omic in each.new_means for each in adaptations):
        return f"{unlike}. A shift would do that; estimating one takes {FEWEST_TO_ADAPT} samples that differ."
    if np.mean(np.isinf(verdict.misfits[reasons == NEW])) > 0.5:
        return UNCORRELATED.format(repr(omic))
    return (
        f"{unlike}. They may be kinds that it lacks, or come from several batches, which `batch_key` names."
    )


def _doubt(adaptation: Adaptation) -> str | None:
    if adaptation.unlike:
        return f"{UNCORRELATED.format(examples(adaptation.unlike))} No call rests on them."
    return adaptation.doubt and f"{adaptation.doubt} The probabilities show that doubt."
