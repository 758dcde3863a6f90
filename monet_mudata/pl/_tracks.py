"""Clinical columns and mutations as coloured rows above a heatmap."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex
from matplotlib.patches import Patch

from .._runtime.messages import examples
from ..inputs.mutations import Mutations
from ..inputs.reading import Data, read_column, read_variables
from ..results import slots
from ..results.colors import PALETTE, group_colors, stages_of
from ..results.groupings import are_modules
from ..stats.numerals import number
from ._coloring import Coloring
from ._style import LEGEND, NOT_MEASURED, SMALL, in_words, plain

LEGEND_ROWS = 5
LEGEND_LETTERS = 100  # across the figure
RAMPS = ("Purples", "Greens", "Oranges", "Blues", "RdPu", "YlOrBr")
MUTATED = {"mutated": "black", "not mutated": "white"}


@dataclass(frozen=True)
class Track:
    name: str
    label: str
    heading: str  # in the legend, where tracks with one heading share their entries
    coloring: Coloring

    @property
    def legend(self) -> list[tuple[str, Any]]:
        if not self.coloring.is_amount:
            return [(plain(level, 40), color) for level, color in self.coloring.colors.items()]
        steps = np.linspace(*self.coloring.scale.get_clim(), 3)
        return list(zip(map(number, steps), self.coloring.scale.to_rgba(steps), strict=True))


def column_tracks(data: Data, columns: list[str], categorical: list[str]) -> list[Track]:
    """No two columns share colours: amounts and stages get a ramp each, and other labels their own hues."""
    # The palest part of a ramp looks like a missing value. The palette's first colours are the groups'.
    ramps = cycle(ListedColormap(colormaps[name](np.linspace(0.3, 1, 256))) for name in RAMPS)
    hues, tracks = cycle(PALETTE[8:]), []
    for name, values in zip(columns, read_variables(data, columns, categorical), strict=True):
        if values.dtype == float and values.notna().any():
            coloring = Coloring(values, ramp=next(ramps))
        else:
            column, values = read_column(data, name), values.astype("category")
            has_colors = slots.colors(name) in data.uns and column.dtype == "category"
            own = group_colors(data, name) if has_colors or are_modules(data, name) else {}
            levels = (stages := stages_of(column)) or values.cat.categories
            spare = map(to_hex, next(ramps)(np.linspace(0, 1, len(stages)))) if stages else hues
            coloring = Coloring(values, {level: own.get(level, next(spare)) for level in levels})
        tracks.append(Track(name, in_words(name), in_words(name), coloring))
    return tracks


def gene_tracks(data: Data, mutations: str | None, genes: list[str], most: int) -> list[Track]:
    """These genes, or else the `most` that are mutated in most samples."""
    if mutations is None:
        if genes:
            raise ValueError("`genes` are those of an omic of mutations: name it with `mutations`.")
        return []
    omic = Mutations(data, mutations)
    if unknown := [gene for gene in genes if gene not in omic.genes]:
        raise ValueError(f"Omic {mutations!r} has no {examples(unknown)}.")
    commonest = np.argsort(-omic.counts(np.ones(data.n_obs, dtype=bool)), kind="stable")[:most]
    flags = omic.flags(np.array([list(omic.genes).index(gene) for gene in genes]) if genes else commonest)
    calls = (gene.cat.rename_categories({"1": "mutated", "0": "not mutated"}) for gene in flags)
    return [Track(str(gene.name), plain(gene.name), "Genes", Coloring(gene, MUTATED)) for gene in calls]


def _legend_bands(tracks: list[Track]) -> list[list[tuple[str, Any]]]:
    """Columns of equal length, each under a heading. Those that do not fit side by side are stacked."""
    columns = [
        [("" if start else heading, None), *entries[start : start + LEGEND_ROWS]]
        for heading, entries in {track.heading: track.legend for track in tracks}.items()
        for start in range(0, len(entries), LEGEND_ROWS)
    ]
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
    image = [track.coloring.fills(samples, NOT_MEASURED) for track in tracks]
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
        [Patch(fc=color, ec="#999999", lw=0.4, visible=color is not None) for _, color in entries],
        [label for label, _ in entries],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(bands),
        **LEGEND | {"fontsize": SMALL - 1, "handlelength": 0.9, "labelspacing": 0.25, "borderpad": 0},
    )
    for text, (_, color) in zip(legend.get_texts(), entries, strict=True):
        text.set_fontweight("bold" if color is None else "normal")
