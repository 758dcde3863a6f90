"""The Cox model's hazard ratios as a forest plot."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from .. import results
from ..inputs.reading import Data
from ..results.colors import LONELY, colored_groups
from ..results.groupings import are_modules
from ..stats.numerals import p_value, ratio
from ._figure import Drawn, Look, NothingToDraw, figure
from ._panels import new_axes
from ._sampling import grouping_of
from ._style import INK, NO_COMPARISON, SMALL, in_words, plain

WIDEST = 1000  # the axis ends here, and at its inverse


@figure(of="survival")
def forest(
    data: Data,
    groupby: str = "monet",
    *,
    key: str | None = None,
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw the hazard ratios of the groups and covariates, with their 95% intervals and Wald's p-values.

    Parameters
    ----------
    ax
        The axes to draw on. The numbers go to its right.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, that of `mm.get.cox`.
    """
    groupby = grouping_of(data, groupby, results.Survival, key)
    stored = results.Survival.key_for(groupby, key)
    is_score = data.uns.get(stored, {}).get("params", {}).get("continuous")
    colors = {} if is_score else colored_groups(data, groupby)[1]
    if len(colors) < 2 and not is_score:
        raise NothingToDraw(NO_COMPARISON)
    terms = results.read(data, stored, results.Survival).cox
    rows = list(
        _rows(terms, "" if is_score else groupby, "Module" if are_modules(data, groupby) else "Group")
    )
    axes = new_axes(ax, 5.4 + 0.07 * max(len(label) for label, *_ in rows), 1.0 + 0.21 * len(rows))
    axes.axvline(1, color=LONELY, linewidth=0.8, zorder=0)
    ends = np.clip([0.5, 2, *terms["low"].dropna(), *terms["high"].dropna()], 1 / WIDEST, WIDEST)
    axes.set(xscale="log", xlim=(ends.min() / 1.15, ends.max() * 1.15), ylim=(len(rows) - 0.4, -1.4))
    axes.set_yticks(range(len(rows)), [label for label, *_ in rows])
    columns = [(-1, "Hazard ratio (95% interval)", "p")]
    for row, (tick, (_, is_heading, term)) in enumerate(zip(axes.get_yticklabels(), rows, strict=True)):
        tick.set_fontweight("bold" if is_heading else "normal")
        if term is None:
            columns.append((row, "" if is_heading else "reference", ""))
        elif np.isnan(term.low):
            columns.append((row, "cannot be estimated", ""))
        else:
            color = colors.get(term.level, INK) if term.variable == groupby else INK
            axes.plot([term.low, term.high], [row, row], color=color, linewidth=1.3)
            axes.plot(term.hazard_ratio, row, "s", color=color, markersize=4.5)
            interval = f"{ratio(term.hazard_ratio)} ({ratio(term.low)} to {ratio(term.high)})"
            columns.append((row, interval, p_value(term.p_value)))
    look_of_text: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    for row, *texts in columns:
        for text, shift in zip(texts, (8, 20 + 4.3 * max(len(each[1]) for each in columns)), strict=True):
            axes.annotate(text, (1, row), (shift, 0), va="center", size=SMALL, color=INK, **look_of_text)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if ends.max() < 150 * ends.min() else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set_xlabel("Hazard ratio", fontsize=SMALL + 1)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return axes, terms


def _rows(terms: pd.DataFrame, groupby: str, groups: str) -> Iterator[tuple[str, bool, Any]]:
    """Each row's label, whether it begins a variable, and its term if it has one."""
    for variable, own in terms.groupby("variable", sort=False):
        name, first = in_words(variable, groups if variable == groupby else None), next(own.itertuples())
        if first.level == "":
            yield f"{name}, per unit", True, first
        else:
            yield name, True, None
            yield plain(first.reference), False, None
            yield from ((plain(term.level), False, term) for term in own.itertuples())
