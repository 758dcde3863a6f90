"""Kaplan-Meier curves with numbers at risk."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .. import results
from .._runtime.messages import examples
from .._runtime.options import as_list, number_in, one_of
from ..inputs.reading import Data
from ..results.colors import colored_groups
from ..stats.numerals import describe_p
from ._figure import Drawn, Look, NothingToDraw, figure
from ._panels import new_axes
from ._sampling import grouping_of
from ._style import INK, NO_COMPARISON, SMALL, in_words, plain

Unit = Literal["days", "weeks", "months", "years"]

DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
MOST_CURVES = 10
MOST_SHADED = 4
MOST_CENSOR_MARKS = 300
LINE_POINTS = 12
TEST: dict[str, Any] = {"ha": "right", "va": "top", "size": SMALL + 1, "color": INK}


@figure(of="survival")
def survival(
    data: Data,
    groupby: str = "monet",
    *,
    groups: str | Sequence[str] | None = None,
    interval: bool | None = None,
    time_unit: Unit | None = None,
    axis_unit: Unit | None = None,
    max_time: float | None = None,
    key: str | None = None,
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw Kaplan-Meier curves, with the numbers at risk and the permutation p-value of all groups.

    Parameters
    ----------
    groups
        The groups to draw in full; the others are faint. By default all or, of more than ten,
        the six that differ most from the rest.
    interval
        Whether to shade the 95% intervals; by default for up to four curves.
    time_unit, axis_unit
        The unit of the time column, if its name does not give it, and the unit to draw: `"days"`, `"weeks"`,
        `"months"` or `"years"`.
    max_time
        Where the axis ends, in its own unit. The test is still that of the whole follow-up.
    ax
        The axes to draw on. The numbers at risk go below it.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, that of `mm.get.kaplan_meier`, in the axis's unit.
    """
    groupby = grouping_of(data, groupby, results.Survival, key)
    colors = colored_groups(data, groupby)[1]
    if len(colors) < 2:
        raise NothingToDraw(NO_COMPARISON)
    result = results.read(data, results.Survival.key_for(groupby, key), results.Survival)
    unit, factor = _unit(result.params["time"], time_unit, axis_unit)
    table = result.kaplan_meier().assign(time=lambda curves: curves["time"] * factor)
    curves = {name: curve for name, curve in table.groupby("group", sort=False) if name in colors}
    if not curves:
        raise NothingToDraw("None of the samples that were tested is left.")
    chosen = [str(name) for name in as_list(groups)] or list(curves)
    if unknown := [name for name in chosen if name not in curves]:
        raise ValueError(f"There is no curve for {examples(unknown)}, only for {examples(curves, 20)}.")
    if groups is None and len(curves) > MOST_CURVES:
        most_different = set(result.groups.nsmallest(6, ["p_value", "p_asymptotic"])["group"])
        chosen = [name for name in curves if name in most_different]

    interval = len(chosen) <= MOST_SHADED if interval is None else interval
    axes = new_axes(ax, 6.2, 4.0 + len(chosen) * LINE_POINTS / 72)
    for name, curve in curves.items():
        _curve(axes, curve, colors[name], name in chosen, interval)
    last = (table["time"].max() or 1) if max_time is None else number_in(max_time, "max_time", 0, above=True)
    times = np.array(
        [time for time in MaxNLocator(6, steps=[1, 2, 3, 5, 6, 10]).tick_values(0, last) if 0 <= time <= last]
    )
    axes.set(xticks=times, xlim=(-0.03 * last, 1.02 * last), ylim=(0, 1.1), yticks=np.linspace(0, 1, 6))
    axes.spines["left"].set_bounds(0, 1)
    axes.set_xlabel(in_words(result.params["time"], f"Time ({unit})"))
    axes.set_ylabel("Share without an event")
    test = result.overall.iloc[0]
    among = "" if len(chosen) == len(result.groups) else f", all {len(result.groups)} groups"
    if not result.grouping.is_whole:
        among = f", in all {int(test['n']):,} samples that were tested"
    kind = "Stratified log-rank" if "strata" in result.params else "Log-rank"
    # Above 1, where no curve goes; the title is left to the user.
    axes.text(1, 1, f"{kind} {describe_p(test)} by permutation{among}", transform=axes.transAxes, **TEST)
    _numbers_at_risk(axes, {name: curves[name] for name in chosen}, colors, times)
    return axes, table


def _unit(column: str, given: str | None, drawn: str | None) -> tuple[str, float]:
    """The axis's unit, or the column's name if that is all we know, and the factor that leads to it."""
    named = re.search(rf"(?:^|[^a-z])({'|'.join(DAYS)})(?![a-z])", column.lower())
    if (given := given or (named[1] if named else None)) is None:
        if drawn is not None:
            raise ValueError(f"To draw {column!r} in {drawn}, give its own unit as `time_unit`.")
        return column, 1
    one_of(given, "time_unit", DAYS)
    one_of(drawn := drawn or given, "axis_unit", DAYS)
    return drawn, DAYS[given] / DAYS[drawn]


def _curve(ax: Axes, curve: pd.DataFrame, color: str, in_full: bool, interval: bool) -> None:
    time, share = np.r_[0, curve["time"]], np.r_[1, curve["survival"]]
    if not in_full:
        ax.step(time, share, where="post", color=color, linewidth=0.6, alpha=0.25, zorder=1)
        return
    ax.step(time, share, where="post", color=color, linewidth=1.7)
    censored = curve[curve["censored"] > 0]
    if len(censored) <= MOST_CENSOR_MARKS:
        ax.plot(censored["time"], censored["survival"], "|", color=color, markersize=5)
    if interval:
        ax.fill_between(
            curve["time"], curve["low"], curve["high"], step="post", color=color, alpha=0.15, lw=0
        )


def _numbers_at_risk(
    ax: Axes, curves: dict[str, pd.DataFrame], colors: dict[str, str], times: np.ndarray
) -> None:
    """A table under the axes, which is also the legend."""

    def write(
        text: str, time: float, line: int, shift: float = 0, align: str = "center", ink: str = INK
    ) -> None:
        ax.annotate(
            text,
            (time, 0),
            (shift, -40 - LINE_POINTS * line),
            xycoords=ax.get_xaxis_transform(),
            textcoords="offset points",
            ha=align,
            va="center",
            color=ink,
            fontsize=SMALL,
            annotation_clip=False,
        )

    margin = -8 - 2.5 * max(len(f"{curve['at_risk'].max():,}") for curve in curves.values())
    write("At risk", 0, 0, margin, "right")
    for line, (name, curve) in enumerate(curves.items(), start=1):
        write("■", 0, line, margin, "right", colors[name])
        write(plain(name, 24), 0, line, margin - 10, "right")
        at_risk = np.r_[curve["at_risk"], 0][np.searchsorted(curve["time"], times)]
        for time, count in zip(times, at_risk, strict=True):
            write(f"{count:,}", time, line)
