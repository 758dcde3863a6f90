"""A call replaces only what an earlier call of its own kind wrote."""

import numpy as np
import pandas as pd
import pytest
from analysed_cohort import cohort

import monet_mudata as mm

MONTI = {"mods": "rna", "rank": 4}
CALLS = {
    "monet": lambda data, _, key: mm.tl.monet(data, key_added=key),
    "monti": lambda data, _, key: mm.tl.monti(data, "monet", key_added=key, **MONTI),
    "monti_cv": lambda data, _, key: mm.tl.monti_cv(data, "monet", key_added=key, n_folds=2, **MONTI),
    "stability": lambda data, _, key: mm.tl.stability(data, n_resamples=1, key_added=key),
    "markers": lambda data, _, key: mm.tl.markers(data, key_added=key),
    "by monet": lambda data, other, key: mm.tl.classify(data, other, key_added=key),
    "by monti": lambda data, other, key: mm.tl.classify(data, other, key="monti", key_added=key),
}


def listing(data):
    return {(slot, name) for slot in ("obs", "obsm", "uns") for name in getattr(data, slot)}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_no_slot_of_the_users_is_replaced(original, call):
    written = original.copy()
    call(written, original, "risk")
    slots = {
        (slot, name) for slot, name in listing(written) - listing(original) if not name.startswith("mm_")
    }
    assert ("uns", "risk") in slots
    for slot, name in slots:
        mdata, own = original.copy(), np.arange(original.n_obs) / 10
        getattr(mdata, slot)[name] = own[:, None] if slot == "obsm" else own
        with pytest.raises(ValueError, match=rf"{slot}\['{name}'\].*would be lost"):
            call(mdata, original, "risk")
        assert listing(mdata) == listing(original) | {(slot, name)}
        np.testing.assert_array_equal(np.ravel(getattr(mdata, slot)[name]), own)


@pytest.mark.parametrize(
    "call",
    [
        lambda data: mm.tl.monet(data, axis="var"),
        lambda data: mm.tl.monet(data, key_added="monti"),
        lambda data: mm.tl.monet(data, key_added="monet_score"),
        lambda data: mm.tl.monti(data, "event", key_added="monet"),
        lambda data: mm.tl.markers(data, key_added="monet_survival"),
        lambda data: mm.tl.classify(data, mm.tl.monet(cohort(3), copy=True)),
    ],
)
def test_no_other_result_is_replaced(mdata, original, call):
    with pytest.raises(ValueError, match=r"would be lost.*key_added"):
        call(mdata)
    assert listing(mdata) == listing(original)
    pd.testing.assert_frame_equal(mdata.obs, original.copy().obs)


def test_samples_cut_from_the_reference_can_be_classified(original):
    query = original[::3].copy()
    mm.tl.classify(query, original)
    mm.tl.classify(query, original)
    assert query.obs["monet"].tolist() == original.obs["monet"][::3].tolist()


def test_a_finding_that_was_deleted_from_uns_can_be_run_again(mdata, original):
    del mdata.uns["monet_markers"]
    mm.tl.markers(mdata)
    pd.testing.assert_frame_equal(mm.get.markers(mdata), mm.get.markers(original))
