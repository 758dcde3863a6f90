"""From format 2 to format 3."""

import numpy as np

from ..inputs.confounders import without_levels
from ..inputs.reading import Data
from . import slots
from .batch_names import without_names
from .fingerprints import ERASED, named_columns, take_fingerprints
from .format1 import follow_up_now
from .stored import Stored


def convert(data: Data, stored: Stored) -> None:
    entry, method = stored.entry, stored.entry[slots.METHOD]
    # MONET's results named the batches.
    if "confounding" in entry:
        entry["confounding"] = without_levels(data, entry["confounding"])
    if method == "monet" and "model" in entry:
        entry["model"], numbers = without_names(data, entry["model"])
        stored.per_sample |= {} if numbers is None else {"batches": numbers}
    # Only survival kept a trace of the values that it read. Other columns are trusted as they are now.
    take_fingerprints(data, stored, named_columns(entry["params"]))
    if method == "survival" and _has_other_follow_up(data, stored):
        stored.per_sample[slots.FINGERPRINTS][:] = ERASED


def _has_other_follow_up(data: Data, stored: Stored) -> bool:
    if (now := follow_up_now(data, stored.entry["params"])) is None:
        return False
    if (then := stored.per_sample.get("follow_up")) is None:
        return "curves" in stored.entry
    return not np.allclose(then[used := ~np.isnan(then[:, 0])], now[used])
