"""`rename_modules`: the user's names for modules."""

from collections.abc import Mapping

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from ..inputs.reading import Data
from ..results.groupings import grouping_axis, read_labels
from ..results.ownership import target


@documented
def rename_modules(
    data: Data, names: Mapping[str, str], *, key: str = "monet", copy: bool = False
) -> Data | None:
    """Give modules names, in every slot and in every result that is about them.

    Modules that are given one name merge in the column, and new samples are called by that name. The
    tables of the run keep a row for each part, such as `"T cells (M1)"`, since their figures are about
    the modules as found. Analyses of the unmerged modules must be run again.

    Parameters
    ----------
    data
        An object with a result of :func:`monet` or :func:`classify`.
    names
        The new name by the current one, such as `{"M1": "Basal"}`. Other modules keep theirs.
    copy
        Return a copy with the new names, and leave `data` as it is.

    Returns
    -------
    MuData, AnnData or None
        The copy, if one was asked for.
    """
    if not results.read(data, key, results.Record).MAKES_GROUPS:
        raise ValueError(f"uns[{key!r}] holds no modules. Pass the `key` of mm.tl.monet or mm.tl.classify.")
    if not isinstance(names, Mapping):
        raise TypeError(
            f"`names` must give the new name by the current one, not be a {type(names).__name__}."
        )
    current = list(read_labels(data, key, grouping_axis(data, key)).cat.categories)
    if unknown := [name for name in names if name not in current]:
        raise ValueError(f"There is no module {examples(unknown)}; the modules are {examples(current, 20)}.")
    if unnamed := [name for name, new in names.items() if not isinstance(new, str) or not new.strip()]:
        raise ValueError(f"The new name of {examples(unnamed)} must be text, and not empty.")
    data = target(data, copy)
    results.rename_groups(data, key, names)
    now = dict.fromkeys(names.get(name, name) for name in current)
    logger.info(f"The modules in {key!r} are now {examples(now, 20)}.")
    return data if copy else None
