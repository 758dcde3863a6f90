"""`classify`: new samples into a reference's modules, subtypes or labels."""

import os
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from .._runtime.options import one_of
from .._runtime.parallel import one_blas_thread
from ..inputs.places import Layout
from ..inputs.reading import Data, PerOmicName
from ..mapping.classifier import BETWEEN, KNOWN, NOT_MEASURED, REASONS, Verdict
from ..mapping.messages import adaptation_table, describe_adaptation, likely_cause
from ..mapping.methods import Placed
from ..mapping.query import map_query
from ..mapping.regions import call_regions
from ..mapping.replication import marker_replication
from ..omics.cohort import Cohort
from ..panel.assay import Assay
from ..results import Classification, slots
from ..results.monet import placement_slots
from ..results.monti import call_slots
from ..runs.model_file import read_model_file
from ..runs.query import in_reference, query_batches, read_query
from ..runs.reference import Reference, read_result, reference_of

Adapt = bool | Literal["never"] | None


@documented
def classify(
    query: Data,
    reference: Data | str | os.PathLike[str],
    *,
    key: str = "monet",
    labels: str | None = None,
    key_added: str | None = None,
    batch_key: str | None = None,
    adapt: bool | None = None,
    layer: PerOmicName = None,
    use_rep: PerOmicName = None,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Give new samples the modules, subtypes or labels of a reference, or no call if they are unlike it.

    The query goes through the reference's own preparation. It may lack omics and features, which are matched
    by identifier. A shift of batch, platform or normalisation is removed, if the features are then correlated
    as in the reference. Without a shift, or with fewer than ten samples, each is judged as it is.

    Parameters
    ----------
    query
        The new samples.
    reference
        The object that holds the result, which is not changed; or the path of a file from
        :func:`monet_mudata.io.write_model`, which has settled `key` and `labels`.
    key
        The result in the reference's ``uns``: ``"monti"`` for subtype calls, or ``"panel"``.
    labels
        A column of the reference's ``obs`` to transfer, in place of the result's own groups.
    key_added
        The name under which the query gets its results. By default `key`, or ``"<labels>_predicted"``.
    batch_key
        The column of the query's own batches, each of which has its own shift. By default the reference's
        batch column, if the query has it.
    adapt
        Whether to remove shifts. By default if the query is shown to be like the reference; a panel
        removes none, and calls each sample alone.
    layer
        The query's layer to read, or a mapping by omic. By default the one that the reference used, or
        ``X`` if the query lacks it; ``"X"`` reads ``X``.
    use_rep
        A key of the query's ``obsm`` that is known to be in the very space of the reference's
        embedding. Without it the query's own embeddings are never used: its ``X`` is projected with
        the reference's loadings, or called by its features if there are none.
    copy
        Return a copy of the query with the result.

    Returns
    -------
    MuData, AnnData or None
        The copy, if one was asked for. For ``key_added="call"`` these slots are written:

        `obs["call"]`, `obs["call_probability"]`
            Each sample's most probable group, and that probability; missing if it is unknown.
        `obs["call_unknown"]`
            Why there is no call: ``"new"``, ``"between"`` or ``"not measured"``. See
            :func:`monet_mudata.get.unknowns`.
        `obsm["X_monet"]`, `obsm["call_probabilities"]`
            The samples in the reference's embedding, if they can be put there, and samples x groups.

        Without `labels` the query also gets the other slots that :func:`monet` or :func:`monti` writes.
    """
    one_of(adapt, "adapt", (None, True, False))
    if isinstance(reference, str | os.PathLike):
        fitted = _read_model(reference, key, labels)
        key_added = _default_key(fitted.key, fitted.labels) if key_added is None else key_added
        query = results.claim(query, key_added, Classification, copy=copy)
    else:
        key_added = _default_key(key, labels) if key_added is None else key_added
        if query is reference and key_added == key and not copy:
            raise ValueError(
                "The query is the reference itself, whose result would be lost. Pass `key_added`."
            )
        result = read_result(reference, key)
        is_copy = _is_same_run(query, key_added, result)
        query = results.claim(query, key_added, Classification, copy=copy, replace=is_copy)
        with one_blas_thread:
            fitted = reference_of(reference, key, result, labels, use_rep)
    mode: Adapt = "never" if isinstance(fitted.method, Assay) and not adapt else adapt
    with one_blas_thread:
        cohort = read_query(query, fitted, layer, use_rep, mode)
        is_shared = in_reference(cohort, reference if isinstance(reference, Data) else None, fitted)
        _classify(query, cohort, fitted, key_added, batch_key, mode, is_shared, n_jobs)
    return query if copy else None


def _read_model(path: str | os.PathLike[str], key: str, labels: str | None) -> Reference:
    fitted = read_model_file(path)
    if key not in ("monet", fitted.key):
        raise ValueError(f"{path} holds the result {fitted.key!r}, not {key!r}.")
    if labels not in (None, fitted.labels):
        raise ValueError(f"{path} does not hold the labels {labels!r}. Write a model with them.")
    return fitted


def _default_key(key: str, labels: str | None) -> str:
    return key if labels is None else f"{labels.rpartition(':')[2]}_predicted"


def _is_same_run(query: Data, key: str, result: results.Record) -> bool:
    """Whether the query was cut from the reference, so that its own result is only a copy."""
    own = query.uns[key] if slots.method_of(query, key) == result.METHOD else {}
    name = {"monet": "objective", "monti": "weights", "panel": "chosen"}[result.METHOD]
    return name in own and np.array_equal(own[name], getattr(result, name))


def _classify(
    query: Data,
    cohort: Cohort,
    reference: Reference,
    key: str,
    batch_key: str | None,
    adapt: Adapt,
    is_shared: np.ndarray,
    n_jobs: int | None,
) -> None:
    method, (batch_key, batches) = reference.method, query_batches(query, cohort, batch_key)
    mapped = map_query(
        cohort.with_omics(
            {name: method.features(x) for name, x in cohort.omics.items() if name in method.projections}
        ),
        method.projections,
        reference.classifier,
        batches,
        n_groups=len(reference.groups),
        adapt=adapt,
        onward=method.onward(),
        n_jobs=n_jobs,
    )
    placed = method.place(cohort, mapped, reference.labels is None, n_jobs)
    verdict = mapped.settled(placed.probabilities)
    if reference.tissue and reference.classifier.omics:
        size, log_priors = int(reference.tissue["n_neighbors"]), reference.classifier.log_priors
        verdict = call_regions(verdict, log_priors, cohort, size, n_jobs)
    verdict, columns, arrays = _slots(key, reference, verdict, placed)
    if placed.embedding is not None:
        slot = _embedding_slot(query, key, reference.key) if reference.labels else slots.embedding(key)
        arrays[slot] = placed.embedding
    columns[slots.unknown_column(key)] = pd.Categorical.from_codes(verdict.reasons, slots.text(REASONS))
    omics, nearest = list(reference.classifier.omics), np.c_[verdict.nearest, verdict.rivals, verdict.omics]
    record = Classification(
        coverage=reference.coverage,
        groups=reference.groups if reference.coverage is None else None,
        adaptation=adaptation_table(mapped),
        markers=marker_replication(
            mapped, (verdict.reasons == KNOWN) & ~is_shared, list(reference.groups), n_jobs
        ),
        risks=reference.risks,
        cause=likely_cause(mapped, verdict, omics, adapt),
        omics=slots.text(omics) if omics else None,
        nearest=np.where(nearest[:, :1] < 0, -1, nearest).astype(np.int16),
        shared=is_shared[:, None].astype(np.int8) if is_shared.any() else None,
        params={
            "labels": reference.labels,
            "groupby": reference.groupby,
            "batch_key": batch_key,
            "adapt": False if adapt == "never" else adapt,
            "reference_key": reference.key,
            "reference_method": reference.method_name,
            **Layout.from_params(reference.tissue or {}).present_in(query).to_params(),
        },
    )
    results.write(query, key, record, columns=columns, arrays=arrays)
    if reference.merged:
        results.rename_groups(query, key, reference.merged)
    _log_result(key, record, verdict, [name for name in reference.sources if name not in cohort.omics])


def _slots(
    key: str, reference: Reference, verdict: Verdict, placed: Placed
) -> tuple[Verdict, dict[str, Any], dict[str, np.ndarray]]:
    """The calls, with MONET's scores beside them. Those decide only if there is no model of the groups."""
    placement = placed.placement
    if placement is not None and not reference.classifier.omics:
        reasons = np.select([placement.nearest < 0, placement.labels < 0], [NOT_MEASURED, BETWEEN], KNOWN)
        verdict = verdict._replace(reasons=reasons, nearest=placement.nearest)
        return verdict, *placement_slots(key, placement, reference.groups, reference.sources)
    codes = np.where(verdict.reasons == KNOWN, verdict.nearest, -1)
    columns, arrays = call_slots(key, reference.groups, codes, verdict.probabilities)
    if placement is None:
        return verdict, columns, arrays
    placement = placement.with_labels(codes, placement.evidence)
    scores, matrices = placement_slots(key, placement, reference.groups, reference.sources)
    return verdict, scores | columns, matrices | arrays


def _embedding_slot(query: Data, key: str, reference_key: str) -> str:
    """The reference's own name for it, unless the query has something else there."""
    name = slots.embedding(reference_key)
    if (
        name not in query.obsm
        or slots.owners(query, "obsm").get(name) == key
        or results.is_on_loan(query, name)
    ):
        return name
    logger.info(
        f"obsm[{name!r}] is taken, so the reference's embedding is in obsm[{slots.embedding(key)!r}]."
    )
    return slots.embedding(key)


def _log_result(key: str, record: Classification, verdict: Verdict, lacking: list[str]) -> None:
    assert record.adaptation is not None
    for line in describe_adaptation(record.adaptation):
        logger.info(line)
    if lacking:
        logger.info(f"The query lacks {examples(lacking, 10)}, so its calls rest on the other omics.")
    n_called, *counts = np.bincount(verdict.reasons + 1, minlength=len(REASONS) + 1)
    why = ", ".join(f"{count:,} {reason}" for count, reason in zip(counts, REASONS, strict=True) if count)
    unknown = f" Unknown: {why}; see mm.get.unknowns." if why else ""
    logger.info(f"Called {n_called:,} of {len(verdict.reasons):,} samples in obs[{key!r}].{unknown}")
    if record.cause:
        logger.warning(
            f"No call for {sum(counts):,} of {len(verdict.reasons):,} samples. " * bool(why) + record.cause
        )
