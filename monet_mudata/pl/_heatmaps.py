"""Heatmaps with the samples sorted by group: MONET's graphs, and the parts that others share."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.transforms import blended_transform_factory

from ..inputs.reading import Data
from ..results import slots
from ..results.colors import LONELY
from ..results.groupings import ungrouped_name
from ..runs.refitting import edge_weights
from ._figure import Drawn, Look, figure, stacked, tidy
from ._panels import Panels, new_panels
from ._sampling import member_values, read_modules, sorted_by_group
from ._style import SMALL, color_bar, inches_from, name_panel, name_ticks, ramp_for

LARGEST_Z = 2.5


@figure(of="monet")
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

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, the `weight` for each `omic`, `sample` and
    `other` sample, and the first one's `module`.
    """
    result, groups, colors, omics = read_modules(data, groupby, mods)
    scores = member_values(data, groupby, slots.score_column(groupby)).to_numpy()
    drawn = sorted_by_group(groups.iloc[np.argsort(-scores, kind="stable")], max_samples)
    weights = edge_weights(data, groupby, list(drawn.index))
    limit = max(np.quantile(np.abs(weights[omic]), 0.99) for omic in omics) or 1.0
    width = 3.4 if len(colors) <= 12 else 5.1
    panels = new_panels(ax, len(omics), width, 0.92 * width)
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
        heatmap(panel, square, Normalize(-limit, limit), "Edge weight" * (omic == omics[-1]))
        runs = group_strip(panel, drawn[has_omic], colors, ungrouped_name(data, groupby))
        for module, (start, size) in runs.items():
            if module in colors and result.coverage.at[module, omic]:
                panel.add_patch(Rectangle((start - 0.5, start - 0.5), size, size, fill=False, linewidth=0.8))
        panel.set(yticks=[], box_aspect=1)
        name_panel(panel, omic)
    return panels, stacked(tables)


def heatmap(ax: Axes, values: np.ndarray, scale: Normalize, label: str) -> None:
    """Without a `label` there is no colour bar."""
    shown = values if values.size else np.full((1, 1), np.nan)
    image = ax.imshow(
        shown, ramp_for(scale), scale, aspect="auto", interpolation="nearest", interpolation_stage="data"
    )
    if label:
        color_bar(ax, image, label)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def tiles(
    ax: Axes, table: pd.DataFrame, scale: Normalize, label: str, texts: np.ndarray | None = None
) -> None:
    """A heatmap with named rows and columns, and any `texts` in its tiles."""
    heatmap(ax, table.to_numpy(float), scale, label)
    name_ticks(ax, "x", table.columns)
    name_ticks(ax, "y", table.index)
    if texts is None:
        return
    is_dark = ax.images[-1].to_rgba(table.to_numpy(float))[..., :3].mean(axis=2) < 0.5
    for row, column in np.argwhere(texts != ""):
        ink = "white" if is_dark[row, column] else "black"
        size = SMALL - 3 * (texts[row, column].isdigit() and len(texts[row, column]) > 4)
        ax.text(column, row, texts[row, column], ha="center", va="center", c=ink, size=size, in_layout=False)


def z_scores(values: pd.DataFrame) -> pd.DataFrame:
    return (values - values.mean()) / values.std().where(lambda spread: spread > 0, 1)


def group_strip(
    ax: Axes, groups: pd.Series, colors: dict[str, str], ungrouped: str
) -> dict[str, tuple[int, int]]:
    """Colour and name the runs of sorted samples under a heatmap. Returns each run's start and length."""
    codes = groups.cat.codes.to_numpy()
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    sizes = np.diff(starts, append=len(codes))
    names = np.array([*colors, ungrouped], dtype=object)[codes[starts]]
    below = blended_transform_factory(ax.transData, inches_from(ax, 0, 0))
    for start, size, name in zip(starts, sizes, names, strict=True):
        fill = colors.get(name, LONELY)
        ax.add_artist(Rectangle((start - 0.5, -0.12), size, 0.09, fc=fill, transform=below, clip_on=False))
    name_ticks(ax, "x", names, starts + sizes / 2 - 0.5)
    ax.tick_params(axis="x", pad=12)
    return {name: (int(start), int(size)) for name, start, size in zip(names, starts, sizes, strict=True)}
