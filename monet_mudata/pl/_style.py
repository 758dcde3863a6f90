"""The parts that figures are built from. Every name that came from the user passes through `plain`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .._runtime.offscreen import are_panels_apart, is_offscreen
from ..inputs.reading import SINGLE_OMIC

Panels = Axes | Sequence[Axes] | np.ndarray | None

NOT_MEASURED = "#e4e4e4"
INK = "#333333"
DIVERGING = "RdBu_r"
SEQUENTIAL = "Blues"
SMALL = 8  # points, for tick labels and legends
LABELS_HEIGHT = 0.7  # inches that a title and tick labels take
NO_MODULES = "No modules were found."
NO_COMPARISON = "There are fewer than two groups to compare."
PRINT_DPI = 300

# The `figsize` and `labels` of the figure being drawn.
chosen_size: ContextVar[Sequence[float] | None] = ContextVar("chosen_size", default=None)
chosen_labels: ContextVar[Mapping[str, str] | None] = ContextVar("chosen_labels", default=None)


class PrintableFigure(Figure):
    """Saved as journals ask: with TrueType fonts rather than Type 3, and images at the density of print."""

    def savefig(self, *args: Any, **options: Any) -> None:
        settings: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}
        if matplotlib.rcParams["savefig.dpi"] == "figure":
            settings["savefig.dpi"] = PRINT_DPI
        with matplotlib.rc_context(settings):
            Figure.savefig(self, *args, **options)


def literal(text: object) -> str:
    """Text that matplotlib does not parse as mathematics."""
    return str(text).replace("$", r"\$")


def in_words(column: str, default: str | None = None) -> str:
    """The user's words for a column, or else `default`, or else its name as words: "T stage" for t_stage."""
    if column in (chosen_labels.get() or {}):
        return plain(column)
    words = default or column.replace("_", " ")
    return plain(words.capitalize() if words.islower() else words)


def plain(text: object, longest: int = 32) -> str:
    """A name as `labels` has it, or else cut short, so that matplotlib neither parses nor hides it."""
    if str(text) in (labels := chosen_labels.get() or {}):
        return literal(labels[str(text)])
    label = " ".join("".join(char if char.isprintable() else " " for char in str(text)).split())
    if len(label) > longest:
        # Names often differ only at their end.
        tail = longest // 3
        label = f"{label[: longest - tail - 1]}…{label[-tail:]}"
    return (" " if label.startswith("_") else "") + literal(label)


def new_figure(width: float, height: float) -> Figure:
    if (size := chosen_size.get()) is not None:
        width, height = size
    if is_offscreen.get():
        return PrintableFigure(figsize=(width, height), layout="constrained")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained", FigureClass=PrintableFigure)


def new_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's axes, or those of a new figure of this size in inches."""
    return _tidy(new_figure(width, height).add_subplot() if ax is None else ax)


def new_panels(
    ax: Panels, count: int, width: float, height: float | Sequence[float], columns: int = 3, extra: float = 0
) -> list[Axes]:
    """`count` axes: the user's, or a grid on a new figure. Sizes are a panel's, in inches; heights by row.

    `extra` is the height of what stands above the first panel.
    """
    if ax is None:
        rows = math.ceil(count / columns)
        columns = math.ceil(count / rows)
        heights = np.broadcast_to(height, rows)
        if are_panels_apart.get():
            return [
                new_axes(None, width, heights[place // columns] + extra * (place == 0))
                for place in range(count)
            ]
        figure = new_figure(width * columns, heights.sum() + extra)
        grid = figure.add_gridspec(rows, columns, height_ratios=np.maximum(heights - LABELS_HEIGHT, 0.1))
        return [_tidy(figure.add_subplot(grid[place])) for place in range(count)]
    given = [ax] if isinstance(ax, Axes) else list(np.ravel(np.asarray(ax, dtype=object)))
    if len(given) != count:
        raise ValueError(f"This figure has {count} panel(s), but `ax` holds {len(given)} axes.")
    return [_tidy(panel) for panel in given]


def _tidy(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL)
    ax.grid(False)
    return ax


def name_panel(ax: Axes, omic: str, subject: str | None = None) -> None:
    """Title a panel with what it shows and its omic, unless that is an AnnData's nameless one."""
    names = [subject] * (subject is not None) + [omic] * (omic != SINGLE_OMIC)
    ax.set_title(": ".join(plain(name, 40 // len(names)) for name in names), color=INK)


def say_empty(ax: Axes, message: str) -> None:
    """Stand in for a figure that has nothing to show."""
    ax.text(0.5, 0.5, message, ha="center", va="center", color=INK, transform=ax.transAxes)
    ax.set_axis_off()


def size_in_inches(ax: Axes) -> np.ndarray:
    """The axes' width and height, before the layout settles."""
    return np.multiply(ax.get_position().size, ax.figure.bbox.size) / ax.figure.dpi


def name_ticks(ax: Axes, axis: str, names: Iterable[object], at: Iterable[float] | None = None) -> None:
    """Label the "x" or "y" axis with users' names, at 0, 1, ... unless placed by `at`."""
    labels = [plain(name) for name in names]
    places = list(range(len(labels)) if at is None else at)
    if axis == "y":
        ax.set_yticks(places, labels)
        return
    inches = size_in_inches(ax)[0]
    widths = np.array([len(label) for label in labels]) * 0.075
    gaps = np.diff(places) * inches / (max(len(labels), 1) if at is None else abs(np.diff(ax.get_xlim())[0]))
    crowded = ((widths[1:] + widths[:-1]) / 2 > gaps).any()
    ax.set_xticks(places, labels, rotation=90 if crowded else 0)


def group_legend(ax: Axes, colors: Mapping[str, str], rows: int = 16) -> None:
    """A dot and a name for each group, to the right of the axes."""
    ax.legend(
        [Line2D([], [], marker="o", linestyle="", color=color) for color in colors.values()],
        [plain(group) for group in colors],
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=max(1, math.ceil(len(colors) / rows)),
        fontsize=SMALL,
        frameon=False,
        handletextpad=0.1,
        columnspacing=0.6,
    )


def dot_size(n_samples: int) -> float:
    """The area of a dot, in square points, at which this many stay apart."""
    return float(np.clip(9000 / max(n_samples, 1), 1.0, 22.0))


def nothing_to_draw(ax: Panels, message: str) -> tuple[list[Axes], pd.DataFrame]:
    """The message, on however many axes the user gave, and an empty table."""
    panels = new_panels(ax, 1 if ax is None else np.size(np.asarray(ax, dtype=object)), 4, 1.2)
    for panel in panels:
        say_empty(panel, message)
    return panels, pd.DataFrame()


def nothing_on_one(ax: Axes | None, message: str) -> tuple[Axes, pd.DataFrame]:
    """The same for a figure of one panel."""
    (panel,), table = nothing_to_draw(ax, message)
    return panel, table


def tidy(table: pd.DataFrame, rows: str, columns: str, values: str) -> pd.DataFrame:
    """A matrix with a row for each entry. The names are categories in the order in which they are drawn."""
    sides = [pd.Categorical(names, names.unique()) for names in (table.index, table.columns)]
    down, across = np.indices(table.shape).reshape(2, -1)
    return pd.DataFrame({rows: sides[0][down], columns: sides[1][across], values: table.to_numpy().ravel()})


def stacked(tables: Mapping[str, pd.DataFrame], name: str = "omic") -> pd.DataFrame:
    """The panels' tables as one, with a first column that names the panel."""
    return pd.concat(tables, names=[name]).reset_index(name)


def boxes(
    ax: Axes, samples: Sequence[np.ndarray], colors: Mapping[str, str], filled: Iterable[bool] | None = None
) -> None:
    """A box for each name in `colors`, with whiskers at 5% and 95%, and the values themselves if few."""
    fills = [True] * len(colors) if filled is None else filled
    for place, (values, color, fill) in enumerate(zip(samples, colors.values(), fills, strict=True)):
        if not len(values):
            continue
        low, first, median, third, high = np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95])
        ax.vlines([place, place], [low, third], [first, high], color=color, linewidth=1)
        face = (color, 0.6) if fill else "white"
        [box] = ax.bar(place, third - first, 0.64, first, facecolor=face, edgecolor=color)
        box.sticky_edges.y.clear()
        ax.hlines(median, place - 0.32, place + 0.32, color=color, linewidth=2)
        if len(values) <= 60:
            spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(values))
            ax.scatter(place + spread, values, s=4, color=INK, alpha=0.55, linewidths=0, zorder=3)
    ax.set_xlim(-0.6, len(colors) - 0.4)
    name_ticks(ax, "x", colors)
