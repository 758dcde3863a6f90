"""MONET's results as tables."""

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented, documented_for_run
from ..inputs.reading import Data, entry
from ..results import slots
from ..results.groupings import grouping_axis, read_groups


@documented_for_run
def modules(data: Data, key: str = "monet") -> pd.DataFrame:
    """One row a module, as it was found.

    Returns
    -------
    pandas.DataFrame
        Indexed by module: ``size``, the ``omics`` covered, ``weight`` and ``p_value``. Under the adaptive
        weighting that is the p-value of a gap, and there are also:

        ``verdict``, ``reason``
            ``"distinct"``, ``"slice"`` (of a continuum), ``"mixture"`` (of two modules, as doublets are) or
            ``"technical"`` (explained by purity, damage, depth or a batch); and why, in a sentence.
        ``branch``
            Its place in the tree: ``"2.1"`` and ``"2.2"`` were found inside one module.
        ``separation``, ``p_confirmed``
            From the nearest module; and whether omics agree on its borders, as they do along a gradient too.
    """
    result = results.read(data, key, results.MonetResult)
    verdicts = result.verdicts()
    table = verdicts.join(result.modules.drop(columns=verdicts.columns, errors="ignore")).rename_axis(
        "module"
    )
    coverage = result.coverage
    table.insert(
        table.columns.get_loc("size") + 1,
        "omics",
        [", ".join(coverage.columns[covered]) for covered in coverage.to_numpy(dtype=bool)],
    )
    return table


@documented
def assignments(data: Data, key: str = "monet") -> pd.DataFrame:
    """One row a sample, with its module and scores.

    Parameters
    ----------
    data
        An object with a result of :func:`monet_mudata.tl.monet` or :func:`monet_mudata.tl.classify`.

    Returns
    -------
    pandas.DataFrame
        The columns that the result wrote to ``obs`` (or ``var``), indexed by name.
    """
    table = results.read_columns(data, key)
    return table.rename_axis("sample" if slots.axis_of(data.uns[key]) == "obs" else "feature")


@documented
def labels(data: Data, key: str = "monet", *, lonely: str = "lonely") -> pd.Series:
    """The modules with no missing value, for tools such as `sc.tl.paga` that fail on one.

    Parameters
    ----------
    key
        The column of modules.
    lonely
        The name of the group that takes all samples without a module.

    Returns
    -------
    pandas.Series
        Categorical, indexed by name.
    """
    groups = read_groups(data, key, grouping_axis(data, key))
    if lonely in groups.cat.categories:
        raise ValueError(f"{key!r} already has a group {lonely!r}. Choose another name with `lonely`.")
    return groups.cat.add_categories(lonely).fillna(lonely).cat.remove_unused_categories()


@documented
def scores(data: Data, key: str = "monet", *, omic: str | None = None) -> pd.DataFrame:
    """Every sample's association score to every module.

    Parameters
    ----------
    data
        An object with a result of :func:`monet_mudata.tl.monet` or :func:`monet_mudata.tl.classify`.
    omic
        The score in this omic, covered or not. By default the sum over each module's omics.

    Returns
    -------
    pandas.DataFrame
        Samples x modules.
    """
    result = results.read(data, key, results.Record)
    axis = slots.axis_of(data.uns[key])
    values = entry(getattr(data, f"{axis}m"), slots.score_matrix(key, omic), f"{axis}m")
    return pd.DataFrame(
        np.asarray(values),
        getattr(data, f"{axis}_names"),
        pd.Index(list(result.grouping.names.values()), dtype=object),
    )
