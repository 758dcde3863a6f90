"""The record of a small assay."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .record import Record


class Panel(Record):
    METHOD = "panel"
    NAMED: ClassVar = {"groups": [], "chosen": ["group"]}

    groups: np.ndarray
    chosen: pd.DataFrame  # the features; R keeps that name for a result's `var`
    accuracy: pd.DataFrame  # a row a size
    model: Mapping[str, Any]
