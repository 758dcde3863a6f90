"""Whether the reference's markers also mark the groups in a query.

Features that made a call would agree with it whatever the query is. So the samples are called by one half
of the features, the markers of the other half are compared, and the halves then change places. Correlated
features still agree, so the p-value is that of markers.py, which needs no calls.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .._runtime.parallel import run_tasks
from ..groups.factor_model import FEWEST_MEMBERS
from .adaptation import among
from .classifier import Part
from .query import Batch, Mapped


def marker_replication(
    mapped: Mapped, is_tested: np.ndarray, names: Sequence[str], n_jobs: int | None
) -> pd.DataFrame:
    """A row for each group and omic with markers. Each batch is tested on its own, on its drawn samples."""

    def compare(batch: Batch) -> list[tuple]:
        return list(
            _compare(batch, among(batch.adaptation.parts(mapped.read(batch.drawn)), is_tested[batch.drawn]))
        )

    found = run_tasks(compare, mapped.batches, n_jobs=n_jobs, label="Testing markers", local=True)
    rows = [row for each in found for row in each if row[0] < len(names)]
    columns = ["n", "markers", "agreeing", "found", "expected", "z"]
    sums = pd.DataFrame(rows, columns=["group", "omic", *columns]).astype(dict.fromkeys(columns, float))
    sums[columns[1:]] *= sums[["n"]].to_numpy()
    total = sums.assign(squares=sums["n"] ** 2).groupby(["group", "omic"]).sum().reset_index()
    return pd.DataFrame(
        {
            "group": np.array(names, dtype=object)[total["group"].to_numpy(dtype=int)],
            "omic": total["omic"],
            "n_samples": total["n"].astype(int),
            "n_markers": (total["markers"] / total["n"]).round().astype(int),
            "same_direction": total["agreeing"] / total["markers"],
            "relative_effect": total["found"] / total["expected"],
            "p_value": ndtr(-total["z"] / np.sqrt(total["squares"])),  # Stouffer's, over the batches
        }
    )


def _compare(batch: Batch, parts: Mapping[str, Part]) -> Iterator[tuple]:
    classifier = batch.adaptation.classifier
    parts = {name: part for name, part in parts.items() if classifier.omics[name].groups.n_features > 3}
    halves = {name: np.zeros(values.shape[1], int) for name, (_, values) in parts.items()}
    for name, half in halves.items():
        half[np.flatnonzero(classifier.omics[name].groups.weights)[::2]] = 1
    calls = [
        classifier.without({name: halves[name] == half for name in parts}).memberships(
            parts, len(batch.drawn)
        )
        for half in (0, 1)
        if parts
    ]
    for name, (_, values) in parts.items():
        if batch.adaptation.projections[name].recipe == "embedding":
            continue
        model, markers = classifier.omics[name].groups, classifier.omics[name].markers
        members = np.stack([each[name] for each in calls])
        sizes, scores = members.sum(axis=1), markers.z_scores(model, values)
        for group in np.flatnonzero(
            np.minimum(sizes, len(values) - sizes).min(axis=0) >= FEWEST_MEMBERS
        ).tolist():
            if len(features := markers.features[group, markers.tested(group, model.weights > 0)]) < 2:
                continue
            # By the calls that each marker had no part in, against the same mixture of groups on both sides.
            contrasts = members[..., group] - sizes[:, [group]] / len(values)
            places = np.arange(len(features))
            found, expected = (
                each[halves[name][features], places] * model.weights[features]
                for each in (
                    contrasts @ values[:, features],
                    np.einsum("hs,hsg->hg", contrasts, members) @ model.means[:, features],
                )
            )
            signed = found * np.sign(expected)
            totals = len(features), np.count_nonzero(signed > 0), signed.sum(), np.abs(expected).sum()
            yield group, name, sizes[:, group].mean(), *totals, scores[group]
