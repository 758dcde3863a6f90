"""MONTI's results as tables."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples
from .._runtime.options import one_of, whole_number
from ..inputs.reading import Data, entry
from ..monti.feature_genes import feature_names
from ..monti.scores import group_scores
from ..results import slots

NO_CALL = "(no call)"


@documented
def feature_genes(
    data: Data,
    group: str | Sequence[str] | None = None,
    *,
    n_genes: int | None = None,
    key: str = "monti",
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

    Returns
    -------
    pandas.DataFrame
        A row for each `group` and `gene`: the `omic` in which the gene differs most clearly; the
        `difference` there between its mean in the group and in the other groups, on the 0..1 scale; that
        difference in deviations, the `effect`, by whose size the rows are sorted; the share of the starts
        that selected the gene, its `frequency`, and the mean `weight` of its feature in those; and its
        strongest `feature` in the stored decomposition, with its `loading` on that.
    """
    result = results.read(data, key, results.MontiResult)
    groups = list(result.groups)
    table = result.feature_genes.astype({"gene": str, "feature": str, "omic": str})
    if group is not None:
        wanted = [str(name) for name in ([group] if pd.api.types.is_scalar(group) else group)]
        if unknown := [name for name in wanted if name not in groups]:
            raise ValueError(f"There is no group {examples(unknown)}; the groups are {examples(groups, 20)}.")
        table = table[table["group"].isin(wanted)]
    if n_genes is not None:
        table = table.groupby("group", observed=True).head(whole_number(n_genes, "n_genes"))
    return table.reset_index(drop=True)


@documented
def monti_factors(
    data: Data,
    of: Literal["samples", "genes", "omics", "groups"] = "samples",
    *,
    selected: bool = False,
    key: str = "monti",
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

    Returns
    -------
    pandas.DataFrame
        A column a feature: `F1`, `F2`, ...
    """
    one_of(of, "of", ("samples", "genes", "omics", "groups"))
    result = results.read(data, key, results.MontiResult)
    if of == "samples":
        values, index = entry(data.obsm, slots.embedding(key), "obsm"), data.obs_names
    else:
        values = {"genes": result.gene_factors, "omics": result.omic_factors, "groups": result.weights}[of]
        index = pd.Index(getattr(result, of))
    table = pd.DataFrame(values, index, feature_names(values.shape[1]), copy=True)
    return table.loc[:, result.selected.any(axis=0)] if selected else table


def monti_scores(data: Data, key: str = "monti_cv", *, pooled: bool = False) -> pd.DataFrame:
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
    if pooled:
        result = results.read(data, key, results.MontiCV)
        return group_scores(result.confusion, pd.Index(result.groups))
    return results.read(data, key, results.MontiEvaluation).scores.copy()


@documented
def monti_confusion(data: Data, key: str = "monti_cv", *, normalize: bool = False) -> pd.DataFrame:
    """Return how often each group's held-out samples were called each group.

    Parameters
    ----------
    data
        The object that :func:`monet_mudata.tl.monti_cv` wrote into.
    normalize
        Give shares of each true group instead of counts.

    Returns
    -------
    pandas.DataFrame
        True groups x calls, with a last column `(no call)` if some sample got none.
    """
    result = results.read(data, key, results.MontiCV)
    groups = list(result.groups)
    counts = pd.DataFrame(
        result.confusion,
        pd.Index(groups, name="true"),
        pd.Index([*groups, NO_CALL], name="called"),
        copy=True,
    )
    counts = counts if counts.iloc[:, -1].any() else counts.iloc[:, :-1]
    return counts.div(counts.sum(axis=1), axis=0) if normalize else counts
