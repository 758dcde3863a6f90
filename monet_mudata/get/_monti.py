"""MONTI's results as tables."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from .._runtime.messages import examples
from .._surface import slots
from .._surface.reading import Data, entry
from .._surface.storing import stored
from ..monti.checks import one_of, whole_number
from ..monti.feature_genes import feature_names
from ..monti.scores import group_scores
from ..tl import _monti_slots as names

NO_CALL = "(no call)"


def feature_genes(
    data: Data,
    group: str | Sequence[str] | None = None,
    *,
    n_genes: int | None = None,
    key: str = names.MONTI,
) -> pd.DataFrame:
    """Return each group's feature genes, the clearest first.

    Parameters
    ----------
    data
        The object that :func:`monet_mudata.tl.monti` wrote into.
    group
        One group or several. By default all.
    n_genes
        The most genes to give for each group.
    key
        The name of the result.

    Returns
    -------
    pandas.DataFrame
        A row for each `group` and `gene`, with the gene's `feature`; that feature's `weight` for the
        group (negative if the group lacks it); the gene's `loading` on it; the `omic` in which the
        feature is strongest; and the `difference` there between the gene's mean in the group and in
        the other groups, on the 0..1 scale. Sorted by that difference, taken in the weight's direction.
    """
    result = stored(data, key, names.MONTI)
    groups = list(result[names.GROUPS])
    table = result[names.FEATURE_GENES].astype({"gene": str, "feature": str, "omic": str})
    if group is not None:
        wanted = [str(name) for name in ([group] if pd.api.types.is_scalar(group) else group)]
        if unknown := [name for name in wanted if name not in groups]:
            raise ValueError(f"There is no group {examples(unknown)}; the groups are {examples(groups, 20)}.")
        table = table[table["group"].isin(wanted)]
    if n_genes is not None:
        table = table.groupby("group", observed=True).head(whole_number(n_genes, "n_genes"))
    return table.reset_index(drop=True)


def monti_factors(
    data: Data,
    of: Literal["samples", "genes", "omics", "groups"] = "samples",
    *,
    selected: bool = False,
    key: str = names.MONTI,
) -> pd.DataFrame:
    """Return one factor matrix of the decomposition, or the groups' weights.

    An entry of the tensor is the sum over features of its sample's, gene's and omic's factors.

    Parameters
    ----------
    data
        The object that :func:`monet_mudata.tl.monti` wrote into.
    of
        `"samples"`; `"genes"` or `"omics"`, whose columns have unit length; or `"groups"` for the
        regression weights.
    selected
        Keep only the features that were selected for some group.
    key
        The name of the result.

    Returns
    -------
    pandas.DataFrame
        A column a feature: `F1`, `F2`, ...
    """
    one_of(of, "of", ("samples", "genes", "omics", "groups"))
    result = stored(data, key, names.MONTI)
    if of == "samples":
        values, index = entry(data.obsm, names.factor_matrix(key), "obsm"), data.obs_names
    else:
        slot = {
            names.GENES: names.GENE_FACTORS,
            names.OMICS: names.OMIC_FACTORS,
            names.GROUPS: names.WEIGHTS,
        }[of]
        values, index = result[slot], pd.Index(result[of])
    table = pd.DataFrame(values, index, feature_names(values.shape[1]), copy=True)
    return table.loc[:, result[names.SELECTED].any(axis=0)] if selected else table


def monti_scores(data: Data, key: str = names.CV, *, pooled: bool = False) -> pd.DataFrame:
    """Return the table of one of MONTI's evaluations.

    Parameters
    ----------
    data
        The object that the evaluation wrote into.
    key
        The name of its result: by default `"monti_cv"`, `"monti_omic_subsets"`, `"monti_search"`,
        `"monti_screen"` or `"monti_rank"`.
    pooled
        For :func:`monet_mudata.tl.monti_cv`, a row a group from all folds' calls together.

    Returns
    -------
    pandas.DataFrame
        The table that the evaluation returned, unless `pooled`.
    """
    evaluations = (names.CV, names.SUBSETS, names.SEARCH, names.SCREEN, names.RANK)
    if pooled:
        result = stored(data, key, names.CV)
        return group_scores(result[names.CONFUSION], pd.Index(result[names.GROUPS]))
    result = stored(data, key, None if key in data.uns else key if key in evaluations else names.CV)
    if result[slots.METHOD] not in evaluations:
        raise ValueError(
            f"uns[{key!r}] is a result of {result[slots.METHOD]}, not of {', '.join(evaluations)}."
        )
    return result[slots.SCORES].copy()


def monti_confusion(data: Data, key: str = names.CV, *, normalize: bool = False) -> pd.DataFrame:
    """Return how often each group's held-out samples were called each group.

    Parameters
    ----------
    data
        The object that :func:`monet_mudata.tl.monti_cv` wrote into.
    key
        The name of the result.
    normalize
        Give shares of each true group instead of counts.

    Returns
    -------
    pandas.DataFrame
        True groups x calls, with a last column `(no call)` if some sample got none.
    """
    result = stored(data, key, names.CV)
    groups = list(result[names.GROUPS])
    counts = pd.DataFrame(
        result[names.CONFUSION],
        pd.Index(groups, name="true"),
        pd.Index([*groups, NO_CALL], name="called"),
        copy=True,
    )
    counts = counts if counts.iloc[:, -1].any() else counts.iloc[:, :-1]
    return counts.div(counts.sum(axis=1), axis=0) if normalize else counts
