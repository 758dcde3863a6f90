"""What each omic alone says about the samples and the modules."""

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from ..inputs.reading import Data, entry
from ..results import slots
from ..results.monet import require_evidence
from ..results.staleness import relabel

REST = "rest"


@documented
def omic_calls(data: Data, key: str = "monet") -> pd.DataFrame:
    """The module that each omic alone points to, and whether a sample's omics conflict.

    Parameters
    ----------
    data
        An object with a result of :func:`monet_mudata.tl.monet` or :func:`monet_mudata.tl.classify`,
        under the adaptive weighting.

    Returns
    -------
    pandas.DataFrame
        Samples x omics. A call is missing where the omic is lacking or ignored, or the sample is an outlier
        in it. An omic that cannot part two modules names either. The last column, ``conflict``, is True
        where one omic rules out what the others say: a sign of a swapped sample.
    """
    result = results.read(data, key, results.Record)
    axis, names = slots.axis_of(data.uns[key]), pd.Index(list(result.grouping.names), dtype=object)
    require_evidence(key, slots.call_matrix(key) in slots.owned(data.uns[key], f"{axis}m"))
    table = getattr(data, axis)
    codes = np.nan_to_num(entry(getattr(data, f"{axis}m"), slots.call_matrix(key), f"{axis}m"), nan=-1)
    calls = pd.DataFrame(
        {
            omic: relabel(pd.Series(pd.Categorical.from_codes(column, names)), result.grouping.labels).array
            for omic, column in zip(data.uns[key]["coverage"].columns, codes.astype(int).T, strict=True)
        },
        table.index.rename("sample" if axis == "obs" else "feature"),
    )
    conflicts = entry(table, slots.conflict_column(key), f"{axis} table").to_numpy()
    calls.insert(calls.shape[1], "conflict", conflicts, allow_duplicates=True)
    return calls


@documented
def separation(data: Data, key: str = "monet") -> pd.DataFrame:
    """How well each omic alone tells each module from the rest, and from each other module.

    Each sample is scored by a discriminant that was fitted without it.

    Parameters
    ----------
    data
        An object on which :func:`monet_mudata.tl.monet` was run with the adaptive weighting.

    Returns
    -------
    pandas.DataFrame
        A row for each ``module``, what it is compared with (``versus``: another module, or ``"rest"``) and
        ``omic``. The ``auc`` is 0.5 if the omic cannot tell them apart and 1 if it always does. It is
        missing if under three members of either have ordinary values in the omic. ``is_pair`` is False
        against the rest.
    """
    result = results.read(data, key, results.MonetResult)
    require_evidence(key, result.aucs is not None)
    assert result.aucs is not None
    names, omics = result.modules.index.to_numpy(), result.coverage.columns.to_numpy()
    each, (first, second) = np.arange(len(names)), np.triu_indices(len(names), 1)
    one, other = np.r_[each, first], np.r_[each, second]
    aucs = np.column_stack([np.asarray(result.aucs[omic], float)[one, other] for omic in omics])
    return pd.DataFrame(
        {
            "module": names[one].repeat(len(omics)),
            "versus": np.where(one == other, REST, names[other]).repeat(len(omics)),
            "omic": np.tile(omics, len(one)),
            "auc": aucs.ravel(),
            "is_pair": (one != other).repeat(len(omics)),
        }
    )
