"""Whether the reference's markers also mark the groups in a query.

Features that made a call would agree with it whatever the query is. So the samples are called by one half
of the features, the markers of the other half are tested, and the halves then change places.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from .._runtime.parallel import run_tasks
from ..groups.factor_model import FEWEST_MEMBERS
from .adaptation import Adaptation
from .classifier import KNOWN, Part
from .query import Batch, Mapped

MARKERS_A_HALF = 10
LEAST_EFFECT = 0.5  # of a marker, in deviations within the reference's groups


def marker_replication(
    mapped: Mapped, reasons: np.ndarray, names: Sequence[str], n_jobs: int | None
) -> pd.DataFrame:
    """A row for each group and omic with markers, from the batches' pilot samples that have a call."""

    def compare(batch: Batch) -> list[tuple]:
        adaptation, is_called = batch.adaptation, reasons[batch.pilots] == KNOWN
        parts = {
            name: Part(at[is_called[at]], values[is_called[at]])
            for name, (at, values) in adaptation.parts(mapped.read(batch.pilots)).items()
            if is_called[at].any() and np.count_nonzero(~adaptation.is_absent(name)) > 3
        }
        return [row for half in (0, 1) if parts for row in _compare(adaptation, parts, len(is_called), half)]

    found = run_tasks(compare, mapped.batches, n_jobs=n_jobs, label="Testing markers", local=True)
    rows = [row for each in found for row in each if row[0] < len(names)]
    sums = pd.DataFrame(
        rows, columns=["group", "omic", "n", "markers", "weight", "agreeing", "found", "expected"]
    )
    by = sums.astype(dict.fromkeys(sums.columns[2:], float)).groupby(["group", "omic"])
    total = by.sum().reset_index()
    table = pd.DataFrame(
        {
            "group": np.array(names, dtype=object)[total["group"].to_numpy(dtype=int)],
            "omic": total["omic"],
            "n_samples": total["n"] // 2,
            "n_markers": (2 * by["markers"].mean()).round().to_numpy(),
            "same_direction": total["agreeing"] / total["weight"],
            "relative_effect": total["found"] / total["expected"],
        }
    )
    return table.astype(
        {"n_samples": int, "n_markers": int, "same_direction": float, "relative_effect": float}
    )


def _compare(adaptation: Adaptation, parts: Mapping[str, Part], n_samples: int, half: int) -> Iterator[tuple]:
    tested = {name: np.arange(values.shape[1]) % 2 == half for name, (_, values) in parts.items()}
    memberships = adaptation.classifier.without(tested).memberships(parts, n_samples)
    for name, (_, values) in parts.items():
        if adaptation.projections[name].recipe == "embedding":
            continue
        model, members = adaptation.classifier.omics[name].groups, memberships[name]
        sizes, sums = members.sum(axis=0), members.T @ values
        for group in np.flatnonzero(np.minimum(sizes, len(values) - sizes) >= FEWEST_MEMBERS):
            # Against the same mixture of other groups on both sides.
            contrast = np.where(
                np.arange(len(sizes)) == group, 1 / sizes[group], -1 / (len(values) - sizes[group])
            )
            expected, found = (
                contrast @ each * model.weights * tested[name]
                for each in (sizes[:, None] * model.means, sums)
            )
            markers = np.argsort(-np.abs(expected))[:MARKERS_A_HALF]
            if len(markers := markers[np.abs(expected[markers]) >= LEAST_EFFECT]):
                signed, n = found[markers] * np.sign(expected[markers]), int(sizes[group])
                totals = (
                    len(markers),
                    np.count_nonzero(signed > 0),
                    signed.sum(),
                    np.abs(expected[markers]).sum(),
                )
                yield group, name, n, len(markers), *(n * each for each in totals)
