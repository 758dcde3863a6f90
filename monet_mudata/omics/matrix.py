"""One omic's matrix, read in blocks of rows whatever its storage."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.deferred import Deferred, is_dask
from .._runtime.messages import examples
from .terms import Terms

Block: TypeAlias = np.ndarray | sp.csr_matrix
# Takes a private block and its rows in the omic. It may run on a worker, so it must not refer to the omic.
Conversion: TypeAlias = Callable[[Block, np.ndarray], Block]

BLOCK_VALUES = 2**24


@dataclass(frozen=True)
class Omic:
    """A samples x features matrix with its names. NaN is a missing value.

    `values` is the user's own dense, sparse, file-backed or Dask matrix, and is never written to.
    """

    name: str
    values: Any
    samples: pd.Index
    features: pd.Index
    is_embedding: bool = False
    is_graph: bool = False  # the columns are the samples again
    is_transposed: bool = False  # the rows are standardised features
    deviations: np.ndarray | None = None  # of an embedding's columns, before they were standardised
    terms: Terms = field(default_factory=Terms)
    has_names: bool = True  # if not, samples and features are numbered, and matched by position
    logged: set[object] | None = field(default_factory=set)  # what notes.py has said; None keeps it silent

    @classmethod
    def embedding(cls, name: str, values: Any, samples: pd.Index) -> "Omic":
        return cls(name, values, samples, pd.RangeIndex(values.shape[1]).astype(str), is_embedding=True)

    def __post_init__(self) -> None:
        if 0 in self.values.shape:
            missing = "features" if self.values.shape[0] else "samples"
            raise ValueError(f"Omic {self.name!r} has no {missing}. Leave it out with `mods`.")
        if self.samples.has_duplicates:
            repeated = examples(self.samples[self.samples.duplicated()].unique())
            raise ValueError(
                f"Omic {self.name!r} has more than one row for {repeated}. "
                "Keep one row a sample, average the replicates, or give them names of their own."
            )
        if self.values.dtype.kind not in "biuf":
            object.__setattr__(self, "values", self._as_numbers())
        elif getattr(self.values, "format", "csr") != "csr":
            # Rows of any other sparse layout cost a pass over the whole matrix each.
            whole = self.values if sp.issparse(self.values) else self.values.to_memory()
            object.__setattr__(self, "values", whole.tocsr())

    def _as_numbers(self) -> np.ndarray:
        table = pd.DataFrame(np.asarray(self.values))
        numbers = table.apply(pd.to_numeric, errors="coerce")
        text = np.argwhere((numbers.isna() & table.notna()).to_numpy())
        if len(text):
            row, column = text[0]
            place = _place(self.name, self.samples[row], self.features[column])
            raise ValueError(f"{place} is the text {table.iat[row, column]!r}.")
        return numbers.to_numpy(dtype=np.float32, na_value=np.nan)

    @property
    def is_sparse(self) -> bool:
        chunk = getattr(self.values, "_meta", self.values)  # Dask's example of what it will compute
        return hasattr(chunk, "format")

    @property
    def step(self) -> int:
        """How many rows are few enough to hold as a block."""
        own = max(1, BLOCK_VALUES * (4 if self.is_sparse else 1) // max(self.values.shape[1], 512))
        return min(own, self.values.source.step) if isinstance(self.values, Computed) else own

    @cached_property
    def _edges(self) -> np.ndarray:
        """Of the blocks. They follow Dask's chunks, which can thus stay on their workers."""
        n_samples, step = self.values.shape[0], self.step
        if isinstance(self.values, Computed):
            ends = self.values.source._edges[1:]
        else:
            ends = np.cumsum(self.values.chunks[0]) if is_dask(self.values) else np.array([n_samples])
        edges = [0]
        for start, stop in pairwise([0, *ends]):
            if stop - edges[-1] > step:
                edges += range(start + step * (start == edges[-1]), stop, step)
        return np.array([*edges, n_samples])

    def blocks(self, rows: np.ndarray | None = None) -> list[tuple[slice, Deferred]]:
        """The blocks of all rows or of some ascending ones, not yet read, each with its place among them."""
        rows = np.arange(len(self.samples)) if rows is None else rows
        ends = np.unique(np.searchsorted(rows, self._edges))
        return [(slice(start, stop), self._block(rows[start:stop])) for start, stop in pairwise(ends)]

    def deferred(self, positions: np.ndarray) -> Deferred:
        """What `rows` would return."""
        ascending = np.argsort(positions) if (np.diff(positions) < 0).any() else slice(None)
        parts = [block for _, block in self.blocks(positions[ascending])]
        if not parts:
            return Deferred(lambda block: block[:0], self._block(np.arange(1)))
        return Deferred(partial(_stacked, ascending), *parts)

    def rows(self, positions: np.ndarray) -> Block:
        """A private float32 copy of some rows, in the order given: CSR if the matrix is sparse."""
        return self.deferred(positions).result()

    def _block(self, rows: np.ndarray) -> Deferred:
        values, span = self.values, slice(rows[0], rows[-1] + 1)
        is_run, kept = bool((np.diff(rows) == 1).all()), None
        if isinstance(values, Computed):
            convert = values.convert
            stored = Deferred(lambda block: convert(block, rows), values.source.deferred(rows))
        elif is_dask(values):
            stored, kept = values[span], None if is_run else rows - span.start
        elif is_run or isinstance(values, np.ndarray) or sp.issparse(values):
            stored = Deferred(partial(_stored_rows, values, span if is_run else rows))
        elif 100 * len(rows) >= span.stop - span.start:
            # A file gives a run of rows far sooner than many single ones.
            stored, kept = Deferred(partial(_stored_rows, values, span)), rows - span.start
        else:
            distinct, kept = np.unique(rows, return_inverse=True)
            stored = Deferred(partial(_stored_rows, values, distinct))
        samples = self.samples[span if is_run else rows]
        return Deferred(partial(_as_block, self.name, samples, self.features, kept), stored)

    def drawn(self, most: int) -> Block:
        """The first rows in `name_order`, which no order of the file changes."""
        return self.rows(name_order(self.samples)[:most])

    def subset(self, positions: np.ndarray) -> "Omic":
        """The omic of the samples at `positions`, in memory."""
        rows, samples = self.rows(positions), self.samples[positions]
        if self.is_graph:
            return replace(self, values=rows[:, positions], samples=samples, features=samples)
        return replace(self, values=rows, samples=samples, terms=self.terms[positions])

    def computed(self, convert: Conversion, features: pd.Index, *, is_sparse: bool) -> "Omic":
        """The same samples with other values, made from these as they are read."""
        return replace(self, values=Computed(self, convert, len(features), is_sparse), features=features)

    def only(self, columns: np.ndarray) -> "Omic":
        """The omic of the features at these positions."""
        return self.computed(
            lambda block, _: take_columns(block, columns), self.features[columns], is_sparse=self.is_sparse
        )


class Computed:
    """As much of a matrix as an `Omic` needs."""

    dtype = np.dtype(np.float32)

    def __init__(self, source: Omic, convert: Conversion, n_features: int, is_sparse: bool) -> None:
        self.source, self.convert, self.shape = source, convert, (len(source.samples), n_features)
        if is_sparse:
            self.format = "csr"


def _place(omic: str, sample: object, feature: object) -> str:
    return f"In omic {omic!r}, feature {feature!r} of sample {sample!r}"


def _as_block(omic: str, samples: pd.Index, features: pd.Index, kept: np.ndarray | None, rows: Any) -> Block:
    """A private float32 copy of the `kept` rows, or of all. Masked values become NaN."""
    rows = rows.tocsr() if sp.issparse(rows) else rows
    rows = rows if kept is None else rows[kept]
    with np.errstate(over="ignore"):
        if sp.issparse(rows):
            parts = (rows.data.astype(np.float32), rows.indices.copy(), rows.indptr.copy())
            block = sp.csr_matrix(parts, shape=rows.shape)
            block.sum_duplicates()
        else:
            block = np.array(rows, dtype=np.float32, order="C")
            if np.ma.is_masked(rows):
                block[np.ma.getmaskarray(rows)] = np.nan
    if np.isinf(stored_values(block)).any():
        found = sp.coo_matrix(abs(block) == np.inf)
        raise ValueError(
            f"{_place(omic, samples[found.row[0]], features[found.col[0]])} is infinite or too large. "
            "The log of zero is a common cause: use log(x + 1), or NaN for a missing value."
        )
    return block


def _stacked(ascending: np.ndarray | slice, *parts: Block) -> Block:
    """One block of parts that were read in `ascending` order, in the order that was asked for."""
    block = parts[0]
    if len(parts) > 1:
        block = sp.vstack(parts, format="csr") if any(map(sp.issparse, parts)) else np.vstack(parts)
    return block if isinstance(ascending, slice) else block[np.argsort(ascending)]


def _stored_rows(values: Any, where: np.ndarray | slice) -> Any:
    if not (sp.issparse(values) and isinstance(where, slice)):
        return values[where]
    # A view: SciPy's slicing copies twice, and its constructor copies a small part of a large array.
    start, stop = where.start, where.stop
    first, last = values.indptr[[start, stop]]
    view = sp.csr_matrix((stop - start, values.shape[1]), dtype=values.dtype)
    view.data, view.indices = values.data[first:last], values.indices[first:last]
    view.indptr = values.indptr[start : stop + 1] - first
    return view


def name_order(names: pd.Index) -> np.ndarray:
    """A shuffle that depends on the names alone, so that no result depends on the order of rows."""
    hashes = pd.util.hash_array(names.to_numpy(dtype=object), categorize=False)
    order = np.argsort(hashes)
    # Only repeated names need the stable sort, which is several times slower.
    return order if np.diff(hashes[order]).all() else np.argsort(hashes, kind="stable")


def stored_values(block: Block) -> np.ndarray:
    """The writable array of a block's explicit values."""
    return block if isinstance(block, np.ndarray) else block.data


def dense(block: Block) -> np.ndarray:
    return block if isinstance(block, np.ndarray) else block.toarray()


def is_thin(block: Block) -> bool:
    """Whether under a fifth of the known values are other than zero."""
    values = stored_values(block)
    n_gaps = np.count_nonzero(np.isnan(values)) if has_gaps(block) else 0
    return bool(np.count_nonzero(values != 0) - n_gaps < 0.2 * (block.shape[0] * block.shape[1] - n_gaps))


def by_column(block: Block, per_feature: np.ndarray) -> np.ndarray:
    """A value a feature, lined up with `stored_values(block)`."""
    return per_feature if isinstance(block, np.ndarray) else per_feature[block.indices]


def by_row(block: Block, per_sample: np.ndarray) -> np.ndarray:
    """A value a sample, lined up with `stored_values(block)`."""
    return per_sample[:, None] if isinstance(block, np.ndarray) else per_sample.repeat(np.diff(block.indptr))


def with_values(block: Block, values: np.ndarray) -> Block:
    """A block of the same layout with other stored values."""
    if isinstance(block, np.ndarray):
        return values
    return sp.csr_matrix((values, block.indices, block.indptr), shape=block.shape)


def totals(block: Block, axis: int) -> np.ndarray:
    if isinstance(block, np.ndarray) and block.dtype == bool:
        return block.sum(axis=axis, dtype=np.int32).astype(float)
    return np.asarray(block.sum(axis=axis, dtype=np.float64)).ravel()


def take_columns(block: Block, columns: np.ndarray) -> Block:
    """A copy of the columns at these positions."""
    if isinstance(block, np.ndarray):
        is_all = np.array_equal(columns, np.arange(block.shape[1]))
        return block.copy() if is_all else block.take(columns, axis=1)
    return block[:, columns].sorted_indices()


def without(block: Block, is_dropped: np.ndarray) -> Block:
    """The other rows; the block itself if there is none to drop."""
    return block[~is_dropped] if is_dropped.any() else block


def has_gaps(block: Block) -> bool:
    return bool(np.isnan(stored_values(block).max(initial=0)))


def take_gaps(block: Block) -> Block | None:
    """Zero the block's missing values, and return 1 where they were; None if there are none."""
    values = stored_values(block)
    if not has_gaps(block):
        return None
    missing = np.isnan(values)
    values[missing] = 0
    return with_values(block, missing.astype(np.float32))


def feature_moments(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and variance over its observed values; both 0 if it has none."""
    observed, sums, squares = np.zeros((3, block.shape[1]))
    is_dense = isinstance(block, np.ndarray)
    # Measured from a typical value and summed in short runs, dense rows need no double precision.
    origin = np.nan_to_num(np.fmin.reduce(block[:8], initial=np.inf), posinf=0) if is_dense else 0.0
    step = max(1, 2**17 // block.shape[1] if is_dense else block.shape[0])
    for start in range(0, block.shape[0], step):
        part = block[start : start + step] - origin if is_dense else block.astype(np.float64)
        gaps = take_gaps(part)
        observed += part.shape[0] - (0 if gaps is None else totals(gaps, 0))
        ones = np.ones(part.shape[0], part.dtype)
        sums += ones @ part
        np.square(stored_values(part), out=stored_values(part))
        squares += ones @ part
    offset = sums / np.maximum(observed, 1)
    mean, variance = origin + offset, squares / np.maximum(observed, 1) - offset**2
    # What is left of a constant feature is rounding error.
    return mean, np.where(variance > 1e-12 * mean**2, variance, 0)
