"""A query's omics and batches, read as its reference read its own."""

from itertools import product

import numpy as np
import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples, logger
from ..correction.model import Correction
from ..inputs.columns import as_labels
from ..inputs.design import Design
from ..inputs.embeddings import read_embedding
from ..inputs.reading import RAW, SINGLE_OMIC, Data, PerOmicName, over_samples, read_column
from ..mapping.adaptation import FEWEST_TO_ADAPT
from ..mapping.methods import Modules
from ..omics.cohort import Cohort, per_omic
from ..omics.conversion import logged_like, with_clr_of
from ..omics.matching import LEAST_SHARE_PRESENT, SAME_SCALE, scale_difference, shared_omics
from ..omics.matrix import Omic
from ..results.inputs import Source
from .matrices import chosen_layer, offered_omics
from .reference import Reference

UNNAMED = (SINGLE_OMIC, "main")  # an AnnData, and R's main experiment


def read_query(
    query: Data, reference: Reference, layer: PerOmicName, use_rep: PerOmicName, adapt: bool | None
) -> Cohort:
    if not query.n_obs:
        raise ValueError("The query has no samples.")
    offered, method = _offered(query, reference), reference.method
    layers, reps = per_omic(layer, offered, "layer", None), per_omic(use_rep, offered, "use_rep", None)
    omics = {}
    for name in shared_omics([name for name, adata in offered.items() if adata.n_obs], reference.sources):
        source, rep = reference.sources[name], None if reps[name] == "X" else reps[name]
        _require_same_space(
            name, source.use_rep, rep, isinstance(method, Modules) and name in method.rep_projections
        )
        if rep is None:
            omic = reference.read_omic(name, offered[name], _layer(name, offered[name], layers[name], source))
            omics[name] = _on_scale(omic, reference, adapt)
        else:
            omics[name] = read_embedding(query, name, offered[name], layers[name], rep)
            _require_same_width(omics[name], rep, method.expects(name)[0])
    cohort = over_samples(query, omics)
    if not isinstance(method, Modules):
        return cohort
    corrections = {name: Correction.read(each) for name, each in method.model["corrections"].items()}
    design = Design(
        {name: list(each.batches) for name, each in corrections.items()},
        {name: list(each.slopes) for name, each in corrections.items()},
    ).present_in(query)
    for name in sorted(corrections.keys() & omics.keys()):
        if lacking := [each for each in corrections[name].slopes if each not in design.covariates[name]]:
            logger.warning(f"{name}: the query has no {examples(lacking)}, whose effect thus remains.")
    return design.applied(query, cohort)


def _offered(query: Data, reference: Reference) -> dict[str, AnnData]:
    """By the reference's names. An omic without a name, on either side, is known by its features."""
    offered = offered_omics(query, reference.sources)
    pairs = [
        (own, name)
        for own, name in product(offered.keys() - reference.sources, reference.sources.keys() - offered)
        if (own in UNNAMED or name in UNNAMED)
        and pd.Index(reference.method.expects(name)[0]).isin(offered[own].var_names).mean()
        >= LEAST_SHARE_PRESENT
    ]
    if len(pairs) > 1:
        raise ValueError(
            f"The query has the omics {examples(offered, 10)} and the reference "
            f"{examples(reference.sources, 10)}, and their features do not tell which is which. "
            "Name the query's as the reference does."
        )
    for own, name in pairs:
        logger.info(f"By its features, the query's {own!r} is the reference's {name!r}.")
        offered[name] = offered.pop(own)
    return offered


def _layer(name: str, adata: AnnData, asked: str | None, source: Source) -> str | None:
    """`X` can stand in for the reference's layer, as its scale is checked."""
    layer = chosen_layer(asked, source)
    if (
        asked is not None
        or layer is None
        or layer in adata.layers
        or (layer == RAW and adata.raw is not None)
    ):
        return layer
    logger.info(f"{name}: the reference used {layer!r}, which the query lacks, so its X is read.")
    return None


def _require_same_space(name: str, used: str | None, asked: str | None, is_projected: bool) -> None:
    if asked is not None and (used is None or is_projected):
        raise ValueError(
            f"The reference reads the values of omic {name!r}, and no embedding: leave out its `use_rep`."
        )
    if asked is None and used is not None and not is_projected:
        raise ValueError(
            f"The reference used obsm[{used!r}] of omic {name!r}, and has no loadings that turn new values "
            "into it. Embeddings that were computed separately cannot be compared. Run mm.tl.monet on the "
            f"reference with use_rep='X' or a layer of counts; or, if the query's {used!r} is in the very "
            f"same space, pass use_rep={{{name!r}: {used!r}}}."
        )


def _require_same_width(embedding: Omic, key: str, features: np.ndarray) -> None:
    # Components are named by their places, and a first one of depth may have been left out.
    if len(embedding.features) != (width := int(features[-1]) + 1):
        raise ValueError(
            f"obsm[{key!r}] of omic {embedding.name!r} has {len(embedding.features)} columns, but the "
            f"reference's had {width}, so they are not in one space."
        )


def _on_scale(omic: Omic, reference: Reference, adapt: bool | None) -> Omic:
    method = reference.method
    if (
        adapt is not False
        and isinstance(method, Modules)
        and (found := with_clr_of(omic, method.projection(omic)))
    ):
        logger.info(f"{omic.name}: its own centred log-ratio is undone, as that follows its composition.")
        omic = found
    features, scale = method.expects(omic.name)
    if not (difference := scale_difference(omic, features, scale)):
        return omic
    if adapt is False or omic.name not in reference.classifier.omics:
        raise ValueError(f"{difference} {SAME_SCALE}")
    if len(omic.samples) < FEWEST_TO_ADAPT:
        raise ValueError(f"{difference} It takes {FEWEST_TO_ADAPT} samples to convert it. {SAME_SCALE}")
    logger.info(f"{difference} It is converted.")
    return logged_like(omic, scale)


def query_batches(
    query: Data, cohort: Cohort, batch_key: str | None
) -> tuple[str | None, dict[str | None, np.ndarray]]:
    """The column that took effect, and each batch's samples. Small batches are pooled under None."""
    batches = None
    if not isinstance(batch_key, str | None):
        raise TypeError("`batch_key` takes one column of the query's obs. Join several into one.")
    if batch_key is not None:
        batches = as_labels(read_column(query, batch_key))
    else:
        for omic in cohort.omics.values():
            if batches is None and (batch_key := next(iter(omic.terms.batches), None)):
                batches = pd.Series(omic.terms.batches[batch_key], omic.samples).reindex(cohort.samples)
    if batches is None:
        return None, {None: np.arange(len(cohort.samples))}
    codes = batches.cat.codes.to_numpy(dtype=int)
    codes = np.where(np.bincount(codes + 1)[codes + 1] < FEWEST_TO_ADAPT, -1, codes)
    members = pd.Series(codes).groupby(codes).indices
    return batch_key, {
        None if code < 0 else str(batches.cat.categories[code]): rows for code, rows in members.items()
    }
