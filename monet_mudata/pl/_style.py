"""The parts that figures are built from. Every name that came from the user passes through `plain`."""

from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.transforms import ScaledTranslation, Transform

from ..inputs.reading import SINGLE_OMIC

NOT_MEASURED = "#e4e4e4"
INK = "#333333"
DIVERGING = "RdBu_r"
SEQUENTIAL = "Blues"
SMALL = 8  # points, for tick labels and legends
NO_MODULES = "No modules were found."
NO_COMPARISON = "There are fewer than two groups to compare."
LEGEND: dict[str, Any] = {"frameon": False, "fontsize": SMALL, "handletextpad": 0.3, "columnspacing": 0.8}

# The `labels` of the figure being drawn.
chosen_labels: ContextVar[Mapping[str, str] | None] = ContextVar("chosen_labels", default=None)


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


def name_panel(ax: Axes, omic: str, subject: str | None = None) -> None:
    """Title a panel with what it shows and its omic, unless that is an AnnData's nameless one."""
    names = [subject] * (subject is not None) + [omic] * (omic != SINGLE_OMIC)
    # A given height spares matplotlib from measuring all that lies below, at every layout.
    ax.set_title(": ".join(plain(name, 40 // len(names)) for name in names), color=INK, y=1)


def name_ticks(ax: Axes, axis: str, names: Iterable[object], at: Iterable[float] | None = None) -> None:
    """Label the "x" or "y" axis with users' names, at 0, 1, ... unless placed by `at`."""
    labels = [plain(name) for name in names]
    getattr(ax, f"{axis}axis").set_ticks(list(range(len(labels)) if at is None else at), labels)


def dot_size(n_samples: int) -> float:
    """The area of a dot, in square points, at which this many stay apart."""
    return float(np.clip(9000 / max(n_samples, 1), 1.0, 22.0))


def ramp_for(scale: Normalize) -> Colormap:
    """Red and blue if the scale has two signs."""
    return colormaps[DIVERGING if (scale.vmin or 0) < 0 else SEQUENTIAL].with_extremes(bad=NOT_MEASURED)


def color_bar(ax: Axes, colored: ScalarMappable, label: str) -> None:
    """A bar that keeps one size in inches, however tall the panel."""
    place = ax.inset_axes((0.08, -0.9, 0.09, 0.9), transform=inches_from(ax, 1, 1))
    bar = ax.figure.colorbar(colored, cax=place)
    bar.set_label(label, fontsize=SMALL)
    bar.ax.tick_params(labelsize=SMALL - 1, length=2)
    bar.outline.set_visible(False)


def inches_from(ax: Axes, x: float, y: float) -> Transform:
    return ax.figure.dpi_scale_trans + ScaledTranslation(x, y, ax.transAxes)  # type: ignore[arg-type]


def boxes(
    ax: Axes, samples: Sequence[np.ndarray], colors: Mapping[str, str], filled: Iterable[bool] | None = None
) -> None:
    """A box for each name in `colors`, with whiskers at 5% and 95%, and the values themselves if few."""
    shares, at, inks = [0.05, 0.25, 0.5, 0.75, 0.95], np.arange(len(colors)), list(colors.values())
    quantiles = [np.quantile(values, shares) if len(values) else [np.nan] * 5 for values in samples]
    low, first, median, third, high = np.array(quantiles).T
    ax.vlines([*at, *at], [*low, *third], [*first, *high], color=inks, linewidth=1)
    faces = [(ink, 0.6 * fill) for ink, fill in zip(inks, at >= 0 if filled is None else filled, strict=True)]
    ax.use_sticky_edges = False
    ax.bar(at, third - first, 0.64, first, color=faces, edgecolor=inks)
    ax.hlines(median, at - 0.32, at + 0.32, color=inks, linewidth=2)
    few = [values if len(values) <= 60 else values[:0] for values in samples]
    places = np.repeat(at, list(map(len, few)))
    spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(places))
    ax.scatter(places + spread, np.concatenate(few), s=4, color=INK, alpha=0.55, linewidths=0, zorder=3)
    ax.set_xlim(-0.6, len(colors) - 0.4)
    name_ticks(ax, "x", colors)
