"""What a weighting scheme is given, and what it offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..search.graph import Graph
from ..search.state import State


class View(NamedTuple):
    """One prepared omic. It may hold no sample at all."""

    name: str
    positions: np.ndarray  # where each row stands among all samples
    values: np.ndarray
    residuals: np.ndarray
    is_correlated: bool = True
    reliability: float = 1.0


@dataclass(frozen=True)
class Settings:
    n_samples: int
    omic_weights: np.ndarray
    min_size: int
    n_modules: int | None
    resolution: float
    offset: float | None
    n_jobs: int | None


class Scheme(ABC):
    """Builds the graph, judges the modules found in it, and later weighs new samples against them."""

    needs_components: ClassVar[bool] = False

    settings: Settings
    graph: Graph
    core: np.ndarray | None = None  # the samples that restarts run on; None for all
    ignored: Sequence[str] = ()  # omics in which there is nothing to find

    @abstractmethod
    def __init__(self, views: Sequence[View], settings: Settings, rng: np.random.Generator) -> None: ...

    @staticmethod
    @abstractmethod
    def default_min_size(n_samples: int) -> int: ...

    @abstractmethod
    def judge(self, state: State, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each module's p-value, and whether it is kept."""

    def freeze(self, state: State) -> dict[str, Any]:
        """Plain arrays for `weigh`."""
        return {}

    @staticmethod
    def weigh(
        model: Mapping[str, Any], views: Sequence[View], n_samples: int, n_jobs: int | None
    ) -> np.ndarray:
        """Omics x new samples x modules: summed edge weights, 0 where an omic is lacking."""
        raise NotImplementedError


def measured_in(views: Sequence[View], n_samples: int) -> np.ndarray:
    measured = np.zeros((n_samples, len(views)), bool)
    for omic, view in enumerate(views):
        measured[view.positions, omic] = True
    return measured
