"""Heatmaps with the samples sorted by group: MONET's graphs, and the parts that others share."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Rectangle
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory

from .. import results
from .._runtime.options import as_list
from ..inputs.reading import Data
from ..omics.cohort import require_known
from ..results import slots
from ..results.colors import LONELY, colored_modules
from ..results.groupings import ungrouped_name
from ..runs.refitting import edge_weights
from ._figure import Drawn, Look, figure
from ._sampling import member_values, sorted_by_group
from ._style import (
    DIVERGING,
    NO_MODULES,
    NOT_MEASURED,
    SMALL,
    Panels,
    name_panel,
    name_ticks,
    new_panels,
    nothing_to_draw,
    stacked,
    tidy,
)

LARGEST_Z = 2.5


@figure
def graph(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    max_samples: int = 600,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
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
    The list of axes, unless the figure is shown. With `as_table`, the `weight` for each `omic`, `sample` and
    `other` sample, and the first one's `module`.
    """
    result = results.read(data, groupby, results.MonetResult)
    covered = result.coverage
    omics = as_list(mods) or list(covered.columns)
    require_known(omics, covered.columns, "mods")
    groups, colors = colored_modules(data, groupby, result)
    if not colors:
        return nothing_to_draw(ax, NO_MODULES)
    scores = member_values(data, groupby, slots.score_column(groupby)).to_numpy()
    groups = groups.iloc[np.argsort(-scores, kind="stable")]
    drawn = groups.iloc[sorted_by_group(groups.cat.codes.to_numpy(), max_samples)]
    weights = edge_weights(data, groupby, list(drawn.index))
    limit = max(np.quantile(np.abs(weights[omic]), 0.99) for omic in omics) or 1.0
    width = 3.4 if len(colors) <= 12 else 5.1
    panels = new_panels(ax, len(omics), width, 0.92 * width, columns=int(10.5 // width))
    tables = {}
    for panel, omic in zip(panels, omics, strict=True):
        has_omic = (
            member_values(data, groupby, slots.score_column(groupby, omic))[drawn.index].notna().to_numpy()
        )
        square = np.array(weights[omic][np.ix_(has_omic, has_omic)], dtype=float)
        np.fill_diagonal(square, np.nan)
        names = drawn.index[has_omic]
        tables[omic] = tidy(pd.DataFrame(square, names, names), "sample", "other", "weight")
        tables[omic]["module"] = drawn.array[has_omic].repeat(len(names))
        heatmap(panel, square, limit, "Edge weight")
        runs = group_strip(panel, drawn[has_omic], colors, ungrouped_name(data, groupby))
        for module, (start, size) in runs.items():
            if module in colors and covered.at[module, omic]:
                panel.add_patch(Rectangle((start - 0.5, start - 0.5), size, size, fill=False, linewidth=0.8))
        panel.set(yticks=[], box_aspect=1)
        name_panel(panel, omic)
    return panels, stacked(tables)


def heatmap(ax: Axes, values: np.ndarray, limit: float, label: str) -> None:
    colormap = colormaps[DIVERGING].with_extremes(bad=NOT_MEASURED)
    shown = values if values.size else np.full((1, 1), np.nan)
    image = ax.imshow(shown, cmap=colormap, vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest")
    color_bar(ax, image, label)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def color_bar(ax: Axes, colored: ScalarMappable, label: str) -> None:
    """A bar that keeps one size in inches, however tall the panel."""
    place = ax.inset_axes((0.08, -0.9, 0.09, 0.9), transform=inches_from(ax, 1, 1))
    bar = ax.figure.colorbar(colored, cax=place)
    bar.set_label(label, fontsize=SMALL)
    bar.ax.tick_params(labelsize=SMALL - 1, length=2)
    bar.outline.set_visible(False)


def inches_from(ax: Axes, x: float, y: float) -> Transform:
    return ax.figure.dpi_scale_trans + ScaledTranslation(x, y, ax.transAxes)  # type: ignore[arg-type]


def group_strip(
    ax: Axes, groups: pd.Series, colors: dict[str, str], ungrouped: str
) -> dict[str, tuple[int, int]]:
    """Colour and name the runs of sorted samples under a heatmap. Returns each run's start and length."""
    codes = groups.cat.codes.to_numpy()
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    sizes = np.diff(starts, append=len(codes))
    names = np.array([*colors, ungrouped], dtype=object)[codes[starts]]
    below = blended_transform_factory(ax.transData, inches_from(ax, 0, 0))
    for start, size, fill in zip(
        starts, sizes, to_rgba_array([*colors.values(), LONELY])[codes[starts]], strict=True
    ):
        ax.add_artist(
            Rectangle((start - 0.5, -0.12), size, 0.09, facecolor=fill, transform=below, clip_on=False)
        )
    name_ticks(ax, "x", names, starts + sizes / 2 - 0.5)
    ax.tick_params(axis="x", pad=12)
    return {name: (int(start), int(size)) for name, start, size in zip(names, starts, sizes, strict=True)}
