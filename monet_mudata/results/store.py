"""Records into and out of `uns`, with their columns in `obs` and their arrays in `obsm`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger
from ..inputs.reading import Axis, Data, entry, has_column
from . import slots
from .fingerprints import compare_columns, take_fingerprints
from .groupings import read_groups, read_labels
from .migrations import current, upgrade
from .monet import MonetResult
from .ownership import require_free
from .record import KINDS, Arrays, Record
from .staleness import Grouping, StaleResult, as_codes, compare, former, relabel
from .stored import Stored, as_floats

R = TypeVar("R", bound=Record)


def write(
    data: Data,
    key: str,
    record: Record,
    *,
    columns: Mapping[str, Any] | None = None,
    arrays: Mapping[str, np.ndarray] | None = None,
    axis: Axis = "obs",
) -> None:
    """Put a finished result in `uns[key]`, in place of everything that the last one there wrote.

    `columns` go to `obs` and `arrays` to `obsm` (or `var` and `varm`), in the order of its rows.
    A categorical column holds names of the result's groups, and follows their renaming.
    """
    columns, arrays = columns or {}, arrays or {}
    stored = Stored(key, *record.to_stored(), axis)
    if record.MAKES_GROUPS:
        groups = pd.Series(columns[key])
    elif record.params.get("continuous"):
        groups = pd.Series(record.groupby, data.obs_names, dtype="category")
    else:
        groups = read_groups(data, record.groupby, axis) if "groupby" in record.params else None
    if groups is not None:
        stored.set_grouping(groups.cat.categories, as_codes(groups), len(groups))
    take_fingerprints(data, stored, _inherited_columns(data, record) | record.columns_read)
    require_free(data, key, axis, columns, [*arrays, *stored.arrays])

    # Older formats tell less well what they are about, so they are converted while that still stands.
    upgrade(data)
    remove(data, key)
    for name in arrays.keys() & (owners := slots.owners(data, f"{axis}m")).keys():  # see `is_on_loan`
        lender = data.uns[owners[name]]
        kept = slots.text(each for each in slots.owned(lender, f"{axis}m") if each != name)
        data.uns[owners[name]] = {**lender, slots.OWNED: {**lender[slots.OWNED], f"{axis}m": kept}}
    for name, values in columns.items():
        getattr(data, axis)[name] = values
    for name, values in arrays.items():
        getattr(data, f"{axis}m")[name] = as_floats(values)
    stored.entry[slots.METHOD] = record.METHOD
    stored.own(columns, arrays)
    stored.put(data)
    for name in columns:
        if not slots.is_result(data.uns.get(slots.colors(name))):
            data.uns.pop(slots.colors(name), None)
    if key in columns:
        update_dependents(data, key, is_new_run=True)


def _inherited_columns(data: Data, record: Record) -> dict[str, bool]:
    """What reads a run's matrices again corrects them by the run's columns."""
    reads_again = "groupby" in record.params and (record.REPEATS_RUN or record.inputs is not None)
    return run.columns_read if reads_again and (run := monet_run(data, record.groupby)) else {}


def remove(data: Data, key: str) -> None:
    """Delete a result, with every slot that it wrote."""
    earlier = data.uns.pop(key, {})
    for container in ("obs", "obsm", "var", "varm"):
        for name in slots.owned(earlier, container):
            if name in getattr(data, container):
                del getattr(data, container)[name]


def dependents(data: Data, column: str) -> list[str]:
    """The keys of the results that are about a grouping."""
    return [
        key
        for key, stored in slots.entries(data).items()
        if (kind := KINDS.get(stored[slots.METHOD]))
        and not kind.MAKES_GROUPS
        and np.array_equal(stored[slots.VERSION], slots.FORMAT_VERSION)
        and stored.get("params", {}).get("groupby") == column
    ]


def update_dependents(data: Data, column: str, *, is_new_run: bool) -> None:
    """After a grouping has changed. `read` refuses a stale record, but its columns cannot refuse."""
    stale, removed = [], []
    for key in dependents(data, column):
        record = find(data, key, Record)
        if KINDS[data.uns[key][slots.METHOD]].REPEATS_RUN and is_new_run:
            remove(data, key)
            removed.append(key)
        elif record is not None:
            store_names(data, key, record)
        else:
            names = data.uns[key][slots.GROUPING]["names"]
            relabel_columns(data, key, {name: former(name) for name in names})
            stale.append(key)
    for fate, keys in {"Out of date": stale, "Removed": removed}.items():
        if keys:
            logger.info(f"{fate}, as the groups in {column!r} have changed: {examples(keys, 10)}.")


def store_names(data: Data, key: str, record: Record) -> None:
    """Write the groups' current names into a result's slots. `record` was just read, so it has them."""
    relabel_columns(data, key, record.grouping.labels)
    stored = Stored.get(data, key)
    stored.entry |= record.to_stored()[0]
    stored.set_grouping(record.grouping.names.values(), None, stored.entry[slots.GROUPING]["n_samples"])
    stored.put(data)


def relabel_columns(data: Data, key: str, names: Mapping[str, str]) -> None:
    """Rename the groups in the columns that a result wrote."""
    table = getattr(data, slots.axis_of(data.uns[key]))
    for name, column in _relabelled(data, key, names).items():
        table[name] = column.array


def _relabelled(data: Data, key: str, names: Mapping[str, str]) -> dict[str, pd.Series]:
    """A result's columns of groups, but for its own grouping and any that the user has renamed."""
    stored = data.uns[key]
    axis = slots.axis_of(stored)
    columns = getattr(data, axis).filter(items=slots.owned(stored, axis)).select_dtypes("category")
    names = {former(name): new for name, new in names.items()} | dict(names)
    return {
        name: relabel(column, names)
        for name, column in columns.items()
        if not (name == key and KINDS[stored[slots.METHOD]].MAKES_GROUPS)
        and all(group in names for group in column.cat.categories)
    }


def read(data: Data, key: str, kind: type[R]) -> R:
    """The record under `key`, with its groups' current names. Refused if a column that it read has changed.

    What a run says of single samples still holds then. It is read as any `Record`.
    """
    record = load(data, key, kind)
    if kind is not Record:
        if record.grouping.outdated:
            raise StaleResult(record.grouping.outdated)
        if not record.grouping.is_whole:
            n_samples = record.grouping.n_samples
            logger.warning(f"uns[{key!r}] is about {n_samples:,} samples, before some were removed or added.")
    return record


def find(data: Data, key: str, kind: type[R]) -> R | None:
    """The record under `key`, if there is one of this kind that is not stale."""
    if key not in keys_of(data, kind):
        return None
    try:
        return load(data, key, kind)
    except StaleResult:
        return None


def keys_of(data: Data, kind: type[Record]) -> list[str]:
    """The keys of all results of a kind, stale or not."""
    methods = _methods_of(kind)
    return sorted(key for key, stored in slots.entries(data).items() if stored[slots.METHOD] in methods)


def _methods_of(kind: type[Record]) -> list[str]:
    return [method for method, each in KINDS.items() if issubclass(each, kind)]


def load(data: Data, key: str, kind: type[R]) -> R:
    """`read` without its warning, and of a run as it was fitted: `grouping.outdated` is not refused."""
    methods = _methods_of(kind)
    if not slots.is_result(data.uns.get(key)):
        maker = key if key in methods else "monet" if "monet" in methods else methods[0]
        raise ValueError(f"There is no result under uns[{key!r}]. Run mm.tl.{maker} first.")
    stored = current(data, key)
    if (method := stored.entry[slots.METHOD]) not in methods:
        raise ValueError(f"uns[{key!r}] is a result of {method}, not of {', '.join(methods)}.")
    record: Any = KINDS[method].from_stored(stored.entry, _own_arrays(stored))
    grouping = _compared(data, stored, record) if slots.GROUPING in stored.entry else Grouping()
    changed = [name for name, is_same in compare_columns(data, stored).items() if is_same is False]
    if grouping.is_edited if record.MAKES_GROUPS or record.REPEATS_RUN else grouping.is_changed:
        changed = [key if record.MAKES_GROUPS else record.groupby]
    if changed:
        reason = f"The values in {examples(changed)} have changed since uns[{key!r}] was computed."
        if not record.MAKES_GROUPS:
            raise StaleResult(f"{reason} Run mm.tl.{method} again.")
        advice = f"Run mm.tl.{method} again, or make such changes in a column of your own."
        grouping = replace(grouping, is_changed=True, outdated=f"{reason} {advice}")
    if any(name != new for name, new in grouping.names.items()):
        record = record.renamed(grouping.names)
    return replace(record, grouping=grouping)


def _own_arrays(stored: Stored) -> Arrays:
    names = stored.entry.get(slots.PER_SAMPLE, {}).keys() - {slots.LABELS, slots.FINGERPRINTS}
    is_complete = all(name in stored.per_sample for name in names)
    return {name: stored.per_sample[name] for name in names} if is_complete else {}


def _compared(data: Data, stored: Stored, record: Record) -> Grouping:
    column = stored.key if record.MAKES_GROUPS else record.groupby
    names, codes = list(stored.entry[slots.GROUPING]["names"]), stored.per_sample.get(slots.LABELS)
    is_there = has_column(data, column, stored.axis) and not record.params.get("continuous")
    if codes is None:
        if is_there and not record.MAKES_GROUPS:
            raise StaleResult(
                f"{stored.axis}m[{slots.per_sample(stored.key, slots.LABELS)!r}] is gone, so it is not known "
                f"whether uns[{stored.key!r}] is still about the groups in {column!r}. "
                f"Run mm.tl.{record.METHOD} again."
            )
        return Grouping(names={name: name for name in names}, labels={name: name for name in names})
    if is_there:
        now = read_labels(data, column, stored.axis, keep=names)
    else:
        then = pd.Categorical.from_codes(np.nan_to_num(codes[:, 0], nan=-1).astype(int), names)
        now = pd.Series(then, getattr(data, stored.axis).index)
    return compare(
        codes, names, int(stored.entry[slots.GROUPING]["n_samples"]), now, record.ALLOWS_NEW_LABELS
    )


def monet_run(data: Data, groupby: str) -> MonetResult | None:
    """The MONET run that made a grouping; None for any other grouping."""
    return find(data, groupby, MonetResult)


def read_columns(data: Data, key: str) -> pd.DataFrame:
    """The columns that a result wrote, with its groups' current names."""
    record, axis = read(data, key, Record), slots.axis_of(data.uns[key])
    table = getattr(data, axis)
    columns = {name: entry(table, name, f"{axis} table") for name in slots.owned(data.uns[key], axis)}
    return pd.DataFrame(columns | _relabelled(data, key, record.grouping.labels))
