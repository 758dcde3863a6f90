"""What was done, with which options and software."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

import numpy as np
import pandas as pd

from .. import __version__
from ..results import Record
from ..results.store import load
from .analysis import Analysis
from .blocks import Block, Column, Section, Table, listing
from .study import Study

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
    options = [(key, *option) for key in keys for option in _options(load(study.data, key, Record))]
    if options:
        columns = [Column("Result", "result"), Column("Option", "option"), Column("Value", "value")]
        table = pd.DataFrame(options, columns=[column.name for column in columns])
        yield Table("All options", columns, table, folded=True)
    libraries = listing((f"{name} {version(name)}" for name in LIBRARIES), len(LIBRARIES))
    yield (
        f"This page was made by monet-mudata {__version__} on Python {platform.python_version()}, with "
        f"{libraries}."
    )


def _options(result: Record) -> Iterator[tuple[str, str]]:
    read = {} if result.inputs is None else result.inputs.set_index("omic").to_dict()
    params = read | dict(result.params)
    for name, value in sorted(params.items()):
        if isinstance(value, Mapping):
            value = [f"{omic}: {own}" for omic, own in sorted(value.items()) if own != ""]
        if text := ", ".join(filter(None, map(str, np.ravel(value)))):
            yield name, text
