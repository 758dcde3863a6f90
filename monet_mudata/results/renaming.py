"""New names for a grouping, written into every result that is about it."""

from collections.abc import Mapping

import numpy as np

from ..inputs.reading import Data
from . import slots
from .groupings import read_labels
from .migrations import upgrade
from .record import Record
from .staleness import relabel
from .store import load, store_names, update_dependents


def rename_groups(data: Data, key: str, names: Mapping[str, str]) -> None:
    """Rename the groups that the result `key` made. Those given one name merge in its column."""
    upgrade(data)
    axis = slots.axis_of(data.uns[key])
    labels = read_labels(data, key, axis)
    renamed = relabel(labels, names)
    getattr(data, axis)[key] = renamed.array
    if len(colors := data.uns.get(slots.colors(key), ())) == len(labels.cat.categories) > 0:
        new = [names.get(name, name) for name in labels.cat.categories]
        data.uns[slots.colors(key)] = np.asarray(colors)[[new.index(n) for n in renamed.cat.categories]]
    store_names(data, key, load(data, key, Record))
    update_dependents(data, key, is_new_run=False)
