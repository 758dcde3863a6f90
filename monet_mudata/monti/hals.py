"""Hierarchical alternating least squares on a slices x rows x columns tensor with missing entries.

An iteration costs two matrix products with the tensor: one for the column factor, and one that
the row and slice factors share. A row or column that a slice lacks altogether (a sample without
an omic, a gene that an omic does not cover) drops out of the normal equations exactly. Other
missing entries, the holes, are refilled from the model, which minimises the same loss.
Factors are float32 and components x items, so that updates run along contiguous memory.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._runtime.parallel import run_tasks
from .updates import descend, sweep

# Blocks of columns are the unit of parallel work. Their size is fixed, so results ignore `n_jobs`.
BLOCK_COLUMNS = 1024
# Below this many multiplications a product, starting threads costs more than it saves.
PARALLEL_WORK = 2e8
# An item that lacks the slices in which a component lives says next to nothing about it, and an
# exact step would be huge. This share of the unseen curvature shortens the step; optima stay put.
DAMPING = 0.1
# Rows and slices are few, so extra passes over them are nearly free and save whole iterations.
ROW_SWEEPS = 3
SLICE_SWEEPS = 3


@dataclass(frozen=True)
class Block:
    """Some columns that the same slices have: `values` is (those slices x rows) x columns."""

    columns: np.ndarray
    slices: np.ndarray
    values: np.ndarray
    holes: np.ndarray | None


@dataclass(frozen=True)
class BlockedTensor:
    """A float32 copy of a tensor, divided by `unit` and grouped by what is missing."""

    shape: tuple[int, ...]
    unit: float
    blocks: list[Block]
    row_groups: list[tuple[np.ndarray, np.ndarray]]  # the slices that they have, and the rows
    has_row: np.ndarray  # slices x rows
    squared_norm: float


def equal_rows(flags: np.ndarray) -> list[np.ndarray]:
    """The positions of each distinct row of a boolean matrix."""
    groups: dict[bytes, list[int]] = {}
    if (flags == flags[0]).all():
        return [np.arange(len(flags))]
    for position, row in enumerate(np.packbits(flags, axis=1)):
        groups.setdefault(row.tobytes(), []).append(position)
    return [np.array(positions) for positions in groups.values()]


def split(tensor: np.ndarray, largest: float, complete: bool) -> BlockedTensor:
    """Lay a tensor out for the solver, given its largest value and whether it is free of NaN."""
    n_slices, n_rows, n_columns = tensor.shape
    has_row, has_column = np.ones((n_slices, n_rows), bool), np.ones((n_slices, n_columns), bool)
    if not complete:
        observed = ~np.isnan(tensor)
        has_row, has_column = observed.any(axis=2), observed.any(axis=1)
        del observed
    blocks, squared_norm = [], 0.0
    for alike in equal_rows(has_column.T):
        slices = np.flatnonzero(has_column[:, alike[0]])
        for columns in np.array_split(alike, _count_blocks(len(alike))) if len(slices) else []:
            is_range = columns[-1] - columns[0] == len(columns) - 1
            where = slice(columns[0], columns[-1] + 1) if is_range else columns
            stack = np.empty((len(slices), n_rows, len(columns)), np.float32)
            for into, k in zip(stack, slices, strict=True):
                np.multiply(tensor[k][:, where], np.float64(1 / largest), out=into, casting="same_kind")
                into[~has_row[k]] = 0
            values = stack.reshape(-1, len(columns))
            holes = None if complete else np.isnan(values)
            if holes is not None:
                values[holes] = 0
            squared_norm += _squared_norm(values)
            blocks.append(
                Block(columns, slices, values, holes if holes is not None and holes.any() else None)
            )
    row_groups = [(np.flatnonzero(has_row[:, rows[0]]), rows) for rows in equal_rows(has_row.T)]
    return BlockedTensor(tensor.shape, largest, blocks, row_groups, has_row, squared_norm)


def _count_blocks(n_columns: int) -> int:
    """A power of two, which divides evenly among the usual numbers of threads."""
    return 1 << ((n_columns - 1) // BLOCK_COLUMNS).bit_length()


def _squared_norm(matrix: np.ndarray) -> float:
    return float(np.vecdot(matrix, matrix).sum(dtype=np.float64))


class Hals:
    """One run of the solver, from one random start."""

    def __init__(self, tensor: BlockedTensor, rank: int, seed: int, n_jobs: int | None) -> None:
        self.tensor, self.rank = tensor, rank
        self.n_jobs = n_jobs if rank * np.prod(tensor.shape, dtype=float) > PARALLEL_WORK else 1
        n_slices, n_rows, _ = tensor.shape
        rng = np.random.default_rng(seed)
        self.slices = rng.uniform(0.5, 1, (rank, n_slices)).astype(np.float32)
        self.rows = rng.random((rank, n_rows), dtype=np.float32) * tensor.has_row.any(axis=0)
        self.blocks = [self._with_filled_holes(block) for block in tensor.blocks]
        self.columns = [self._level_start(block) for block in self.blocks]
        self.row_grams = self._row_grams()

    def _with_filled_holes(self, block: Block) -> Block:
        """A private copy whose holes hold their column's mean in that slice."""
        if block.holes is None:
            return block
        shape = (len(block.slices), -1, len(block.columns))
        values, holes = block.values.reshape(shape), block.holes.reshape(shape)
        counts = self.tensor.has_row[block.slices].sum(axis=1)[:, None] - holes.sum(axis=1)
        means = (values.sum(axis=1) / counts).astype(np.float32)
        return replace(block, values=np.where(holes, means[:, None], values).reshape(block.values.shape))

    def _level_start(self, block: Block) -> np.ndarray:
        """Loadings that are equal in all components, and together give each column's mean."""
        level = (self.slices[:, block.slices].T @ self.rows * self.tensor.has_row[block.slices]).sum()
        totals = np.ones(len(block.values), np.float32) @ block.values
        return np.tile(totals / level, (self.rank, 1))

    def iterate(self) -> float:
        """Update every factor; return the relative error over the observed entries."""
        products, column_grams = self._update_columns()
        self._update_rows(products, column_grams)
        loss = self.tensor.squared_norm + self._update_slices(products, column_grams)
        loss += sum(map(self._refill, self.blocks, self.columns))
        return float(np.sqrt(max(loss, 0) / self.tensor.squared_norm))

    def factors(self) -> list[np.ndarray]:
        """The slice, row and column factors, items x components. Items without data are zero."""
        columns = np.zeros((self.tensor.shape[2], self.rank), np.float32)
        for block, part in zip(self.blocks, self.columns, strict=True):
            columns[block.columns] = part.T
        return [(self.slices * self.tensor.has_row.any(axis=1)).T, self.rows.T, columns]

    def _design(self, slices: np.ndarray) -> np.ndarray:
        """The Khatri-Rao product of the slice and row factors: components x (slices x rows)."""
        return (self.slices[:, slices, None] * self.rows[:, None, :]).reshape(self.rank, -1)

    def _normal_matrices(self, grams: np.ndarray, slices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The Gram matrix and the curvature for items that have only `slices`."""
        gram = np.zeros_like(grams[0])
        for k in slices:
            gram += np.outer(self.slices[:, k], self.slices[:, k]) * grams[k]
        whole = np.einsum("rk,krr->r", self.slices**2, grams)
        return gram, gram.diagonal() + np.float32(DAMPING) * np.maximum(whole - gram.diagonal(), 0)

    def _row_grams(self) -> np.ndarray:
        grams = np.zeros((self.tensor.shape[0], self.rank, self.rank), np.float32)
        for slices, rows in self.tensor.row_groups:
            part = self.rows.take(rows, axis=1)
            grams[slices] += part @ part.T
        return grams

    def _update_columns(self) -> tuple[np.ndarray, np.ndarray]:
        """Update the column factor; return its product with the tensor, and its Gram matrix by slice."""
        patterns = {block.slices.tobytes(): block.slices for block in self.blocks}
        systems = {
            name: (self._design(slices), *self._normal_matrices(self.row_grams, slices))
            for name, slices in patterns.items()
        }

        def update(at: int) -> tuple[np.ndarray, np.ndarray]:
            block, factor = self.blocks[at], self.columns[at]
            design, gram, curvature = systems[block.slices.tobytes()]
            sweep(factor, design @ block.values, gram, curvature)
            return block.values @ factor.T, factor @ factor.T

        parts = run_tasks(update, range(len(self.blocks)), n_jobs=self.n_jobs, local=True)
        n_slices, n_rows, _ = self.tensor.shape
        products = np.zeros((n_slices, n_rows, self.rank), np.float32)
        grams = np.zeros_like(self.row_grams)
        for block, (product, gram) in zip(self.blocks, parts, strict=True):
            for k, part in zip(block.slices, product.reshape(-1, n_rows, self.rank), strict=True):
                products[k] += part
                grams[k] += gram
        return products, grams

    def _update_rows(self, products: np.ndarray, column_grams: np.ndarray) -> None:
        combined = np.einsum("knr,kr->nr", products, np.ascontiguousarray(self.slices.T))
        for slices, rows in self.tensor.row_groups:
            part, target = self.rows.take(rows, axis=1), np.ascontiguousarray(combined[rows].T)
            system = self._normal_matrices(column_grams, slices)
            for _ in range(ROW_SWEEPS):
                sweep(part, target, *system)
            self.rows[:, rows] = part
        self.row_grams = self._row_grams()

    def _update_slices(self, products: np.ndarray, column_grams: np.ndarray) -> float:
        """Update the slice factor; return the loss less the tensor's squared norm."""
        targets = np.einsum("knr,nr->kr", products, np.ascontiguousarray(self.rows.T)).astype(np.float64)
        loss = 0.0
        for k, target in enumerate(targets):
            gram = np.multiply(column_grams[k], self.row_grams[k], dtype=np.float64)
            weights = self.slices[:, k].astype(np.float64)
            descend(weights[None], target[None], gram, SLICE_SWEEPS, 0.0)
            self.slices[:, k] = weights
            loss += weights @ (gram @ weights - 2 * target)
        return loss

    def _refill(self, block: Block, factor: np.ndarray) -> float:
        """Put the model's values into the holes; return what takes the holes out of the loss."""
        if block.holes is None:
            return 0.0
        old, new = block.values[block.holes], (self._design(block.slices).T @ factor)[block.holes]
        block.values[block.holes] = new
        return float((new * (2 * old - new)).sum(dtype=np.float64))
