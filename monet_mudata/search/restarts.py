"""The whole search: the best of several climbs."""

import numpy as np

from .._runtime.parallel import run_tasks
from .._runtime.seeds import draw_seeds
from .climb import Climb
from .graph import Graph, materialise, subgraph
from .state import LONELY

# Up to this many edges an implied graph is built at the end, so that peeling is exact.
MOST_EDGES_HELD = 2**24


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
    labels = np.full(graph.n_samples, LONELY) if start is None else start.copy()
    core = np.arange(graph.n_samples) if core is None else core
    is_whole = len(core) == graph.n_samples
    part = graph if is_whole else subgraph(graph, core)
    core_min_size = max(2, min_size * len(core) // graph.n_samples)
    *seeds, last_seed = draw_seeds(rng, n_restarts + 1)
    shared = part, labels if is_whole else labels[core], core_min_size, n_modules
    climbs = run_tasks(_restart, seeds, *shared, n_jobs=n_jobs, label="Searching for modules")
    best = max(climbs, key=lambda found: found[0])[1]
    if is_whole:
        labels = best
    else:
        labels[:] = LONELY
        labels[core] = best
    if graph.n_omics * graph.n_samples**2 <= MOST_EDGES_HELD:
        graph = materialise(graph)
    return _finish(graph, labels, min_size, n_modules, last_seed)


def _restart(
    seed: int, graph: Graph, start: np.ndarray, min_size: int, n_modules: int | None
) -> tuple[tuple[int, float], np.ndarray]:
    climb = Climb(graph, start, min_size, seed)
    climb.dissolve_unfit()
    if not len(climb.state.modules):
        climb.plant_seeds()
    climb.ascend()
    climb.explore()
    climb.ascend()
    if n_modules is None:
        return (0, climb.state.objective), climb.state.labels
    climb.reach_count(n_modules)
    return (-abs(len(climb.state.modules) - n_modules), climb.state.objective), climb.state.labels


def _finish(graph: Graph, labels: np.ndarray, min_size: int, n_modules: int | None, seed: int) -> np.ndarray:
    climb = Climb(graph, labels, min_size, seed)
    # Modules found on a core are still small, and must grow before their size is judged.
    climb.move_samples()
    climb.dissolve_unfit()
    if n_modules is not None:
        climb.reach_count(n_modules)
    elif graph.is_held:
        climb.ascend()
    else:
        climb.settle()
    return climb.state.labels
