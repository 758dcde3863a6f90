"""`classify`: new samples into a reference's modules or subtypes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from anndata import AnnData

from .. import results
from .._runtime.messages import examples, logger
from .._surface.design import with_known_design
from .._surface.docs import documented
from .._surface.embeddings import follow_route, read_embedding
from .._surface.reading import Data, PerOmicName, over_samples, read_omic
from ..omics.cohort import Cohort, per_omic
from ..omics.matrix import Omic
from ..results import Classification, MonetResult, MontiResult, slots
from ..results.inputs import Source, chosen_layer, offered_omics, read_like
from ..results.monet import ROUTES, placement_slots
from ..results.monti import call_slots


@documented
def classify(
    query: Data,
    reference: Data,
    *,
    key: str = "monet",
    key_added: str | None = None,
    layer: PerOmicName = None,
    use_rep: PerOmicName = None,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Place new samples by a stored MONET or MONTI result.

    Each sample is judged alone, after the reference's own preprocessing. It may lack omics, and
    features are matched by name. Under MONET it joins the module of greatest gain, or is lonely if no
    gain is positive. Under MONTI it gets a call and probabilities.

    Parameters
    ----------
    query
        The new samples, with values on the same scale as the reference's (raw or logged alike).
    reference
        The object that holds the result, such as one read back from h5mu. It is not changed.
    key
        The result in the reference's ``uns``: ``"monti"`` for subtype calls.
    key_added
        The name under which the query gets its results. By default `key`.
    layer
        The query's layer to read, or a mapping by omic. By default the one that the reference used;
        ``"X"`` reads ``X``.
    use_rep
        A key of the query's ``obsm`` that is known to be in the very space of the reference's
        embedding. Without it the query's own embeddings are never used: its ``X`` is projected with
        the reference's loadings, or refused if there are none.
    copy
        Return a copy of the query with the result.

    Returns
    -------
    MuData, AnnData or None
        The copy, if one was asked for. The query gets the same ``obs`` and ``obsm`` slots that
        :func:`monet` writes, or MONTI's calls and probabilities.
    """
    result: MonetResult | MontiResult
    if slots.method_of(reference, key) == MontiResult.METHOD:
        result = results.read(reference, key, MontiResult)
    else:
        result = results.read(reference, key, MonetResult)
    key_added = key if key_added is None else key_added
    if query is reference and key_added == key and not copy:
        raise ValueError("The query is the reference itself, whose result would be lost. Pass `key_added`.")
    is_copy = _is_same_run(query, key_added, result)
    query = results.claim(query, key_added, Classification, copy=copy, replace=is_copy)
    if isinstance(result, MontiResult):
        _classify_by_monti(query, result, key_added, layer, n_jobs)
    else:
        _classify_by_monet(query, result, key_added, layer, use_rep, n_jobs)
    return query if copy else None


def _is_same_run(query: Data, key: str, result: MonetResult | MontiResult) -> bool:
    """Whether the query was cut from the reference, so that its own result is only a copy."""
    own = query.uns[key] if slots.method_of(query, key) == result.METHOD else {}
    name = "objective" if isinstance(result, MonetResult) else "weights"
    return name in own and np.array_equal(own[name], getattr(result, name))


def _classify_by_monti(
    query: Data, result: MontiResult, key: str, layer: PerOmicName, n_jobs: int | None
) -> None:
    model, cohort = result.fitted(), read_like(query, result.sources, layer)
    model.scaler.require_comparable(cohort)
    if lacking := [name for name in model.scaler.omics if name not in cohort.omics]:
        logger.warning(f"The query lacks {examples(lacking, 10)}, so its calls rest on the other omics.")
    groups = slots.text(result.groups)
    record = Classification(groups=groups, params={"reference_method": "monti", "groupby": result.groupby})
    columns, arrays = call_slots(key, query.obs_names, groups, model.place(cohort, n_jobs))
    results.write(query, key, record, columns=columns, arrays=arrays)
    logger.info(f"Called {query.obs[key].notna().sum():,} of {query.n_obs:,} samples; see obs[{key!r}].")


def _classify_by_monet(
    query: Data, result: MonetResult, key: str, layer: PerOmicName, use_rep: PerOmicName, n_jobs: int | None
) -> None:
    from ..monet.model import model_omics, place

    model, sources = result.model, result.sources
    if result.params["axis"] != "obs":
        raise ValueError("The reference holds modules of features, which cannot take new samples.")
    if model is None:
        raise ValueError(
            "The reference's model, or its arrays in obsm, have been deleted. Run mm.tl.monet again."
        )
    offered = offered_omics(query, sources)
    layers, reps = per_omic(layer, offered, "layer", None), per_omic(use_rep, offered, "use_rep", None)
    omics = {
        name: _read_like_reference(
            query, name, offered[name], sources[name], model[ROUTES], layers[name], reps[name]
        )
        for name in model_omics(model, list(offered))
        if offered[name].n_obs
    }
    cohort = with_known_design(query, over_samples(query, omics), model["corrections"])
    _log_uncorrected(cohort, model["corrections"])
    placement = place(model, cohort, n_jobs)
    columns, arrays = placement_slots(key, placement, result.coverage.index, sources)
    results.write(query, key, Classification(coverage=result.coverage), columns=columns, arrays=arrays)
    if merged := result.grouping.merged:
        results.rename_groups(query, key, merged)
    for name, has in zip(placement.omics, placement.measured.T, strict=True):
        if not has.all() and result.coverage[name].any():
            logger.info(
                "%s samples lack %s. Between modules that only it tells apart, their call is a guess.",
                f"{np.count_nonzero(~has):,}",
                name,
            )
    n_lonely = np.count_nonzero(placement.labels < 0)
    logger.info(
        "%s samples placed in modules; %s are lonely.", f"{query.n_obs - n_lonely:,}", f"{n_lonely:,}"
    )


def _log_uncorrected(cohort: Cohort, corrections: Mapping[str, Any]) -> None:
    for name in sorted(corrections.keys() & cohort.omics.keys()):
        design, model = cohort.omics[name].design, corrections[name]
        assert design is not None
        for step in model["batches"].values():
            column = step["column"]
            known = design[column].isin(np.ravel(step["levels"])).sum() if column in design else 0
            logger.info(
                f"{name}: {known:,} of {len(design):,} samples have a {column!r} that the reference has, "
                "and are corrected like it. Any others are placed as they are."
            )
        if lacking := [
            each for each in np.ravel(model["covariates"].get("columns", ())) if each not in design
        ]:
            logger.warning(f"{name}: the query has no {examples(lacking)}, whose effect thus remains.")


def _read_like_reference(
    query: Data,
    name: str,
    adata: AnnData,
    source: Source,
    routes: Mapping[str, Any],
    layer: str | None,
    rep: str | None,
) -> Omic:
    if rep is not None and rep != "X":
        if source.use_rep is None:
            raise ValueError(f"The reference used no embedding of omic {name!r}: leave out its `use_rep`.")
        return read_embedding(query, name, adata, layer, rep)
    if (used := source.use_rep) is not None and name not in routes:
        raise ValueError(
            f"The reference used obsm[{used!r}] of omic {name!r}, and has no loadings that turn new values "
            "into it. Embeddings that were computed separately cannot be compared. Run mm.tl.monet on the "
            f"reference with use_rep='X' or a layer of counts; or, if the query's {used!r} is in the very "
            f"same space, pass use_rep={{{name!r}: {used!r}}}."
        )
    omic = read_omic(name, adata, chosen_layer(layer, source))
    return follow_route(routes[name], omic) if name in routes else omic
