"""A perceptron with one hidden layer, on the feature genes' values in every omic."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

HIDDEN_UNITS = 32
WEIGHT_DECAY = 2.0
MAX_ITER = 100
# The share of the loss that is taken with one omic hidden, to prepare for samples that lack one.
HIDDEN_OMIC_SHARE = 0.2


@dataclass(frozen=True)
class Perceptron:
    """Input i is gene `genes[i]` in omic `omics[i]`, ordered by omic."""

    omics: np.ndarray
    genes: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def probabilities(self, tensor: np.ndarray) -> np.ndarray:
        """Samples x groups; NaN for a sample that has none of the inputs."""
        values = tensor[self.omics, :, self.genes].T
        hidden = np.tanh(self.standardised(values) @ self.hidden_weights + self.hidden_bias)
        chances = softmax(hidden @ self.output_weights + self.output_bias, axis=1).astype(np.float32)
        chances[np.isnan(values).all(axis=1)] = np.nan
        return chances

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """A missing input becomes its mean, which adds nothing to any hidden unit."""
        return np.nan_to_num((values - self.centre) / self.scale, copy=False)


def fit_perceptron(
    tensor: np.ndarray, inputs: np.ndarray, codes: np.ndarray, n_groups: int, seed: int
) -> Perceptron:
    """Train on the entries marked in the omics x genes `inputs`, for the samples with a code of 0 or more."""
    omics, genes = np.nonzero(inputs)
    values = tensor[omics, :, genes].T
    rng = np.random.default_rng(seed)
    shapes = [(len(genes), HIDDEN_UNITS), (HIDDEN_UNITS,), (HIDDEN_UNITS, n_groups), (n_groups,)]
    start = [rng.normal(scale=0.01 if at == 0 else 0.2, size=shape) for at, shape in enumerate(shapes)]
    # Samples get about unit length, so that one weight decay suits any number of inputs.
    scale = np.nanstd(values, axis=0) * np.float32(len(genes) ** 0.5)
    untrained = Perceptron(omics, genes, np.nanmean(values, axis=0), scale, *start)
    usable = (codes >= 0) & ~np.isnan(values).all(axis=1)
    if not usable.any():
        return untrained
    objective = Objective(untrained.standardised(values[usable]), omics, codes[usable], shapes)
    flat = np.concatenate([part.ravel() for part in start])
    found = minimize(
        objective, flat, jac=True, method="L-BFGS-B", options={"maxiter": MAX_ITER, "ftol": 1e-6}
    )
    names = ("hidden_weights", "hidden_bias", "output_weights", "output_bias")
    return replace(untrained, **dict(zip(names, objective.unpack(found.x), strict=True)))


class Objective:
    """Cross-entropy in which every group counts equally, plus weight decay; with its gradient."""

    def __init__(self, values: np.ndarray, omics: np.ndarray, codes: np.ndarray, shapes: list) -> None:
        self.values, self.shapes = np.ascontiguousarray(values.T), shapes
        edges = [*np.unique(omics, return_index=True)[1], len(omics)]
        self.spans = list(map(slice, edges, edges[1:]))
        sizes = np.bincount(codes)
        weights = len(codes) / np.count_nonzero(sizes) / sizes[codes]
        # A view of the samples shows all omics, or all but one.
        n_omics = len(self.spans)
        shown, shares = np.ones((1, n_omics)), [1.0]
        if n_omics > 1:
            shown = np.vstack([shown, 1 - np.eye(n_omics)])
            shares = [1 - HIDDEN_OMIC_SHARE, *[HIDDEN_OMIC_SHARE / n_omics] * n_omics]
        self.shown = shown.astype(values.dtype)
        # Samples lie along the last axis throughout, so that sums over the few groups vectorise.
        self.weights = np.outer(shares, weights)[:, None].astype(values.dtype)
        self.targets = self.weights * (codes == np.arange(shapes[-1][0])[:, None])

    def unpack(self, flat: np.ndarray) -> list[np.ndarray]:
        parts = np.split(
            flat.astype(self.values.dtype), np.cumsum([np.prod(shape) for shape in self.shapes[:-1]])
        )
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def __call__(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        first, first_bias, second, second_bias = self.unpack(flat)
        by_omic = np.stack([first[span].T @ self.values[span] for span in self.spans])
        hidden = np.tensordot(self.shown, by_omic, 1)
        hidden += first_bias[:, None]
        logs = log_softmax(second.T @ np.tanh(hidden, out=hidden) + second_bias[:, None], axis=1)
        decay = sum(np.square(part).sum(dtype=np.float64) for part in (first, second))
        loss = WEIGHT_DECAY / 2 * decay - (self.targets * logs).sum(dtype=np.float64)

        at_output = self.weights * np.exp(logs) - self.targets
        at_second, at_hidden = (hidden @ at_output.mT).sum(axis=0), second @ at_output
        at_hidden *= np.subtract(1, np.square(hidden, out=hidden), out=hidden)
        at_omics = np.tensordot(self.shown.T, at_hidden, 1)
        at_first = np.vstack(
            [self.values[span] @ at.T for span, at in zip(self.spans, at_omics, strict=True)]
        )
        gradients = (
            at_first + WEIGHT_DECAY * first,
            at_hidden.sum(axis=(0, 2)),
            at_second + WEIGHT_DECAY * second,
            at_output.sum(axis=(0, 2)),
        )
        return float(loss), np.concatenate([part.ravel() for part in gradients], dtype=np.float64)
