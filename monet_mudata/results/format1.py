"""From format 1 (release 0.1.0) to format 2."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..inputs.columns import as_follow_up, as_text
from ..inputs.reading import Data, has_column, read_column
from ..omics.stored import projection_from_format_1
from . import slots
from .groupings import grouping_axis
from .inputs import NORMALISED, Source, inputs_table
from .monet import REP_PROJECTIONS, split_model
from .stored import Stored

MOST_HASHED = 4096  # a finding kept the hashed name and label of at most this many samples


def convert(data: Data, stored: Stored) -> None:
    entry, method = stored.entry, stored.entry[slots.METHOD]
    entry["params"] = dict(entry.get("params", {}))
    _convert_inputs(entry)
    if "coverage" in entry:
        _recover_modules(data, stored)
    elif method == "classify":
        names = list(entry["groups"])
        stored.set_grouping(names, _stacked(_calls(data, stored, names)), data.n_obs)
    elif not (method.startswith("monti") or method == "gene_tensor"):
        _recover_from_hashes(data, stored)
    elif "groupby" in entry["params"]:
        _recover_monti_groups(data, stored)
    if method == "survival":
        _recover_follow_up(data, stored)
    if "model" in entry and method == "monet":
        entry["model"], per_sample = split_model(monet_model(data, stored))
        stored.per_sample |= per_sample
    elif "model" in entry:
        from ..monti.stored import model_from_format_1, scaler_from_format_1

        entry["model"] = (model_from_format_1 if method == "monti" else scaler_from_format_1)(entry["model"])


def monet_model(data: Data, stored: Stored) -> Mapping[str, Any]:
    """MONET's model as `MonetResult.model` holds it. The rest of `stored` is already converted."""
    from ..monet.format1 import weighting_from_format_1  # only now, as it loads numba

    model = dict(stored.entry["model"])
    for part in ("projections", REP_PROJECTIONS):
        model[part] = {omic: projection_from_format_1(old) for omic, old in model[part].items()}
    sizes = stored.entry["modules"]["size"].to_numpy(dtype=float)
    return model | {"corrections": {}} | weighting_from_format_1(model, stored.entry["params"], sizes)


def _convert_inputs(entry: dict[str, Any]) -> None:
    params = entry["params"]
    if entry[slots.METHOD] == "monet":
        options = [params[option] for option in ("layer", "use_rep", "preprocessing")]
        sources = {omic: Source(*(each.get(omic) for each in options)) for omic in params["mods"]}
    elif "layers" in params:
        pairs = zip(params.pop("omics"), params.pop("layers"), strict=True)
        sources = {omic: Source(None if layer == "X" else layer) for omic, layer in pairs}
    elif "inputs" in entry:
        sources = {
            row.omic: Source(row.layer, preprocessing=NORMALISED if row.normalise else None)
            for row in entry["inputs"].itertuples()
        }
    else:
        return
    entry["inputs"] = inputs_table(sources)


def _labels(data: Data, column: str, stored: Stored) -> pd.Series | None:
    """A column as text, in which format 1 took "NA" for a group like any other."""
    return as_text(read_column(data, column, stored.axis)) if has_column(data, column, stored.axis) else None


def _codes(labels: pd.Series, names: list[str]) -> np.ndarray:
    return np.append(pd.Index(names).get_indexer(labels.cat.categories), -1)[labels.cat.codes]


def _stacked(codes: np.ndarray | None) -> np.ndarray | None:
    return None if codes is None else codes.astype(np.float32)[:, None]


def _recover_modules(data: Data, stored: Stored) -> None:
    """Whatever a module is called by now, a member's score is its score to that module."""
    key, names = stored.key, list(stored.entry["coverage"].index)
    table, arrays = getattr(data, stored.axis), getattr(data, f"{stored.axis}m")
    labels = _labels(data, key, stored)
    codes = None if labels is None else _codes(labels, names)
    has_scores = slots.score_column(key) in table and slots.score_matrix(key) in arrays
    if labels is not None and codes is not None and names and has_scores:
        own = table[slots.score_column(key)].to_numpy(dtype=np.float32, na_value=np.nan)
        is_own = np.asarray(arrays[slots.score_matrix(key)], dtype=np.float32) == own[:, None]
        is_named = (codes >= 0) & is_own[np.arange(len(codes)), codes]
        is_renamed = ~is_named & labels.notna().to_numpy() & is_own.any(axis=1) & (own > 0)
        codes = np.where(is_renamed, is_own.argmax(axis=1), codes)
    n_fitted = stored.entry["params"].get("n_samples", 0)
    stored.set_grouping(names, _stacked(codes), max(len(table), n_fitted))


def _calls(data: Data, stored: Stored, names: list[str]) -> np.ndarray | None:
    """MONTI's call of each sample."""
    if (matrix := slots.probability_matrix(stored.key)) in data.obsm:
        probabilities = np.asarray(data.obsm[matrix])
        return np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))
    labels = _labels(data, stored.key, stored) if stored.key in slots.owned(stored.entry, "obs") else None
    return None if labels is None else _codes(labels, names)


def _recover_monti_groups(data: Data, stored: Stored) -> None:
    """Format 1 kept no trace of the labels. The column is trusted if its names or MONTI's calls fit it."""
    labels = _labels(data, stored.entry["params"]["groupby"], stored)
    if labels is None:
        stored.set_grouping(stored.entry.get("groups", ()), None, data.n_obs)
        return
    labels = labels.cat.remove_unused_categories()
    names = list(stored.entry.get("groups", labels.cat.categories))
    codes, calls = _codes(labels, names), _calls(data, stored, names)
    if calls is not None and not labels.cat.categories.isin(names).all():
        shares = pd.crosstab(labels.to_numpy(), calls, normalize="index").reindex(labels.cat.categories)
        called = shares.idxmax(axis=1).to_numpy()
        is_renamed = len(set(called)) == len(called) and (shares.max(axis=1) > 0.5).all()
        # The calls stand in for groups that are gone: they differ from the column, so the result is stale.
        codes = np.append(called, -1)[labels.cat.codes] if is_renamed else calls
    stored.set_grouping(names, _stacked(codes), max(data.n_obs, stored.entry["params"].get("n_fitted", 0)))


def _hashed(names: Any) -> np.ndarray:
    return (pd.util.hash_array(np.asarray(names, dtype=object), categorize=False) >> 12).astype(float)


def _recover_from_hashes(data: Data, stored: Stored) -> None:
    entry, column = stored.entry, stored.entry["params"]["groupby"]
    stored.axis = grouping_axis(data, column)
    samples, hashes = np.asarray(entry.pop("witnesses")).T
    labels, rows = _labels(data, column, stored), getattr(data, stored.axis).index
    tables = [table for table in entry.values() if isinstance(table, pd.DataFrame) and "group" in table]
    tabled = [name for table in tables for name in table["group"].unique()]
    known = [*tabled, *np.ravel(entry["params"].get("reference", ()))]
    candidates = slots.text(dict.fromkeys([*known, *(() if labels is None else labels.cat.categories)]))
    named = dict(zip(_hashed(candidates), candidates, strict=True))
    # A group that no table names and that has been renamed since needs only some name.
    named |= {value: f"{value:.0f}" for value in np.unique(hashes[hashes >= 0]) if value not in named}
    named = {value: name for value, name in named.items() if name in known or value in hashes}
    then = pd.Series(pd.Index(list(named), dtype=float).get_indexer(hashes), samples, dtype=float)
    codes = then.reindex(_hashed(rows)).reset_index(drop=True)
    n_gone = len(samples) - rows[codes.notna().to_numpy()].nunique()
    if len(samples) == MOST_HASHED and labels is not None:
        # The other samples go with the hashed ones of their label.
        peers = codes.groupby(labels.cat.codes.to_numpy()).transform("first")
        codes = codes.fillna(peers).fillna(pd.Series(_codes(labels, list(named.values()))))
    stored.set_grouping(named.values(), _stacked(codes.to_numpy()), int(codes.count()) + n_gone)


def follow_up_now(data: Data, params: Mapping[str, Any]) -> np.ndarray | None:
    """Each sample's time and event by a result's options, unless the columns cannot be read."""
    try:
        time, event = (read_column(data, params[option]) for option in ("time", "event"))
        # Without its name, as format 1 read 1 and "yes" as the event in more columns.
        follow_up = as_follow_up(time, event.rename("event"), params.get("event_value")).to_numpy(copy=True)
    except ValueError:
        return None
    limit = params.get("max_time", np.inf)
    follow_up[follow_up[:, 0] > limit] = limit, 0
    return follow_up


def _recover_follow_up(data: Data, stored: Stored) -> None:
    """The curves hold every patient's time, so they go if they account for the columns of `obs`."""
    entry = stored.entry
    if (follow_up := follow_up_now(data, entry["params"])) is None:
        return
    codes = np.nan_to_num(stored.per_sample[slots.LABELS][:, 0], nan=-1).astype(int)
    follow_up[(codes < 0) | np.isnan(follow_up).any(axis=1)] = np.nan
    names, ours, theirs = entry[slots.GROUPING]["names"], Counter[tuple](), Counter[tuple]()
    ours.update((names[codes[row]], *follow_up[row]) for row in np.flatnonzero(~np.isnan(follow_up[:, 0])))
    for row in entry["curves"].itertuples():
        theirs.update({(row.group, row.time, 1): row.events, (row.group, row.time, 0): row.censored})
    if ours == theirs or (ours < theirs and data.n_obs < entry[slots.GROUPING]["n_samples"]):
        stored.per_sample["follow_up"] = follow_up
        entry["groups"] = entry["groups"].drop(columns="median")
        del entry["curves"]
