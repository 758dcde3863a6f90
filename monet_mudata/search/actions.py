"""The paper's actions on whole modules. Each is proposed with its gain, and changes nothing."""

from typing import NamedTuple

import numpy as np

from .graph import Graph, subgraph, sums_between
from .peeling import peel
from .state import LONELY, State, modules_in_use, relocate, sums_to_modules


class Action(NamedTuple):
    gain: float
    samples: np.ndarray
    targets: np.ndarray | int | None  # None: a new module


NO_ACTION = Action(-np.inf, np.empty(0, np.int64), LONELY)


def perform(graph: Graph, state: State, action: Action) -> None:
    first_free = int(state.sizes.argmin())
    relocate(graph, state, action.samples, first_free if action.targets is None else action.targets)


def merge(graph: Graph, state: State) -> Action:
    """The best union of two modules."""
    modules = state.modules
    if len(modules) < 2:
        return NO_ACTION
    pairs = np.triu_indices(len(modules), 1)
    between = sums_between(graph, state.table, state.labels, modules)[:, *pairs]
    first, second = modules[pairs[0]], modules[pairs[1]]
    one, other = state.weights[:, first], state.weights[:, second]
    together = np.maximum(one + other + between, 0)
    gains = (together - np.maximum(one, 0) - np.maximum(other, 0)).sum(axis=0)
    best = gains.argmax()
    return Action(gains[best], state.members(second[best]), int(first[best]))


def discard(graph: Graph, state: State, module: int) -> Action:
    """Dissolve a module: each member joins the module that it is most drawn to, or becomes lonely."""
    members = state.members(module)
    n_modules = modules_in_use(state.sizes)
    sums = sums_to_modules(graph, state.table, members, state.labels[members], n_modules)
    covers = state.weights[:, :n_modules] > 0
    covers[:, module] = False
    drawn = np.einsum("osm,om->sm", sums, covers)
    targets = np.where(drawn.max(axis=1) > 0, drawn.argmax(axis=1), LONELY)
    before = state.objective
    if (targets == LONELY).all():
        return Action(-np.maximum(state.weights[:, module], 0).sum(), members, LONELY)
    # Members that join the same module bring their edges along, so the gain is found by trial.
    relocate(graph, state, members, targets)
    gain = state.objective - before
    relocate(graph, state, members, module)
    return Action(gain, members, targets)


def split(graph: Graph, state: State, module: int, min_size: int) -> Action:
    """The best of the three splits: in the module's own omics, with one of them, or by adding another.

    They differ only in the graph that is peeled. Every cut along each peeling is weighed, with the
    best omics on both sides, which includes the cut that the paper takes.
    """
    members = state.members(module)
    if len(members) < 2 * min_size:
        return NO_ACTION
    before = np.maximum(state.weights[:, module], 0).sum()
    cuts = slice(min_size, len(members) - min_size + 1)
    best = NO_ACTION
    for peeling in peel(subgraph(graph, members), _omic_sets(state.weights[:, module] > 0)):
        core, peeled = peeling.core[cuts], peeling.peeled[cuts]
        cut = int((core + peeled).argmax())
        gain = core[cut] + peeled[cut] - before
        if gain > best.gain:
            best = Action(gain, members[peeling.order[min_size + cut :]], None)
    return best


def gather_lonely(graph: Graph, state: State, min_size: int) -> Action:
    """A new module: the heaviest subgraph of the lonely samples, in one omic or in all."""
    lonely = state.members(LONELY)
    if len(lonely) < min_size:
        return NO_ACTION
    best = NO_ACTION
    for peeling in peel(subgraph(graph, lonely), _omic_sets(np.ones(graph.n_omics, bool))):
        cut = int(peeling.core[: len(lonely) - min_size + 1].argmax())
        if peeling.core[cut] > max(best.gain, 0):
            best = Action(peeling.core[cut], lonely[peeling.order[cut:]], None)
    return best


def _omic_sets(together: np.ndarray) -> np.ndarray:
    singles = np.eye(len(together), dtype=bool)
    return np.vstack([together, singles]) if together.sum() > 1 else singles
