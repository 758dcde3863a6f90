"""What was done, with which options and software."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from .. import __version__
from .analysis import Analysis
from .blocks import Block, Column, Section, Table, listing
from .options import options_table
from .study import Study

LIBRARIES = (
    "mudata",
    "anndata",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "numba",
    "matplotlib",
)


def methods(study: Study, shown: Sequence[Analysis]) -> Section:
    return Section("Methods", list(_methods(study, shown)))


def _methods(study: Study, shown: Sequence[Analysis]) -> Iterator[Block]:
    for analysis in shown:
        yield from analysis.methods(study)
    if any(analysis.has_q_values for analysis in shown):
        yield (
            "A q-value is a p-value corrected for many tests by Benjamini and Hochberg's method. Samples "
            f"without a {study.group} or a value were left out of each test."
        )
    keys = [key for analysis in shown for key in analysis.keys(study)]
    if len(options := options_table(study.data, keys)):
        yield Table(
            "All options", [Column(name.capitalize(), name) for name in options], options, folded=True
        )
    libraries = listing((f"{name} {version(name)}" for name in LIBRARIES), len(LIBRARIES))
    yield (
        f"This page was made by monet-mudata {__version__} on Python {platform.python_version()}, with "
        f"{libraries}."
    )
