"""The record of new samples that were placed by a reference."""

from typing import ClassVar

import numpy as np
import pandas as pd

from .record import INDEX, Record


class Classification(Record):
    METHOD = "classify"
    WRITES_COLUMN = True
    MAKES_GROUPS = True
    PER_SAMPLE = ("nearest", "shared")
    NAMED: ClassVar = {"coverage": [INDEX], "groups": [], "markers": ["group"]}

    coverage: pd.DataFrame | None = None  # if the groups are MONET's modules
    groups: np.ndarray | None = None  # if they are not
    adaptation: pd.DataFrame | None = None  # a row for each omic and batch
    markers: pd.DataFrame | None = None  # whether the reference's replicate
    risks: np.ndarray | None = None  # per group: its hazard ratio in the reference
    cause: str | None = None  # the likely one, if most samples are unknown or the calls are in doubt
    omics: np.ndarray | None = None
    # Per sample, as places: the two likeliest groups, and which of `omics` fits the first least.
    nearest: np.ndarray | None = None
    shared: np.ndarray | None = None  # per sample: 1 if it is in the reference too
