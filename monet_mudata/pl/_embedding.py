"""Each omic's samples on a plane, coloured by group."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from mudata import MuData

from .. import results
from .._runtime.options import as_list
from .._runtime.sampling import draw_evenly
from ..inputs.design import Design
from ..inputs.embeddings import default_embedding
from ..inputs.reading import Axis, Data, entry, has_features, modalities
from ..omics.cohort import require_known
from ..results.colors import LONELY, colored_groups
from ..results.groupings import grouping_axis, ungrouped_name
from ..results.inputs import Source
from ._figure import Drawn, Look, figure
from ._labels import PointNames
from ._style import (
    SMALL,
    Panels,
    dot_size,
    group_legend,
    in_words,
    name_panel,
    new_panels,
    say_empty,
    stacked,
)

BASES = {"X_umap": "UMAP", "X_tsne": "t-SNE", "X_pca": "PCA", "X_lsi": "LSI"}
JOINT = "All omics"
LANDMARKS = 1200
FEWEST_FOR_TSNE = 10
MOST_IN_LEGEND = 16
MOST_IN_LEGEND_ALONE = 6


@figure
def embedding(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    basis: str | None = None,
    max_samples: int = 20_000,
    legend: bool = True,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw the samples of each omic on a plane, coloured by group; lonely samples are grey.

    Parameters
    ----------
    mods
        The omics to draw; by default all, or all that MONET used.
    basis
        A key in each omic's `obsm` or the MuData's, such as `"X_umap"`, or `"tsne"` or `"pca"` to compute
        one from the omic as MONET prepares it. By default an omic's own `X_umap` or `X_tsne`, and
        otherwise `"tsne"`. One that only the MuData has is drawn once, unless `mods` are named.
    legend
        Whether to add a legend, for up to 16 groups. More than six are also named where they lie.
    ax
        The axes to draw on, one for each omic.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `sample`, `group`, `x` and `y`.
    """
    groups, colors = colored_groups(data, groupby)
    drawn = groups.iloc[draw_evenly(groups.cat.codes.to_numpy(), max_samples)]
    planes = _planes(data, groupby, drawn, mods, basis)
    side = 3.3 if len(colors) <= MOST_IN_LEGEND_ALONE and len(drawn) <= 2000 else 5.0
    panels = new_panels(ax, len(planes), side, side - 0.2, columns=int(10 // side))
    tables = dict.fromkeys(planes, pd.DataFrame())
    for panel, (omic, (points, method)) in zip(panels, planes.items(), strict=True):
        name_panel(panel, omic)
        if len(points) < 2:
            say_empty(panel, "Nothing to draw.")
            continue
        tables[omic] = scatter(panel, points.to_numpy(), drawn[points.index], colors)
        thinned = f" ({len(points):,} shown)" if len(drawn) < len(groups) else ""
        name_axes(panel, method, thinned)
    entries = colors | ({ungrouped_name(data, groupby): LONELY} if groups.hasnans else {})
    if legend and len(colors) <= MOST_IN_LEGEND:
        rightmost = max(panels, key=lambda panel: round(panel.get_position().x1, 3))
        group_legend(rightmost, entries, rows=MOST_IN_LEGEND + 1)
    return panels, stacked(tables)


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
            return {JOINT: (_stored(data, axis, basis, "", drawn.index), basis)}
    planes = {}
    for omic, adata in modalities(data, omics).items():
        arrays = getattr(adata, f"{axis}m")
        own = basis or next((key for key in ("X_umap", "X_tsne") if key in arrays), "tsne")
        if own not in ("tsne", "pca"):
            holder = data if own not in arrays and own in getattr(data, f"{axis}m") else adata
            points = _stored(holder, axis, own, omic, drawn.index)
            planes[omic] = points[points.index.isin(getattr(adata, axis).index)], own
        elif sources[omic].preprocessing or has_features(adata) or default_embedding(adata):
            points = _components(
                data, omic, axis, sources[omic], drawn.index, run.design if run else Design()
            )
            planes[omic] = flatten(points, drawn[points.index].cat.codes.to_numpy(), basis)
    return {omic: planes.get(omic, (pd.DataFrame(), "")) for omic in omics}


def _stored(holder: Data, axis: Axis, basis: str, omic: str, drawn: pd.Index) -> pd.DataFrame:
    values = np.asarray(entry(getattr(holder, f"{axis}m"), basis, f"{axis}m of omic {omic!r}"))
    points = pd.DataFrame(_first_two(values), getattr(holder, axis).index)
    return points[points.index.isin(drawn)].dropna()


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


def _first_two(values: np.ndarray) -> np.ndarray:
    return np.pad(values[:, :2], [(0, 0), (0, max(0, 2 - values.shape[1]))])


def flatten(points: pd.DataFrame, codes: np.ndarray, basis: str | None) -> tuple[pd.DataFrame, str]:
    values = points.to_numpy()
    if (
        basis == "pca"
        or len(values) < FEWEST_FOR_TSNE
        or values.shape[1] <= 2
        or not np.ptp(values, axis=0).any()
    ):
        # Once batches are removed, the first components may be the emptiest.
        axes = np.linalg.eigh(values.T @ values)[1][:, ::-1]
        return pd.DataFrame(_first_two(values @ axes), points.index), "PCA"
    return pd.DataFrame(_tsne(values, draw_evenly(codes, LANDMARKS)), points.index), "t-SNE"


def _tsne(values: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """t-SNE of the landmarks; every other sample goes among its nearest landmarks."""
    from sklearn.manifold import TSNE
    from sklearn.neighbors import NearestNeighbors

    tsne = TSNE(perplexity=min(30, len(landmarks) / 5), max_iter=500, angle=0.7, random_state=0)
    placed = tsne.fit_transform(values[landmarks])
    if len(landmarks) == len(values):
        return placed
    near = placed[NearestNeighbors(n_neighbors=5).fit(values[landmarks]).kneighbors(values)[1]]
    # Neighbours far from their median lie on another island, and would pull the sample into the sea.
    away = np.linalg.norm(near - np.median(near, axis=1, keepdims=True), axis=2)
    weights = np.random.default_rng(0).exponential(size=away.shape)
    weights *= away <= 2 * np.median(away, axis=1, keepdims=True)
    points = (near * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    points[landmarks] = placed
    return points


def name_axes(ax: Axes, basis: str, note: str = "") -> None:
    name = in_words(basis, BASES.get(basis, basis.removeprefix("X_")))
    ax.set_xlabel(f"{name} 1{note}", fontsize=SMALL)
    ax.set_ylabel(f"{name} 2", fontsize=SMALL)


def scatter(ax: Axes, points: np.ndarray, groups: pd.Series, colors: dict[str, str]) -> pd.DataFrame:
    """Draw the samples, and return them as a table."""
    codes = groups.cat.codes.to_numpy()
    # Lonely samples lie underneath, and no group hides another by coming later.
    order = np.lexsort((np.random.default_rng(0).permutation(len(codes)), codes >= 0))
    fills = to_rgba_array([*colors.values(), LONELY])[codes[order]]
    ax.scatter(
        points[order, 0],
        points[order, 1],
        c=fills,
        s=max(2.5, dot_size(len(codes))),
        linewidths=0,
        rasterized=len(codes) > 2000,
    )
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_color(LONELY)
    if len(colors) > MOST_IN_LEGEND_ALONE:  # colour alone cannot tell this many groups apart
        present, middles = np.unique(codes[codes >= 0]), []
        for code in present:
            members = points[codes == code]
            middles.append(members[np.abs(members - np.median(members, axis=0)).sum(axis=1).argmin()])
        ax.margins(0.08)
        ax.add_artist(PointNames(ax, list(groups.cat.categories[present]), np.reshape(middles, (-1, 2))))
    return pd.DataFrame({"sample": groups.index, "group": groups.array, "x": points[:, 0], "y": points[:, 1]})
