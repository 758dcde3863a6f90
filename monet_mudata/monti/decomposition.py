"""Non-negative CP (PARAFAC) decomposition of a three-way array."""

import warnings
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from tensorly.cp_tensor import CPTensor, cp_normalize, cp_to_tensor

from .._runtime.memory import require_memory
from .._runtime.messages import progress
from .._runtime.options import number_in, one_of, whole_number
from .._runtime.parallel import run_tasks
from .._runtime.seeds import Seed, as_seed, draw_seeds
from . import hals

Solver = Literal["hals", "tensorly"]

MAX_ITER = 500
TOL = 2e-4
PAPER_ITERATIONS = 100
# An error that is heading for zero keeps falling by the same share, so below this the share is of this.
NEAR_EXACT = 0.01


@dataclass(frozen=True, kw_only=True)
class Solving:
    """The options of `nonnegative_cp`, checked before any work."""

    max_iter: int | None = None
    tol: float = TOL
    n_restarts: int = 1
    solver: Solver = "hals"
    seed: int = 0

    def __post_init__(self) -> None:
        one_of(self.solver, "solver", ("hals", "tensorly"))
        number_in(self.tol, "tol", 0, 1)
        self._make_whole("n_restarts", *["max_iter"] * (self.max_iter is not None))

    def _make_whole(self, *options: str) -> None:
        for option in options:
            object.__setattr__(self, option, whole_number(getattr(self, option), option))


class Decomposition(NamedTuple):
    cp: CPTensor
    errors: np.ndarray  # relative, over the observed entries, after each iteration


def nonnegative_cp(
    tensor: ArrayLike,
    rank: int,
    *,
    mask: ArrayLike | None = None,
    max_iter: int | None = None,
    tol: float = TOL,
    n_restarts: int = 1,
    solver: Solver = "hals",
    rng: Seed = 0,
    n_jobs: int | None = None,
) -> CPTensor:
    """Write a three-way array as a sum of `rank` non-negative rank-one components.

    Minimises the squared error over the observed entries.

    Parameters
    ----------
    tensor
        Non-negative values, with the three axes in any order. NaN is a missing entry.
    rank
        The number of components.
    mask
        True where an entry is observed, of a shape that broadcasts to the tensor's.
    max_iter
        The most iterations of a run: by default 500, or the paper's 100 for `solver="tensorly"`.
    tol
        Stop once an iteration lowers the error by less than this share of it. Not used by tensorly.
    n_restarts
        The number of random starts, of which the one with the lowest error is returned.
    solver
        `"hals"` for hierarchical alternating least squares in float32, or `"tensorly"` for the
        multiplicative updates that the MONTI paper uses, which are far slower.
    rng
        The seed of the starts.
    n_jobs
        The number of threads, by default all cores. It does not change the result.

    Returns
    -------
    tensorly.cp_tensor.CPTensor
        Weights in falling order, and for each axis a factor matrix with columns of unit length.
        An item without any observed entry has a row of zeros.
    """
    values = (
        np.ma.filled(tensor.astype(float), np.nan)
        if isinstance(tensor, np.ma.MaskedArray)
        else np.asarray(tensor)
    )
    if values.ndim != 3 or 0 in values.shape or values.dtype.kind not in "biuf":
        raise ValueError(
            f"Expected a three-way array of numbers, not {values.dtype} of shape {values.shape}."
        )
    require_room(values.shape, whole_number(rank, "rank"), solver, "Use a smaller tensor or a lower rank.")
    if mask is not None:
        values = np.where(np.broadcast_to(np.asarray(mask, bool), values.shape), values, np.float32(np.nan))
    solving = Solving(max_iter=max_iter, tol=tol, n_restarts=n_restarts, solver=solver, seed=as_seed(rng))
    return decompose(values, int(rank), solving, n_jobs).cp


def require_room(
    shape: tuple[int, ...], rank: int, solver: Solver, alternative: str, copies: int = 3
) -> None:
    """Refuse a decomposition that would not fit in memory beside `copies` float32 copies of the tensor."""
    n_slices, n_rows, n_columns = sorted(float(size) for size in shape)
    entries = n_slices * n_rows * n_columns
    n_blocks = n_columns / hals.BLOCK_COLUMNS + 4
    work = n_blocks * rank * (n_slices * n_rows + rank) + 4 * rank * (n_columns + n_slices * rank)
    if solver == "tensorly":
        work = 8 * entries + 4 * rank * n_rows * n_columns
    size = " x ".join(f"{size:,}" for size in shape)
    require_memory(
        4 * (copies * entries + work), f"Decomposing a {size} tensor at rank {rank:,}", alternative
    )


def decompose(
    tensor: np.ndarray, rank: int, solving: Solving, n_jobs: int | None = 1, label: str | None = "Decomposing"
) -> Decomposition:
    """The best of several runs, with its errors."""
    max_iter = solving.max_iter or (MAX_ITER if solving.solver == "hals" else PAPER_ITERATIONS)
    seeds, tol = draw_seeds(np.random.default_rng(solving.seed), solving.n_restarts), solving.tol
    largest, complete = _inspect(tensor)
    if solving.solver == "tensorly":
        runs = (_run_tensorly(tensor, rank, max_iter, seed) for seed in progress(seeds, label))
        return min(runs, key=lambda run: run.errors[-1])

    axes = np.argsort(tensor.shape, kind="stable")
    blocked = hals.split(tensor.transpose(axes), largest, complete)

    def run(seed: int) -> Decomposition:
        return _run_hals(hals.Hals(blocked, rank, seed, n_jobs), axes, max_iter, tol, label)

    # One start at a time bounds the memory. As a task it has one BLAS thread, whatever `n_jobs` is.
    runs = (run_tasks(run, [seed], n_jobs=n_jobs, local=True)[0] for seed in seeds)
    best = min(runs, key=lambda run: run.errors[-1])
    if tol and not _has_settled(list(best.errors), tol):
        warnings.warn(
            f"The decomposition was still improving after {max_iter} iterations. Raise `max_iter` or `tol`.",
            RuntimeWarning,
            stacklevel=3,
        )
    return best


def _inspect(tensor: np.ndarray) -> tuple[float, bool]:
    """The largest value, and whether no entry is missing."""
    smallest, largest = float(tensor.min()), float(tensor.max())
    complete = not np.isnan(smallest)
    if not complete:
        smallest, largest = (float(extreme.reduce(tensor, axis=None)) for extreme in (np.fmin, np.fmax))
    if smallest < 0:
        raise ValueError(f"The tensor has negative values, down to {smallest:g}. Scale it to 0..1 first.")
    if np.isinf(largest):
        raise ValueError("The tensor has infinite values. Mark a missing entry with NaN.")
    if not largest > 0:
        raise ValueError("The tensor has no positive value: every entry is zero or missing.")
    return largest, complete


def _has_settled(errors: list[float], tol: float) -> bool:
    return len(errors) > 1 and errors[-2] - errors[-1] <= tol * max(errors[-2], NEAR_EXACT)


def _run_hals(
    run: hals.Hals, axes: np.ndarray, max_iter: int, tol: float, label: str | None
) -> Decomposition:
    errors: list[float] = []
    for _ in progress(range(max_iter), label):
        errors.append(run.iterate())
        if tol and _has_settled(errors, tol):
            break
    factors = run.factors()
    return Decomposition(
        _standard_form([factors[at] for at in np.argsort(axes)], run.tensor.unit), np.array(errors)
    )


def _run_tensorly(tensor: np.ndarray, rank: int, max_iter: int, seed: int) -> Decomposition:
    from tensorly.decomposition import non_negative_parafac

    observed = ~np.isnan(tensor)
    values = np.where(observed, tensor, 0).astype(np.float64)
    mask = None if observed.all() else observed.astype(np.float64)
    found = non_negative_parafac(values, rank, max_iter, init="random", tol=0, random_state=seed, mask=mask)
    error = np.linalg.norm((values - cp_to_tensor(found))[observed]) / np.linalg.norm(values)
    has_data = (observed.any(axis=others)[:, None] for others in ((1, 2), (0, 2), (0, 1)))
    factors = [factor * seen for factor, seen in zip(found.factors, has_data, strict=True)]
    return Decomposition(_standard_form(factors, found.weights), np.array([error]))


def _standard_form(factors: list[np.ndarray], weights: float | np.ndarray) -> CPTensor:
    lengths, factors = cp_normalize((None, [factor.astype(np.float64) for factor in factors]))
    order = np.argsort(-lengths * weights, kind="stable")
    return CPTensor(((lengths * weights)[order], [factor[:, order] for factor in factors]))
