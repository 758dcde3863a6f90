"""Figures of MONTI's evaluations."""

from itertools import cycle
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from .. import get, results
from ..inputs.reading import Data
from ..results.colors import LONELY, PALETTE
from ._figure import Drawn, Look, figure, tidy
from ._heatmaps import tiles
from ._panels import Panels, new_axes, new_panels
from ._style import INK, LEGEND, SMALL, plain

MOST_ANNOTATED = 20
MEASURES = {
    "dispersion": "Dispersion",
    "held_out_error": "Error on hidden entries",
    "weighted_f1": "Held-out weighted F1",
}


def count_grid(ax: Axes, shades: pd.DataFrame, counts: pd.DataFrame, darkest: float, label: str) -> None:
    """A heatmap of groups against groups, with the counts written in if there is room."""
    texts = counts.map(lambda n: f"{n:.0f}" if n > 0 else "").to_numpy()
    tiles(ax, shades, Normalize(0, darkest), label, texts if len(counts) <= MOST_ANNOTATED else None)


@figure(of="monti_cv")
def monti_confusion(
    data: Data, *, key: str = "monti_cv", ax: Axes | None = None, **look: Unpack[Look]
) -> Drawn:
    """Draw how each group's held-out samples were called.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, the `count` and `share` for each `true` group and
    what it was `called`.
    """
    counts, summary = get.monti_confusion(data, key), results.read(data, key, results.MontiCV).summary
    side = float(np.clip(2 + 0.36 * len(counts), 3.2, 7.5))
    panel = new_axes(ax, side + 0.9, side)
    shares = get.monti_confusion(data, key, normalize=True)
    count_grid(panel, shares, counts, 1, "Share of group")
    panel.set_xlabel("Called", fontsize=SMALL)
    panel.set_ylabel("True group", fontsize=SMALL)
    title = f"F1: weighted {summary['weighted_f1']:.2f}, macro {summary['macro_f1']:.2f}"
    panel.set_title(title, color=INK, fontsize=SMALL + 2)
    return panel, tidy(counts, "true", "called", "count").assign(share=shares.to_numpy().ravel())


@figure(of="monti_omic_subsets")
def monti_omic_subsets(
    data: Data, *, key: str = "monti_omic_subsets", ax: Axes | None = None, **look: Unpack[Look]
) -> Drawn:
    """Draw each subset of omics' held-out F1, with its standard deviation between folds.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, that of `mm.get.monti_scores`.
    """
    table = results.read(data, key, results.MontiOmicSubsets).scores
    table = table.sort_values(["n_omics", "weighted_f1"], ascending=False)
    return _f1_bars(ax, table, "omics"), table


@figure(of="monti_screen")
def monti_screen(
    data: Data, *, key: str = "monti_screen", ax: Axes | None = None, **look: Unpack[Look]
) -> Drawn:
    """Draw each clinical attribute's held-out F1, against that of calls by chance.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, that of `mm.get.monti_scores`.
    """
    table = results.read(data, key, results.MontiScreen).scores
    panel = _f1_bars(ax, table, "attribute")
    panel.barh(range(len(table)), table["chance"], 0.3, color=LONELY, label="by chance")
    panel.legend(loc="lower left", bbox_to_anchor=(0, 1), fontsize=SMALL, frameon=False, borderaxespad=0)
    return panel, table


def _f1_bars(ax: Axes | None, table: pd.DataFrame, name: str) -> Axes:
    panel, places = new_axes(ax, 6, 1.0 + 0.24 * len(table)), range(len(table))
    whiskers = {"xerr": table["weighted_f1_sd"], "error_kw": {"ecolor": INK, "elinewidth": 0.8}}
    panel.barh(places, table["weighted_f1"], 0.7, color=PALETTE[4], **whiskers)
    panel.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5))
    panel.set_yticks(places, [plain(label, 48) for label in table[name]])
    beside = panel.secondary_yaxis("right")
    beside.set_yticks(places, [f"{score:.2f}" for score in table["weighted_f1"]], fontsize=SMALL)
    beside.tick_params(length=0)
    beside.spines[:].set_visible(False)
    panel.set_xlabel(f"{MEASURES['weighted_f1']} (± SD between folds)", fontsize=SMALL)
    return panel


@figure(of="monti_rank")
def monti_rank(data: Data, *, key: str = "monti_rank", ax: Panels = None, **look: Unpack[Look]) -> Drawn:
    """Draw each measure of `mm.tl.monti_rank` against the rank, with the rank that it suggests.

    Parameters
    ----------
    ax
        The axes to draw on: two, or three if the result has F1 scores.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, that of `mm.get.monti_scores`.
    """
    result = results.read(data, key, results.MontiRank)
    table = result.scores.astype({"measure": str, "omics": str})
    measures = [measure for measure in MEASURES if measure in result.best]
    whole = table["omics"].iloc[-1]
    panels = new_panels(ax, len(measures), 3.3, 3.0)
    for panel, measure in zip(panels, measures, strict=True):
        by_omic = table[table["measure"] == measure].groupby("omics", sort=False)
        curves = {
            "all omics" if name == whole else name: rows.set_index("rank")["value"] for name, rows in by_omic
        }
        _rank_curves(panel, curves, [*PALETTE[: len(curves) - 1], INK], measure, result.best[measure])
    return panels, table


@figure(of="monti_search")
def monti_search(
    data: Data, *, key: str = "monti_search", ax: Axes | None = None, **look: Unpack[Look]
) -> Drawn:
    """Draw the held-out F1 against the rank, with a line for each penalty and alpha.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, that of `mm.get.monti_scores`.
    """
    result = results.read(data, key, results.MontiSearch)
    curves = {
        f"{penalty.upper()}, alpha {alpha:g}": rows.set_index("rank")["weighted_f1"]
        for (penalty, alpha), rows in result.scores.groupby(["penalty", "alpha"], observed=True)
    }
    panel = new_axes(ax, 5, 3.4)
    _rank_curves(panel, curves, PALETTE, "weighted_f1", result.best["rank"])
    return panel, result.scores


def _rank_curves(ax: Axes, curves: dict[str, pd.Series], colors: list[str], measure: str, best: int) -> None:
    for (name, curve), color in zip(curves.items(), cycle(colors)):
        ax.plot(curve.index, curve, marker="o", markersize=3, linewidth=1.2, color=color, label=plain(name))
    ax.axvline(best, color=LONELY, linestyle="--", zorder=0)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set_xlabel(f"Rank (suggested: {best})", fontsize=SMALL)
    ax.set_ylabel(MEASURES[measure], fontsize=SMALL)
    if len(curves) > 1:
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, **LEGEND | {"fontsize": SMALL - 1})
