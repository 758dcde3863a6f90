"""The heatmap of each group's markers."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.transforms import blended_transform_factory

from .. import get, results
from .._runtime.options import as_list
from ..inputs.reading import Data
from ..omics.matrix import dense
from ..results.colors import LONELY, colored_groups
from ..results.groupings import ungrouped_name
from ..results.inputs import Source
from ..runs.corrected import normalised_like_run
from ..stats.numerals import ALPHA
from ._figure import Drawn, Look, figure
from ._heatmaps import LARGEST_Z, group_strip, heatmap, inches_from
from ._sampling import grouping_of, sorted_by_group
from ._style import (
    NO_COMPARISON,
    Panels,
    name_panel,
    name_ticks,
    new_panels,
    nothing_to_draw,
    plain,
    stacked,
    tidy,
)
from ._tracks import draw_tracks, legend_height, read_tracks, tracks_height

MOST_MARKER_ROWS = 40


@figure
def markers(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    n_top: int | None = None,
    max_q: float = ALPHA,
    columns: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    mutations: str | None = None,
    genes: str | Sequence[str] | None = None,
    max_samples: int = 1000,
    key: str | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw each group's most raised markers, as z-scores over the samples shown; a panel for each omic.

    Parameters
    ----------
    data
        A MuData or AnnData with a result of `mm.tl.markers`.
    mods
        The omics to draw; by default all that have a marker.
    n_top
        The number of markers for each group; by default from 6 down to 1, as the groups allow.
    columns
        `obs` columns to draw as tracks above the heatmaps. With tracks, all panels have the same samples in
        the same order, and grey marks those that lack an omic or a value.
    categorical
        Those of `columns` whose numbers are labels, not amounts.
    mutations
        An omic of mutations to draw as tracks.
    genes
        Its genes to draw; by default the five that are mutated in most samples.
    ax
        The axes to draw on: one for any tracks, and one for each omic that has a marker.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `sample`, `feature`, the normalised
    `value`, its `z_score`, the sample's `group`, and `track_<name>` for each track.
    """
    groupby = grouping_of(data, groupby, results.Markers, key)
    groups, colors = colored_groups(data, groupby)
    by_omic, reason = top_markers(data, groupby, len(colors), mods, n_top, max_q, key)
    if not by_omic:
        return nothing_to_draw(ax, reason)
    sources = results.read(data, results.Markers.key_for(groupby, key), results.Markers).sources
    tracks = read_tracks(data, as_list(columns), as_list(categorical), mutations, as_list(genes))
    # Tracks need one order of samples. Without them each omic shows as many of its own as it can.
    shared = groups.index[sorted_by_group(groups.cat.codes.to_numpy(), max_samples)] if tracks else None
    heights = [tracks_height(tracks)] * bool(tracks) + [
        1.0 + 0.135 * max(len(rows), 4) for rows in by_omic.values()
    ]
    # Names that do not fit side by side stand upright under each heatmap.
    longest = 0.07 * max(len(plain(name)) for name in colors)
    extra = legend_height(tracks) + len(by_omic) * longest * (longest * len(colors) > 3)
    panels, tables = new_panels(ax, len(heights), 8.5, heights, columns=1, extra=extra), {}
    if shared is not None:
        draw_tracks(panels[0], tracks, shared)
    for panel, (omic, rows) in zip(panels[bool(tracks) :], by_omic.items(), strict=True):
        values = _marker_matrix(data, groupby, omic, sources[omic], rows, groups, max_samples, shared)
        z_scores = (values - values.mean()) / values.std().where(lambda spread: spread > 0, 1)
        table = tidy(values.set_axis(list(rows["feature"]), axis=1), "sample", "feature", "value")
        table["z_score"] = z_scores.to_numpy().ravel()
        for track in [groups.rename("group"), *(each.values.rename(f"track_{each.name}") for each in tracks)]:
            table[track.name] = track[values.index].array.repeat(len(rows))
        tables[omic] = table
        heatmap(panel, z_scores.to_numpy().T, LARGEST_Z, "z-score")
        group_strip(panel, groups[values.index], colors, ungrouped_name(data, groupby))
        name_ticks(panel, "y", rows["feature"])
        beside = blended_transform_factory(inches_from(panel, 0, 0), panel.transData)
        owners = [colors.get(group, LONELY) for group in rows["group"]]
        panel.scatter([-0.08] * len(rows), range(len(rows)), 22, owners, transform=beside, clip_on=False)
        panel.tick_params(axis="y", pad=11)
        name_panel(panel, omic)
    return panels, stacked(tables)


def top_markers(
    data: Data,
    groupby: str,
    n_groups: int,
    mods: str | Sequence[str] | None,
    n_top: int | None,
    max_q: float,
    key: str | None,
) -> tuple[dict[str, pd.DataFrame], str]:
    """The markers to draw in each omic, and what to say if there are none."""
    if n_groups < 2:
        return {}, NO_COMPARISON
    n_top = int(np.clip(MOST_MARKER_ROWS // n_groups, 1, 6)) if n_top is None else n_top
    best = get.markers(data, groupby, mods=mods, max_q=max_q, n_top=n_top, key=key)
    if "within" in best or list(best["group"].cat.categories) == [groupby]:
        raise ValueError("Markers of a trend, or with `within`, are drawn by mm.pl.volcano.")
    by_omic = best.drop_duplicates(["omic", "position"]).groupby("omic", observed=True)
    return {str(omic): rows for omic, rows in by_omic}, f"No feature is raised in a group at q ≤ {max_q}."


def _marker_matrix(
    data: Data,
    groupby: str,
    name: str,
    source: Source,
    rows: pd.DataFrame,
    groups: pd.Series,
    most: int,
    samples: pd.Index | None,
) -> pd.DataFrame:
    """The normalised values of these markers, for `samples` or else the omic's own, sorted by group."""
    omic = normalised_like_run(data, groupby, name, source)[0].omics[name]
    columns = rows["position"].to_numpy()
    if columns.max() >= len(omic.features) or list(omic.features[columns]) != list(rows["feature"]):
        raise ValueError(f"The features of omic {omic.name!r} have changed. Run mm.tl.markers again.")
    if samples is None:
        codes = groups.cat.codes.reindex(omic.samples).dropna()
        samples = codes.index[sorted_by_group(codes.to_numpy(dtype=int), most)]
    order = omic.samples.get_indexer(samples)
    values = np.full((len(order), len(columns)), np.nan)
    for start in range(0, len(here := np.flatnonzero(order >= 0)), omic.step):
        part = here[start : start + omic.step]
        values[part] = dense(omic.rows(order[part])[:, columns])
    return pd.DataFrame(values, samples)
