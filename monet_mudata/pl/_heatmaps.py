"""Heatmaps with the samples sorted by group: MONET's graphs, and marker features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Rectangle
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory

from .. import get, results
from .._runtime.options import as_list
from .._surface.docs import documented
from .._surface.reading import Data
from ..omics.cohort import require_known
from ..omics.matrix import dense
from ..results import slots
from ..results.colors import LONELY, colored_groups, colored_modules
from ..results.corrected import marker_values
from ..results.groupings import ungrouped_name
from ..results.inputs import Source
from ..results.refitting import edge_weights
from ..stats.permutation import ALPHA
from ._sampling import grouping_of, member_values, sorted_by_group
from ._style import (
    DIVERGING,
    INK,
    NO_COMPARISON,
    NO_MODULES,
    NOT_MEASURED,
    SMALL,
    Panels,
    finish,
    name_ticks,
    new_panels,
    nothing_to_draw,
    plain,
    size_in_inches,
)

MOST_MARKER_ROWS = 40
LARGEST_Z = 2.5


@documented
def graph(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    max_samples: int = 600,
    ax: Panels = None,
    show: bool | None = None,
) -> list[Axes] | None:
    """Draw each omic's edge weights, with the samples sorted by module and then by score.

    A module's block is outlined in the omics that it covers. The weights are not stored: adaptive
    ones come from the stored model, and the others are computed again. Adaptive weights come from
    clusters found over all omics, so they show where a module holds together, not which omic parts two
    modules: `embedding` shows that.

    Parameters
    ----------
    data
        A MuData or AnnData with a result of `mm.tl.monet`.
    groupby
        The key of that result.
    mods
        The omics to draw; by default all that MONET used.
    max_samples
        The most samples to draw. Large modules are thinned first.
    ax
        The axes to draw on, one for each omic.

    Returns
    -------
    The list of axes, unless the figure is shown.
    """
    result = results.read(data, groupby, results.MonetResult)
    covered = result.coverage
    omics = as_list(mods) or list(covered.columns)
    require_known(omics, covered.columns, "mods")
    groups, colors = colored_modules(data, groupby, result)
    if not colors:
        return finish(nothing_to_draw(ax, NO_MODULES), ax, show)
    scores = member_values(data, groupby, slots.score_column(groupby)).to_numpy()
    groups = groups.iloc[np.argsort(-scores, kind="stable")]
    drawn = groups.iloc[sorted_by_group(groups.cat.codes.to_numpy(), max_samples)]
    weights = edge_weights(data, groupby, list(drawn.index))
    limit = max(np.quantile(np.abs(weights[omic]), 0.99) for omic in omics) or 1.0
    width = 3.4 if len(colors) <= 12 else 5.1
    panels = new_panels(ax, len(omics), width, 0.92 * width, columns=int(10.5 // width))
    for panel, omic in zip(panels, omics, strict=True):
        has_omic = (
            member_values(data, groupby, slots.score_column(groupby, omic))[drawn.index].notna().to_numpy()
        )
        square = np.array(weights[omic][np.ix_(has_omic, has_omic)], dtype=float)
        np.fill_diagonal(square, np.nan)
        heatmap(panel, square, limit, "Edge weight")
        runs = group_strip(panel, drawn[has_omic], colors, ungrouped_name(data, groupby))
        for module, (start, size) in runs.items():
            if module in colors and covered.at[module, omic]:
                panel.add_patch(Rectangle((start - 0.5, start - 0.5), size, size, fill=False, linewidth=0.8))
        panel.set(yticks=[], box_aspect=1)
        panel.set_title(plain(omic), color=INK)
    return finish(panels, ax, show)


@documented
def markers(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    n_top: int | None = None,
    max_q: float = ALPHA,
    max_samples: int = 1000,
    key: str | None = None,
    ax: Panels = None,
    show: bool | None = None,
) -> list[Axes] | None:
    """Draw each group's most raised markers, as z-scores over the samples shown; a panel for each omic.

    Parameters
    ----------
    data
        A MuData or AnnData with a result of `mm.tl.markers`.
    mods
        The omics to draw; by default all that have a marker.
    n_top
        The number of markers for each group; by default from 6 down to 1, as the groups allow.
    ax
        The axes to draw on, one for each omic that has a marker.

    Returns
    -------
    The list of axes, unless the figure is shown.
    """
    groupby = grouping_of(data, groupby, results.Markers, key)
    groups, colors = colored_groups(data, groupby)
    by_omic, reason = top_markers(data, groupby, len(colors), mods, n_top, max_q, key)
    if not by_omic:
        return finish(nothing_to_draw(ax, reason), ax, show)
    sources = results.read(data, results.Markers.key_for(groupby, key), results.Markers).sources
    heights = [1.0 + 0.135 * len(rows) for rows in by_omic.values()]
    panels = new_panels(ax, len(heights), 8.5, heights, columns=1)
    for panel, (omic, rows) in zip(panels, by_omic.items(), strict=True):
        values = _marker_matrix(data, groupby, omic, sources[omic], rows, groups, max_samples)
        z_scores = (values - values.mean()) / values.std().where(lambda spread: spread > 0, 1)
        heatmap(panel, z_scores.to_numpy().T, LARGEST_Z, "z-score")
        group_strip(panel, groups[values.index], colors, ungrouped_name(data, groupby))
        name_ticks(panel, "y", rows["feature"])
        beside = blended_transform_factory(_inches_from(panel, 0, 0), panel.transData)
        owners = [colors.get(group, LONELY) for group in rows["group"]]
        panel.scatter([-0.08] * len(rows), range(len(rows)), 22, owners, transform=beside, clip_on=False)
        panel.tick_params(axis="y", pad=11)
        panel.set_title(plain(omic), color=INK)
    return finish(panels, ax, show)


def top_markers(
    data: Data,
    groupby: str,
    n_groups: int,
    mods: str | Sequence[str] | None,
    n_top: int | None,
    max_q: float,
    key: str | None,
) -> tuple[dict[str, pd.DataFrame], str]:
    """The markers to draw in each omic, and what to say if there are none."""
    if n_groups < 2:
        return {}, NO_COMPARISON
    n_top = int(np.clip(MOST_MARKER_ROWS // n_groups, 1, 6)) if n_top is None else n_top
    best = get.markers(data, groupby, mods=mods, max_q=max_q, n_top=n_top, key=key)
    by_omic = best.drop_duplicates(["omic", "position"]).groupby("omic", observed=True)
    return {str(omic): rows for omic, rows in by_omic}, f"No feature is raised in a group at q ≤ {max_q}."


def _marker_matrix(
    data: Data, groupby: str, name: str, source: Source, rows: pd.DataFrame, groups: pd.Series, most: int
) -> pd.DataFrame:
    """The normalised values of these markers, for the omic's samples sorted by group."""
    omic, at, blocks = marker_values(data, groupby, name, source)
    columns = rows["position"].to_numpy()
    if columns.max() >= len(omic.features) or list(omic.features[columns]) != list(rows["feature"]):
        raise ValueError(f"The features of omic {omic.name!r} have changed. Run mm.tl.markers again.")
    order = sorted_by_group(groups.cat.codes.to_numpy()[at], most)
    values = np.empty((len(order), len(columns)))
    for span, block in blocks:
        here = (order >= span.start) & (order < span.stop)
        values[here] = dense(block[order[here] - span.start][:, columns])
    return pd.DataFrame(values, omic.samples[order])


def heatmap(ax: Axes, values: np.ndarray, limit: float, label: str) -> None:
    colormap = colormaps[DIVERGING].with_extremes(bad=NOT_MEASURED)
    shown = values if values.size else np.full((1, 1), np.nan)
    image = ax.imshow(shown, cmap=colormap, vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest")
    # The bar keeps one size in inches, however tall the panel.
    place = ax.inset_axes((0.08, -0.9, 0.09, 0.9), transform=_inches_from(ax, 1, 1))
    bar = ax.figure.colorbar(image, cax=place)
    bar.set_label(label, fontsize=SMALL)
    bar.ax.tick_params(labelsize=SMALL - 1, length=2)
    bar.outline.set_visible(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def _inches_from(ax: Axes, x: float, y: float) -> Transform:
    return ax.figure.dpi_scale_trans + ScaledTranslation(x, y, ax.transAxes)  # type: ignore[arg-type]


def group_strip(
    ax: Axes, groups: pd.Series, colors: dict[str, str], ungrouped: str
) -> dict[str, tuple[int, int]]:
    """Colour and name the runs of sorted samples under a heatmap. Returns each run's start and length."""
    codes = groups.cat.codes.to_numpy()
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    sizes = np.diff(starts, append=len(codes))
    names = np.array([*colors, ungrouped], dtype=object)[codes[starts]]
    below = blended_transform_factory(ax.transData, _inches_from(ax, 0, 0))
    for start, size, fill in zip(
        starts, sizes, to_rgba_array([*colors.values(), LONELY])[codes[starts]], strict=True
    ):
        ax.add_artist(
            Rectangle((start - 0.5, -0.12), size, 0.09, facecolor=fill, transform=below, clip_on=False)
        )
    # A name needs about a line's width of the axis.
    room = 0.13 * len(codes) / size_in_inches(ax)[0]
    middles = starts + sizes / 2 - 0.5
    named: list[int] = []
    for run, middle in enumerate(middles):
        if not named or middle - middles[named[-1]] >= room:
            named.append(run)
    name_ticks(ax, "x", names[named], middles[named])
    ax.tick_params(axis="x", pad=12)
    return {name: (int(start), int(size)) for name, start, size in zip(names, starts, sizes, strict=True)}
