"""Figures of a MONTI result: its factors, samples and genes."""

import difflib
from typing import Literal, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from .. import get, results
from .._runtime.messages import examples
from .._runtime.options import one_of, whole_number
from .._runtime.sampling import draw_evenly
from ..inputs.reading import Data
from ..monti.feature_genes import feature_names
from ..results.colors import LONELY, colored_groups
from ..results.groupings import ungrouped_name
from ..runs.corrected import corrected_like_run
from ..runs.matrices import read_like
from ._coloring import MOST_IN_LEGEND, by_group
from ._embedding import draw_plane
from ._figure import Drawn, Look, figure, stacked, tidy
from ._heatmaps import LARGEST_Z, group_strip, heatmap, tiles, z_scores
from ._monti_evaluation import count_grid
from ._panels import Panels, new_axes, new_panels, say_empty
from ._sampling import sorted_by_group
from ._style import INK, SMALL, boxes, name_panel, name_ticks
from ._tsne import flatten

MOST_FEATURES = 30
MOST_GENE_COLUMNS = 600


@figure(of="monti")
def monti_factors(
    data: Data,
    groupby: str | None = None,
    *,
    n_features: int | None = None,
    max_samples: int = 1000,
    key: str = "monti",
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw the selected features over samples and genes, with their weights for groups and omics.

    Parameters
    ----------
    groupby
        The column that sorts the samples; by default the groups that MONTI was given.
    n_features
        The most features to draw, each group's strongest first; by default 30, or one for each group.
    ax
        Four axes to draw on.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, each `value` with its `panel`, `feature`
    and the `name` of its sample, group, gene or omic.
    """
    result = results.read(data, key, results.MontiResult)
    groups, colors = colored_groups(data, groupby := groupby or result.groupby)
    weights = get.monti_factors(data, "groups", key=key).where(result.selected)
    most = max(MOST_FEATURES, len(weights)) if n_features is None else whole_number(n_features, "n_features")
    features = _leading_features(weights, most)
    samples = get.monti_factors(data, key=key)[features].loc[groups.index].dropna()
    groups = sorted_by_group(groups[samples.index], max_samples)
    samples, largest = z_scores(samples.loc[groups.index]), weights.abs().max(axis=None)

    panels = new_panels(ax, 4, max(5.0, 1.6 + 0.13 * len(weights)), 1.5 + 0.13 * len(features), columns=2)
    heatmap(panels[0], samples.to_numpy().T, Normalize(-LARGEST_Z, LARGEST_Z), "z-score")
    group_strip(panels[0], groups, colors, ungrouped_name(data, groupby))
    tiles(panels[1], weights[features].T, Normalize(-largest, largest), "Weight")
    loadings = _gene_loadings(data, key, features)
    heatmap(panels[2], loadings.to_numpy().T, Normalize(0, 1), "Relative loading")
    panels[2].set_xticks([])
    panels[2].set_xlabel(f"{len(loadings):,} genes, by feature", fontsize=SMALL)
    shares = _omic_shares(result)[features].set_axis(result.omics)
    tiles(panels[3], shares.T, Normalize(0, 1), "Share")
    drawn = {
        "Samples": samples,
        "Selected for": weights[features],
        "Feature genes": loadings,
        "Omics": shares,
    }
    for panel, title in zip(panels, drawn, strict=True):
        name_ticks(panel, "y", features)
        panel.set_title(title, color=INK)
    tables = {title: tidy(table, "name", "feature", "value") for title, table in drawn.items()}
    return panels, stacked(tables, "panel")


def _leading_features(weights: pd.DataFrame, most: int) -> pd.Index:
    """The selected features that rank highest in some group, ordered by the group that they mark most."""
    size = weights.dropna(axis=1, how="all").abs()
    kept = size.rank(axis=1, ascending=False).min().sort_values(kind="stable").index[:most]
    # A feature belongs with a group that has it, rather than with one that lacks it.
    claim = (size[kept] + (weights[kept] > 0) * size.max(axis=None)).fillna(0).to_numpy()
    return kept[np.lexsort((-claim.max(axis=0), claim.argmax(axis=0)))]


def _gene_loadings(data: Data, key: str, features: pd.Index) -> pd.DataFrame:
    """These features' genes, feature after feature, relative to each feature's largest loading among them."""
    genes = get.feature_genes(data, key=key).drop_duplicates("gene")
    genes = genes.assign(row=features.get_indexer(genes["feature"])).query("row >= 0")
    genes = genes.sort_values(["row", "loading"], ascending=[True, False])
    genes = genes.groupby("row").head(max(1, MOST_GENE_COLUMNS // len(features)))
    loadings = get.monti_factors(data, "genes", key=key).loc[genes["gene"], features]
    return loadings / loadings.max()


def _omic_shares(result: results.MontiResult) -> pd.DataFrame:
    """Omics x features: how a feature's sum of squares divides among the entries that are measured."""
    basis = result.fitted().basis
    squares = basis.omic_factors**2 * (basis.covered @ basis.gene_factors**2)
    table = pd.DataFrame(squares, columns=feature_names(squares.shape[1]))
    return table / table.sum()


@figure(of="monti")
def monti_embedding(
    data: Data,
    groupby: str | None = None,
    *,
    basis: Literal["tsne", "pca"] = "tsne",
    selected: bool = True,
    max_samples: int = 20_000,
    key: str = "monti",
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw the samples on a plane by their MONTI factors; unlabelled and lonely samples are grey.

    Parameters
    ----------
    groupby
        The column that colours the samples; by default the groups that MONTI was given.
    basis
        `"tsne"` or `"pca"`.
    selected
        Use only the selected features. They were chosen to tell the groups apart, so with
        `False` the picture is the fairer one.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, `sample`, `group`, `x` and `y`.
    """
    one_of(basis, "basis", ("tsne", "pca"))
    coloring = by_group(data, groupby or results.read(data, key, results.MontiResult).groupby)
    groups = coloring.values
    factors = get.monti_factors(data, selected=selected, key=key).loc[groups.index].dropna()
    factors = factors.iloc[draw_evenly(groups[factors.index].cat.codes.to_numpy(), max_samples)]
    points, method = flatten(factors, groups, basis)
    panel, note = new_axes(ax, 5.2, 4.0), f" ({factors.shape[1]} features, {len(points):,} samples shown)"
    table = draw_plane(panel, points, coloring, method, note)
    if len(coloring.colors) <= MOST_IN_LEGEND:
        coloring.explain([panel])
    return panel, table


@figure(of="monti")
def monti_gene_overlap(data: Data, *, key: str = "monti", ax: Panels = None, **look: Unpack[Look]) -> Drawn:
    """Draw how many feature genes each group has to itself, and how many each pair of groups shares.

    Parameters
    ----------
    ax
        Two axes to draw on.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, the number of `genes` that each `group`
    shares with each `other`; with itself, those that are its own.
    """
    table = get.feature_genes(data, key=key)
    groups = list(results.read(data, key, results.MontiResult).groups)
    member = pd.crosstab(table["gene"], table["group"].astype(str)).reindex(columns=groups, fill_value=0)
    own = member[member.sum(axis=1) == 1].sum()
    side = float(np.clip(1.8 + 0.3 * len(groups), 3.2, 7))
    bars, grid = panels = new_panels(ax, 2, side + 0.6, side)
    bars.barh(range(len(groups)), own, color=INK, label="its own")
    bars.barh(range(len(groups)), member.sum() - own, left=own, color=LONELY, label="shared")
    bars.set_ylim(len(groups) - 0.5, -0.5)
    bars.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    name_ticks(bars, "y", groups)
    bars.set_xlabel("Feature genes", fontsize=SMALL)
    bars.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=SMALL, frameon=False)
    shared = (member.T @ member).mask(np.eye(len(groups), dtype=bool))
    count_grid(grid, shared, shared, max(shared.max(axis=None), 1), "Genes")
    grid.set_title("Shared by two groups", color=INK, fontsize=SMALL + 1)
    return panels, tidy(shared.fillna(pd.DataFrame(np.diag(own), groups, groups)), "group", "other", "genes")


@figure(of="monti")
def monti_gene(
    data: Data,
    gene: str,
    groupby: str | None = None,
    *,
    max_samples: int = 20_000,
    key: str = "monti",
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw one gene's tensor values by group, with a panel for each omic.

    Parameters
    ----------
    gene
        Any gene of the tensor.
    groupby
        The column of groups; by default the groups that MONTI was given.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `sample`, `value` and `group`.
    """
    result = results.read(data, key, results.MontiResult)
    scaler = result.fitted().scaler
    if not (is_gene := scaler.genes == gene).any():
        alike = difflib.get_close_matches(str(gene).upper(), scaler.genes) or scaler.genes[:3]
        raise ValueError(f"The tensor has no gene {gene!r}. Its genes include {examples(alike)}.")
    groups, colors = colored_groups(data, groupby or result.groupby)
    cohort = corrected_like_run(data, result.groupby, read_like(data, result.sources))
    scaler.require_comparable(cohort)
    drawn = draw_evenly(groups.cat.codes.to_numpy(), max_samples)
    rows = cohort.samples.get_indexer(groups.index[drawn])  # a restricted run has groups for only some
    values = np.hstack(
        [scaler.transform(cohort, part)[:, :, is_gene][..., 0] for part in scaler.chunks(rows)]
    )
    codes = groups.cat.codes.to_numpy()[drawn]
    table = tidy(pd.DataFrame(values, scaler.omics, groups.index[drawn]), "omic", "sample", "value")
    table["group"] = groups.array[np.tile(drawn, len(values))]
    width = max(2.6, 0.9 + 0.22 * len(colors))
    panels = new_panels(ax, len(values), width, 2.8)
    for panel, omic, own in zip(panels, scaler.omics, values, strict=True):
        name_panel(panel, omic, gene)
        if np.isnan(own).all():
            say_empty(panel, "Not measured,\nor constant.")
            continue
        boxes(panel, [own[(codes == code) & ~np.isnan(own)] for code in range(len(colors))], colors)
        panel.set_ylim(-0.04, 1.04)
        panel.set_ylabel("Scaled value", fontsize=SMALL)
    return panels, table.dropna()
