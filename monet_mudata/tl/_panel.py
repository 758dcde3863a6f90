"""`panel`: a small assay that calls any groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import get, results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from .._runtime.options import whole_number
from .._runtime.parallel import one_blas_thread
from .._runtime.sampling import draw_evenly
from .._runtime.seeds import Seed, as_seed
from ..groups.folds import deal
from ..inputs.donors import SampleKey
from ..inputs.reading import Data, PerOmicName, modalities, over_samples
from ..inputs.unscaled import read_unscaled
from ..mapping.query import MOST_FITTED
from ..omics.cohort import Cohort, per_omic
from ..omics.identifiers import respelt
from ..omics.matrix import name_order
from ..panel.assay import Assay
from ..panel.fitting import cross_validate, fit_panels
from ..results import slots
from ..results.inputs import Source, inputs_table
from ..runs.design import donor_finder
from ..runs.reference import learnable_labels, var_of


@documented
def panel(
    data: Data,
    groupby: str = "monet",
    *,
    n_features: int = 30,
    mods: str | Sequence[str] | None = None,
    layer: PerOmicName = None,
    candidates: str | Sequence[str] | None = None,
    sample_key: SampleKey = None,
    n_folds: int = 5,
    key_added: str = "panel",
    rng: Seed = 0,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Choose a few features that tell the groups apart, and lock a classifier on them.

    :func:`classify` with ``key="panel"`` then calls each new sample alone, from those features only. The
    accuracy is that of nested cross-validation: every fold chooses and fits its own panels.

    Parameters
    ----------
    n_features
        The panel's size. The accuracy is also measured from an eighth of it to twice as many.
    mods
        The omics to choose from; by default all.
    layer
        The layer to read, or a mapping by omic; by default ``X``.
    candidates
        The features to choose from; or the key of a result of :func:`monti`, for its feature genes.
    sample_key
        The ``obs`` column of donors, who are held out whole. By default one that is named like donors.
    n_folds
        The number of outer folds.

    Returns
    -------
    MuData, AnnData or None
        The copy, if one was asked for. `uns[key_added]` is written: see :func:`monet_mudata.get.panel`.
    """
    n_features, n_folds = whole_number(n_features, "n_features"), whole_number(n_folds, "n_folds", 2)
    data, seed = results.claim(data, key_added, results.Panel, copy=copy), as_seed(rng)
    groups, layers = learnable_labels(data, groupby), per_omic(layer, modalities(data), "layer", None)
    cohort, finder = _candidates(data, mods, layers, candidates), donor_finder(data, sample_key, groupby)
    donors = next((each for each in finder.candidates if each.column != groupby), None) or finder.donors_for(
        groups
    )
    order, codes = name_order(data.obs_names), groups.cat.codes.to_numpy(dtype=int)
    units = np.argsort(order) if donors is None else donors.codes
    is_measured = np.bincount(np.concatenate(list(cohort.positions.values())), minlength=data.n_obs) > 0
    order = order[((codes >= 0) & (units >= 0) & is_measured)[order]]
    if not (group_sizes := np.bincount(codes[order], minlength=len(groups.cat.categories))).all():
        raise ValueError(
            f"No sample of {examples(groups.cat.categories[group_sizes == 0])} has these omics and a donor."
        )
    is_drawn = np.bincount(order[draw_evenly(codes[order], MOST_FITTED, seed)], minlength=data.n_obs) > 0
    cohort = cohort.subset(is_drawn)
    codes = codes[is_drawn]
    units = pd.factorize(units[is_drawn], sort=True)[0]
    with one_blas_thread:
        assay, classifier = next(fit_panels(cohort, codes, units, len(group_sizes), [n_features]))
        features = _features(assay, names := slots.text(groups.cat.categories))
        widest = sum(len(omic.features) for omic in cohort.omics.values())
        sizes = np.unique(
            np.ceil(len(features) * 2.0 ** np.arange(-3, 2)).clip(1, widest).astype(int)
        ).tolist()
        accuracy = cross_validate(
            cohort, codes, units, deal(codes, units, n_folds, seed), group_sizes, sizes, n_jobs
        )
    record = results.Panel(
        groups=names,
        chosen=features,
        accuracy=accuracy,
        model=assay.write() | {"classifier": classifier.write()},
        inputs=inputs_table({name: Source(layers[name]) for name in assay.projections}),
        params={
            "groupby": groupby,
            "n_features": len(features),
            "mods": list(cohort.omics),
            "candidates": candidates if isinstance(candidates, str | None) else list(candidates),
            "sample_key": donors and donors.column,
            "n_folds": min(n_folds, units.max() + 1),
            "rng": seed,
        },
    )
    results.write(data, key_added, record)
    held = "samples" if donors is None else f"donors of {donors.column!r}"
    right = accuracy["accuracy"][sizes.index(len(features))]
    logger.info(
        f"A panel of {len(features)} features calls {right:.0%} right in held-out {held}. See mm.get.panel."
    )
    return data if copy else None


def _candidates(
    data: Data,
    mods: str | Sequence[str] | None,
    layers: dict[str, str | None],
    names: str | Sequence[str] | None,
) -> Cohort:
    """Without the features whose name is repeated, which no query could match."""
    if isinstance(names, str):
        names = get.feature_genes(data, key=names)["gene"].unique()
        logger.warning("MONTI chose its genes on all these samples, so the panel's accuracy is optimistic.")
    omics = {}
    for name, adata in sorted(modalities(data, mods).items()):
        omic = read_unscaled(name, adata, layers[name])
        is_offered = ~omic.features.duplicated(keep=False)
        if names is not None:
            is_offered &= respelt(var_of(adata, layers[name]), names, name).isin(names)
        if is_offered.any():
            omics[name] = omic.only(np.flatnonzero(is_offered))
    if not omics:
        raise ValueError("None of the candidates is a feature, with a name of its own, of these omics.")
    return over_samples(data, omics)


def _features(assay: Assay, groups: np.ndarray) -> pd.DataFrame:
    rows = [
        (omic, feature, groups[np.abs(weights).argmax()], weights[np.abs(weights).argmax()])
        for omic, each in assay.projections.items()
        for feature, weights in zip(each.features[each.scaling.kept], assay.weights[omic], strict=True)
    ]
    table = pd.DataFrame(rows, columns=["omic", "feature", "group", "weight"])
    return table.sort_values("weight", key=np.abs, ascending=False, ignore_index=True)
