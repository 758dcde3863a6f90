"""The one rule by which samples get colours: groups have their own, and amounts lie on a ramp."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize, to_rgba_array
from matplotlib.lines import Line2D

from .. import results
from .._runtime.messages import examples
from ..inputs.columns import as_numbers, is_continuous
from ..inputs.reading import Data, has_column, modalities, read_column
from ..results.colors import LONELY, colored_groups
from ..results.groupings import grouping_axis, ungrouped_name
from ..results.inputs import NORMALISED, Source
from ..runs.corrected import normalised_like_run
from ._sampling import feature_values
from ._style import LEGEND, color_bar, plain

MOST_IN_LEGEND = 16
MOST_VECTOR_DOTS = 2000


@dataclass(frozen=True)
class Coloring:
    values: pd.Series  # by sample: a categorical, or floats
    colors: Mapping[str, str] = field(default_factory=dict)
    ungrouped: str = ""
    ramp: Colormap | str = "viridis"

    @property
    def is_amount(self) -> bool:
        return self.values.dtype != "category"

    @cached_property
    def scale(self) -> ScalarMappable:
        low, high = self.values.quantile([0.005, 0.995])  # a few extreme values would take the whole ramp
        if str(self.values.name).endswith("probability"):
            low, high = 0, 1
        return ScalarMappable(Normalize(low, high if high > low else self.values.max()), self.ramp)

    def fills(self, samples: pd.Index, missing: str = LONELY) -> np.ndarray:
        """Each sample's RGBA."""
        values = self.values[samples]
        if self.is_amount:
            shades = self.scale.to_rgba(values.to_numpy())
            return np.where(values.isna().to_numpy()[:, None], to_rgba_array(missing), shades)
        return to_rgba_array([*map(self.colors.__getitem__, values.cat.categories), missing])[
            values.cat.codes
        ]

    def scatter(self, ax: Axes, points: pd.DataFrame, area: float) -> None:
        """Grey dots lie underneath, and no colour hides another by coming later."""
        is_known = self.values[points.index].notna()
        points = points.iloc[np.lexsort((np.random.default_rng(0).permutation(len(points)), is_known))]
        x, y = points.to_numpy().T
        ax.scatter(x, y, area, self.fills(points.index), linewidths=0, rasterized=len(x) > MOST_VECTOR_DOTS)

    def explain(self, panels: list[Axes]) -> None:
        """A legend or a colour bar, to the right of the panels."""
        ax = max(panels, key=lambda panel: round(panel.get_position(original=True).x1, 3))
        if self.is_amount:
            color_bar(ax, self.scale, plain(self.values.name))
            return
        entries = {**self.colors, **({self.ungrouped: LONELY} if self.values.hasnans else {})}
        ax.legend(
            [Line2D([], [], marker="o", linestyle="", color=color) for color in entries.values()],
            [plain(group) for group in entries],
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            ncols=max(1, math.ceil(len(self.colors) / MOST_IN_LEGEND)),
            **LEGEND,
        )


def by_group(data: Data, groupby: str) -> Coloring:
    return Coloring(*colored_groups(data, groupby), ungrouped_name(data, groupby))


def is_grouping(data: Data, name: str) -> bool:
    axis = grouping_axis(data, name)
    return has_column(data, name, axis) and not is_continuous(read_column(data, name, axis))


def read_coloring(data: Data, name: str, samples: pd.Index, layer: str | None, run_key: str) -> Coloring:
    """By a column, or else by these samples' values of a feature, normalised and corrected as in the run."""
    found = [
        (omic, at)
        for omic, adata in modalities(data).items()
        for at in np.flatnonzero(adata.var_names.isin([name, name.removeprefix(f"{omic}:")]))
    ]
    if is_grouping(data, name):
        return by_group(data, name)
    if has_column(data, name, axis := grouping_axis(data, name)):
        column = read_column(data, name, axis)
        return Coloring(as_numbers(column[~column.index.duplicated()]))
    if not found:
        raise ValueError(f"{name!r} is neither a feature nor a column of obs: {examples(data.obs, 20)}.")
    if len(found) > 1:
        omics = examples([omic for omic, _ in found])
        raise ValueError(f"{name!r} is {len(found)} features, in {omics}. Name one as 'omic:feature'.")
    [(omic, at)], run = found, results.monet_run(data, run_key)
    layer = layer or (run.sources if run else {}).get(omic, Source()).layer
    values = normalised_like_run(data, run_key, omic, Source(layer, preprocessing=NORMALISED))[0].omics[omic]
    return Coloring(feature_values(values, np.array([at]), samples)[0].rename(name))
