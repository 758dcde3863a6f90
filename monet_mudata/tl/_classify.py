"""`classify`: new samples into a reference's modules or subtypes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from anndata import AnnData

from .._runtime.messages import logger
from .._surface import slots
from .._surface.embeddings import follow_route
from .._surface.modules import store_placement
from .._surface.reading import Data, PerOmicName, modalities, over_samples, read_omic
from .._surface.storing import stored, writable
from ..omics.cohort import per_omic
from ..omics.matrix import Omic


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
    n_jobs
        The number of threads; by default all cores.
    copy
        Return a copy of the query with the result.

    Returns
    -------
    MuData, AnnData or None
        The copy, if one was asked for. The query gets the same ``obs`` and ``obsm`` slots that
        :func:`monet` writes, or MONTI's calls and probabilities.
    """
    result = stored(reference, key)
    key_added = key if key_added is None else key_added
    if query is reference and key_added == key and not copy:
        raise ValueError("The query is the reference itself, whose result would be lost. Pass `key_added`.")
    query = writable(query, copy, key_added)
    if result[slots.METHOD] == "monti":
        from ._monti import classify_by_monti

        classify_by_monti(query, result, key_added, layer=layer, n_jobs=n_jobs)
    else:
        _classify_by_monet(query, stored(reference, key, "monet"), key_added, layer, use_rep, n_jobs)
    return query if copy else None


def _classify_by_monet(
    query: Data,
    result: Mapping[str, Any],
    key: str,
    layer: PerOmicName,
    use_rep: PerOmicName,
    n_jobs: int | None,
) -> None:
    from ..monet.model import model_omics, place

    model, params = result[slots.MODEL], result[slots.PARAMS]
    if params["axis"] != "obs":
        raise ValueError("The reference holds modules of features, which cannot take new samples.")
    offered = modalities(query)
    if isinstance(query, AnnData) and len(model["omics"]) == 1:
        offered = {model["omics"][0]: query}
    layers, reps = per_omic(layer, offered, "layer", None), per_omic(use_rep, offered, "use_rep", None)
    omics = {
        name: _read_like_reference(name, offered[name], result, layers[name], reps[name])
        for name in model_omics(model, list(offered))
        if offered[name].n_obs
    }
    placement = place(model, over_samples(query, omics), n_jobs)
    summary = {slots.COVERAGE: result[slots.COVERAGE].copy()}
    store_placement(query, key, "classify", summary, placement, list(params["mods"]))
    for name, has in zip(placement.omics, placement.measured.T, strict=True):
        if not has.all() and result[slots.COVERAGE][name].any():
            logger.info(
                "%s samples lack %s. Between modules that only it tells apart, their call is a guess.",
                f"{np.count_nonzero(~has):,}",
                name,
            )
    n_lonely = np.count_nonzero(placement.labels < 0)
    logger.info(
        "%s samples placed in modules; %s are lonely.", f"{query.n_obs - n_lonely:,}", f"{n_lonely:,}"
    )


def _read_like_reference(
    name: str, adata: AnnData, result: Mapping[str, Any], layer: str | None, rep: str | None
) -> Omic:
    params, routes = result[slots.PARAMS], result[slots.MODEL][slots.ROUTES]
    if rep not in (None, "X"):
        if name not in params["use_rep"]:
            raise ValueError(f"The reference used no embedding of omic {name!r}: leave out its `use_rep`.")
        return read_omic(name, adata, layer, rep)
    layer = params["layer"].get(name) if layer is None else layer
    if name in params["use_rep"] and name not in routes:
        used = params["use_rep"][name]
        raise ValueError(
            f"The reference used obsm[{used!r}] of omic {name!r}, and has no loadings that turn new values "
            "into it. Embeddings that were computed separately cannot be compared. Run mm.tl.monet on the "
            f"reference with use_rep='X' or a layer of counts; or, if the query's {used!r} is in the very "
            f"same space, pass use_rep={{{name!r}: {used!r}}}."
        )
    omic = read_omic(name, adata, None if layer == "X" else layer)
    return follow_route(routes[name], omic) if name in routes else omic
