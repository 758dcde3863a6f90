"""The heatmap of each group's markers."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.transforms import blended_transform_factory

from .. import get, results
from .._runtime.messages import examples
from .._runtime.options import as_list
from ..inputs.names import looks_like
from ..inputs.reading import Data
from ..omics.cohort import require_known
from ..omics.matrix import Omic, dense
from ..omics.scales import is_graded
from ..results.colors import LONELY, colored_groups
from ..results.groupings import ungrouped_name
from ..results.inputs import Source
from ..runs.corrected import normalised_like_run
from ..stats.numerals import ALPHA
from ._figure import Drawn, Look, NothingToDraw, figure, stacked, tidy
from ._heatmaps import LARGEST_Z, group_strip, heatmap, z_scores
from ._panels import Panels, new_panels
from ._sampling import feature_values, grouping_of, sorted_by_group
from ._style import NO_COMPARISON, inches_from, name_panel, name_ticks, plain
from ._tracks import column_tracks, draw_tracks, gene_tracks, legend_height, tracks_height

MOST_MARKER_ROWS = 40
MOST_GENE_TRACKS = 5


@figure(of="markers")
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
    copy_number: str | Sequence[str] | None = None,
    max_samples: int = 1000,
    key: str | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw each group's most raised markers, as z-scores over the samples shown; a panel for each omic.

    Copy numbers are drawn as they are, with white for two copies.

    Parameters
    ----------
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
    copy_number
        The omics of copy numbers; by default those named so, or that hold signed grades such as GISTIC's.
    ax
        The axes to draw on: one for any tracks, and one for each omic that has a marker.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `sample`, `feature`, the normalised
    `value`, its `z_score`, the sample's `group`, and `track_<name>` for each track.
    """
    groupby = grouping_of(data, groupby, results.Markers, key)
    groups, colors = colored_groups(data, groupby)
    by_omic = top_markers(data, groupby, len(colors), mods, n_top, max_q, key)
    sources = results.read(data, results.Markers.key_for(groupby, key), results.Markers).sources
    require_known(as_list(copy_number), sources, "copy_number")
    tracks = column_tracks(data, as_list(columns), as_list(categorical))
    tracks += gene_tracks(data, mutations, as_list(genes), MOST_GENE_TRACKS)
    # Tracks need one order of samples. Without them each omic shows as many of its own as it can.
    shared = sorted_by_group(groups, max_samples).index
    heights = [tracks_height(tracks)] * bool(tracks) + [
        1.0 + 0.135 * max(len(rows), 4) for rows in by_omic.values()
    ]
    # Names that do not fit side by side stand upright under each heatmap.
    longest = 0.07 * max(len(plain(name)) for name in colors)
    extra = legend_height(tracks) + len(by_omic) * longest * (longest * len(colors) > 3)
    panels, tables = new_panels(ax, len(heights), 8.5, heights, columns=1, extra=extra), {}
    if tracks:
        draw_tracks(panels[0], tracks, shared)
    for panel, (omic, rows) in zip(panels[bool(tracks) :], by_omic.items(), strict=True):
        is_named = looks_like(omic, "copy number") if copy_number is None else omic in as_list(copy_number)
        source = Source(sources[omic].layer) if is_named else sources[omic]
        cohort, normalisation = normalised_like_run(data, groupby, omic, source)
        matrix, at, scale = cohort.omics[omic], rows["position"].to_numpy(), normalisation.scale
        if at.max() >= len(matrix.features) or list(matrix.features[at]) != list(rows["feature"]):
            raise ValueError(f"The features of omic {omic!r} have changed. Run mm.tl.markers again.")
        own = sorted_by_group(groups[groups.index.isin(matrix.samples)], max_samples).index
        values = feature_values(matrix, at, shared if tracks else own).set_axis(list(rows["feature"]), axis=1)
        table = tidy(values, "sample", "feature", "value").assign(z_score=np.ravel(z_scores(values)))
        beside = {"group": groups} | {f"track_{track.name}": track.coloring.values for track in tracks}
        tables[omic] = table.assign(**{k: v[values.index].array.repeat(len(at)) for k, v in beside.items()})
        if is_named or (copy_number is None and scale.is_signed and is_graded(values.to_numpy(), scale)):
            heatmap(panel, values.to_numpy().T - _diploid(matrix), Normalize(-2, 2), "Loss or gain")
        else:
            heatmap(panel, z_scores(values).to_numpy().T, Normalize(-LARGEST_Z, LARGEST_Z), "z-score")
        group_strip(panel, groups[values.index], colors, ungrouped_name(data, groupby))
        name_ticks(panel, "y", rows["feature"])
        margin = blended_transform_factory(inches_from(panel, 0, 0), panel.transData)
        owners = [colors.get(group, LONELY) for group in rows["group"]]
        panel.scatter([-0.08] * len(rows), range(len(rows)), 22, owners, transform=margin, clip_on=False)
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
    features: Sequence[str] = (),
) -> dict[str, pd.DataFrame]:
    """The rows of the marker table to draw in each omic: one for each of `features`, or else the best."""
    if n_groups < 2:
        raise NothingToDraw(NO_COMPARISON)
    n_top = int(np.clip(MOST_MARKER_ROWS // n_groups, 1, 6)) if n_top is None else n_top
    limits: dict[str, Any] = {} if features else {"max_q": max_q, "n_top": n_top}
    best = get.markers(data, groupby, mods=mods, key=key, **limits)
    if "within" in best or list(best["group"].cat.categories) == [groupby]:
        raise ValueError("Markers of a trend, or with `within`, are drawn by mm.pl.volcano.")
    best = best.drop_duplicates(["omic", "position"])
    if features:
        spellings = best[["feature"]].assign(
            full=best["omic"].astype(str) + ":" + best["feature"].astype(str)
        )
        found = {name: best[spellings.isin([name]).any(axis=1)] for name in features}
        if unknown := [name for name, rows in found.items() if rows.empty]:
            raise ValueError(f"mm.tl.markers did not test {examples(unknown)}: absent, or constant.")
        best = pd.concat(found.values()).drop_duplicates(["omic", "position"])
    if best.empty:
        raise NothingToDraw(f"No feature is raised in a group at q ≤ {max_q}.")
    return {str(omic): rows for omic, rows in best.groupby("omic", observed=True)}


def _diploid(omic: Omic) -> float:
    """0 among log ratios and grades, 1 among ratios, and 2 among numbers of copies."""
    values = dense(omic.drawn(100))
    return 0 if np.nanmin(values) < 0 else min(round(np.nanmedian(values)), 2)
