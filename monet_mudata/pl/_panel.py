"""A panel's accuracy against its size."""

from typing import Unpack

from matplotlib.axes import Axes

from .. import results
from ..inputs.reading import Data
from ..results.colors import PALETTE
from ._figure import Drawn, Look, figure
from ._panels import new_axes
from ._style import INK, SMALL


@figure(of="panel")
def panel(data: Data, *, key: str = "panel", ax: Axes | None = None, **look: Unpack[Look]) -> Drawn:
    """Draw the cross-validated accuracy, with its standard error, against the number of features.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, that of `mm.get.panel` for the accuracy.
    """
    result, axes = results.read(data, key, results.Panel), new_axes(ax, 4.2, 3.0)
    sizes = (table := result.accuracy.copy())["n_features"]
    axes.errorbar(sizes, table["accuracy"], table["standard_error"], fmt="o-", color=INK, label="all samples")
    axes.plot(sizes, table["balanced_accuracy"], "s-", color=PALETTE[0], label="mean of the groups")
    axes.axvline(len(result.chosen), color=PALETTE[1], linestyle="--", label="this panel", zorder=0)
    axes.set(xscale="log", xlabel="Features", ylabel="Share called right", ylim=(0, 1.03))
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.legend(loc="lower left", fontsize=SMALL, frameon=False)
    return axes, table
