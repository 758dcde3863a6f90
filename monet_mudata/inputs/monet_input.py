"""Which matrix of each omic MONET works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples
from ..omics.cohort import Cohort, per_omic
from ..omics.matrix import Omic, dense
from ..omics.prepare import features_as_samples
from ..omics.scaling import MOST_FEATURES
from .design import Design
from .embeddings import as_computed, default_embedding, read_embedding
from .names import looks_like
from .places import Layout
from .reading import PRECOMPUTED_WEIGHTS, Axis, Data, PerOmicName, entry, modalities, over_samples, read_omic
from .unscaled import FEATURES_JUDGED, ROWS_JUDGED, unscaled_layer

# The rank correlation above which a feature of `X` has only been scaled and capped.
SAME_ORDER = 0.98


@dataclass(frozen=True)
class MonetInput:
    cohort: Cohort
    rows: np.ndarray  # for each row of obs (or var), its place in the cohort
    preprocessing: dict[str, str | None]
    reps: dict[str, str] = field(default_factory=dict)  # the omics read from obsm
    layers: dict[str, str] = field(default_factory=dict)
    feature_recipes: dict[str, str] = field(default_factory=dict)  # applied before transposing
    within: np.ndarray | None = None  # in a restricted run, the samples that keep their omics
    design: Design = field(default_factory=Design)
    layout: Layout = field(default_factory=Layout)

    def with_design(self, data: Data, design: Design, layout: Layout) -> "MonetInput":
        cohort = layout.applied(data, design.applied(data, self.cohort))
        return replace(self, cohort=cohort, design=design, layout=layout)


def read_monet_input(
    data: Data,
    is_precomputed: bool,
    mods: str | Sequence[str] | None,
    use_rep: PerOmicName,
    layer: PerOmicName,
    preprocessing: PerOmicName,
    axis: Axis,
    within: np.ndarray | None = None,
) -> MonetInput:
    chosen = modalities(data, mods)
    reps, layers, recipes = (
        per_omic(value, modalities(data), option, None)
        for value, option in ((use_rep, "use_rep"), (layer, "layer"), (preprocessing, "preprocessing"))
    )
    omics, feature_recipes = {}, {}
    for name, adata in chosen.items():
        if is_precomputed:
            graph = entry(getattr(adata, f"{axis}p"), PRECOMPUTED_WEIGHTS, f"{axis}p of omic {name!r}")
            names = getattr(adata, f"{axis}_names")
            omics[name], reps[name], layers[name] = Omic(name, graph, names, names, is_graph=True), None, None
        elif axis == "var":
            if reps[name] not in (None, "X"):
                raise ValueError("axis='var' groups features, which an embedding (`use_rep`) does not have.")
            if adata.var_names.has_duplicates:
                repeated = examples(adata.var_names[adata.var_names.duplicated()].unique())
                raise ValueError(
                    f"Omic {name!r} has more than one {repeated}. Call its var_names_make_unique()."
                )
            omics[name], feature_recipes[name] = features_as_samples(
                read_omic(name, adata, layers[name]), recipes[name]
            )
            recipes[name] = "center"
        else:
            if reps[name] is None and layers[name] is None and recipes[name] is None:
                reps[name] = default_embedding(adata, afresh=within is not None)
                # Z-scores no longer show which features vary most, in all samples or in some.
                if reps[name] is None and (within is not None or adata.n_vars > MOST_FEATURES):
                    layers[name] = _before_scaling(name, adata)
            if (rep := reps[name]) is None or rep == "X":
                omics[name] = read_omic(name, adata, layers[name], rep)
            else:
                embedding = read_embedding(data, name, adata, layers[name], rep)
                omics[name] = as_computed(embedding, adata) if looks_like(rep, "lsi") else embedding
    if axis == "obs":
        cohort, rows = over_samples(data, omics), np.arange(data.n_obs)
        if within is not None:
            cohort = Cohort(cohort.samples, cohort.subset(within).omics)
    else:
        rows, names = pd.factorize(data.var_names)
        cohort = Cohort(names, omics)
        cohort.require_listed()
    return MonetInput(
        cohort,
        rows,
        {name: recipes[name] for name in cohort.omics},
        {name: rep for name in cohort.omics if (rep := reps[name]) not in (None, "X") and rep},
        {name: chosen_layer for name in cohort.omics if (chosen_layer := layers[name])},
        feature_recipes,
        within,
    )


def _before_scaling(name: str, adata: AnnData) -> str | None:
    """The layer that `X` is the z-scores of. None if more was done: a correction of batches must stay."""
    if (layer := unscaled_layer(name, adata)) is None:
        return None
    omics = read_omic(name, adata), read_omic(name, adata, layer)
    shared = (
        omics[0]
        .features.drop_duplicates(keep=False)
        .intersection(omics[1].features.drop_duplicates(keep=False))
    )
    rows, shared = np.arange(0, adata.n_obs, max(1, adata.n_obs // ROWS_JUDGED)), shared[:FEATURES_JUDGED]
    scaled, unscaled = (
        pd.DataFrame(dense(omic.rows(rows)[:, omic.features.get_indexer_for(shared)])).rank()
        for omic in omics
    )
    varies = (scaled.std() > 0) & (unscaled.std() > 0)
    return layer if scaled.loc[:, varies].corrwith(unscaled).median() > SAME_ORDER else None
