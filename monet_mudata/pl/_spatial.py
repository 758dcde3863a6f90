"""Groups or values on the tissue."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize, to_rgba_array

from .._runtime.messages import examples
from .._runtime.options import as_list, whole_number
from ..inputs.places import SectionKey
from ..inputs.reading import Data, has_column, modalities, read_column, read_omic
from ..omics.matrix import dense
from ..results.colors import LONELY, colored_groups
from ..results.groupings import ungrouped_name
from ..runs.layout import layout_of
from ._figure import Drawn, Look, figure
from ._style import SMALL, Panels, group_legend, name_panel, new_panels, plain, size_in_inches, stacked


@figure
def spatial(
    data: Data,
    color: str = "monet",
    *,
    sections: str | Sequence[str] | None = None,
    spatial_key: str | Sequence[str] | None = None,
    section_key: SectionKey = None,
    layer: str | None = None,
    max_samples: int = 100_000,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw groups, a score or a feature on the tissue, with a panel a section and equal axes.

    Parameters
    ----------
    color
        A column of `obs`, or else a feature, whose omic can be named as in `"rna:MBP"`.
    sections
        The sections to draw; by default all.
    spatial_key, section_key
        As in :func:`monet_mudata.tl.monet`. By default those of the run, or else `"spatial"`. Of three
        dimensions, the first two are drawn.
    layer
        The layer that holds the feature, in place of `X`.
    max_samples
        The most samples to draw. More are thinned at random.
    ax
        The axes to draw on, one for each section.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `section`, `sample`, `x`, `y` and `value`.
    """
    points, labels = layout_of(data, color, spatial_key, section_key).read(data)
    names = as_list(sections) or list(labels.cat.categories)
    if unknown := [name for name in names if name not in labels.cat.categories]:
        raise ValueError(
            f"There is no section {examples(unknown)}, only {examples(labels.cat.categories, 20)}."
        )
    values = read_column(data, color) if has_column(data, color) else _feature(data, color, layer)
    values, colors = (values, {}) if values.dtype.kind in "iuf" else colored_groups(data, color)
    rows = np.flatnonzero(labels.isin(names) & np.isfinite(points).all(axis=1))
    rows = np.random.default_rng(0).permutation(rows)[: whole_number(max_samples, "max_samples")]
    table = pd.DataFrame(
        {
            "sample": data.obs_names[rows],
            "x": points[rows, 0],
            "y": points[rows, 1],
            "value": values.array[rows],
        }
    )
    tables = {name: table[(labels.array[rows] == name)] for name in names}
    side = 4.5 if len(names) == 1 else 3.0
    panels, scale = (
        new_panels(ax, len(names), side, side, columns=max(3, int(len(names) ** 0.5))),
        Normalize(),
    )
    if not colors and table["value"].notna().any():  # a few extreme values would take the whole scale
        low, high = table["value"].quantile([0.005, 0.995])
        scale = Normalize(low, high if high > low else table["value"].max())
    for panel, (name, part) in zip(panels, tables.items(), strict=True):
        extent = np.nan_to_num((part[["x", "y"]].max() - part[["x", "y"]].min()).to_numpy()) + 1e-30
        # Dots are as large as fills the section.
        area = (72 * size_in_inches(panel).min()) ** 2 * extent.min() / extent.max() / max(len(part), 1)
        fills = (
            {"c": to_rgba_array([*colors.values(), LONELY])[part["value"].cat.codes]}
            if colors
            else {"c": part["value"].to_numpy(float, na_value=np.nan), "norm": scale}
        )
        dots = panel.scatter(
            part["x"], part["y"], np.clip(area, 0.5, 80), linewidths=0, rasterized=True, **fills
        )
        panel.set(aspect="equal", xticks=[], yticks=[])
        panel.spines[:].set_visible(False)
        name_panel(panel, name)
    last = max(panels, key=lambda panel: round(panel.get_position(original=True).x1, 3))
    if colors:
        group_legend(last, colors | ({ungrouped_name(data, color): LONELY} if values.hasnans else {}))
    else:
        last.figure.colorbar(dots, ax=last, shrink=0.6, label=plain(color)).ax.tick_params(labelsize=SMALL)
    return panels, stacked(tables, "section")


def _feature(data: Data, name: str, layer: str | None) -> pd.Series:
    """Its values as they are stored, over `obs`."""
    found = [
        (omic, adata, at)
        for omic, adata in modalities(data).items()
        for at in np.flatnonzero(adata.var_names.isin([name, name.removeprefix(f"{omic}:")]))
    ]
    if len(found) != 1:
        owners = (
            f"{len(found)} features, in {examples([each[0] for each in found])}. Name one as 'omic:feature'"
        )
        raise ValueError(f"{name!r} is {owners if found else 'neither a column of obs nor a feature'}.")
    [(omic, adata, at)] = found
    values = dense(read_omic(omic, adata, layer).values[:, at : at + 1])
    return pd.Series(np.ravel(values), adata.obs_names, float).reindex(data.obs_names)
