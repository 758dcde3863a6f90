"""What was done, with which options and software."""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from .._surface import slots
from .._surface.reading import modalities
from ..omics.normalise import RECIPES
from ..tl._findings import INPUTS, finding_key
from .blocks import Block, Column, Section, Table, count, listing
from .study import Study, results_of

LIBRARIES = (
    "mudata",
    "anndata",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "statsmodels",
    "numba",
    "matplotlib",
)

MONET_PAPER = (
    "Rappoport N, Safra R, Shamir R (2020). MONET: Multi-omic module discovery by omic selection. "
    "PLoS Computational Biology 16:e1008182."
)
MONTI_PAPER = (
    "Jung et al. (2021). MONTI: A multi-omics non-negative tensor decomposition framework for gene-level "
    "integrative analysis. Frontiers in Genetics 12:682841."
)

WEIGHTINGS = {
    "adaptive": "by how often the two share a cluster that is cohesive in that omic (monet-mudata's adaptive "
    "weighting, which is not the paper's)",
    "consensus": "by how often NEMO clusters the two together in subsamples (the paper's consensus "
    "weighting)",
    "gmm": "by the log odds of a Gaussian mixture over correlations",
}
FINDINGS = {
    "stability": "For stability, MONET was rerun with the same options on random subsets, and each module "
    "was matched to the rerun's module with the highest Jaccard index.",
    "cross_validate": "In cross-validation, MONET was rerun without each fold, which was then classified. "
    "Agreement is the adjusted Rand index, with each lonely sample a cluster of its own.",
    "drop_omics": "In the omic-dropping experiment, MONET was rerun after random samples lost an omic.",
    "survival": "Survival was compared by the log-rank test, with p-values from permutations of the labels, "
    "since the usual approximation overstates significance in small groups. The Cox model uses Efron's rule "
    "for ties, and its p-values are asymptotic.",
    "clinical": "Labels and mutations were tested by chi-square and numbers by Kruskal-Wallis, both by "
    "permutation. The effect is Cramér's V or epsilon.",
    "markers": "Markers were tested against the other groups by the more cautious of Student's and Welch's "
    "t-tests (Fisher's exact test for 0/1 data). Unless the options say otherwise, counts were first freed "
    "of sequencing depth, and unlogged values logged.",
    "enrichment": "Gene sets were tested by the hypergeometric test, against the measured genes.",
}
CORRECTED = ("survival", "clinical", "markers", "enrichment")


def methods(study: Study) -> Section:
    return Section("Methods", list(_methods(study)))


def references(study: Study) -> list[str]:
    return [MONET_PAPER, *([MONTI_PAPER] if results_of(study.data, "monti") else [])]


def _methods(study: Study) -> Iterator[Block]:
    if study.monet is None:
        yield (
            f"The groups are those of the column “{study.groupby}”. The tests follow Rappoport et al. (2020)."
        )
    else:
        weighted = WEIGHTINGS.get(
            str(study.monet[slots.PARAMS]["weighting"]), "by weights that the analyst supplied"
        )
        yield (
            "Modules were found by MONET (Rappoport et al. 2020). In each omic, every pair of "
            f"{study.member}s is weighted {weighted}. MONET then looks for disjoint modules, each with its "
            f"own omics, whose total weight is greatest. A {study.member} that adds weight to no module is "
            "lonely."
        )
    yield _omics(study)
    done = [method for method in FINDINGS if study.has(method)]
    yield from (FINDINGS[method] for method in done)
    if set(done).intersection(CORRECTED):
        yield (
            "A q-value is a p-value corrected for many tests by Benjamini and Hochberg's method. Samples "
            f"without a {study.group} or a value were left out of each test."
        )
    if results_of(study.data, "monti"):
        yield (
            "MONTI (Jung et al. 2021) decomposes a gene by sample by omic tensor into non-negative features, "
            "selects each group's features by L1 regression, and trains a perceptron on their genes."
        )
    keys = [study.groupby] * (study.monet is not None) + [
        finding_key(study.groupby, method) for method in done
    ]
    keys += results_of(study.data, "monti") + results_of(study.data, "monti_cv")
    options = [(key, *option) for key in keys for option in _options(study.data.uns[key])]
    if options:
        columns = [Column("Result", "result"), Column("Option", "option"), Column("Value", "value")]
        table = pd.DataFrame(options, columns=[column.name for column in columns])
        yield Table("All options", columns, table, folded=True)
    libraries = listing((f"{name} {version(name)}" for name in LIBRARIES), len(LIBRARIES))
    yield (
        f"This page was made by monet-mudata {__version__} on Python {platform.python_version()}, with "
        f"{libraries}."
    )


def _omics(study: Study) -> Table:
    omics = modalities(study.data)
    table = pd.DataFrame(
        [(name, *adata.shape) for name, adata in omics.items()], columns=["omic", "n", "features"]
    )
    columns = [Column("Omic", "omic"), Column("Samples", "n", count), Column("Features", "features", count)]
    if study.monet is not None:
        table["recipe"] = [_preparation(name, study.monet[slots.PARAMS]) for name in omics]
        columns.append(Column("Prepared for MONET", "recipe"))
    return Table("", columns, table)


def _preparation(omic: str, params: Mapping[str, Any]) -> str:
    if omic not in params["mods"]:
        return "not used"
    if omic not in params["preprocessing"]:
        return "precomputed weights"
    matrix = params["use_rep"].get(omic) or params["layer"].get(omic)
    treatment = f"{f'{matrix}, ' if matrix else ''}{RECIPES[params['preprocessing'][omic]]}"
    return treatment + ("; ignored, as it shows no structure" if omic in params.get("ignored", ()) else "")


def _options(result: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    params = dict(result[slots.PARAMS])
    if INPUTS in result:
        params |= result[INPUTS].set_index("omic").to_dict()
    for name, value in sorted(params.items()):
        if isinstance(value, Mapping):
            value = [f"{omic}: {own}" for omic, own in sorted(value.items()) if own != ""]
        if text := ", ".join(filter(None, map(str, np.ravel(value)))):
            yield name, text
