"""Which omic tells which modules apart."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.colors import BoundaryNorm

from ..inputs.reading import Data
from ..results.monet import require_evidence
from ..stats.numerals import CLEAR_AUC, POOR_AUC, two_places
from ._figure import Drawn, Look, figure, stacked, tidy
from ._heatmaps import tiles
from ._panels import Panels, new_panels
from ._sampling import read_modules
from ._style import SMALL, name_panel, plain

MOST_LABELLED = 8
STEPS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 1)


@figure(of="monet")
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
    and grey where too few members have ordinary values in it. Most of the shades lie above 0.9.

    Parameters
    ----------
    data
        A MuData or AnnData with a result of `mm.tl.monet` under the adaptive weighting.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `module`, `versus` and `auc`.
    """
    result, _, _, omics = read_modules(data, groupby, mods)
    require_evidence(groupby, result.aucs is not None)
    assert result.aucs is not None
    names = list(result.modules.index)
    is_labelled = len(names) <= MOST_LABELLED
    side = (0.44 if is_labelled else 0.16) * (len(names) + 1) + 0.06 * max(len(plain(name)) for name in names)
    width = max(side + 0.6, 2.2) + 0.7 * (not is_labelled)
    panels = new_panels(ax, len(omics), width, max(side + 0.4, 1.7))
    tables = {}
    for panel, omic in zip(panels, omics, strict=True):
        aucs = np.asarray(result.aucs[omic], float)
        table = pd.DataFrame(np.column_stack([aucs, aucs.diagonal()]), names, [*names, "Rest"])
        table = table.mask(np.eye(*table.shape) == 1)
        tables[omic], scale = tidy(table, "module", "versus", "auc"), BoundaryNorm(STEPS, 256, clip=True)
        texts = table.map(_written).to_numpy() if is_labelled else None
        tiles(panel, table, scale, "" if is_labelled else "AUC", texts)
        panel.scatter(*np.diag_indices(len(names)), marker="x", s=10, c="#999999", linewidths=0.6)
        panel.axvline(len(names) - 0.5, color="white", linewidth=3)
        name_panel(panel, omic)
        panel.set_xlabel("Held-out AUC", fontsize=SMALL)
    return panels, stacked(tables)


def _written(auc: float) -> str:
    """With a third place where two would hide the differences, and 1 only for a perfect AUC."""
    if auc >= 0.98:
        return "1" if auc == 1 else f"{min(auc, 0.999):.3f}"
    return "" if np.isnan(auc) else two_places(auc, CLEAR_AUC, POOR_AUC)
