"""MONET's options, checked before any work."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._runtime.messages import examples
from .._runtime.options import number_in, whole_number
from ..omics.cohort import Cohort, per_omic
from ..weighting.adaptive import Adaptive
from ..weighting.consensus import Consensus
from ..weighting.given import Given
from ..weighting.mixture import Mixture
from ..weighting.scheme import Scheme, Settings

Weighting = str | Callable[[np.ndarray], np.ndarray]

CUSTOM = "custom"
IGNORED = "ignored, as it shows no groups, or agrees with none of the other omics"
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


def check_options(options: Mapping[str, Any], cohort: Cohort, start: np.ndarray | None) -> Settings:
    """`options` are the estimator's parameters."""
    scheme = scheme_named(options["weighting"])
    n = int(np.count_nonzero(np.bincount(np.concatenate(list(cohort.positions.values())))))
    min_size, n_modules, offset = options["min_size"], options["n_modules"], options["offset"]
    min_size = scheme.default_min_size(n) if min_size is None else whole_number(min_size, "min_size", 2)
    resolution = number_in(options["resolution"], "resolution", 0, above=True)
    if n <= min_size:
        raise ValueError(
            f"There are too few samples: finding modules of min_size={min_size} takes more than {n}."
        )
    if resolution != 1 and (scheme is not Adaptive or n_modules is not None):
        raise ValueError(
            "`resolution` goes with weighting='adaptive' and without `n_modules`. See also `offset`."
        )
    if n_modules is not None:
        n_modules = whole_number(n_modules, "n_modules", 2)
        if n_modules * min_size > n:
            raise ValueError(
                f"{n:,} samples cannot fill n_modules={n_modules} modules of at least "
                f"min_size={min_size}. Lower one of the two."
            )
    if scheme is not Adaptive and any(omic.terms.places is not None for omic in cohort.omics.values()):
        raise ValueError("`spatial_key` goes with weighting='adaptive'.")
    if options["n_neighbors"] is not None:
        whole_number(options["n_neighbors"], "n_neighbors")
    if offset is not None:
        bounds = (0, 1) if scheme is Adaptive else (-np.inf, np.inf)
        offset = number_in(offset, "offset", *bounds, above=True, below=True)
    weights = per_omic(options["omic_weights"], cohort.omics, "omic_weights", 1.0)
    by_name = [number_in(weights[name], f"omic_weights[{name!r}]", 0, above=True) for name in sorted(weights)]
    return Settings(
        n_samples=len(cohort.samples),
        omic_weights=np.array(by_name),
        min_size=min_size,
        n_modules=n_modules,
        resolution=resolution,
        offset=offset,
        n_restarts=whole_number(options["n_restarts"], "n_restarts"),
        of_features=any(omic.is_transposed for omic in cohort.omics.values()),
        start=start,
        n_jobs=options["n_jobs"],
    )
