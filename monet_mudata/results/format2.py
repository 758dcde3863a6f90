"""From format 2 to format 3."""

import numpy as np

from ..inputs.reading import Data
from . import slots
from .fingerprints import ERASED, named_columns, take_fingerprints
from .format1 import follow_up_now
from .monet import MonetResult, from_format_2
from .stored import Stored


def convert(data: Data, stored: Stored) -> None:
    if stored.entry[slots.METHOD] == MonetResult.METHOD:
        from_format_2(data, stored)
    # Only survival kept a trace of the values that it read. Other columns are trusted as they are now.
    take_fingerprints(data, stored, named_columns(stored.entry["params"]))
    if stored.entry[slots.METHOD] == "survival" and _has_other_follow_up(data, stored):
        stored.per_sample[slots.FINGERPRINTS][:] = ERASED


def _has_other_follow_up(data: Data, stored: Stored) -> bool:
    if (now := follow_up_now(data, stored.entry["params"])) is None:
        return False
    if (then := stored.per_sample.get("follow_up")) is None:
        return "curves" in stored.entry
    return not np.allclose(then[used := ~np.isnan(then[:, 0])], now[used])
