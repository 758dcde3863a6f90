"""The one owner of what is stored in a MuData.

A tool calls `claim` before its work and `write` after it. Everything else gets a typed record from
`read`, which is in the current format, has the groups' current names, and is not out of date.
"""

from .classification import Classification as Classification
from .findings import Abundance as Abundance
from .findings import Clinical as Clinical
from .findings import CrossValidation as CrossValidation
from .findings import Enrichment as Enrichment
from .findings import Experiment as Experiment
from .findings import Markers as Markers
from .findings import OmicDropping as OmicDropping
from .findings import Stability as Stability
from .findings import Survival as Survival
from .levels import Levels as Levels
from .migrations import upgrade as upgrade
from .migrations import upgraded_copy as upgraded_copy
from .monet import MonetResult as MonetResult
from .monti import GeneTensor as GeneTensor
from .monti import MontiCV as MontiCV
from .monti import MontiEvaluation as MontiEvaluation
from .monti import MontiOmicSubsets as MontiOmicSubsets
from .monti import MontiRank as MontiRank
from .monti import MontiResult as MontiResult
from .monti import MontiScreen as MontiScreen
from .monti import MontiSearch as MontiSearch
from .ownership import claim as claim
from .ownership import is_on_loan as is_on_loan
from .ownership import users_columns as users_columns
from .panel import Panel as Panel
from .record import Record as Record
from .renaming import rename_groups as rename_groups
from .staleness import StaleResult as StaleResult
from .store import find as find
from .store import keys_of as keys_of
from .store import load as load
from .store import monet_run as monet_run
from .store import read as read
from .store import read_columns as read_columns
from .store import write as write
