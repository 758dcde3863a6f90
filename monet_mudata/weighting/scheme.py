"""What a weighting scheme is given, and what it offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..omics.space import View
from ..omics.tissue import Tissue
from ..search.graph import Graph
from ..search.state import State

SAMPLES = "samples"
UNLINKED_SAMPLES = "unlinked_samples"  # the same arrays, where it is not known whose the rows are


@dataclass(frozen=True)
class Settings:
    n_samples: int
    omic_weights: np.ndarray
    min_size: int
    n_modules: int | None
    resolution: float
    offset: float | None
    n_restarts: int
    of_features: bool  # whether features take the place of samples
    start: np.ndarray | None  # labels to begin with, in the graph's order
    n_jobs: int | None
    tissue: Tissue | None = None


class Scheme(ABC):
    """Builds the graph, judges the modules found in it, and later weighs new samples against them."""

    needs_components: ClassVar[bool] = False

    settings: Settings
    graph: Graph
    ignored: Sequence[str] = ()  # omics that are not used

    @abstractmethod
    def __init__(self, views: Sequence[View], settings: Settings, rng: np.random.Generator) -> None: ...

    @staticmethod
    @abstractmethod
    def default_min_size(n_samples: int) -> int: ...

    @abstractmethod
    def search(self, rng: np.random.Generator) -> State:
        """The modules, before any is judged."""

    @abstractmethod
    def judge(self, state: State, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each module's p-value, and whether it is kept."""

    def freeze(self, state: State, nodes: np.ndarray) -> dict[str, Any]:
        """Plain arrays for `weigh`, under "scheme"; those with a row a sample (see `nodes`) under SAMPLES."""
        return {"scheme": {}}

    @staticmethod
    def weigh(
        model: Mapping[str, Any], views: Sequence[View], n_samples: int, n_jobs: int | None
    ) -> np.ndarray:
        """Omics x new samples x modules: summed edge weights, 0 where an omic is lacking."""
        raise NotImplementedError
