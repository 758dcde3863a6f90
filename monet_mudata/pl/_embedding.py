"""The samples on a plane, by each omic or by all."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from mudata import MuData

from .. import results
from .._runtime.options import as_list
from .._runtime.sampling import draw_evenly
from ..inputs.design import Design
from ..inputs.embeddings import default_embedding
from ..inputs.reading import Axis, Data, entry, has_features, modalities
from ..omics.cohort import require_known
from ..results import slots
from ..results.colors import LONELY
from ..results.groupings import grouped_members, grouping_axis
from ..results.inputs import Source
from ._coloring import MOST_IN_LEGEND, Coloring, is_grouping, read_coloring
from ._figure import Drawn, Look, figure, stacked
from ._labels import PointNames
from ._panels import Panels, new_panels, say_empty
from ._style import SMALL, dot_size, in_words, name_panel
from ._tsne import first_two, flatten

BASES = {"X_umap": "UMAP", "X_tsne": "t-SNE", "X_pca": "PCA", "X_lsi": "LSI"}
JOINT = "All omics"
MOST_IN_LEGEND_ALONE = 6


@figure()
def embedding(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    basis: str | None = None,
    max_samples: int = 20_000,
    legend: bool = True,
    layer: str | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw the samples on a plane, by each omic or jointly. Lonely samples and missing values are grey.

    Parameters
    ----------
    groupby
        What colours them: a column of groups or of numbers, or else a feature, as in `"CD4"` or `"adt:CD4"`.
    mods
        The omics to draw; by default all, or all that MONET used.
    basis
        A key in each omic's `obsm` or the MuData's, such as `"X_umap"`, or `"tsne"` or `"pca"` to compute
        one from the omic as MONET prepares it. By default an omic's own `X_umap` or `X_tsne`, and
        otherwise `"tsne"`. One that only the MuData has is drawn once, unless `mods` are named.
        `"X_monet"` gives the joint map: like any latent space of many dimensions, it is flattened by t-SNE.
    legend
        Whether to add a legend, for up to 16 groups. More than six are also named where they lie.
    layer
        The layer that holds the feature, in place of the run's or `X`. Counts are freed of depth and logged.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `sample`, `group` (or else
    `value`), `x` and `y`.
    """
    key, groups = _arrangement(data, groupby, basis)
    drawn = groups.iloc[draw_evenly(groups.cat.codes.to_numpy(), max_samples)]
    coloring = read_coloring(data, groupby, drawn.index, layer, key)
    planes = _planes(data, key, drawn, mods, basis)
    side = 3.3 if len(coloring.colors) <= MOST_IN_LEGEND_ALONE and len(drawn) <= 2000 else 5.0
    panels = new_panels(ax, len(planes), side + 0.9 * (legend and len(planes) == 1), side - 0.2)
    tables = dict.fromkeys(planes, pd.DataFrame())
    for panel, (omic, (points, method)) in zip(panels, planes.items(), strict=True):
        name_panel(panel, omic)
        if len(points := points[points.index.isin(coloring.values.index)]) < 2:
            say_empty(panel, "Nothing to draw.")
            continue
        thinned = f" ({len(points):,} shown)" if len(drawn) < len(groups) else ""
        tables[omic] = draw_plane(panel, points, coloring, method, thinned)
    if legend and len(coloring.colors) <= MOST_IN_LEGEND:
        coloring.explain(panels)
    return panels, stacked(tables)


def _arrangement(data: Data, color: str, basis: str | None) -> tuple[str, pd.Series]:
    """The grouping that picks the samples. A run's joint map is the same whatever colours it."""
    axis = grouping_axis(data, color)
    for key in (*(key for key in slots.entries(data) if slots.embedding(key) == basis), color, "monet"):
        if grouping_axis(data, key) == axis and is_grouping(data, key):
            return key, grouped_members(data, key)
    return color, pd.Series(index=getattr(data, axis).index.unique(), dtype="category")


def _planes(
    data: Data, groupby: str, drawn: pd.Series, mods: str | Sequence[str] | None, basis: str | None
) -> dict[str, tuple[pd.DataFrame, str]]:
    """By omic: two coordinates for each drawn sample that it has, and what they are."""
    axis = grouping_axis(data, groupby)
    run = results.monet_run(data, groupby)
    sources = run.sources if run else dict.fromkeys(modalities(data), Source())
    available = list(sources)
    omics = as_list(mods) or available
    require_known(omics, available, "mods")
    if mods is None and basis and basis in getattr(data, f"{axis}m") and isinstance(data, MuData):
        omics_own = (basis in getattr(adata, f"{axis}m") for adata in modalities(data, omics).values())
        if not any(omics_own):
            return {JOINT: _stored(data, axis, basis, "", drawn)}
    planes = {}
    for omic, adata in modalities(data, omics).items():
        arrays = getattr(adata, f"{axis}m")
        own = basis or next((key for key in ("X_umap", "X_tsne") if key in arrays), "tsne")
        if own not in ("tsne", "pca"):
            holder = data if own not in arrays and own in getattr(data, f"{axis}m") else adata
            planes[omic] = _stored(
                holder, axis, own, omic, drawn[drawn.index.isin(getattr(adata, axis).index)]
            )
        elif sources[omic].preprocessing or has_features(adata) or default_embedding(adata):
            points = _components(
                data, omic, axis, sources[omic], drawn.index, run.design if run else Design()
            )
            planes[omic] = flatten(points, drawn, basis)
    return {omic: planes.get(omic, (pd.DataFrame(), "")) for omic in omics}


def _stored(holder: Data, axis: Axis, basis: str, omic: str, drawn: pd.Series) -> tuple[pd.DataFrame, str]:
    values = np.asarray(entry(getattr(holder, f"{axis}m"), basis, f"{axis}m of omic {omic!r}"))
    names = getattr(holder, axis).index
    rows = names.isin(drawn.index) & ~names.duplicated()
    if basis in BASES or (values.shape[1] <= 3 and basis not in map(slots.embedding, slots.entries(holder))):
        return pd.DataFrame(first_two(values[rows]), names[rows]).dropna(), basis
    return flatten(pd.DataFrame(values[rows], names[rows]).dropna(), drawn, None)


def _components(
    data: Data, omic: str, axis: Axis, source: Source, samples: pd.Index, design: Design
) -> pd.DataFrame:
    """The principal components of these samples, from the matrix that MONET read or would read."""
    from ..monet.estimator import Monet
    from ..runs.refitting import read_again

    read = read_again(data, {omic: source}, False, axis)
    cohort = design.applied(data, read.cohort)
    if len(samples) < len(cohort.samples):
        cohort = cohort.subset(cohort.samples.isin(samples))
    if omic not in cohort.omics or len(cohort.omics[omic].samples) < 3:
        return pd.DataFrame()
    return Monet(preprocessing=read.preprocessing).embed(cohort)[omic]


def draw_plane(ax: Axes, points: pd.DataFrame, coloring: Coloring, basis: str, note: str) -> pd.DataFrame:
    """Draw the samples, and return them as a table."""
    coloring.scatter(ax, points, max(2.5, dot_size(len(points))))
    name = in_words(basis, BASES.get(basis, basis.removeprefix("X_")))
    ax.set_xlabel(f"{name} 1{note}", fontsize=SMALL)
    ax.set_ylabel(f"{name} 2", fontsize=SMALL)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_color(LONELY)
    values = coloring.values[points.index]
    if len(coloring.colors) > MOST_IN_LEGEND_ALONE:  # colour alone cannot tell this many groups apart
        away = (points - points.groupby(values, observed=True).transform("median")).abs().sum(axis=1)
        middles = away.groupby(values, observed=True).idxmin()
        ax.margins(0.08)
        ax.add_artist(PointNames(ax, list(middles.index), points.loc[middles].to_numpy()))
    table = {"sample": points.index, "value" if coloring.is_amount else "group": values.array}
    return pd.DataFrame(table | dict(zip("xy", points.to_numpy().T, strict=True)))
