"""MONET's options, checked before any work."""

from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from .._runtime.messages import examples
from ..omics.cohort import Cohort, per_omic
from ..weighting.adaptive import Adaptive
from ..weighting.consensus import Consensus
from ..weighting.given import Given
from ..weighting.mixture import Mixture
from ..weighting.scheme import Scheme, Settings

if TYPE_CHECKING:
    from .estimator import Monet

CUSTOM = "custom"
SCHEMES: dict[str, type[Scheme]] = {
    "adaptive": Adaptive,
    "consensus": Consensus,
    "gmm": Mixture,
    "precomputed": Given,
}


def weighting_name(weighting: object) -> str:
    return CUSTOM if callable(weighting) else str(weighting)


def scheme_named(weighting: object) -> type[Scheme]:
    if callable(weighting):
        return Given
    if not isinstance(weighting, str) or weighting not in SCHEMES:
        raise ValueError(f"`weighting` must be {examples(SCHEMES, 4)} or a function, not {weighting!r}.")
    return SCHEMES[weighting]


def check_options(options: "Monet", scheme: type[Scheme], cohort: Cohort) -> Settings:
    n = int(np.count_nonzero(np.bincount(np.concatenate(list(cohort.positions.values())))))
    min_size = scheme.default_min_size(n) if options.min_size is None else options.min_size
    _require_count("min_size", min_size, 2)
    _require_count("n_restarts", options.n_restarts, 1)
    _require_positive("resolution", options.resolution)
    if n <= min_size:
        raise ValueError(
            f"There are too few samples: finding modules of min_size={min_size} takes more than {n}."
        )
    if options.resolution != 1 and (scheme is not Adaptive or options.n_modules is not None):
        raise ValueError(
            "`resolution` goes with weighting='adaptive' and without `n_modules`. See also `offset`."
        )
    if options.n_modules is not None:
        _require_count("n_modules", options.n_modules, 2)
        if options.n_modules * min_size > n:
            raise ValueError(
                f"{n:,} samples cannot fill n_modules={options.n_modules} modules of at least "
                f"min_size={min_size}. Lower one of the two."
            )
    if options.offset is not None:
        if not isinstance(options.offset, Real) or not np.isfinite(options.offset):
            raise ValueError(f"`offset` must be a number, not {options.offset!r}.")
        if scheme is Adaptive and not 0 < options.offset < 1:
            raise ValueError(f"`offset` is a share of the partitions, between 0 and 1, not {options.offset}.")
    weights = per_omic(options.omic_weights, cohort.omics, "omic_weights", 1.0)
    for name, weight in weights.items():
        _require_positive(f"omic_weights[{name!r}]", weight)
    by_name = np.array([weights[name] for name in sorted(weights)], dtype=float)
    return Settings(
        len(cohort.samples),
        by_name,
        int(min_size),
        options.n_modules,
        options.resolution,
        options.offset,
        options.n_jobs,
    )


def _require_count(option: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"`{option}` must be a whole number of at least {least}, not {value!r}.")


def _require_positive(option: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"`{option}` must be a positive number, not {value!r}.")
