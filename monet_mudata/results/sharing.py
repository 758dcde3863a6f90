"""What a file must not hold: traces of samples and columns that the object no longer has."""

import numpy as np

from ..inputs.reading import Data
from ..weighting.scheme import UNLINKED_SAMPLES
from . import slots
from .fingerprints import ERASED, compare_columns
from .migrations import D, is_outdated, upgraded_copy
from .stored import Stored


def shareable(data: D) -> D:
    """`data` in the current format and without such traces. It is copied if that changes anything."""
    work = upgraded_copy(data) if is_outdated(data) else data
    for key, entry in slots.entries(work).items():
        if not np.array_equal(entry[slots.VERSION], slots.FORMAT_VERSION):  # damaged, or of a later release
            continue
        stored = Stored.get(work, key)
        if _erase_fingerprints(work, stored) | _drop_other_samples(work, stored):
            work = upgraded_copy(data) if work is data else work
            stored.put(work)
    return work


def _erase_fingerprints(data: Data, stored: Stored) -> bool:
    """The former values of a deleted or changed column could be guessed from them."""
    is_same = np.array(list(compare_columns(data, stored).values()), bool)
    if is_same.all() or (taken := stored.per_sample.get(slots.FINGERPRINTS)) is None:
        return False
    stored.per_sample[slots.FINGERPRINTS] = np.where(is_same, taken, np.float32(ERASED))
    return True


def _drop_other_samples(data: Data, stored: Stored) -> bool:
    """Earlier formats kept follow-up, profiles and genes' extremes in `uns`, which follows no subset."""
    entry, codes = stored.entry, stored.per_sample.get(slots.LABELS)
    n_left = len(getattr(data, stored.axis)) if codes is None else np.count_nonzero(~np.isnan(codes))
    if n_left >= entry.get(slots.GROUPING, {}).get("n_samples", 0):
        return False
    if "curves" in entry:
        entry["groups"] = entry["groups"].drop(columns="median")
        del entry["curves"]
        return True
    if tensor := entry.get("model", {}).get("tensor"):
        from ..monti.stored import with_round_extremes  # only now, as it loads numba

        old = tensor["preparations"]
        levels = {omic: with_round_extremes(level) for omic, level in old.items()}
        entry["model"] = {**entry["model"], "tensor": {**tensor, "preparations": levels}}
        return any(
            not np.array_equal(levels[omic]["gene_range"], old[omic]["gene_range"], True) for omic in old
        )
    return UNLINKED_SAMPLES in entry.get("model", {}) and bool(entry.pop("model"))
