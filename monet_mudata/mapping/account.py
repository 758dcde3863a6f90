"""What was done to a query, and why its samples are unknown, as a table and in words."""

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .adaptation import FEWEST_TO_ADAPT
from .classifier import BETWEEN, NEW, NOT_MEASURED, Verdict
from .query import Mapped

COLUMNS = {
    "omic": object,
    "batch": object,
    "n_samples": int,
    "n_features": int,
    "n_absent": int,
    "shift": float,
}


def adaptation_table(mapped: Mapped) -> pd.DataFrame:
    """`shift` is the median feature's, in standard deviations; NaN if none was removed."""
    rows = [
        (
            name,
            batch.name or "",
            len(batch.samples),
            len(is_absent := batch.adaptation.is_absent(name)),
            np.count_nonzero(is_absent),
            batch.adaptation.shifts[name].size if name in batch.adaptation.shifts else np.nan,
        )
        for batch in mapped.batches
        for name in batch.adaptation.columns
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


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
            line += (
                f"; {'up to ' * (len(rows) > 1)}{most_absent:,} of {rows['n_features'].max():,} features are "
            )
            line += "absent or filled with zeros, and were left out"
        lines.append(f"{line}.")
    return lines


def likely_cause(mapped: Mapped, verdict: Verdict, omics: list[str], adapt: bool | None) -> str | None:
    """Of a query in which most samples, or most of one batch that may be a new kind, got no call."""
    reasons = verdict.reasons
    if doubted := [batch for batch in mapped.batches if batch.adaptation.is_in_doubt]:
        which = (
            "The query is"
            if len(mapped.batches) == 1
            else f"Each of the batches {examples(b.name for b in doubted)} is"
        )
        return (
            f"{which} one kind of sample, as far from the nearest group as the groups are from each other: "
            "a kind that the reference lacks, or one of its groups in a strong batch. If it is the latter, "
            "pass adapt=True."
        )
    if np.mean(reasons >= 0) <= 0.5:
        return None
    commonest = np.bincount(reasons[reasons >= 0]).argmax()
    if commonest == NOT_MEASURED:
        return "They have no values in the omics that tell the groups apart."
    if not mapped.is_known.any():
        return "They fit no group, and without the reference's values no shift could be removed."
    if commonest == BETWEEN:
        return (
            "They lie between groups: they may be mixtures, or lack the features that tell the groups apart."
        )
    omic = omics[np.bincount(verdict.omics[reasons == NEW]).argmax()]
    is_noisy = any(omic in batch.adaptation.noisy for batch in mapped.batches)
    if is_noisy or np.mean(np.isinf(verdict.misfits[reasons == NEW])) > 0.5:
        return (
            f"In {omic!r} their features are not correlated as in the reference: the values may be noise, "
            "or the features' names may have been mixed up."
        )
    if any(batch.adaptation.shifts for batch in mapped.batches):
        return (
            f"They are unlike the reference in {omic!r} even without their shift. They may be other kinds "
            "of sample, or come from several batches, which `batch_key` names."
        )
    hint = "They may be kinds that it lacks."
    if adapt is False:
        hint = "A shift of batch or platform would do that, and adapt=False has left it in."
    elif len(reasons) < FEWEST_TO_ADAPT:
        hint = f"A shift of batch or platform would do that; estimating one takes {FEWEST_TO_ADAPT} samples."
    return f"They are unlike the reference in {omic!r}. {hint}"
