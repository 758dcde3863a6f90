"""A group's features by effect and significance."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from .. import get, results
from ..inputs.reading import Data
from ..results.colors import LONELY, colored_groups
from ..results.groupings import grouped_members
from ..stats.numerals import ALPHA
from ._coloring import MOST_VECTOR_DOTS
from ._figure import Drawn, Look, NothingToDraw, figure
from ._labels import PointNames
from ._panels import Panels, new_panels
from ._sampling import grouping_of
from ._style import INK, NO_COMPARISON, SMALL, dot_size, name_panel, plain

SMALLEST_P = 1e-300


@figure(of="markers")
def volcano(
    data: Data,
    groupby: str = "monet",
    *,
    group: str | None = None,
    within: str | None = None,
    mods: str | Sequence[str] | None = None,
    max_q: float = ALPHA,
    n_labels: int = 8,
    key: str | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw one group's features by difference and p-value, a panel for each omic.

    Markers have the group's colour. A p-value below 1e-300 is drawn there, as a triangle.

    Parameters
    ----------
    group, within
        The group to draw, and the group of the option `within` in which it was tested; by default the first.
    mods
        The omics to draw; by default all in which the group was tested.
    n_labels
        The most markers to name in a panel.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, the group's rows of `mm.get.markers`, and
    `is_marker`.
    """
    groupby = grouping_of(data, groupby, results.Markers, key)
    if len(grouped_members(data, groupby).cat.categories) < 2:
        raise NothingToDraw(NO_COMPARISON)
    result = results.read(data, results.Markers.key_for(groupby, key), results.Markers)
    colors = {} if result.params.get("continuous") else colored_groups(data, groupby)[1]
    first = result.table.iloc[0]
    group, within = (
        str(first["group"] if group is None else group),
        first.get("within") if within is None else within,
    )
    tested = get.markers(data, groupby, groups=group, mods=mods, within=within, key=key)
    tested["is_marker"] = tested["q_value"] <= max_q
    by_omic = tested.groupby("omic", observed=True)
    if not len(by_omic):
        raise NothingToDraw(f"No feature was tested for {plain(group)}.")
    panels = new_panels(ax, len(by_omic), 3.5, 3.3)
    for panel, (omic, table) in zip(panels, by_omic, strict=True):
        widest = table["difference"].abs().max() or 1
        points = table.assign(
            x=table["difference"],
            y=-np.log10(table["p_value"].clip(lower=SMALLEST_P)),
        )
        for (is_marker, is_capped), part in points.groupby(["is_marker", table["p_value"] < SMALLEST_P]):
            panel.scatter(
                part["x"],
                part["y"],
                s=max(4, 0.6 * dot_size(len(points))),
                color=colors.get(group, INK) if is_marker else LONELY,
                marker="^" if is_capped else "o",
                linewidths=0,
                rasterized=len(part) > MOST_VECTOR_DOTS,
            )
        panel.set(xlim=(-1.5 * widest, 1.5 * widest), ylim=(0, 1.15 * max(points["y"].max(), 2)))
        name_panel(panel, str(omic), group if within is None else f"{group} in {within}")
        panel.set_xlabel("Difference of normalised means", fontsize=SMALL)
        panel.set_ylabel("\N{MINUS SIGN}log₁₀ p", fontsize=SMALL)
        named = points.assign(size=points["x"].abs()).query("is_marker").nlargest(n_labels, ["y", "size"])
        panel.add_artist(PointNames(panel, list(named["feature"]), named[["x", "y"]].to_numpy()))
    return panels, tested
