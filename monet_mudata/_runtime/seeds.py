"""Random state, in a form that can be stored and handed to tasks."""

import numpy as np

Seed = int | np.random.Generator | None


def draw_seeds(rng: np.random.Generator, count: int) -> list[int]:
    """One seed a task, so that no result depends on the order in which tasks run."""
    return [int(seed) for seed in rng.integers(2**31 - 1, size=count)]


def as_seed(rng: Seed) -> int:
    """The integer that reproduces a run: `rng` itself, or one drawn from it."""
    if isinstance(rng, int | np.integer):
        if rng < 0:
            raise ValueError(f"rng must not be negative, but is {rng}.")
        return int(rng)
    if rng is not None and not isinstance(rng, np.random.Generator):
        raise ValueError(f"`rng` must be a whole number or a NumPy Generator, not {rng!r}.")
    return draw_seeds(np.random.default_rng(rng), 1)[0]
