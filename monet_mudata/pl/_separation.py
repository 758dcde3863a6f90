"""Which omic tells which modules apart."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib import colormaps

from .. import results
from .._runtime.options import as_list
from ..inputs.reading import Data
from ..omics.cohort import require_known
from ..results.monet import require_evidence
from ..stats.numerals import CLEAR_AUC, POOR_AUC, two_places
from ._figure import Drawn, Look, figure
from ._style import (
    NO_MODULES,
    NOT_MEASURED,
    SEQUENTIAL,
    SMALL,
    Panels,
    name_panel,
    name_ticks,
    new_panels,
    nothing_to_draw,
    plain,
    stacked,
    tidy,
)

MOST_LABELLED = 8


@figure
def separation(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw how well each omic alone tells each module from each other one, and from all the rest.

    A tile is the held-out AUC of `mm.get.separation`: white at 0.5, where the omic cannot tell, dark at 1,
    and grey where too few members have ordinary values in it.

    Parameters
    ----------
    data
        A MuData or AnnData with a result of `mm.tl.monet` under the adaptive weighting.
    groupby
        The key of that result.
    mods
        The omics to draw; by default all.
    ax
        The axes to draw on, one for each omic.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `module`, `versus` and `auc`.
    """
    result = results.read(data, groupby, results.MonetResult)
    if result.modules.empty:
        return nothing_to_draw(ax, NO_MODULES)
    require_evidence(groupby, result.aucs is not None)
    assert result.aucs is not None
    names, omics = list(result.modules.index), as_list(mods) or list(result.coverage.columns)
    require_known(omics, result.coverage.columns, "mods")
    is_labelled = len(names) <= MOST_LABELLED
    side = (0.42 if is_labelled else 0.16) * (len(names) + 1) + 0.06 * max(len(plain(name)) for name in names)
    width = max(side + 0.6, 2.2) + 0.7 * (not is_labelled)
    panels = new_panels(ax, len(omics), width, max(side + 0.4, 1.7), columns=max(1, int(10 // width)))
    colors = colormaps[SEQUENTIAL].with_extremes(bad=NOT_MEASURED)
    tables = {}
    for panel, omic in zip(panels, omics, strict=True):
        aucs = np.asarray(result.aucs[omic], float)
        tiles = np.column_stack([aucs, aucs.diagonal()])
        shown = np.eye(len(names), len(names) + 1) == 0
        tiles = np.where(shown, tiles, np.nan)
        tables[omic] = tidy(pd.DataFrame(tiles, names, [*names, "Rest"]), "module", "versus", "auc")
        image = panel.imshow(tiles, colors, vmin=0.5, vmax=1, aspect="auto")
        panel.scatter(*np.diag_indices(len(names)), marker="x", s=10, c="#999999", linewidths=0.6)
        panel.axvline(len(names) - 0.5, color="white", linewidth=3)
        for row, column in np.argwhere(np.isfinite(tiles) & is_labelled):
            ink = "white" if tiles[row, column] > 0.8 else "black"
            label = two_places(tiles[row, column], CLEAR_AUC, POOR_AUC)
            panel.text(column, row, label, ha="center", va="center", c=ink, size=SMALL)
        if not is_labelled:
            panel.figure.colorbar(image, ax=panel, shrink=0.6).ax.tick_params(labelsize=SMALL)
        name_ticks(panel, "y", names)
        name_ticks(panel, "x", [*names, "Rest"])
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
        name_panel(panel, omic)
        panel.set_xlabel("Held-out AUC", fontsize=SMALL)
    return panels, stacked(tables)
