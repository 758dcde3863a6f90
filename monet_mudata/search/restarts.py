"""The whole search: the best of several climbs."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._runtime.parallel import run_tasks
from .._runtime.seeds import draw_seeds
from .climb import Climb
from .graph import Graph
from .state import LONELY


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
    n_jobs: int | None = None,
) -> np.ndarray:
    """Each sample's module, or LONELY. Climbs begin at `start`, or else at random seeds."""
    problem = _Problem(graph, min_size, n_modules)
    first = np.full(graph.n_samples, LONELY) if start is None else start
    seeds = draw_seeds(rng, n_restarts)
    optima = run_tasks(_restart, seeds, problem, first, n_jobs=n_jobs, label="Searching for modules")
    # Restarts that ended alike need exploring only once.
    distinct = {f"{optimum.objective:.7g}": optimum.labels for optimum in optima}
    tasks = list(zip(distinct.values(), draw_seeds(rng, len(distinct)), strict=True))
    optima = run_tasks(_explore, tasks, problem, n_jobs=n_jobs, label="Improving the modules")
    return max(optima, key=lambda optimum: (-optimum.miscount, optimum.objective)).labels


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
