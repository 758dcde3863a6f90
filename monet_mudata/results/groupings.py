"""A column of groups: who is in which, and whether MONET made it."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger
from ..inputs.columns import as_text, placeholders
from ..inputs.reading import Axis, Data, modalities, read_column
from . import slots


def grouping_axis(data: Data, groupby: str) -> Axis:
    """Whether the column groups samples or features."""
    if slots.method_of(data, groupby) and groupby in getattr(data, axis := slots.axis_of(data.uns[groupby])):
        return axis
    return "var" if groupby not in data.obs and groupby in data.var else "obs"


def are_modules(data: Data, groupby: str) -> bool:
    """Whether MONET found the groups, or placed the samples in them."""
    return slots.method_of(data, groupby) in ("monet", "classify") and "coverage" in data.uns[groupby]


def ungrouped_name(data: Data, groupby: str) -> str:
    if slots.method_of(data, groupby) == "classify":
        return "unknown"
    return "lonely" if are_modules(data, groupby) else "no group"


def read_labels(data: Data, column: str, axis: Axis = "obs", keep: Collection[str] = ()) -> pd.Series:
    """A column as a categorical of text. "NA" and the like are missing, unless they are in `keep`."""
    labels = as_text(read_column(data, column, axis))
    if column in slots.owners(data, axis):  # a module that the user named "Unknown" is still a module
        return labels
    missing = [name for name in placeholders(labels.cat.categories) if name not in keep]
    return labels.cat.remove_categories(missing) if missing else labels


def read_groups(data: Data, column: str, axis: Axis = "obs") -> pd.Series:
    """A grouping without empty groups. Missing means lonely or unlabelled."""
    return read_labels(data, column, axis).cat.remove_unused_categories()


def grouped_members(data: Data, groupby: str) -> pd.Series:
    """Each sample's group, or each feature's."""
    return once_each(data, groupby, read_groups(data, groupby, grouping_axis(data, groupby)))


def took_part(data: Data, key: str) -> np.ndarray | None:
    """The samples of a run that was restricted to some groups. The others are not lonely."""
    marks = data.obsm.get(slots.within_matrix(key)) if slots.method_of(data, key) == "monet" else None
    return None if marks is None else np.ravel(marks) == 1


def once_each(data: Data, groupby: str, values: pd.Series) -> pd.Series:
    """A column's values for those that could have a group: once each, though `var` repeats a gene."""
    if (within := took_part(data, groupby)) is not None:
        values = values[within]
    values = values[~values.index.duplicated()]
    if grouping_axis(data, groupby) == "obs":
        return values
    # The features of omics that MONET never read are not lonely: they had no chance of a module.
    mods = data.uns[groupby]["params"]["mods"] if slots.method_of(data, groupby) == "monet" else None
    return values[values.index.isin([n for omic in modalities(data, mods).values() for n in omic.var_names])]


def compared_groups(data: Data, groupby: str) -> pd.Series:
    """A grouping of samples that has something to compare."""
    if grouping_axis(data, groupby) == "var":
        raise ValueError(f"{groupby!r} groups features, but this analysis compares groups of samples.")
    groups = groups_to_analyse(data, groupby)
    if len(groups.cat.categories) < 2:
        found = f"only {examples(groups.cat.categories)}" if groups.count() else "none"
        raise ValueError(
            f"A comparison needs two groups, but {groupby!r} has {found}. Lonely samples are no group."
        )
    return groups


def groups_to_analyse(data: Data, groupby: str) -> pd.Series:
    """The samples' groups, with a line in the log for any label that is taken as missing."""
    groups, written = read_groups(data, groupby), read_column(data, groupby)
    if len(left_out := written[np.asarray(groups.isna() & written.notna())]):
        logger.info(f"{len(left_out):,} samples have no group in {groupby!r}: {examples(left_out.unique())}.")
    return groups
