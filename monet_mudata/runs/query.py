"""A query's omics and batches, read as its reference read its own."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.spatial.distance import cdist

from .._runtime.messages import examples, logger
from ..correction.model import Correction
from ..inputs.columns import as_labels
from ..inputs.design import Design
from ..inputs.embeddings import read_embedding
from ..inputs.places import Layout
from ..inputs.reading import (
    RAW,
    SINGLE_OMIC,
    Data,
    PerOmicName,
    has_features,
    over_samples,
    read_column,
    read_omic,
)
from ..mapping.adaptation import FEWEST_TO_ADAPT
from ..mapping.methods import Modules, Subtypes
from ..omics.barcodes import BARCODE, patient_of
from ..omics.cohort import Cohort, per_omic
from ..omics.conversion import logged_like, with_clr_of
from ..omics.identifiers import respelt
from ..omics.matching import (
    LEAST_SHARE_PRESENT,
    SAME_SCALE,
    describe_lack,
    match_features,
    scale_difference,
    shared_omics,
)
from ..omics.matrix import Omic, dense
from ..results.inputs import Source
from .matrices import chosen_layer, offered_omics
from .reference import Reference, omics_of, var_of

UNNAMED = (SINGLE_OMIC, "main")  # an AnnData, and R's main experiment
LEAST_SEPARATION = 2  # of two groups' means, in deviations: one sample in six then gets the wrong call


def read_query(
    query: Data, reference: Reference, layer: PerOmicName, use_rep: PerOmicName, adapt: object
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
            own = _layer(name, offered[name], layers[name], source)
            features = respelt(var_of(offered[name], own), reference.spelling(name), name)
            omic = replace(reference.read_omic(name, offered[name], own), features=features)
            _require_enough(omic, reference)
            omics[name] = _on_scale(omic, reference, adapt)
        else:
            omics[name] = read_embedding(query, name, offered[name], layers[name], rep)
            _require_same_width(omics[name], rep, method.expects(name)[0])
    cohort = over_samples(query, omics)
    layout = Layout.from_params(reference.tissue or {}).present_in(query)
    if not isinstance(method, Modules):
        return layout.applied(query, cohort)
    corrections = {name: Correction.read(each) for name, each in method.model["corrections"].items()}
    design = Design(
        {name: list(each.batches) for name, each in corrections.items()},
        {name: list(each.slopes) for name, each in corrections.items()},
    ).present_in(query)
    for name in sorted(corrections.keys() & omics.keys()):
        if lacking := [each for each in corrections[name].slopes if each not in design.covariates[name]]:
            logger.warning(f"{name}: the query has no {examples(lacking)}, whose effect thus remains.")
    return layout.applied(query, design.applied(query, cohort))


def _offered(query: Data, reference: Reference) -> dict[str, AnnData]:
    """By the reference's names. An omic without a name, on either side, is known by its features."""
    offered = offered_omics(query, reference.sources)
    overlaps = {}
    for own, name in product(offered.keys() - reference.sources, reference.sources.keys() - offered):
        if own in UNNAMED or name in UNNAMED:
            known, n_own = reference.spelling(name), offered[own].n_vars
            n_shared = respelt(offered[own].var, known, f"{own} as {name}").isin(known.index).sum()
            if n_shared and n_shared >= LEAST_SHARE_PRESENT * min(n_own, len(known)):
                overlaps[own, name] = n_shared / max(n_own, len(known))
    pairs = [pair for pair, overlap in overlaps.items() if overlap > max(overlaps.values()) / 2]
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


def _require_enough(omic: Omic, reference: Reference) -> None:
    """Most features may be absent, if the others still tell some two groups apart."""
    method, model = reference.method, reference.classifier.omics.get(omic.name)
    features = method.expects(omic.name)[0]
    is_absent = match_features(omic, features) < 0
    if not (lack := describe_lack(omic, features, is_absent)):
        return
    if model is not None and not is_absent.all():
        projection = method.projections[omic.name]
        columns = match_features(method.features(omic), projection.features)[projection.scaling.kept]
        is_absent = columns < 0
        if not describe_lack(omic, columns, is_absent):
            return
        if not is_absent.all() and model.groups.without(is_absent).apart.max() >= LEAST_SEPARATION**2:
            return
    raise ValueError(f"{lack} Those that it shares cannot tell the groups apart.")


def _on_scale(omic: Omic, reference: Reference, adapt: object) -> Omic:
    method = reference.method
    is_fixed = adapt in (False, "never")
    if not (is_fixed or isinstance(method, Subtypes)) and (
        found := with_clr_of(omic, method.projection(omic))
    ):
        logger.info(f"{omic.name}: its own centred log-ratio is undone, as that follows its composition.")
        omic = found
    features, scale = method.expects(omic.name)
    if not (difference := scale_difference(omic, features, scale)):
        return omic
    if is_fixed or omic.name not in reference.classifier.omics:
        raise ValueError(f"{difference} {SAME_SCALE}")
    if len(omic.samples) < FEWEST_TO_ADAPT:
        raise ValueError(f"{difference} It takes {FEWEST_TO_ADAPT} samples to convert it. {SAME_SCALE}")
    logger.info(f"{difference} It is converted.")
    return logged_like(omic, scale)


def in_reference(query: Cohort, data: Data | None, reference: Reference) -> np.ndarray:
    """Which samples the reference has too: by name, or by TCGA's patient. A model file has no names."""
    if data is None:
        return np.zeros(len(query.samples), bool)
    if BARCODE.fullmatch(query.samples[0]):
        is_shared = query.samples.map(patient_of).isin(data.obs_names.map(patient_of))
    elif (is_shared := query.samples.isin(data.obs_names)).any():
        is_shared &= not _are_namesakes(query, data, reference)
    if is_shared.any():
        logger.info(
            f"{is_shared.sum():,} samples are in the reference too: {examples(query.samples[is_shared])}. "
            "Their calls say nothing about accuracy, and they are left out of the replication."
        )
    return is_shared


def _are_namesakes(query: Cohort, data: Data, reference: Reference) -> bool:
    """Two studies may both have a "sample 1". The same sample would often be its own best match."""
    matches = []
    for name, adata in omics_of(data, reference.sources).items():
        if (own := query.omics.get(name)) and not own.is_embedding and has_features(adata):
            known = read_omic(name, adata)
            names = own.samples.intersection(known.samples)[:100]
            columns = match_features(own, known.features.to_numpy())
            if len(names) >= FEWEST_TO_ADAPT and (shared := np.flatnonzero(columns >= 0)).size:
                blocks = (
                    dense(x.rows(x.samples.get_indexer(names))[:, at])
                    for x, at in ((own, columns[shared]), (known, shared))
                )
                ranks = (pd.DataFrame(each).rank(pct=True).fillna(0.5) for each in blocks)
                matches.append(np.mean(cdist(*ranks, "correlation").argmin(axis=1) == np.arange(len(names))))
    return max(matches, default=1) < 0.3


def query_batches(
    query: Data, cohort: Cohort, batch_key: str | None
) -> tuple[str | None, dict[int, np.ndarray]]:
    """The column that took effect, and each batch's samples. Small batches are pooled under 0."""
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
        return None, {0: np.arange(len(cohort.samples))}
    numbers = batches.cat.codes.to_numpy(dtype=int) + 1
    numbers *= np.bincount(numbers)[numbers] >= FEWEST_TO_ADAPT
    return batch_key, pd.Series(numbers).groupby(numbers).indices
