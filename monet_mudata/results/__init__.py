"""The one owner of what is stored in a MuData.

A tool calls `claim` before its work and `write` after it. Everything else gets a typed record from
`read`, which is in the current format, has the groups' current names, and is not out of date.
"""

from .classification import Classification
from .findings import (
    Abundance,
    Clinical,
    CrossValidation,
    Enrichment,
    Experiment,
    Markers,
    OmicDropping,
    Stability,
    Survival,
)
from .levels import Levels
from .migrations import upgrade, upgraded_copy
from .monet import MonetResult
from .monti import (
    GeneTensor,
    MontiCV,
    MontiEvaluation,
    MontiOmicSubsets,
    MontiRank,
    MontiResult,
    MontiScreen,
    MontiSearch,
)
from .ownership import claim, is_on_loan, users_columns
from .panel import Panel
from .record import Record
from .renaming import rename_groups
from .staleness import StaleResult
from .store import find, keys_of, load, monet_run, read, read_columns, write

__all__ = [
    "Abundance",
    "Classification",
    "Clinical",
    "CrossValidation",
    "Enrichment",
    "Experiment",
    "GeneTensor",
    "Levels",
    "Markers",
    "MonetResult",
    "MontiCV",
    "MontiEvaluation",
    "MontiOmicSubsets",
    "MontiRank",
    "MontiResult",
    "MontiScreen",
    "MontiSearch",
    "OmicDropping",
    "Panel",
    "Record",
    "Stability",
    "StaleResult",
    "Survival",
    "claim",
    "find",
    "is_on_loan",
    "keys_of",
    "load",
    "monet_run",
    "read",
    "read_columns",
    "rename_groups",
    "upgrade",
    "upgraded_copy",
    "users_columns",
    "write",
]
