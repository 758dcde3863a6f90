"""Whether modules merely follow a technical variable."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented_for_run
from .._runtime.options import as_list
from ..inputs.columns import as_categories, as_variable
from ..inputs.confounders import MIXING, Confounder, confounding_table
from ..inputs.reading import Data, has_column, read_column
from ..results.groupings import read_groups


@documented_for_run
def confounding(
    data: Data, key: str = "monet", *, columns: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """How far each module follows each technical variable.

    Every run checks depth, the missing omics and values, the columns that it removed, and those that are
    named like a batch, donor, site or sex.

    Parameters
    ----------
    columns
        Columns of ``obs`` to check now, in place of those.

    Returns
    -------
    pandas.DataFrame
        A row for each ``variable`` and ``module``: the ``levels`` (or fifths of a measurement) that are
        commoner in the module, their shares ``in_module`` and ``in_rest``, a chi-square ``p_value``,
        whether the module ``follows`` the variable, and if so the ``remedy``. For batches that were removed,
        ``mixing_before`` and ``mixing_after`` say how often the module's nearest neighbours are of different
        batches, from 0 for never to 1 for as often as by chance.
    """
    result = results.read(data, key, results.MonetResult)
    if result.params["axis"] != "obs":
        raise ValueError(f"uns[{key!r}] holds modules of features, which have no batches.")
    if columns is None and result.confounding is None:
        raise ValueError(
            f"uns[{key!r}] is from an earlier release. Pass `columns`, or run mm.tl.monet again."
        )
    groups, removed = read_groups(data, key).cat, result.design.named_in(data)

    def checked(names: Iterable[str], read: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
        values = {name: removed[name] if name in removed else read(read_column(data, name)) for name in names}
        found = [Confounder(name, each, is_removed=name in removed) for name, each in values.items()]
        return confounding_table(found, groups.codes.to_numpy(dtype=int), groups.categories)

    if columns is not None or result.confounding is None:
        return checked(as_list(columns), as_variable)
    table, keys = result.confounding.copy(), ["variable", "module"]
    now = checked((name for name in table["variable"].unique() if has_column(data, name)), as_categories)
    levels = (
        now.set_index(keys)["levels"].reindex(pd.MultiIndex.from_frame(table[keys])).to_numpy(dtype=object)
    )
    return table.assign(levels=np.where(pd.isna(levels), table["levels"], levels)).reindex(
        columns=as_list([*table, *MIXING])
    )
