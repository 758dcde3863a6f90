"""The paper's single-sample actions: add, remove and move."""

import numpy as np

from .._runtime.compiled import kernel
from .graph import Graph, read_sums
from .state import LONELY, State, modules_in_use, move


@kernel
def sweep(
    graph: Graph, state: State, order: np.ndarray, min_size: int, tolerance: float, sums: np.ndarray
) -> tuple[float, int]:
    """Give each sample in turn its best place. Returns the gain and the number of moves.

    A sample that adds nothing anywhere, such as one that lacks every covered omic, becomes lonely.
    """
    n_modules = modules_in_use(state.sizes)
    total, n_moves = 0.0, 0
    for sample in order:
        own = state.labels[sample]
        if own != LONELY and state.sizes[own] <= min_size:
            continue
        read_sums(graph, state.table, sample, own, n_modules, sums)
        worth_here, best_worth, best = 0.0, 0.0, LONELY
        for module in range(n_modules):
            if state.sizes[module] == 0:
                continue
            worth = 0.0
            for omic in range(sums.shape[0]):
                without = state.weights[omic, module] - (sums[omic, module] if module == own else 0.0)
                worth += max(without + sums[omic, module], 0.0) - max(without, 0.0)
            if module == own:
                worth_here = worth
            elif worth > max(best_worth, 2 * tolerance):
                best_worth, best = worth, module
        is_idle = own != LONELY and worth_here <= tolerance
        if is_idle or best_worth > worth_here + tolerance:
            move(graph, state, sample, best, sums)
            total += best_worth - worth_here
            n_moves += 1
    return total, n_moves
