"""The whole search: the best of several climbs."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._runtime.parallel import run_tasks
from .._runtime.seeds import draw_seeds
from .climb import Climb
from .graph import Graph, materialise, subgraph
from .state import LONELY

# Up to this many edges an implied graph is built at the end, so that peeling is exact.
MOST_EDGES_HELD = 2**24


@dataclass(frozen=True)
class _Problem:
    graph: Graph
    min_size: int
    n_modules: int | None
    unsplittable: set[bytes] = field(default_factory=set)

    def climb(self, labels: np.ndarray, seed: int) -> Climb:
        return Climb(self.graph, labels, self.min_size, seed, self.unsplittable)


class _Optimum(NamedTuple):
    miscount: int  # how far it is from the number of modules asked for
    objective: float
    labels: np.ndarray


def find_modules(
    graph: Graph,
    *,
    min_size: int,
    n_restarts: int,
    rng: np.random.Generator,
    n_modules: int | None = None,
    start: np.ndarray | None = None,
    core: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Each sample's module, or LONELY.

    Climbs begin at `start`, or else at random seeds. If `core` names some of the samples, they run on
    those alone and the best is then settled on all, which keeps the time linear in the samples.
    """
    n = graph.n_samples
    core = np.arange(n) if core is None else core
    part = graph if len(core) == n else subgraph(graph, core)
    problem = _Problem(part, max(2, min_size * len(core) // n), n_modules)
    first = np.full(len(core), LONELY) if start is None else start[core]
    seeds = draw_seeds(rng, n_restarts)
    optima = run_tasks(_restart, seeds, problem, first, n_jobs=n_jobs, label="Searching for modules")
    # Restarts that ended alike need exploring only once.
    distinct = {f"{optimum.objective:.7g}": optimum.labels for optimum in optima}
    tasks = list(zip(distinct.values(), draw_seeds(rng, len(distinct)), strict=True))
    optima = run_tasks(_explore, tasks, problem, n_jobs=n_jobs, label="Improving the modules")
    labels = np.full(n, LONELY)
    labels[core] = max(optima, key=lambda optimum: (-optimum.miscount, optimum.objective)).labels
    if graph.n_omics * n**2 <= MOST_EDGES_HELD:
        graph = materialise(graph)
    return _finish(Climb(graph, labels, min_size, draw_seeds(rng, 1)[0]), n_modules)


def _restart(seed: int, problem: _Problem, start: np.ndarray) -> _Optimum:
    climb = problem.climb(start, seed)
    climb.dissolve_unfit()
    if not len(climb.state.modules):
        climb.plant_seeds()
    climb.ascend()
    return _Optimum(0, climb.state.objective, climb.state.labels)


def _explore(task: tuple[np.ndarray, int], problem: _Problem) -> _Optimum:
    climb, miscount = problem.climb(*task), 0
    if climb.explore():
        climb.ascend()
    if problem.n_modules is not None:
        climb.reach_count(problem.n_modules)
        miscount = abs(len(climb.state.modules) - problem.n_modules)
    return _Optimum(miscount, climb.state.objective, climb.state.labels)


def _finish(climb: Climb, n_modules: int | None) -> np.ndarray:
    # Modules found on a core are still small, and must grow before their size is judged.
    climb.move_samples()
    climb.dissolve_unfit()
    if n_modules is not None:
        climb.reach_count(n_modules)
    elif climb.graph.is_held:
        climb.ascend()
    else:
        climb.settle()
    return climb.state.labels
