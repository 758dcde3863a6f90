"""Which omics each module covers, and how strongly."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from ..inputs.reading import Data
from ..results import slots
from ..results.colors import LONELY
from ._figure import Drawn, Look, figure, stacked, tidy
from ._panels import Panels, new_axes, new_panels
from ._sampling import member_values, read_modules
from ._style import SEQUENTIAL, SMALL, boxes, name_panel, name_ticks, plain


@figure(of="monet")
def coverage(data: Data, groupby: str = "monet", *, ax: Axes | None = None, **look: Unpack[Look]) -> Drawn:
    """Draw modules by omics: a tile is filled where the module covers the omic.

    Each tile gives the mean edge weight within the module in that omic.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, a row for each `module` and `omic`: the mean
    `weight`, and whether it is `covered`.
    """
    result, groups, colors, _ = read_modules(data, groupby)
    covered, strength = result.coverage.loc[list(colors)], result.scores.loc[list(colors)]
    n_modules, n_omics = covered.shape
    axes = new_axes(ax, 1.7 + 0.85 * max(n_omics, 3), 1.0 + n_modules * (0.34 if n_modules <= 12 else 0.22))
    strongest = np.nanmax(strength.to_numpy(), initial=1e-12)
    for (row, column), value in np.ndenumerate(strength.to_numpy()):
        is_covered = covered.iat[row, column]
        shade = 0.25 + 0.7 * value / strongest
        fill = colormaps[SEQUENTIAL](shade) if is_covered else "white"
        axes.add_patch(Rectangle((column - 0.48, row - 0.45), 0.96, 0.9, facecolor=fill, edgecolor="#dddddd"))
        ink = ("white" if shade > 0.6 else "black") if is_covered else "#767676"
        label = "not measured" if np.isnan(value) else f"{value:z.2f}" if strongest >= 0.1 else f"{value:.2g}"
        axes.text(column, row, label, ha="center", va="center", color=ink, fontsize=SMALL)
    axes.scatter(np.full(n_modules, -0.62), range(n_modules), s=45, c=list(colors.values()), clip_on=False)
    axes.set(xlim=(-0.72, n_omics - 0.5), ylim=(n_modules - 0.5, -0.5))
    sizes = groups.value_counts()
    axes.set_yticks(range(n_modules), [f"{plain(name)} ({sizes[name]:,})" for name in colors])
    name_ticks(axes, "x", covered.columns)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_xlabel("Mean edge weight; filled where covered", fontsize=SMALL)
    table = tidy(strength, "module", "omic", "weight").assign(covered=covered.to_numpy().ravel())
    return axes, table


@figure(of="monet")
def scores(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw each module's association scores, a panel for each omic; boxes are filled where it is covered.

    A score is divided by the number of other members measured in the omic, so that modules of any
    size share one scale. Whiskers span the middle 90% of the samples.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `sample`, `module`, `score` and
    `covered`.
    """
    result, groups, colors, omics = read_modules(data, groupby, mods)
    covered = result.coverage
    width = max(2.6, 0.8 + 0.24 * len(colors))
    panels = new_panels(ax, len(omics), width, 2.4)
    tables = {}
    for panel, omic in zip(panels, omics, strict=True):
        totals = member_values(data, groupby, slots.score_column(groupby, omic))
        table = pd.DataFrame({"sample": groups.index, "module": groups.array, "score": totals.array}).dropna()
        table["score"] /= np.maximum(table.groupby("module", observed=True)["score"].transform("size") - 1, 1)
        tables[omic] = table.assign(covered=covered[omic][table["module"].astype(object)].to_numpy())
        members = [values.to_numpy() for _, values in table.groupby("module", observed=False)["score"]]
        panel.axhline(0, color=LONELY, linewidth=0.8)
        boxes(panel, members, colors, covered[omic][list(colors)])
        name_panel(panel, omic)
        panel.set_ylabel("Score per fellow member", fontsize=SMALL)
        if panel is not panels[0]:
            panel.sharey(panels[0])
    panels[0].autoscale(axis="y")
    return panels, stacked(tables)
