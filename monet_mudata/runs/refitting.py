"""A stored MONET run set up again: its estimator, the matrices that it read, and its graphs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..correction.chain import Chain
from ..inputs.monet_input import MonetInput, read_monet_input
from ..inputs.places import Layout
from ..inputs.reading import Axis, Data
from ..monet.estimator import Monet
from ..monet.options import CUSTOM
from ..omics.cohort import Cohort
from ..results import slots
from ..results.batch_names import with_names
from ..results.groupings import took_part
from ..results.inputs import Source
from ..results.monet import MonetResult
from ..results.store import load
from ..search.graph import materialise, subgraph
from ..weighting.adaptive import graph_by_model


def read_again(
    data: Data,
    sources: Mapping[str, Source],
    is_precomputed: bool,
    axis: Axis,
    within: np.ndarray | None = None,
) -> MonetInput:
    """MONET's input from these sources. An empty one gets MONET's defaults."""
    # With a recipe or a layer but no `use_rep`, an embedding that was added since is not picked up.
    layer, use_rep, preprocessing = (
        {name: getattr(source, option) for name, source in sources.items()} for option in Source._fields
    )
    return read_monet_input(data, is_precomputed, list(sources), use_rep, layer, preprocessing, axis, within)


def restore(data: Data, key: str) -> tuple[Monet, Cohort]:
    """An unfitted estimator with the options of the run stored under `key`, and the cohort that it read."""
    estimator, source = restore_input(data, key)
    return estimator, source.cohort if source.within is None else source.cohort.subset(source.within)


def restore_input(data: Data, key: str) -> tuple[Monet, MonetInput]:
    """The same over all samples, of which those outside a restricted run have no omic."""
    result = load(data, key, MonetResult)
    params = result.params
    if params["weighting"] == CUSTOM:
        raise ValueError(f"uns[{key!r}] was made with a weighting function, which is not stored with it.")
    source = read_again(
        data, result.sources, params["weighting"] == "precomputed", params["axis"], took_part(data, key)
    )
    options: dict[str, Any] = {name: params[name] for name in Monet().get_params() if name in params}
    options["preprocessing"] = source.preprocessing
    return Monet(**options), source.with_design(data, result.design, Layout.from_params(params))


def edge_weights(data: Data, key: str, samples: Sequence[str]) -> dict[str, np.ndarray]:
    """Each omic's weights among some named samples: by the stored model if adaptive, else rebuilt."""
    estimator, cohort = restore(data, key)
    model, omics = (result := load(data, key, MonetResult)).model, sorted(cohort.omics)
    if estimator.weighting == "adaptive" and model is not None and model["scheme"]:
        cohort = cohort if "smoothing" in model else cohort.subset(cohort.samples.isin(samples))
        own = _fitted_clusters(data, key, cohort.samples)
        chain = Chain.read(with_names(data, model, result.batches))
        graph = graph_by_model(model["scheme"], chain.transform(cohort, None), own, None)
        nodes = np.arange(len(cohort.samples))
    else:
        scheme, order = estimator.weigh(cohort)
        graph, nodes = scheme.graph, np.argsort(order)
    weights = materialise(subgraph(graph, nodes[cohort.samples.get_indexer(samples)])).weights
    return dict(zip(omics, weights, strict=True))


def _fitted_clusters(data: Data, key: str, samples: pd.Index) -> np.ndarray:
    axis = slots.axis_of(data.uns[key])
    names = getattr(data, f"{axis}_names")
    clusters = getattr(data, f"{axis}m").get(slots.cluster_matrix(key), np.full(len(names), -1))
    return pd.Series(np.ravel(clusters), names)[~names.duplicated()][samples].fillna(-1).to_numpy(dtype=int)
