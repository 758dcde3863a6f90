"""Labels that hide neither each other nor the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import IdentityTransform

from ._style import INK, SMALL, plain

# All in points.
SMALLEST_FONT = 5.5
SPACE_BETWEEN_TICKS = 3
SHORTEST_LINE = 5


def _width(text: Text) -> float:
    """In points, with a margin for the differences between renderers."""
    font, lines = text.get_fontproperties(), text.get_text().splitlines() or [""]
    return 1.08 * max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)


def fit_ticks(panels: Sequence[Axes]) -> None:
    """Turn tick labels that would touch, then shrink them, and last leave some out."""
    panels = [panel for panel in panels if panel.axison]
    _lay_out(panels)
    if crowded := [panel for panel in panels if _is_crowded(panel.xaxis)]:
        for panel in crowded:
            if isinstance(panel.xaxis.get_major_locator(), MaxNLocator):
                panel.locator_params(axis="x", nbins=4)
            if _is_crowded(panel.xaxis):
                panel.tick_params(axis="x", labelrotation=90)
        _lay_out(crowded)
    for panel in panels:
        _thin(panel.yaxis)
        if any(label.get_rotation() for label in panel.get_xticklabels()):
            _thin(panel.xaxis)


def _lay_out(panels: Sequence[Axes]) -> None:
    for figure in {panel.figure.figure for panel in panels}:
        if engine := figure.get_layout_engine():
            engine.execute(figure)


def _ticks(axis: Axis) -> tuple[list[Text], np.ndarray]:
    """The labels in view, and their places along the axis in points."""
    ax, along = axis.axes, "xy".index(axis.axis_name)  # type: ignore[attr-defined]
    low, high = sorted(axis.get_view_interval())
    labels = [
        t for t in axis.get_majorticklabels() if t.get_text() and low <= t.get_position()[along] <= high
    ]
    places = [label.get_transform().transform(label.get_position())[along] for label in labels]
    return labels, np.array(places) * 72 / ax.figure.dpi


def _is_crowded(axis: Axis) -> bool:
    labels, places = _ticks(axis)
    widths = np.array(
        [0 if label.get_rotation() else _width(label) + SPACE_BETWEEN_TICKS for label in labels]
    )
    return bool(((widths[1:] + widths[:-1]) / 2 > np.abs(np.diff(places))).any())


def _thin(axis: Axis) -> None:
    labels, places = _ticks(axis)
    if len(labels) < 2:
        return
    spacing = 1.1 * max(len(label.get_text().splitlines()) for label in labels)
    room = np.abs(np.diff(places)).min() / spacing
    if room >= float(labels[0].get_fontsize()):
        return
    size, last = max(room, SMALLEST_FONT), np.inf
    axis.set_tick_params(labelsize=size)
    for label, place in zip(labels, places, strict=True):
        if abs(place - last) < 0.999 * spacing * size:
            label.set_visible(False)
        else:
            last = place


class PointNames(Artist):
    """Names for some of the axes' dots, each at the nearest empty place, with a line to its dot.

    They are placed anew whenever the figure is drawn, as only then is its size known. A name that finds no
    room is left out.
    """

    def __init__(self, ax: Axes, names: Sequence[object], points: np.ndarray) -> None:
        super().__init__()
        self.set(in_layout=False, zorder=0)  # drawn before the names, which it moves
        self.ax, self.points = ax, points
        self.lines = LineCollection([], colors=INK, linewidths=0.4, transform=IdentityTransform(), zorder=2)
        ax.add_collection(self.lines, autolim=False).set_in_layout(False)
        self.names = [
            ax.annotate(
                plain(name, 18),
                tuple(point),
                (0, 0),
                textcoords="axes points",
                ha="center",
                va="center",
                size=SMALL - 1,
                color=INK,
                in_layout=False,
            )
            for name, point in zip(names, points, strict=True)
        ]

    def _in_points(self, data: Any) -> np.ndarray:
        return (self.ax.transData.transform(data) - self.ax.bbox.p0) * 72 / self.ax.figure.dpi

    def draw(self, renderer: Any) -> None:
        shape = np.maximum(np.multiply(self.ax.bbox.size, 72) / self.ax.figure.dpi, 1).astype(int)
        taken, written = self._dots(shape), np.zeros(shape, dtype=bool)
        lines = []
        for name, point in zip(self.names, self._in_points(self.points), strict=True):
            size = np.array([np.ceil(_width(name)) + 2, SMALL + 1], dtype=int)
            corner = _nearest_free(taken, written, size, point)
            name.set_visible(corner is not None)
            if corner is None:
                continue
            edge = np.clip(point, corner, corner + size)
            name.xyann = tuple(corner + size / 2)
            lines.append([point, edge])
            box = tuple(slice(start, start + length) for start, length in zip(corner, size, strict=True))
            taken[_along(point, edge, 400, shape)] = taken[box] = written[box] = True
        self.lines.set_segments(
            [np.array(line) * self.ax.figure.dpi / 72 + self.ax.bbox.p0 for line in lines]
        )

    def _dots(self, shape: np.ndarray) -> np.ndarray:
        """Which square points of the axes the dots touch."""
        from scipy.ndimage import maximum_filter

        taken = np.zeros(shape, dtype=bool)
        for dots in self.ax.collections:
            if isinstance(dots, PathCollection):
                cells, centres = self._in_points(dots.get_offsets()).astype(int), np.zeros(shape, dtype=bool)
                centres[tuple(cells[((cells >= 0) & (cells < shape)).all(axis=1)].T)] = True
                taken |= maximum_filter(centres, 2 * int(np.sqrt(dots.get_sizes().max()) / 2 + 1) + 1)
        return taken


def _along(start: np.ndarray, ends: np.ndarray, steps: int, shape: Any) -> tuple[np.ndarray, ...]:
    """The index of evenly spaced cells on the lines from one start; a row for each end."""
    cells = np.linspace(start, ends, steps).astype(int)
    return tuple(np.clip(cells, 0, np.subtract(shape, 1)).T)


def _nearest_free(
    taken: np.ndarray, written: np.ndarray, size: np.ndarray, point: np.ndarray
) -> np.ndarray | None:
    """The corner of the empty box nearest to the point, whose line to it crosses no other name."""
    width, height = size
    sums = np.pad(taken, (1, 0)).cumsum(axis=0).cumsum(axis=1)
    inside = sums[width:, height:] - sums[:-width, height:] - sums[width:, :-height] + sums[:-width, :-height]
    corners = 3 * np.argwhere(inside[::3, ::3] == 0)
    edges = np.clip(point, corners, corners + size)
    lengths = np.hypot(*(edges - point).T)
    crossed = _along(point, edges, 24, taken.shape)
    # A line is dearer where it runs over dots, and a name should stand squarely at its end.
    cost = lengths * (1 + 2 * taken[crossed].mean(axis=1)) + 0.1 * np.hypot(*(corners + size / 2 - point).T)
    cost[(lengths < SHORTEST_LINE) | written[crossed].any(axis=1)] = np.inf
    return corners[cost.argmin()] if np.isfinite(cost).any() else None
