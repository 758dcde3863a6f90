"""The figures and axes that are drawn on."""

import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._runtime.offscreen import are_panels_apart, is_offscreen
from ._style import INK, SMALL

Panels = Axes | Sequence[Axes] | np.ndarray | None

LABELS_HEIGHT = 0.7  # inches that a title and tick labels take
PAGE_WIDTH = 10.5  # inches
PRINT_DPI = 300

# The `figsize` of the figure being drawn.
chosen_size: ContextVar[Sequence[float] | None] = ContextVar("chosen_size", default=None)


class PrintableFigure(Figure):
    """Saved as journals ask: with TrueType fonts rather than Type 3, and images at the density of print."""

    def savefig(self, *args: Any, **options: Any) -> None:
        settings: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}
        if matplotlib.rcParams["savefig.dpi"] == "figure":
            settings["savefig.dpi"] = PRINT_DPI
        with matplotlib.rc_context(settings):
            Figure.savefig(self, *args, **options)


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
    ax: Panels, count: int, width: float, height: float | Sequence[float], columns: int = 0, extra: float = 0
) -> list[Axes]:
    """`count` axes: the user's, or a grid on a new figure. Sizes are a panel's, in inches; heights by row.

    By default a row has as many as fit a page. `extra` is the height of what stands above the first panel.
    """
    if ax is None:
        rows = math.ceil(count / (columns or max(1, PAGE_WIDTH // width)))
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


def say_empty(ax: Axes, message: str) -> None:
    """Stand in for a figure that has nothing to show."""
    ax.text(0.5, 0.5, message, ha="center", va="center", color=INK, transform=ax.transAxes)
    ax.set_axis_off()
