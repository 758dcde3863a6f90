"""The stability experiments that have been run."""

from typing import Unpack

import numpy as np
import pandas as pd

from .. import results
from ..inputs.reading import Data
from ..results.colors import LONELY, colored_groups
from ..results.groupings import ungrouped_name
from ..stats.stability import RECOVERED
from ._figure import Drawn, Look, NothingToDraw, figure, stacked
from ._panels import Panels, new_panels
from ._sampling import grouping_of, member_values
from ._style import INK, LEGEND, NO_MODULES, SMALL, boxes

EXPERIMENTS = (results.Stability, results.CrossValidation, results.OmicDropping)
FOLD_SCORES = {
    "stability": "without the fold",
    "rfc": "fold classified",
    "pre_accuracy": "truth, without",
    "post_accuracy": "truth, classified",
}
NEUTRAL = "#5b7183"
NULL, NULL_NAME = "#b2452f", "Copy without groups"
BESIDE_NULL = {"auc": ("The best omic", "AUC against the rest"), "markers": ("Markers", "Raised features")}

# A panel's title, the label of its axis, the values of each box, and the colours of those that have one.
Panel = tuple[str, str, dict[str, pd.Series], dict[str, str]]


@figure()
def stability(
    data: Data, groupby: str = "monet", *, key: str | None = None, ax: Panels = None, **look: Unpack[Look]
) -> Drawn:
    """Draw the results of `mm.tl.stability`, `mm.tl.cross_validate` and `mm.tl.drop_omics` that are stored.

    A cross is the module of the same rank in size in a copy of the data without groups.

    Parameters
    ----------
    data
        A MuData or AnnData with at least one of those results.
    groupby
        The key of the MONET run.
    key
        The `key_added` of one result, to draw that alone.
    ax
        The axes to draw on: two for resampling, and one for each other result. A new figure also has
        the modules' AUCs and markers.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, each `value` with its `panel`, `box` and
    `measure`.
    """
    kinds = [kind for kind in EXPERIMENTS if kind.key_for(groupby, key) in results.keys_of(data, kind)]
    groupby = grouping_of(data, groupby, results.Experiment, key)
    colors = colored_groups(data, groupby)[1]
    if not colors:
        raise NothingToDraw(NO_MODULES)
    contents = [panel for kind in kinds or EXPERIMENTS[:1] for panel in _panels(data, groupby, kind, key)]
    summary = pd.DataFrame()
    if results.Stability in kinds:
        summary = results.read(data, results.Stability.key_for(groupby, key), results.Stability).groups
        summary = summary.set_index("group").dropna(axis=1, how="all")
    measures = {contents[0][0]: "jaccard"} if len(summary) else {}
    for name, (title, label) in BESIDE_NULL.items():
        if ax is None and f"null_{name}" in summary:
            own = {
                group: pd.Series([value]) for group, value in summary.reindex(columns=[name])[name].items()
            }
            contents.append((title, label, own, colors))
            measures[title] = name
    width = max(3.6, 0.8 + 0.24 * len(colors))
    panels = new_panels(ax, len(contents), width, 2.8)
    tables = {}
    for panel, (title, label, values, own_colors) in zip(panels, contents, strict=True):
        samples = [series.dropna().to_numpy() for series in values.values()]
        names = np.repeat(list(values), [len(sample) for sample in samples])
        tables[title] = pd.DataFrame({"box": names, "measure": label, "value": np.concatenate(samples)})
        boxes(panel, samples, {name: own_colors.get(name, NEUTRAL) for name in values})
        if (null := summary.get(f"null_{measures.get(title)}")) is not None:
            panel.plot(null[list(values)].to_numpy(), "x", color=NULL, label=NULL_NAME, zorder=4)
            panel.legend(**LEGEND | {"frameon": True})
            tables[f"{title}, {NULL_NAME.lower()}"] = pd.DataFrame(
                {"box": null.index, "measure": label, "value": null.to_numpy()}
            )
        top = max(panel.dataLim.y1, 1)
        panel.set_ylim(min(0, panel.dataLim.y0) - 0.03 * top, 1.03 * top)
        panel.set_title(title, fontsize=10, color=INK)
        panel.set_ylabel(label, fontsize=SMALL)
    if len(summary):
        panels[0].axhline(RECOVERED, color=LONELY, linewidth=0.8, linestyle="--", zorder=0)
    return panels, stacked(tables, "panel")


def _panels(data: Data, groupby: str, kind: type[results.Experiment], key: str | None) -> list[Panel]:
    table = results.read(data, kind.key_for(groupby, key), kind).table
    if kind is results.CrossValidation:
        scores = {label: table[column] for column, label in FOLD_SCORES.items() if column in table}
        return [("Cross-validation", "Adjusted Rand index", scores, {})]
    if kind is results.OmicDropping:
        by_omic = {omic or "all samples": ari for omic, ari in table.groupby("omic", sort=False)["ari"]}
        return [("Samples that lost an omic", "Adjusted Rand index", by_omic, {})]
    groups, colors = colored_groups(data, groupby)
    shares = member_values(data, groupby, kind.key_for(groupby, key))
    by_module = dict(list(shares.groupby(groups, observed=True)))
    lonely = ungrouped_name(data, groupby)
    if groups.hasnans:
        by_module[lonely] = shares[groups.isna()]
    matches = dict(list(table.groupby("group", sort=False)["jaccard"]))
    return [
        ("Modules under resampling", "Jaccard index with best match", matches, colors),
        ("Samples under resampling", "Share of resamples in place", by_module, colors | {lonely: LONELY}),
    ]
