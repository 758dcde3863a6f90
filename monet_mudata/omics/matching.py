"""A query against its reference, for MONET and MONTI alike: the same omics, features and scale."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.messages import examples, logger
from .matrix import Block, Omic, name_order, take_columns
from .scales import (
    LARGEST_LOGGED,
    PREVIEW_SAMPLES,
    SIGNED_SHARE,
    WHOLE_SHARE,
    Scale,
    is_graded,
    judge_scale,
    preview,
)

LEAST_SHARE_PRESENT = 0.5
# Depth and platform move linear values by any factor, but logged ones by less than this.
LARGEST_RATIO = 4
MOST_SHUFFLED = 50_000
SAME_SCALE = "Give it as the reference was given, raw or logged; `layer` picks another matrix."


def shared_omics(offered: Iterable[str], known: Iterable[str]) -> list[str]:
    """Those of a query's omics that the reference has."""
    offered, known = list(offered), list(known)
    if not (shared := [name for name in offered if name in known]):
        raise ValueError(
            f"The new samples have the omics {examples(offered, 10)}, "
            f"but the reference has {examples(known, 10)}."
        )
    if unknown := [name for name in offered if name not in known]:
        logger.info("Not in the reference, so not used: %s.", examples(unknown, 10))
    return shared


def named_like(query: Omic, features: np.ndarray | pd.Index) -> Omic:
    """The query; if it is an array without names, with those of the reference's features, by position."""
    if query.has_names:
        return query
    if len(query.features) != len(features):
        raise ValueError(
            f"Omic {query.name!r} has {len(query.features):,} columns, but the fit had {len(features):,}. "
            "Columns without names are matched by position: pass the same ones, or DataFrames."
        )
    return replace(query, features=pd.Index(features), has_names=True)


def match_query(query: Omic, features: np.ndarray, used: np.ndarray, scale: Scale) -> np.ndarray:
    """`match_features`. Refuses another scale, and the lack of most features at the positions `used`."""
    columns = match_features(query, features)
    if lack := describe_lack(query, features[used], columns[used] < 0):
        raise ValueError(lack)
    if difference := scale_difference(named_like(query, features), features, scale):
        raise ValueError(f"{difference} {SAME_SCALE}")
    return columns


def match_features(query: Omic, features: np.ndarray) -> np.ndarray:
    """For each of the reference's features, its column in `query` or -1. Repeated names pair up in order."""
    return _numbered(named_like(query, features).features).get_indexer(_numbered(pd.Index(features)))


def describe_lack(query: Omic, features: np.ndarray, is_absent: np.ndarray) -> str | None:
    """Two sentences if the query lacks most of the features that the reference uses."""
    if is_absent.sum() <= (0 if query.is_embedding else (1 - LEAST_SHARE_PRESENT) * len(features)):
        return None
    return (
        f"Omic {query.name!r} lacks {is_absent.sum():,} of the {len(features):,} features that the "
        f"reference uses, such as {examples(features[is_absent])}. "
        f"Its own are named like {examples(query.features[:3])}."
    )


def scale_difference(query: Omic, features: np.ndarray, reference: Scale) -> str | None:
    """A sentence if the query was logged or centred when the reference was not, or the reverse."""
    present = np.flatnonzero(query.features.astype(str).isin(features))
    if query.is_embedding or not len(present):
        return None
    rows = np.arange(0, len(query.samples), 1 + len(query.samples) // MOST_SHUFFLED)
    block = query.rows(rows[name_order(query.samples[rows])[:PREVIEW_SAMPLES]])
    shown = preview(take_columns(block, present), query.features[present])
    found = judge_scale(shown)
    if found.kind == "binary":  # also what a shallow sample, or an empty one, looks like
        return None
    measured = shown[np.abs(shown) > 0]
    if (measured < 0).mean() > SIGNED_SHARE:
        differs = not reference.is_signed and found.low < LARGEST_RATIO * min(reference.low, 0)
    elif reference.is_linear:
        could_be_logged = found.high <= LARGEST_LOGGED and (measured % 1 == 0).mean() < WHOLE_SHARE / 2
        is_far_smaller = reference.high > LARGEST_RATIO * found.high
        differs = could_be_logged and (is_far_smaller or (reference.kind == "counts" and not found.is_linear))
    else:
        size = max(reference.high, -reference.low)
        is_counted = found.kind == "counts" and (found.high > size or not is_graded(shown, found))
        differs = is_counted or (found.is_linear and found.high > LARGEST_RATIO * size)
    if not differs:
        return None
    return (
        f"Omic {query.name!r} is on another scale than in the reference: most of its values run from "
        f"{found.low:.3g} to {found.high:.3g} ({found.kind}), the reference's from {reference.low:.3g} "
        f"to {reference.high:.3g} ({reference.kind})."
    )


def in_reference_order(block: Block, columns: np.ndarray) -> Block:
    """A query's block with the reference's features, and NaN in those that it lacks."""
    absent = columns < 0
    if absent.any():
        gaps = np.full((block.shape[0], 1), np.nan, np.float32)
        is_dense = isinstance(block, np.ndarray)
        block = (
            np.hstack([block, gaps]) if is_dense else sp.hstack([block, sp.csr_matrix(gaps)], format="csr")
        )
    return take_columns(block, np.where(absent, block.shape[1] - 1, columns))


def _numbered(names: pd.Index) -> pd.MultiIndex:
    text = pd.Series(np.asarray(names.astype(str), dtype=object))
    return pd.MultiIndex.from_arrays([text, text.groupby(text).cumcount()])
