"""Panels of several sizes, and their accuracy when every step is repeated without the samples that judge."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from .._runtime.parallel import run_tasks
from ..mapping.classifier import KNOWN, Classifier
from ..mapping.query import fit_classifier, map_query
from ..omics.cohort import Cohort
from ..omics.normalise import DEPTH_REMOVED, FEWEST_COUNTED
from ..omics.prepare import prepare
from ..omics.projection import Projection
from .assay import Assay
from .regression import choose_features, tuned_ridge


def fit_panels(
    cohort: Cohort, codes: np.ndarray, units: np.ndarray, n_groups: int, sizes: Sequence[int]
) -> Iterator[tuple[Assay, Classifier]]:
    """One for each size. `units` number the donors, or else the samples."""
    whole, values = _standardised(cohort, dict.fromkeys(cohort.omics))
    omics = np.repeat(list(whole), [each.n_dimensions for each in whole.values()])
    columns, targets = np.concatenate([each.scaling.kept for each in whole.values()]), np.eye(n_groups)[codes]
    for chosen in choose_features(values, targets, sizes):
        picked = {name: columns[chosen[omics[chosen] == name]] for name in whole if name in omics[chosen]}
        assay = cohort.with_omics({name: cohort.omics[name].only(at) for name, at in picked.items()})
        # An assay has no other features to take its depth from.
        recipes = {
            name: "log"
            if whole[name].recipe in DEPTH_REMOVED and len(at) < FEWEST_COUNTED
            else whole[name].recipe
            for name, at in picked.items()
        }
        projections, own = _standardised(assay, recipes)
        *weights, intercepts = np.split(
            tuned_ridge(own, targets, units), np.cumsum([each.n_dimensions for each in projections.values()])
        )
        method = Assay(projections, dict(zip(projections, weights, strict=True)), intercepts[0])
        yield method, fit_classifier(assay, projections, codes, n_groups)


def _standardised(
    cohort: Cohort, recipes: Mapping[str, str | None]
) -> tuple[dict[str, Projection], np.ndarray]:
    """The omics side by side. A sample stands at the means of one that it lacks."""
    projections, blocks = {}, []
    for name, omic in cohort.omics.items():
        prepared = prepare(omic, recipes[name], reduce=False)
        projections[name], (rows, values, _) = prepared.projection, prepared.coordinates
        blocks.append(np.zeros((len(cohort.samples), values.shape[1]), np.float32))
        blocks[-1][cohort.positions[name][rows]] = values
    if not sum(each.size for each in blocks):
        raise ValueError("Every candidate feature is constant.")
    return projections, np.hstack(blocks)


def cross_validate(
    cohort: Cohort,
    codes: np.ndarray,
    units: np.ndarray,
    folds: np.ndarray,
    group_sizes: np.ndarray,
    sizes: Sequence[int],
    n_jobs: int | None,
) -> pd.DataFrame:
    """A row a size. Each sample counts for as many as it was drawn from, by `group_sizes`."""
    calls, n_groups = np.full((len(sizes), len(codes)), -1), len(group_sizes)

    def call_fold(fold: int) -> None:
        is_held = folds == fold
        held = cohort.subset(is_held)
        fitted = fit_panels(cohort.subset(~is_held), codes[~is_held], units[~is_held], n_groups, sizes)
        for row, (assay, classifier) in zip(calls, fitted, strict=True):
            omics = {
                name: omic.only(omic.features.get_indexer(assay.projections[name].features))
                for name, omic in held.omics.items()
                if name in assay.projections
            }
            query, everyone = held.with_omics(omics), {0: np.arange(is_held.sum())}
            mapped = map_query(
                query,
                assay.projections,
                classifier,
                everyone,
                n_groups=n_groups,
                adapt="never",
                onward={},
                n_jobs=1,
            )
            verdict = mapped.settled(assay.place(query, mapped, True, 1).probabilities)
            row[is_held] = np.where(verdict.reasons == KNOWN, verdict.nearest, -1)

    run_tasks(
        call_fold, np.unique(folds).tolist(), n_jobs=n_jobs, label="Cross-validating panels", local=True
    )
    is_right, n_drawn = calls == codes, np.bincount(codes)[codes]
    weights = group_sizes[codes] / n_drawn / group_sizes.sum()
    accuracy = is_right @ weights
    # By donor, as a donor's samples are right or wrong together.
    errors = np.array([np.bincount(units, each) for each in (is_right - accuracy[:, None]) * weights])
    table = {
        "n_features": sizes,
        "accuracy": accuracy,
        "standard_error": np.linalg.norm(errors, axis=1),
        "balanced_accuracy": is_right @ (1 / n_drawn) / n_groups,
        "called": (calls >= 0) @ weights,
    }
    return pd.DataFrame(table)
