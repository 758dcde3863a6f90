"""Each donor's share of each group, by condition."""

from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .. import results
from ..inputs.columns import as_categories
from ..inputs.reading import Data, read_column
from ..results.groupings import grouped_members
from ..stats.numerals import ALPHA
from ._figure import Drawn, Look, figure
from ._panels import PAGE_WIDTH, new_axes
from ._style import INK, SMALL, dot_size, name_ticks
from ._tracks import column_tracks


@figure(of="abundance")
def abundance(
    data: Data,
    groupby: str = "monet",
    *,
    key: str | None = None,
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw each donor's share of each group, by condition, on a square-root scale that shows rare groups.

    A line is a condition's mean, and a star marks a group that changes at q ≤ 0.05. For a trend, a group's
    dots run from the lowest value to the highest.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, `donor`, `condition`, `group` and `share`.
    """
    result = results.read(data, results.Abundance.key_for(groupby, key), results.Abundance)
    condition, groups = result.params["condition"], grouped_members(data, result.groupby)
    coloring = column_tracks(data, [condition], [condition] * ("reference" in result.params))[0].coloring
    donors = as_categories(read_column(data, result.params["sample_key"]))
    cells = pd.DataFrame({"donor": donors, "condition": coloring.values, "group": groups}).dropna()
    counts = cells.groupby(list(cells), observed=True).size().unstack(fill_value=0)
    table = counts.div(counts.sum(axis=1), axis=0).melt(value_name="share", ignore_index=False).reset_index()
    names, values, n_levels = counts.columns.sort_values(), table["condition"], len(coloring.colors)
    table["x"] = names.get_indexer(table["group"])
    axes = new_axes(ax, np.clip(2 + 0.2 * max(n_levels, 2) * len(names), 5, PAGE_WIDTH), 3.4)
    if coloring.is_amount:
        table["x"] += 0.7 * ((values - values.min()) / np.ptp(values) - 0.5)
    else:
        slot = 0.8 / n_levels
        table["x"] += slot * (pd.Index(list(coloring.colors)).get_indexer(values) + 0.5) - 0.4
        means = table.groupby("x")["share"].mean()
        axes.hlines(means, means.index - 0.45 * slot, means.index + 0.45 * slot, INK, linewidth=1.2)
        table["x"] += slot * np.random.default_rng(0).uniform(-0.3, 0.3, len(table))
    coloring = replace(coloring, values=values.rename(condition))
    coloring.scatter(axes, table[["x", "share"]], 0.6 * dot_size(len(table)) + 4)
    coloring.explain([axes])
    axes.set_yscale("function", functions=(lambda y: np.sign(y) * np.abs(y) ** 0.5, lambda y: y * np.abs(y)))
    axes.set_yticks([0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1])
    axes.set(xlim=(-0.6, len(names) - 0.4), ylim=(-2e-4, 1.15 * table["share"].max()))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.set_ylabel("Share in a donor", fontsize=SMALL)
    name_ticks(axes, "x", names)
    for place in np.flatnonzero(names.isin(result.table["group"][result.table["q_value"] <= ALPHA])).tolist():
        axes.text(place, 1, "*", transform=axes.get_xaxis_transform(), ha="center", va="center", size=14)
    return axes, table.drop(columns="x")
