"""Whether modules merely follow a technical variable."""

from collections.abc import Sequence

import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.options import as_list
from ..inputs.columns import as_variable
from ..inputs.confounders import Suspect, confounding_table
from ..inputs.reading import Data, read_column
from ..results.groupings import read_groups


@documented
def confounding(
    data: Data, key: str = "monet", *, columns: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """How far each module follows each technical variable.

    Every run checks depth, the missing omics and values, the columns that it removed, and those that are
    named like a batch, donor, site or sex.

    Parameters
    ----------
    data
        An object on which :func:`monet_mudata.tl.monet` was run.
    columns
        Columns of ``obs`` to check now, in place of those.

    Returns
    -------
    pandas.DataFrame
        A row for each ``variable`` and ``module``: the ``levels`` (or fifths of a measurement) that are
        commoner in the module, their shares ``in_module`` and ``in_rest``, a chi-square ``p_value``,
        whether the module ``follows`` the variable, and if so the ``remedy``.
    """
    result = results.read(data, key, results.MonetResult)
    if result.params["axis"] != "obs":
        raise ValueError(f"uns[{key!r}] holds modules of features, which have no batches.")
    if columns is not None:
        groups = read_groups(data, key).cat
        removed = result.design.removed()
        suspects = [
            Suspect(name, as_variable(read_column(data, name)), is_removed=name in removed)
            for name in as_list(columns)
        ]
        return confounding_table(suspects, groups.codes.to_numpy(dtype=int), groups.categories)
    if result.confounding is None:
        raise ValueError(
            f"uns[{key!r}] is from an earlier release. Pass `columns`, or run mm.tl.monet again."
        )
    return result.confounding.copy()
