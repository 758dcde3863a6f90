"""The two simulations of the MONET paper (Rappoport, Safra and Shamir 2020)."""

import numpy as np
import pandas as pd
from mudata import MuData

from .._runtime.seeds import Seed
from ..io.assembly import assemble, named_omic

N_FEATURES = 500
MODULES = ["1", "2", "3", "4", "5"]
OUTLIER = -1


def simulated_partial_modules(rng: Seed = 0) -> MuData:
    """The paper's first simulation: modules that exist in only one of two omics.

    Five modules of 60 samples and five outliers, in two omics of 500 features. Module 1 covers only
    ``omic1``, module 2 only ``omic2``, and the others both. In an omic that it covers, a module is standard
    normal noise with a quarter of the features raised by 1. In the other, each of its samples has its own
    raised quarter and twice the noise. Outliers have no raised feature.

    Parameters
    ----------
    rng
        Seed or generator.

    Returns
    -------
    MuData
        ``obs["truth"]`` holds the module, and is missing for the outliers.
    """
    generator = np.random.default_rng(rng)
    modules = np.repeat([0, 1, 2, 3, 4, OUTLIER], [60, 60, 60, 60, 60, 5])
    quarter = np.array([0, 0, 1, 2, 3, -1])[modules]
    omics = []
    for absent in (1, 0):
        means = _raised(quarter, N_FEATURES // 4)
        means[modules == absent] = generator.permuted(means[modules == absent], axis=1)
        spread = np.select([modules == absent, modules == OUTLIER], [2, np.sqrt(0.1)], default=1)
        omics.append(generator.normal(means, spread[:, None]))
    return _cohort(omics, modules)


def simulated_nested_modules(rng: Seed = 0) -> MuData:
    """The paper's second simulation: modules that only some omics tell apart.

    Five modules of 30 samples, in three omics of 500 standard normal features, some of them raised by 1.
    ``omic1`` sets module 1 apart from the other four, which it cannot tell apart. Each module has 20 raised
    features of its own in ``omic2``, a weak signal, and 40 in ``omic3``.

    Parameters
    ----------
    rng
        Seed or generator.

    Returns
    -------
    MuData
        ``obs["truth"]`` holds the module.
    """
    generator = np.random.default_rng(rng)
    modules = np.repeat(np.arange(5), 30)
    means = [_raised(np.minimum(modules, 1), 100), _raised(modules, 20), _raised(modules, 40)]
    return _cohort([generator.normal(mean) for mean in means], modules)


def _raised(stretch: np.ndarray, width: int) -> np.ndarray:
    """For each sample, 1 in its own stretch of `width` features and 0 in the rest."""
    return (np.arange(N_FEATURES) // width == stretch[:, None]).astype(float)


def _cohort(matrices: list[np.ndarray], modules: np.ndarray) -> MuData:
    samples = [f"sample{number}" for number in range(len(modules))]
    omics = {}
    for number, values in enumerate(matrices, start=1):
        features = [f"omic{number}_feature{feature}" for feature in range(N_FEATURES)]
        omics[f"omic{number}"] = named_omic(values.astype(np.float32), samples, features)
    truth = pd.Categorical.from_codes(modules, MODULES)
    return assemble(omics, pd.DataFrame({"truth": truth}, index=samples))
