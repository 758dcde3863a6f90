"""MONET's results as tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._surface import slots
from .._surface.reading import Axis, Data, entry
from .._surface.storing import stored


def modules(data: Data, key: str = "monet") -> pd.DataFrame:
    """One row a module, as it was found.

    Parameters
    ----------
    data
        An object on which :func:`monet_mudata.tl.monet` was run.
    key
        The name of the result.

    Returns
    -------
    pandas.DataFrame
        Indexed by module: ``size``, the ``omics`` covered, ``weight`` and ``p_value``.
    """
    result = stored(data, key, "monet")
    table = result[slots.MODULES].rename_axis("module")
    coverage = result[slots.COVERAGE]
    table.insert(
        1, "omics", [", ".join(coverage.columns[covered]) for covered in coverage.to_numpy(dtype=bool)]
    )
    return table


def assignments(data: Data, key: str = "monet") -> pd.DataFrame:
    """One row a sample, with its module and scores.

    Parameters
    ----------
    data
        An object with a result of :func:`monet_mudata.tl.monet` or :func:`monet_mudata.tl.classify`.
    key
        The name of the result.

    Returns
    -------
    pandas.DataFrame
        The columns that the result wrote to ``obs`` (or ``var``), indexed by name.
    """
    result = stored(data, key)
    axis = _axis(result)
    table = getattr(data, axis)
    columns = {name: entry(table, name, f"{axis} table") for name in result[slots.WRITTEN].get(axis, ())}
    return pd.DataFrame(columns).rename_axis("sample" if axis == "obs" else "feature")


def scores(data: Data, key: str = "monet", *, omic: str | None = None) -> pd.DataFrame:
    """Every sample's association score to every module.

    Parameters
    ----------
    data
        An object with a result of :func:`monet_mudata.tl.monet` or :func:`monet_mudata.tl.classify`.
    key
        The name of the result.
    omic
        The score in this omic, covered or not. By default the sum over each module's omics.

    Returns
    -------
    pandas.DataFrame
        Samples x modules.
    """
    result = stored(data, key)
    axis = _axis(result)
    values = entry(getattr(data, f"{axis}m"), slots.score_matrix(key, omic), f"{axis}m")
    return pd.DataFrame(np.asarray(values), getattr(data, f"{axis}_names"), result[slots.COVERAGE].index)


def _axis(result: Mapping[str, Any]) -> Axis:
    return "var" if "var" in result[slots.WRITTEN] else "obs"
