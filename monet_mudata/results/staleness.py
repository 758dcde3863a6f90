"""Whether a grouping is still the one that a result is about, and what its groups are called now.

A result keeps each sample's group as a number in `obsm`. Unlike a checksum, that can still be compared
after a subset, and it tells a renaming from a regrouping.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

# A group keeps a label that this share of its members carry, so that correcting a few loses no name.
SHARE_THAT_NAMES = 0.8


class StaleResult(ValueError):
    """A result is about groups or columns that have changed since, or has lost a part."""


@dataclass(frozen=True)
class Grouping:
    """A result's groups, compared with their column as it is now."""

    # Each sample's group when the result was made, under `names`; None if that was deleted.
    members: pd.Series | None = None
    # By stored name: the group's label in the column, which merged groups share; and a name of its own.
    labels: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    is_changed: bool = False  # in more than names
    is_whole: bool = True  # the samples are those that the result was made from
    n_samples: int = 0  # of those
    is_edited: bool = False  # changed in more than names and merges
    outdated: str = ""  # why the result's figures no longer hold

    @property
    def merged(self) -> dict[str, str]:
        """The label of each group that shares it with another, by the group's own name."""
        return {own: self.labels[name] for name, own in self.names.items() if own != self.labels[name]}


def as_codes(groups: pd.Series) -> np.ndarray:
    """As stored: -1 for no group. A sample that is added later gets NaN."""
    return groups.cat.codes.to_numpy(dtype=np.float32)[:, None]


def compare(
    stored: np.ndarray,
    names: Sequence[str],
    n_samples: int,
    now: pd.Series,
    allow_new_labels: bool = False,
) -> Grouping:
    """`stored` holds codes into `names`, for the rows of the categorical `now`."""
    is_known = ~np.isnan(stored[:, 0])
    then, current = np.where(is_known, stored[:, 0], -1).astype(int), list(now.cat.categories)
    counts = np.zeros((len(names) + 1, len(current) + 1), int)
    np.add.at(counts, (then[is_known], now.cat.codes.to_numpy()[is_known]), 1)  # no group comes last
    shared = counts[:-1, :-1]
    is_merged, is_split = (bool((np.count_nonzero(shared, axis=axis) > 1).any()) for axis in (0, 1))
    is_edited = is_split or bool(counts[:-1, -1].any() or (counts[-1, :-1].any() and not allow_new_labels))
    labels = _labels(shared, names, current)
    unique = _unique(labels)
    members = pd.Categorical.from_codes(then, pd.Index(list(unique.values()), dtype=object))
    is_whole, is_changed = bool(is_known.all() and len(then) == n_samples), is_edited or is_merged
    return Grouping(pd.Series(members, now.index), labels, unique, is_changed, is_whole, n_samples, is_edited)


def _labels(shared: np.ndarray, names: Sequence[str], current: list[str]) -> dict[str, str]:
    carried = {
        place: int(row.argmax())
        for place, row in enumerate(shared)
        if row.any() and row.max() >= SHARE_THAT_NAMES * row.sum()
    }
    # Renaming keeps the categories in place, which also names the groups that a subset has lost.
    in_place = len(current) == len(names) and bool(carried) and all(a == b for a, b in carried.items())
    taken, labels = {current[place] for place in carried.values()}, {}
    for place, name in enumerate(names):
        if place in carried:
            labels[name] = current[carried[place]]
        elif in_place and not shared[:, place].any():
            labels[name] = current[place]
        else:
            labels[name] = former(name) if name in taken else name
    return labels


def _unique(labels: Mapping[str, str]) -> dict[str, str]:
    """The parts of a merged group are "T cells (M1)" and "T cells (M3)"."""
    uses = Counter(labels.values())
    return {
        name: label if uses[label] == 1 else name if name.startswith(f"{label} (") else f"{label} ({name})"
        for name, label in labels.items()
    }


def former(name: str) -> str:
    """For a group whose name now means another."""
    return f"former {name}"


def relabel(column: pd.Series, names: Mapping[str, str]) -> pd.Series:
    """A column of names with some replaced. Categories keep their order, and merge if they meet."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.map(lambda name: names.get(name, name)).astype(column.dtype)
    places, categories = pd.factorize(
        np.array([names.get(str(name), name) for name in column.cat.categories], dtype=object)
    )
    codes = np.append(places, -1)[column.cat.codes]
    values = pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object), ordered=column.cat.ordered)
    return pd.Series(values, column.index, name=column.name)
