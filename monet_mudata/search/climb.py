"""One climb to a local optimum: seeds, greedy actions, and kicks out of the optimum reached."""

import hashlib

import numpy as np

from . import actions
from .actions import Action
from .graph import Graph, new_table, tally
from .state import LONELY, reassign, relocate, state_of, sums_to_modules
from .sweep import sweep

N_SEEDS = 15
FRUITLESS_TRIES = 6


class Climb:
    """A state and the ways to improve it. The loops are compiled; each call into them is short."""

    def __init__(
        self,
        graph: Graph,
        labels: np.ndarray,
        min_size: int,
        seed: int,
        unsplittable: set[bytes] | None = None,
    ) -> None:
        self.graph, self.min_size, self.tolerance = graph, min_size, graph.tolerance
        self.rng = np.random.default_rng(seed)
        # A factored graph is only settled, which never adds a module.
        capacity = graph.n_samples // min_size if graph.is_held else 0
        self.state = state_of(graph, labels, max(capacity, labels.max() + 1) + 1)
        # Climbs often reach the same modules, and can spare each other the peeling.
        self._unsplittable = set() if unsplittable is None else unsplittable

    @property
    def _has_room(self) -> bool:
        return not self.state.sizes.all()

    def plant_seeds(self) -> None:
        """A seed is a random lonely sample and its best lonely neighbours over all omics.

        The paper takes a fifteenth of the samples. Most climbs here allow more, and arrive sooner.
        """
        size = max(self.graph.n_samples // int(self.rng.choice([N_SEEDS, 4, 1])) + 1, self.min_size)
        every_omic = np.ones(self.graph.n_omics)
        failures = 0
        while failures < FRUITLESS_TRIES and self._has_room:
            lonely = self.state.members(LONELY)
            if len(lonely) < self.min_size:
                break
            failures += not self._plant(lonely, every_omic, size)

    def _plant(self, candidates: np.ndarray, omics: np.ndarray, size: int) -> bool:
        graph, state = self.graph, self.state
        at = self.rng.integers(len(candidates))
        alone = new_table(graph, 1)
        tally(graph, alone, candidates[at], 0, 1.0)
        edges = (
            omics @ sums_to_modules(graph, alone, candidates, np.full(len(candidates), LONELY), 1)[:, :, 0]
        )
        edges[at] = np.inf
        drawn = np.flatnonzero(edges > 0)
        if len(drawn) < self.min_size:
            return False
        if len(drawn) > size:
            drawn = drawn[np.argsort(-edges[drawn], kind="stable")[:size]]
        actions.perform(graph, state, Action(0, candidates[drawn], None))
        return True

    def move_samples(self) -> None:
        """Sweep until no sample has a better place."""
        # In a large graph memory order matters more than a fresh order does.
        n = self.graph.n_samples
        order = self.rng.permutation(n) if n < 2**14 else np.arange(n)
        sums = np.empty_like(self.state.weights)
        while sweep(self.graph, self.state, order, self.min_size, self.tolerance, sums)[1]:
            pass

    def settle(self) -> None:
        """Apply the cheap actions until none gains."""
        while True:
            self.move_samples()
            if not self.dissolve_unfit() and not self._take(actions.merge(self.graph, self.state)):
                return

    def ascend(self) -> None:
        """Apply every action until none gains."""
        while True:
            self.settle()
            if not (self._gather_lonely() or self._split() or self._discard()):
                return

    def explore(self) -> bool:
        """Disturb the optimum and settle again until that stops paying. Returns whether it ever did."""
        failures, gained = 0, False
        while failures < FRUITLESS_TRIES and len(self.state.modules):
            labels, objective = self.state.labels.copy(), self.state.objective
            self._kick()
            self.settle()
            if self.state.objective > objective + self.tolerance:
                failures, gained = 0, True
            else:
                reassign(self.graph, self.state, labels)
                failures += 1
        return gained

    def _kick(self) -> None:
        graph, state = self.graph, self.state
        if self.rng.random() < 1 / 3 or not self._has_room:
            relocate(graph, state, state.members(self.rng.choice(state.modules)), LONELY)
        else:
            omics = self.rng.random(graph.n_omics) < 0.5
            omics[self.rng.integers(graph.n_omics)] = True
            self._plant(np.arange(graph.n_samples), omics.astype(float), graph.n_samples)
            self.dissolve_unfit()

    def _take(self, action: Action) -> bool:
        if action.gain <= self.tolerance or (action.targets is None and not self._has_room):
            return False
        actions.perform(self.graph, self.state, action)
        return True

    def _gather_lonely(self) -> bool:
        return self._take(actions.gather_lonely(self.graph, self.state, self.min_size))

    def _split(self) -> bool:
        gained = False
        for module in self.state.modules:
            members = hashlib.blake2b(self.state.members(module)).digest()
            if members in self._unsplittable:
                continue
            if self._take(actions.split(self.graph, self.state, module, self.min_size)):
                gained = True
            else:
                self._unsplittable.add(members)
        return gained

    def _discard(self) -> bool:
        return any(self._take(actions.discard(self.graph, self.state, m)) for m in self.state.modules)

    def dissolve_unfit(self) -> bool:
        """Make lonely the members of modules that are too small or cover no omic."""
        state = self.state
        unfit = (state.sizes < self.min_size) | (state.weights.max(axis=0) <= self.tolerance)
        modules = np.flatnonzero(unfit & (state.sizes > 0)).tolist()
        for module in modules:
            relocate(self.graph, state, state.members(module), LONELY)
        return len(modules) > 0

    def reach_count(self, count: int) -> None:
        """Take the least harmful actions until there are `count` modules, or none is possible."""
        graph, state = self.graph, self.state
        for _ in range(2 * abs(len(state.modules) - count)):
            if len(state.modules) > count:
                choices = [actions.merge(graph, state)]
                choices += [actions.discard(graph, state, module) for module in state.modules]
            elif len(state.modules) < count and self._has_room:
                choices = [actions.gather_lonely(graph, state, self.min_size)]
                choices += [actions.split(graph, state, module, self.min_size) for module in state.modules]
            else:
                break
            actions.perform(graph, state, max(choices, key=lambda action: action.gain))
            self.move_samples()
            self.dissolve_unfit()
