"""What all figures share: the `ax` and `show` convention, and plain text.

A figure function takes `ax=None, show=None`, draws on `new_axes(...)` or `new_panels(...)`,
passes every name that came from the user through `plain`, and ends with `return finish(...)`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from .._surface.offscreen import are_panels_apart, is_offscreen

Drawn = TypeVar("Drawn")
Panels = Axes | Sequence[Axes] | np.ndarray | None

NOT_MEASURED = "#e4e4e4"
INK = "#333333"
DIVERGING = "RdBu_r"
SEQUENTIAL = "Blues"
SMALL = 8  # points, for tick labels and legends
LABELS_HEIGHT = 0.7  # inches that a title and tick labels take
NO_MODULES = "No modules were found."
NO_COMPARISON = "There are fewer than two groups to compare."


def plain(text: object, longest: int = 32) -> str:
    """A user's text as a label that matplotlib neither parses as mathematics nor hides from a legend."""
    label = " ".join("".join(char if char.isprintable() else " " for char in str(text)).split())
    if len(label) > longest:
        # Names often differ only at their end.
        tail = longest // 3
        label = f"{label[: longest - tail - 1]}…{label[-tail:]}"
    return (" " if label.startswith("_") else "") + label.replace("$", r"\$")


def new_figure(width: float, height: float) -> Figure:
    if is_offscreen.get():
        return Figure(figsize=(width, height), layout="constrained")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained")


def new_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's axes, or those of a new figure of this size in inches."""
    return _tidy(new_figure(width, height).add_subplot() if ax is None else ax)


def new_panels(
    ax: Panels, count: int, width: float, height: float | Sequence[float], columns: int = 3
) -> list[Axes]:
    """`count` axes: the user's, or a grid on a new figure. Sizes are a panel's, in inches; heights by row."""
    if ax is None:
        rows = math.ceil(count / columns)
        columns = math.ceil(count / rows)
        heights = np.broadcast_to(height, rows)
        if are_panels_apart.get():
            return [new_axes(None, width, heights[place // columns]) for place in range(count)]
        figure = new_figure(width * columns, heights.sum())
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


def finish(drawn: Drawn, ax: Panels, show: bool | None) -> Drawn | None:
    """As in scanpy: show the figure, or else return its axes. `ax` is the user's own argument.

    By default a figure is shown unless it was drawn on the user's axes.
    """
    if not (ax is None and not is_offscreen.get() if show is None else show):
        return drawn
    import matplotlib.pyplot as plt

    plt.show()
    return None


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


def nothing_to_draw(ax: Panels, message: str) -> list[Axes]:
    """The message, on however many axes the user gave."""
    panels = new_panels(ax, 1 if ax is None else np.size(np.asarray(ax, dtype=object)), 4, 1.2)
    for panel in panels:
        say_empty(panel, message)
    return panels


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
        ax.bar(place, third - first, 0.64, first, facecolor=face, edgecolor=color).patches[
            0
        ].sticky_edges.y.clear()
        ax.hlines(median, place - 0.32, place + 0.32, color=color, linewidth=2)
        if len(values) <= 60:
            spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(values))
            ax.scatter(place + spread, values, s=4, color=INK, alpha=0.55, linewidths=0, zorder=3)
    ax.set_xlim(-0.6, len(colors) - 0.4)
    name_ticks(ax, "x", colors)


def name_points(
    ax: Axes, names: Sequence[object], points: np.ndarray, most: int, sides: np.ndarray | None = None
) -> None:
    """Write up to `most` names at their points, or just above or below, skipping any that finds no room.

    `sides` is -1 or 1 to put a name to the left or right of its point. The axes' limits must be final.
    """
    width, height = size_in_inches(ax)
    line, halo = 0.11 / height, [withStroke(linewidth=3, foreground="white")]
    taken: list[tuple[float, float, float]] = []
    for at, (across, up) in enumerate(ax.transLimits.transform(points)):
        label = plain(names[at], 18)
        half = (0.034 * len(label) + 0.02) / width
        across = float(np.clip(across + (0 if sides is None else sides[at] * half), half, 1 - half))
        for level in (up, up + 1.01 * line, up - 1.01 * line):
            if len(taken) < most and all(
                abs(across - x) > half + h or abs(level - y) > line for x, y, h in taken
            ):
                taken.append((across, level, half))
                look = {
                    "ha": "center",
                    "va": "center",
                    "size": SMALL - 1,
                    "path_effects": halo,
                    "in_layout": False,
                }
                ax.annotate(label, (across, level), xycoords="axes fraction").update(look)
                break
