"""Markers and gene sets as dot plots."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from .. import get, results
from .._runtime.options import as_list
from ..inputs.reading import Data
from ..results.groupings import grouped_members
from ..stats.numerals import ALPHA
from ._figure import Drawn, Look, NothingToDraw, figure, stacked, tidy
from ._markers import top_markers
from ._panels import Panels, new_panels
from ._sampling import grouping_of
from ._style import INK, LEGEND, SMALL, color_bar, inches_from, name_panel, name_ticks, plain, ramp_for

LARGEST_DOT = 110  # square points


@figure(of="markers")
def dotplot(
    data: Data,
    groupby: str = "monet",
    *,
    features: str | Sequence[str] | None = None,
    mods: str | Sequence[str] | None = None,
    n_top: int | None = None,
    max_q: float = ALPHA,
    key: str | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw each group's most raised markers, or chosen features, as a dot plot; a panel for each omic.

    A dot's size is the share of values that are not zero or, where most are not (as with antibodies), the
    feature's AUC for the group. Its colour is their mean, from the feature's lowest group to its highest.
    All are those of the marker table, so no matrix is read.

    Parameters
    ----------
    features
        The features to draw, in this order, whether markers or not. `"adt:CD4"` is that of one omic.
    mods
        The omics to draw; by default all that have a marker.
    n_top
        The number of markers for each group; by default from 6 down to 1, as the groups allow.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `group`, `feature`, `mean`,
    `scaled_mean`, the share `nonzero` and the `auc`.
    """
    groupby = grouping_of(data, groupby, results.Markers, key)
    names = grouped_members(data, groupby).cat.categories
    by_omic = top_markers(data, groupby, len(names), mods, n_top, max_q, key, as_list(features))
    result = results.read(data, results.Markers.key_for(groupby, key), results.Markers)
    longest = [
        max(len(plain(name)) for name in each) for each in (names, pd.concat(by_omic.values())["feature"])
    ]
    width = 1.7 + 0.07 * longest[0] + 0.18 * max(8, *map(len, by_omic.values()))
    height = 0.6 + 0.07 * longest[1] + max(0.18 * len(names), 2.1)
    panels, tables = new_panels(ax, len(by_omic), width, height), {}
    for panel, (omic, best) in zip(panels, by_omic.items(), strict=True):
        tested = result.table[result.table["omic"] == omic]
        rows = tested[tested["position"].isin(best["position"])].astype({"group": str})
        if (reference := result.params.get("reference")) is not None:  # it is the others' rest
            rest = rows.assign(mean_group=rows["mean_rest"], nonzero_group=rows["nonzero_rest"], auc=0.5)
            rows = pd.concat([rows, rest.drop_duplicates("position").assign(group=reference)])
        means, shares, aucs = (
            rows.pivot(index="group", columns="position", values=measure)
            .loc[names[names.isin(rows["group"])], best["position"]]
            .set_axis(list(best["feature"]), axis=1)
            for measure in ("mean_group", "nonzero_group", "auc")
        )
        scaled = (means - means.min()) / (means.max() - means.min())
        tables[omic] = tidy(means, "group", "feature", "mean").assign(
            scaled_mean=np.ravel(scaled), nonzero=np.ravel(shares), auc=np.ravel(aucs)
        )
        areas, title, steps = shares, "Not zero", {"20%": 0.2, "60%": 0.6, "100%": 1}
        if tested["nonzero_group"].mean() > 0.5 and aucs.notna().any(axis=None):
            areas, title, steps = (2 * aucs - 1).clip(0.05), "AUC", {"≤ 0.5": 0.05, "0.75": 0.5, "1": 1}
        color_bar(panel, _dots(panel, areas, scaled, Normalize(0, 1), title, steps), "Scaled mean")
        name_panel(panel, omic)
    return panels, stacked(tables)


@figure(of="enrichment")
def enrichment(
    data: Data,
    groupby: str = "monet",
    *,
    n_top: int = 3,
    max_q: float = ALPHA,
    key: str | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw each group's clearest gene sets in all groups; a panel for each omic.

    A dot is red where the set is higher and blue where it is lower, and grows as its q-value falls.

    Parameters
    ----------
    n_top, max_q
        The most sets to take from each group, and their largest q-value.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, these sets' rows of `mm.get.enrichment`.
    """
    best = get.enrichment(data, groupby, max_q=max_q, n_top=n_top, key=key)
    if best.empty:
        raise NothingToDraw(f"No gene set stands out in a group at q ≤ {max_q}.")
    table = get.enrichment(data, groupby, key=key).merge(best[["omic", "gene_set"]].drop_duplicates())
    names = table["group"].astype(str) + (" in " + table["within"].astype(str) if "within" in table else "")
    # Modules of genes have no markers to rank.
    label = "Statistic" if "statistic" in table else "Log2 fold"
    shade = table["statistic"] if "statistic" in table else np.log2(table["fold_enrichment"])
    dots = table.assign(name=names, shade=shade, area=(-np.log10(table["q_value"].clip(1e-6)) / 6).clip(0.03))
    by_omic, limit = best.groupby("omic", observed=True, sort=False)["gene_set"], shade.abs().max()
    width = 2 + 0.07 * max(len(plain(name, 48)) for name in best["gene_set"]) + 0.2 * max(names.nunique(), 4)
    height = 0.7 + 0.07 * max(map(len, map(plain, names))) + max(0.18 * by_omic.nunique().max(), 2.1)
    panels = new_panels(ax, len(by_omic), width, height)
    for panel, (omic, sets) in zip(panels, by_omic, strict=True):
        own = dots[dots["omic"] == omic].pivot(index="gene_set", columns="name", values=["area", "shade"])
        areas, shades = (own[k].reindex(sets.unique(), columns=names.unique()) for k in ("area", "shade"))
        steps = {"0.05": -np.log10(0.05) / 6, "0.001": 0.5, "≤ 1e-6": 1}
        color_bar(panel, _dots(panel, areas, shades, Normalize(-limit, limit), "q", steps), label)
        name_panel(panel, str(omic))
    return panels, table


def _dots(
    ax: Axes, areas: pd.DataFrame, shades: pd.DataFrame, scale: Normalize, title: str, steps: dict[str, float]
) -> PathCollection:
    """A grid of dots with areas from 0 to 1, which a legend of `steps` explains."""
    down, across = np.indices(areas.shape).reshape(2, -1)
    sizes, fills = LARGEST_DOT * np.ravel(areas.fillna(0)), np.ravel(shades.fillna(0))
    dots = ax.scatter(across, down, sizes, fills, cmap=ramp_for(scale), norm=scale, edgecolors=INK, lw=0.2)
    ax.set(xlim=(-0.7, areas.shape[1] - 0.3), ylim=(len(areas) - 0.3, -0.7))
    name_ticks(ax, "x", areas.columns)
    ax.set_yticks(range(len(areas)), [plain(name, 48) for name in areas.index])
    ax.legend(
        [Line2D([], [], marker="o", ls="", c="grey", ms=np.sqrt(LARGEST_DOT * s)) for s in steps.values()],
        list(steps),
        title=title,
        title_fontsize=SMALL,
        loc="upper left",
        bbox_to_anchor=(0, -1.0),
        bbox_transform=inches_from(ax, 1, 1),
        **LEGEND,
    )
    return dots
