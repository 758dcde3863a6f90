"""The record of a small assay."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .record import Record


@dataclass(frozen=True, kw_only=True, eq=False)
class Panel(Record):
    METHOD = "panel"
    NAMED: ClassVar = {"groups": [], "features": ["group"]}

    groups: np.ndarray
    features: pd.DataFrame
    accuracy: pd.DataFrame  # a row a size
    model: Mapping[str, Any]
