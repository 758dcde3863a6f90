"""Clinical columns and mutations as coloured rows above a heatmap."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_hex, to_rgba_array
from matplotlib.patches import Patch

from .._runtime.messages import examples
from ..inputs.mutations import Mutations
from ..inputs.reading import Data, read_column, read_variables
from ..results import slots
from ..results.colors import PALETTE, group_colors
from ..results.groupings import are_modules
from ..stats.numerals import number
from ._style import NOT_MEASURED, SMALL, in_words, plain

DEFAULT_GENES = 5
LEGEND_ROWS = 5
LEGEND_LETTERS = 100  # across the figure
RAMPS = ("Purples", "Greens", "RdPu", "YlOrBr", "GnBu", "Reds")
MOST_SHADES = 4
MUTATED = {"mutated": "black", "not mutated": "white"}


@dataclass(frozen=True)
class Track:
    name: str
    label: str
    values: pd.Series
    paint: Callable[[pd.Series], np.ndarray]  # values without gaps to RGBA
    heading: str  # in the legend, where tracks with one heading share their entries
    legend: list[tuple[str, Any]]


def read_tracks(
    data: Data, columns: list[str], categorical: list[str], mutations: str | None, genes: list[str]
) -> list[Track]:
    if genes and mutations is None:
        raise ValueError("`genes` are those of an omic of mutations: name it with `mutations`.")
    tracks = []
    for name, values, ramp in zip(columns, read_variables(data, columns, categorical), cycle(RAMPS)):
        if values.dtype == float and values.notna().any():
            tracks.append(_amounts(name, values, ramp))
            continue
        values = values.astype("category")
        has_colors = slots.colors(name) in data.uns and read_column(data, name).dtype == "category"
        own = group_colors(data, name) if has_colors or are_modules(data, name) else {}
        levels = values.cat.categories
        # A few levels are shades of the track's own hue. The palette's first colours are left to the groups.
        spare = (
            map(to_hex, _shades(ramp, np.linspace(0, 1, len(levels))))
            if len(levels) <= MOST_SHADES
            else cycle(PALETTE[6:])
        )
        colors = {level: own.get(level, color) for level, color in zip(levels, spare, strict=False)}
        tracks.append(_labels(name, in_words(name), values, colors, in_words(name)))
    if mutations is not None:
        omic = Mutations(data, mutations)
        if unknown := [gene for gene in genes if gene not in omic.genes]:
            raise ValueError(f"Omic {mutations!r} has no {examples(unknown)}.")
        commonest = np.argsort(-omic.counts(np.ones(data.n_obs, dtype=bool)), kind="stable")[:DEFAULT_GENES]
        for flags in omic.flags(np.array([list(omic.genes).index(g) for g in genes]) if genes else commonest):
            values = flags.cat.rename_categories({"1": "mutated", "0": "not mutated"})
            tracks.append(_labels(str(flags.name), plain(flags.name), values, MUTATED, "Genes"))
    return tracks


def _labels(name: str, label: str, values: pd.Series, colors: dict[str, str], heading: str) -> Track:
    fills = to_rgba_array([colors[level] for level in values.cat.categories])
    legend = [(plain(level, 40), color) for level, color in colors.items()]
    return Track(name, label, values, lambda known: fills[known.cat.codes], heading, legend)


def _shades(ramp: str, shares: np.ndarray) -> np.ndarray:
    return colormaps[ramp](0.3 + 0.7 * shares)  # the palest part looks like a missing value


def _amounts(name: str, values: pd.Series, ramp: str) -> Track:
    low, high = values.min(), values.max()

    def paint(known: pd.Series | np.ndarray) -> np.ndarray:
        return _shades(ramp, Normalize(low, high)(np.asarray(known)))

    steps = np.linspace(low, high, 3)
    return Track(
        name,
        in_words(name),
        values,
        paint,
        in_words(name),
        list(zip(map(number, steps), paint(steps), strict=True)),
    )


def _legend_columns(tracks: list[Track]) -> list[list[tuple[str, Any]]]:
    """A heading, without a colour, over each variable's entries."""
    columns = []
    for heading, entries in {track.heading: track.legend for track in tracks}.items():
        for start in range(0, len(entries), LEGEND_ROWS):
            columns.append([("" if start else heading, None), *entries[start : start + LEGEND_ROWS]])
    return columns


def _legend_bands(tracks: list[Track]) -> list[list[tuple[str, Any]]]:
    """The columns, of equal length, with those that do not fit beside the others under them."""
    columns = _legend_columns(tracks)
    height = max(map(len, columns), default=0)
    widths = sorted((6 + max(len(label) for label, _ in column) for column in columns), reverse=True)
    bands: list[list[tuple[str, Any]]] = [[] for total in np.cumsum(widths) if total <= LEGEND_LETTERS]
    for place, column in enumerate(columns):
        bands[place % len(bands)] += column + [("", None)] * (height - len(column))
    return [band + [("", None)] * (len(bands[0]) - len(band)) for band in bands]


def tracks_height(tracks: list[Track]) -> float:
    """In inches, of the rows with the margin that every panel has."""
    return 0.7 + 0.15 * len(tracks)


def legend_height(tracks: list[Track]) -> float:
    return 0.14 * max(map(len, _legend_bands(tracks)), default=0)


def draw_tracks(ax: Axes, tracks: list[Track], samples: pd.Index) -> None:
    image = np.tile(to_rgba_array(NOT_MEASURED), (len(tracks), len(samples), 1))
    for row, track in zip(image, tracks, strict=True):
        values = track.values[samples]
        row[values.notna().to_numpy()] = track.paint(values.dropna())
    ax.imshow(image, aspect="auto", interpolation="nearest")
    ax.hlines(np.arange(1, len(tracks)) - 0.5, -0.5, len(samples) - 0.5, color="white", linewidth=1.5)
    ax.set_yticks(range(len(tracks)), [track.label for track in tracks])
    ax.set_xticks([])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if not (bands := _legend_bands(tracks)):
        return
    entries = [entry for band in bands for entry in band]
    legend = ax.legend(
        [
            Patch(facecolor=color, edgecolor="#999999", lw=0.4, visible=color is not None)
            for _, color in entries
        ],
        [label for label, _ in entries],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(bands),
        fontsize=SMALL - 1,
        frameon=False,
        handlelength=0.9,
        handletextpad=0.4,
        labelspacing=0.25,
        columnspacing=1.2,
        borderpad=0,
    )
    for text, (_, color) in zip(legend.get_texts(), entries, strict=True):
        text.set_fontweight("bold" if color is None else "normal")
