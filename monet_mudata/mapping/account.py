"""What was done to a query, and why its samples are unknown, as a table and in words."""

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from ..omics.matching import LEAST_SHARE_PRESENT
from .adaptation import FEWEST_TO_ADAPT
from .classifier import BETWEEN, NEW, NOT_MEASURED, Verdict
from .query import Batch, Mapped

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
            absent = f"{'up to ' * (len(rows) > 1)}{most_absent:,} of {rows['n_features'].max():,} features"
            line += f"; {absent} are absent or filled with zeros, and were left out"
        lines.append(f"{line}.")
    return lines


def likely_cause(mapped: Mapped, verdict: Verdict, omics: list[str], adapt: bool | None) -> str | None:
    """Of a query in which most samples, or most of one batch that may be a new kind, got no call."""
    reasons = verdict.reasons
    doubted = [
        batch
        for batch in mapped.batches
        if batch.adaptation.is_centred
        or (batch.adaptation.is_in_doubt and np.mean(reasons[batch.samples] >= 0) > 0.5)
    ]
    if not doubted and np.mean(reasons >= 0) <= 0.5:
        return None
    if not len(mapped.is_known):
        return "The reference has no modules."
    if mapped.is_left_out.sum() > np.count_nonzero(reasons >= 0) / 2:
        return (
            "They are like the samples that the reference's run left out. To call them all the same, "
            "remove those samples from the reference."
        )
    if sparse := _mostly_absent(doubted or mapped.batches):
        return f"Over half of the features of {examples(sparse)} have no values, or only zeros."
    if any(batch.adaptation.is_centred for batch in doubted):
        return (
            "They vary like one group, and their features were centred or z-scored, which has erased which "
            "group that is. Give the values as they were before; or, if they are of several groups, pass "
            "adapt=True."
        )
    if doubted:
        which = f"Each of the batches {examples(batch.name or 'pooled' for batch in doubted)}"
        return (
            f"{'The query' if len(mapped.batches) == 1 else which} is one kind of sample, as far from the "
            "nearest group as the groups are from each other: a kind that the reference lacks, or one of its "
            "groups in a strong batch. If it is the latter, pass adapt=True."
        )
    commonest = np.bincount(reasons[reasons >= 0]).argmax()
    if commonest == NOT_MEASURED:
        return "They have no values in the omics that tell the groups apart."
    if not mapped.is_known.any():
        return "They fit no group, and no shift could be removed."
    if commonest == BETWEEN:
        return (
            "They lie between groups: they may be mixtures, or lack the features that tell the groups apart."
        )
    return _why_new(mapped, verdict, omics[np.bincount(verdict.omics[reasons == NEW]).argmax()], adapt)


def _mostly_absent(batches: list[Batch]) -> list[str]:
    return sorted(
        {
            name
            for batch in batches
            for name in batch.adaptation.columns
            if (is_absent := batch.adaptation.is_absent(name)).sum()
            > (1 - LEAST_SHARE_PRESENT) * len(is_absent)
        }
    )


def _why_new(mapped: Mapped, verdict: Verdict, omic: str, adapt: bool | None) -> str:
    adaptations, unlike = (
        [batch.adaptation for batch in mapped.batches],
        f"They are unlike the reference in {omic!r}",
    )
    # A shift that is left in looks like noise, so it is named first.
    if adapt is False:
        return f"{unlike}. A shift of batch or platform would do that, and adapt=False has left it in."
    if not any(omic in each.estimated for each in adaptations):
        return (
            f"{unlike}. A shift of batch or platform would do that; estimating one takes "
            f"{FEWEST_TO_ADAPT} samples that differ."
        )
    is_noisy = any(omic in each.noisy for each in adaptations)
    if is_noisy or np.mean(np.isinf(verdict.misfits[verdict.reasons == NEW])) > 0.5:
        return (
            f"In {omic!r} their features are not correlated as in the reference: the values may be noise, "
            "or the features' names may have been mixed up."
        )
    if any(each.shifts for each in adaptations):
        return (
            f"{unlike} even without their shift. They may be other kinds of sample, or come from several "
            "batches, which `batch_key` names."
        )
    return f"{unlike}. They may be kinds that it lacks."
